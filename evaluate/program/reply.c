#include "program/reply.h"

#include "program/answer.h"

#include <quadlink/internal/constraints.h>

#include <math.h>
#include <stdlib.h>

static const char blanks[] = " \t";

void ql_make_presentable(char *text) {
    bool ascii = true;
    for (char *at = text; *at; at++) {
        ascii &= (unsigned char)*at < 0x80;
        if ((unsigned char)*at < ' ' || *at == 0x7f)
            *at = ' ';
    }
    json_t *valid = ascii ? NULL : json_string(text);
    for (char *at = text; !ascii && !valid && *at; at++)
        if ((unsigned char)*at >= 0x80)
            *at = '?';
    json_decref(valid);
}

static char *cut_word(char **rest) {
    char *word = *rest, *end = word + strcspn(word, blanks);
    *rest = end + strspn(end, blanks);
    *end = '\0';
    return word;
}

static bool starts_with_name(const char *text) {
    return text[strcspn(text, " \t=\"")] == '=';
}

/* Blanks may follow the =, as Fortran prints them, and a value in double quotes may hold blanks. */
static char *cut_value(char **rest) {
    char *value = *rest + strspn(*rest, blanks), *closing = *value == '"' ? strchr(value + 1, '"') : NULL;
    bool empty = value > *rest && starts_with_name(value);
    if (empty)
        **rest = '\0';
    if (!empty && !closing) {
        *rest = value;
        return cut_word(rest);
    }
    char *start = empty ? *rest : value + 1;
    if (closing)
        *closing = '\0';
    *rest = closing ? closing + 1 + strspn(closing + 1, blanks) : value;
    return start;
}

static ql_status read_number(const char *name, const char *text, double *number, bool *declined) {
    const char *end;
    *number = ql_answer_number(text, &end);
    if (*text == '*')
        return ql_fail(QL_FAILED,
                       "RESULT gives %s as %.60s, which Fortran prints for a number that is too "
                       "wide for its format",
                       name, text);
    if (end == text || *end)
        return ql_fail(QL_FAILED, "RESULT gives %s as \"%.60s\", which is not a number%s", name, text,
                       *end != ',' ? "" : "; use a decimal point, and separate values by spaces");
    *declined = !isfinite(*number);
    return *declined ? ql_fail(QL_FAILED, "RESULT gives %s as %.60s, which is not finite", name, text)
                     : QL_OK;
}

static ql_status read_note(const ql_problem *problem, char *name, char *text, ql_evaluation *evaluation,
                           ql_writer *notes) {
    bool sets_sites = strcmp(name, "sites") == 0 && evaluation->improved &&
                      ql_space_identity_size(problem->space) < problem->genome_size;
    ql_make_presentable(name);
    ql_make_presentable(text);
    ql_put_text(notes, name);
    ql_put_text(notes, text);
    if (sets_sites && ql_space_note_sites(problem->space, text, evaluation->improved) != QL_OK)
        return ql_fail(QL_FAILED, "%s", ql_error_text());
    return QL_OK;
}

static ql_status read_named(const ql_problem *problem, char **rest, ql_evaluation *evaluation,
                            ql_writer *notes, bool *declined) {
    if (!starts_with_name(*rest) || **rest == '=')
        return ql_fail(QL_FAILED, "RESULT has \"%.60s\" where it needs a name and a value, as in %s=1.5",
                       cut_word(rest), ql_reported_name(problem, ql_reported_count(problem) - 1));
    char *name = strsep(rest, "="), *text = cut_value(rest);
    for (size_t i = 0; i < ql_reported_count(problem); i++) {
        if (strcmp(name, ql_reported_name(problem, i)) != 0)
            continue;
        double *value = &evaluation->values[ql_reported_place(problem, i)];
        return isnan(*value) ? read_number(name, text, value, declined)
                             : ql_fail(QL_FAILED, "RESULT gives %s twice", name);
    }
    return read_note(problem, name, text, evaluation, notes);
}

static ql_status refuse_missing(const ql_problem *problem, size_t place) {
    const char *name = ql_value_name(problem, place);
    if (place < ql_constraints_end(problem))
        return ql_fail(QL_FAILED, "RESULT lacks %s, which is one of the job's %s", name,
                       place < problem->objective_count ? "objectives" : "constraints");
    ql_error_format("RESULT lacks %s, which the job's constraints name", name);
    ql_error_suggest_parameter(problem, name);
    return QL_FAILED;
}

static ql_status read_result(const ql_problem *problem, char *rest, ql_evaluation *evaluation,
                             ql_writer *notes, bool *declined) {
    double *values = evaluation->values, sum_of_squares = problem->residuals ? values[0] : 0;
    for (size_t i = 0; i < problem->value_count; i++)
        values[i] = NAN;
    if (*rest && !starts_with_name(rest) && problem->objective_count == 1)
        QL_TRY(read_number(ql_value_name(problem, 0), cut_word(&rest), values, declined));
    while (*rest)
        QL_TRY(read_named(problem, &rest, evaluation, notes, declined));
    if (problem->residuals) /* whatever the line says, with its fewer digits */
        values[0] = sum_of_squares;
    for (size_t i = 0; i < ql_reported_count(problem); i++)
        if (isnan(values[ql_reported_place(problem, i)]))
            return refuse_missing(problem, ql_reported_place(problem, i));
    ql_status status = ql_values_complete(problem, evaluation->genome, values);
    *declined = status != QL_OK;
    return status;
}

ql_status ql_residuals_read(const ql_problem *problem, char *line, ql_evaluation *evaluation,
                            ql_residual_list *residuals, bool *declined) {
    *declined = false;
    residuals->count = 0;
    line += strlen(QL_RESIDUALS_WORD);
    for (line += strspn(line, blanks); *line;) {
        const char *word = cut_word(&line), *end;
        double residual = ql_answer_number(word, &end);
        if (end == word || *end)
            return ql_fail(
                QL_FAILED,
                "RESIDUALS has \"%.60s\" where it needs a number; separate plain numbers by spaces", word);
        QL_TRY(ql_list_append(residuals, residual));
    }
    if (residuals->count == 0)
        return ql_fail(QL_FAILED, "RESIDUALS has no numbers; print them all on that line");
    if (problem->residual_count && residuals->count != problem->residual_count)
        return ql_fail(QL_FAILED, "RESIDUALS has %zu numbers, and fitness.residuals says %zu",
                       residuals->count, problem->residual_count);
    ql_status status =
        ql_sum_of_squares(residuals->items, residuals->count, "the program", evaluation->values);
    *declined = status != QL_OK;
    return status;
}

ql_status ql_reply_read(const ql_problem *problem, char *line, ql_evaluation *evaluation, ql_writer *notes,
                        bool *declined) {
    *declined = strncmp(line, "RESULT", strlen("RESULT")) != 0;
    if (!*declined) {
        line += strlen("RESULT");
        return read_result(problem, line + strspn(line, blanks), evaluation, notes, declined);
    }
    cut_word(&line);
    return ql_fail(QL_FAILED, "%.1000s", *line ? line : "the program answered FAIL, and gave no reason");
}
