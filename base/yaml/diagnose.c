#include "yaml/diagnose.h"

#include <ctype.h>
#include <stdio.h>

#define NO_BREAK_SPACE "\u00a0"

typedef struct {
    char text[128]; /* its beginning, after the indentation */
    bool has_tab;   /* in the indentation */
    yaml_mark_t mark;
} source_line;

ql_yaml ql_yaml_place(const ql_yaml_input *input, yaml_mark_t mark) {
    if (!input->has_lines)
        return (ql_yaml){.source = input->source};
    return (ql_yaml){
        .source = input->source, .line = (unsigned)mark.line + 1, .column = (unsigned)mark.column + 1};
}

static bool begins(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

const char *ql_yaml_typography(const char *text) {
    static const char *const quotes[] = {"“", "”", "„", "‘", "’"};
    for (size_t i = 0; i < sizeof quotes / sizeof *quotes; i++)
        if (begins(text, quotes[i]))
            return "curly quotes are not YAML's quotes; type straight ones, \" or '";
    if (begins(text, NO_BREAK_SPACE) || strstr(text, ":" NO_BREAK_SPACE))
        return "a no-break space (U+00A0) stands here, as in text copied from a page; type an ordinary space";
    return NULL;
}

ql_status ql_yaml_check_separator(const ql_yaml *place, const char *text) {
    int length = (int)strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-");
    const char *after = text + length;
    if (length == 0)
        return QL_OK;
    if (after[0] == ':' && !strchr(" \t", after[1]))
        return ql_yaml_fail(place, "a space must follow the colon; write \"%.*s: %.*s\"", length, text,
                            (int)strcspn(after + 1, " "), after + 1);
    if (after[strspn(after, " ")] == '=')
        return ql_yaml_fail(place, "a key takes a colon, not \"=\"; write \"%.*s: ...\"", length, text);
    return QL_OK;
}

static bool ends_line(const ql_yaml_input *input, size_t at) {
    if (input->text[at] == '\r')
        return at + 1 == input->size || input->text[at + 1] != '\n';
    return input->text[at] == '\n';
}

/* The line with this number, from 0, or if that holds nothing or only a comment, the last before it that
 * does. */
static source_line line_at(const ql_yaml_input *input, size_t number) {
    source_line found = {0};
    size_t at = input->size >= 3 && begins(input->text, "\ufeff") ? 3 : 0;
    for (size_t line = 0; line <= number && at < input->size; line++) {
        size_t start = at;
        while (at < input->size && (input->text[at] == ' ' || input->text[at] == '\t'))
            at++;
        size_t first = at;
        while (at < input->size && !ends_line(input, at))
            at++;
        bool has_tab = memchr(input->text + start, '\t', first - start) != NULL;
        if ((at > first && !strchr("#\r", input->text[first])) || (has_tab && line == number)) {
            found = (source_line){.has_tab = has_tab, .mark = {.line = line, .column = first - start}};
            snprintf(found.text, sizeof found.text, "%.*s", (int)(at - first), input->text + first);
            found.text[strcspn(found.text, "\r")] = '\0';
        }
        at++;
    }
    return found;
}

static ql_status check_line(const ql_yaml_input *input, size_t number) {
    source_line line = line_at(input, number);
    ql_yaml place = ql_yaml_place(input, line.mark);
    if (line.has_tab)
        return ql_yaml_fail(&place, "this line is indented with a tab; YAML allows only spaces there");
    if (begins(line.text, "```"))
        return ql_yaml_fail(&place,
                            "this is a Markdown fence, as in text copied from a page; delete the line");
    const char *value = strstr(line.text, ": ");
    const char *slip = ql_yaml_typography(line.text);
    if (!slip && value)
        slip = ql_yaml_typography(value + 2);
    return slip ? ql_yaml_fail(&place, "%s", slip) : ql_yaml_check_separator(&place, line.text);
}

static ql_status refuse_bytes(const ql_yaml_input *input, const yaml_parser_t *parser) {
    yaml_mark_t mark = {0};
    for (size_t at = 0; at < parser->problem_offset && at < input->size; at++)
        mark = ends_line(input, at) ? (yaml_mark_t){.line = mark.line + 1}
                                    : (yaml_mark_t){.line = mark.line, .column = mark.column + 1};
    ql_yaml place = ql_yaml_place(input, mark);
    return ql_yaml_fail(&place, "this is not plain UTF-8 text (%s); save it as UTF-8", parser->problem);
}

static const char *way_out(const char *problem) {
    static const struct {
        const char *problem, *advice;
    } known[] = {
        {"mapping values are not", "; check the indentation, and put a value that holds \": \" in quotes"},
        {"did not find expected key", "; check the indentation, and that nothing follows a closing quote"},
        {"did not find expected '-'", "; check the indentation"},
        {"could not find expected ':'", "; write each entry as \"key: value\""},
        {"found unexpected ':'", "; a space must follow the colon"},
        {"found unexpected end of stream", "; a closing quote is missing"},
        {"did not find expected ','", "; a comma or a closing bracket is missing"},
        {"found unknown escape", "; put text that holds a backslash in single quotes"},
        {"found character that cannot start", "; put the value in quotes"},
        {"did not find expected alphabetic", "; put a value that begins with * or & in quotes"},
    };
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (begins(problem, known[i].problem))
            return known[i].advice;
    return "";
}

/* Whether the line has a bracket that follows a name, as in x[2], after one that opens a list or a map. */
static bool has_index_in_brackets(const ql_yaml_input *input, size_t number) {
    source_line line = line_at(input, number);
    const char *at = line.text + strcspn(line.text, "[{");
    while (*at && *(at += 1 + strcspn(at + 1, "[\"'")) == '[')
        if (isalnum((unsigned char)at[-1]) || at[-1] == '_')
            return true;
    return false;
}

ql_status ql_yaml_diagnose(const ql_yaml_input *input, const yaml_parser_t *parser) {
    if (parser->error == YAML_MEMORY_ERROR || !parser->problem)
        return ql_out_of_memory();
    if (parser->error == YAML_READER_ERROR)
        return refuse_bytes(input, parser);

    /* The parser often notices a slip only on a later line. */
    yaml_mark_t mark = parser->problem_mark;
    if (begins(parser->problem, "could not find expected ':'") ||
        begins(parser->problem, "found unexpected end"))
        mark = parser->context_mark;
    QL_TRY(check_line(input, mark.line));
    if (mark.line > 0 && begins(parser->problem, "mapping values are not"))
        QL_TRY(check_line(input, mark.line - 1));

    ql_yaml place = ql_yaml_place(input, mark);
    if ((begins(parser->problem, "did not find expected ','") ||
         begins(parser->problem, "found character that cannot start")) &&
        has_index_in_brackets(input, mark.line))
        return ql_yaml_fail(&place, "between [ ] or { }, an item that holds [ must be in quotes, as in "
                                    "[\"x[0] + x[1] <= 1\"]");
    if (parser->context && parser->context_mark.line != mark.line && input->has_lines)
        return ql_yaml_fail(&place, "%s %s that begins on line %zu%s", parser->problem, parser->context,
                            parser->context_mark.line + 1, way_out(parser->problem));
    return ql_yaml_fail(&place, "%s%s", parser->problem, way_out(parser->problem));
}
