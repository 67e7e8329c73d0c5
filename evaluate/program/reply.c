#include "program/reply.h"

#include "program/answer.h"

#include <quadlink/internal/constraints.h>

#include <limits.h>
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

/* One line or one match, while it is being taken. */
typedef struct {
    ql_results *results;
    const char *source;   /* what messages call it */
    size_t earlier_notes; /* the bytes of the notes that came before it, which it may replace */
    uint8_t given[QL_MOST_VALUES / CHAR_BIT];
} part;

static ql_status take_number(part *self, size_t place, const char *text) {
    const ql_problem *problem = self->results->problem;
    const char *name = ql_value_name(problem, place), *end;
    if (self->given[place / CHAR_BIT] & 1U << place % CHAR_BIT)
        return ql_fail(QL_FAILED, "%s gives %s twice", self->source, name);
    self->given[place / CHAR_BIT] |= (uint8_t)(1U << place % CHAR_BIT);
    double number = ql_answer_number(text, &end);
    if (*text == '*')
        return ql_fail(QL_FAILED,
                       "%s gives %s as %.60s, which Fortran prints for a number that is too "
                       "wide for its format",
                       self->source, name, text);
    if (end == text || *end)
        return ql_fail(QL_FAILED, "%s gives %s as \"%.60s\", which is not a number%s", self->source, name,
                       text, *end != ',' ? "" : "; use a decimal point, and separate values by spaces");
    self->results->declined = !isfinite(number);
    if (self->results->declined)
        return ql_fail(QL_FAILED, "%s gives %s as %.60s, which is not finite", self->source, name, text);
    if (place > 0 || !problem->residuals) /* their sum has more digits */
        self->results->evaluation->values[place] = number;
    return QL_OK;
}

/* False if the first `size` bytes of the notes have none of that name. */
static bool find_note(const ql_writer *notes, size_t size, const char *name, size_t *start, size_t *end) {
    ql_reader in = ql_reader_of(notes->data, size);
    while (ql_reader_left(&in) > 0 && !in.failed) {
        *start = size - ql_reader_left(&in);
        bool found = strcmp(ql_get_text(&in), name) == 0;
        ql_get_text(&in);
        *end = size - ql_reader_left(&in);
        if (found && !in.failed)
            return true;
    }
    return false;
}

static ql_status take_note(part *self, char *name, char *text) {
    const ql_problem *problem = self->results->problem;
    void *improved = self->results->evaluation->improved;
    ql_writer *notes = self->results->notes;
    bool sets_sites = strcmp(name, "sites") == 0 && improved &&
                      ql_space_identity_size(problem->space) < problem->genome_size;
    ql_make_presentable(name);
    ql_make_presentable(text);
    for (size_t start = 0, end = 0; find_note(notes, self->earlier_notes, name, &start, &end);) {
        memmove(notes->data + start, notes->data + end, notes->size - end);
        notes->size -= end - start;
        self->earlier_notes -= end - start;
    }
    ql_put_text(notes, name);
    ql_put_text(notes, text);
    if (sets_sites && ql_space_note_sites(problem->space, text, improved) != QL_OK)
        return ql_fail(QL_FAILED, "%s", ql_error_text());
    return QL_OK;
}

/* SIZE_MAX for a note. */
static size_t place_of(const ql_problem *problem, const char *name) {
    for (size_t i = 0; i < ql_reported_count(problem); i++)
        if (strcmp(name, ql_reported_name(problem, i)) == 0)
            return ql_reported_place(problem, i);
    return SIZE_MAX;
}

static ql_status take_named(part *self, char *name, char *text) {
    size_t place = place_of(self->results->problem, name);
    return place == SIZE_MAX ? take_note(self, name, text) : take_number(self, place, text);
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

void ql_results_begin(ql_results *results) {
    results->notes->size = 0;
    for (size_t i = 0; i < results->problem->value_count; i++)
        results->evaluation->values[i] = NAN;
}

ql_status ql_results_take_residuals(ql_results *results, char *line, ql_residual_list *residuals) {
    const ql_problem *problem = results->problem;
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
        ql_sum_of_squares(residuals->items, residuals->count, "the program", results->evaluation->values);
    results->declined = status != QL_OK;
    return status;
}

ql_status ql_results_take_line(ql_results *results, char *line) {
    const ql_problem *problem = results->problem;
    results->declined = strncmp(line, "RESULT", strlen("RESULT")) != 0;
    if (results->declined) {
        cut_word(&line);
        return ql_fail(QL_FAILED, "%.1000s", *line ? line : "the program answered FAIL, and gave no reason");
    }
    part self = {.results = results, .source = "RESULT", .earlier_notes = results->notes->size};
    line += strlen("RESULT");
    line += strspn(line, blanks);
    if (*line && !starts_with_name(line) && problem->objective_count == 1)
        QL_TRY(take_number(&self, 0, cut_word(&line)));
    while (*line) {
        if (!starts_with_name(line) || *line == '=')
            return ql_fail(QL_FAILED, "RESULT has \"%.60s\" where it needs a name and a value, as in %s=1.5",
                           cut_word(&line), ql_reported_name(problem, ql_reported_count(problem) - 1));
        char *name = strsep(&line, "=");
        QL_TRY(take_named(&self, name, cut_value(&line)));
    }
    return QL_OK;
}

ql_status ql_results_take_text(ql_results *results, const char *source, const char *name, const char *text) {
    part self = {.results = results, .source = source, .earlier_notes = results->notes->size};
    char *own_name = strdup(name), *own_text = strdup(text);
    ql_status status = own_name && own_text ? take_named(&self, own_name, own_text) : ql_out_of_memory();
    free(own_name);
    free(own_text);
    return status;
}

bool ql_results_have(const ql_results *results, const char *name) {
    size_t place = place_of(results->problem, name);
    return place == SIZE_MAX
               ? find_note(results->notes, results->notes->size, name, &(size_t){0}, &(size_t){0})
               : !isnan(results->evaluation->values[place]);
}

ql_status ql_results_finish(ql_results *results) {
    const ql_problem *problem = results->problem;
    double *values = results->evaluation->values;
    for (size_t i = 0; i < ql_reported_count(problem); i++)
        if (isnan(values[ql_reported_place(problem, i)]))
            return refuse_missing(problem, ql_reported_place(problem, i));
    ql_status status = ql_values_complete(problem, results->evaluation->genome, values);
    results->declined = status != QL_OK;
    return status;
}
