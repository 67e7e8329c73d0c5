#include "program/variables.h"

#include "program/environment.h"

#include <strings.h>

static const char name_letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* The code may set the variable itself, give it a default, or go on to build a longer name. */
static bool is_needed(const char *code, const char *name, size_t length) {
    const char *after = name + length, *beyond_quote = after + strspn(after, "\"' ");
    bool in_braces = name > code && name[-1] == '{';
    bool has_default = (in_braces && after[*after == ':'] && strchr("-=+", after[*after == ':'])) ||
                       (name - code >= 6 && starts_with(name - 6, ".get(") && *beyond_quote == ',');
    bool is_expanded = in_braces || (name > code && name[-1] == '$');
    bool goes_on =
        *after == '*' || (!is_expanded && ((*after && strchr("${%=[", *after)) || *beyond_quote == '+'));
    return length > strlen(QL_PARAMETER_PREFIX) && !has_default && !goes_on &&
           (name == code || !strchr(name_letters, name[-1]));
}

/* `known` holds the variables' names, each with a space before and after it. */
static ql_status check_name(const ql_program *program, const char *known, const char *name, size_t length) {
    enum { SHOWN = 300 };
    const char *likely = NULL;
    for (const char *at = known; (at = strchr(at, ' ')) && *++at;) {
        if (strncasecmp(at, name, length) != 0 || at[length] != ' ')
            continue;
        if (strncmp(at, name, length) == 0)
            return QL_OK;
        likely = at;
    }
    const ql_yaml *place = ql_yaml_get(program->map, ql_program_key(program));
    if (likely)
        return ql_yaml_fail(place, "the command reads %.*s, which no parameter sets; did you mean %.*s?",
                            (int)length, name, (int)length, likely);
    size_t size = strlen(known) - 1;
    return ql_yaml_fail(place, "the command reads %.*s, which no parameter sets; the job has%.*s%s",
                        (int)length, name, size < SHOWN ? (int)size : SHOWN, known,
                        size > SHOWN ? "..." : "");
}

ql_status ql_check_variables(const ql_problem *problem) {
    const ql_program *program = (const ql_program *)problem;
    ql_writer known = {0};
    for (size_t i = 0; i < ql_space_parameter_count(problem->space); i++) {
        ql_put_u8(&known, ' ');
        ql_put_variable_name(&known, ql_space_parameter_name(problem->space, i));
    }
    ql_put_format(&known, " ");
    ql_mentions mentions = {0};
    ql_status status = known.failed ? ql_out_of_memory()
                                    : ql_mentions_read(&mentions, program->keys.text, program->keys.folder);
    const char *code = status == QL_OK ? ql_writer_text(&mentions.code) : "";
    for (const char *name = code; status == QL_OK && (name = strstr(name, QL_PARAMETER_PREFIX)); name++) {
        size_t length = strspn(name, name_letters);
        if (is_needed(code, name, length))
            status = check_name(program, ql_writer_text(&known), name, length);
    }
    ql_mentions_clear(&mentions);
    ql_writer_free(&known);
    return status;
}
