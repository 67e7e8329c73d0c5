#include "program/progress.h"

#include "program/answer.h"

#include <quadlink/internal/numeral.h>

#include <inttypes.h>

/* More rungs than any bars judge, so that trials of unlike lengths still have some in common. */
enum { MOST_ROWS = 12 };

static const char blanks[] = " \t", separators[] = " \t,;";

static size_t row_length(const ql_progress *progress) {
    return 1 + progress->problem->objective_count;
}

/* ---- Reading a line ---- */

/* Fortran fills a field with stars where the number is too wide for it. */
static bool read_value(const char **at, double *value) {
    const char *end;
    *value = ql_answer_number(*at, &end);
    if (**at == '*') {
        *value = NAN;
        end = *at + strspn(*at, "*");
    }
    /* A decimal comma must not pass for a separator. */
    bool whole =
        end > *at && (!*end || strchr(" \t,;?", *end)) && !(*end == ',' && end[1] >= '0' && end[1] <= '9');
    *at = end + strspn(end, separators);
    return whole;
}

/* As in `3`, `3:` and `3/100`. */
static bool read_step(const char **at, double *step) {
    const char *start = *at + (**at == ':'), *end;
    start += strspn(start, blanks);
    *step = ql_answer_number(start, &end);
    if (end == start || !isfinite(*step))
        return false;
    if (*end == '/')
        end += 1 + strspn(end + 1, "0123456789");
    end += *end == ':';
    *at = end + strspn(end, separators);
    return *at > end || *end == '-';
}

/* Names that are no objective's are passed over. */
static bool read_named(const ql_problem *problem, const char *at, double *costs) {
    bool any = false;
    while (*at) {
        size_t length = strcspn(at, " \t="), k = 0;
        while (k < problem->objective_count &&
               (at[length] != '=' || strlen(problem->objectives[k].name) != length ||
                strncmp(at, problem->objectives[k].name, length) != 0))
            k++;
        at += length + (at[length] == '=');
        at += strspn(at, blanks);
        if (k == problem->objective_count)
            continue;
        if (!read_value(&at, &costs[k]))
            return false;
        costs[k] = ql_reported_cost(problem, k, costs[k]);
        any = true;
    }
    return any;
}

static bool read_row(const ql_problem *problem, const char *at, double *row) {
    double *costs = row + 1;
    for (size_t k = 0; k < problem->objective_count; k++)
        costs[k] = NAN;
    if (!read_step(&at, row))
        return false;
    if (at[strcspn(at, " \t=")] == '=')
        return read_named(problem, at, costs);
    for (size_t k = 0; k < problem->objective_count; k++) {
        if (!read_value(&at, &costs[k]))
            return false;
        costs[k] = ql_reported_cost(problem, k, costs[k]);
    }
    return true;
}

static bool is_question(const char *line, size_t size) {
    while (size > 0 && (line[size - 1] == ' ' || line[size - 1] == '\t'))
        size--;
    return size > 0 && line[size - 1] == '?';
}

bool ql_progress_is_prompt(const char *line, size_t size) {
    return is_question(line, size) && memmem(line, size, QL_PROGRESS_WORD " ", strlen(QL_PROGRESS_WORD " "));
}

/* The word may follow a progress bar or a logger's prefix, but not in quotes, in a longer name, or in what a
 * shell prints under `set -x`. Gives what follows the last, or NULL. */
static const char *after_word(const char *line) {
    const char *found = NULL, *command = line + strspn(line, "+");
    if (command > line && *command == ' ')
        return NULL;
    for (const char *word = line; (word = strstr(word, QL_PROGRESS_WORD)); word++) {
        const char *after = word + strlen(QL_PROGRESS_WORD);
        bool joined = word > line && (strchr("\"'`_$", word[-1]) || (word[-1] >= 'A' && word[-1] <= 'Z'));
        if (!joined && *after && strchr(" \t:", *after))
            found = after;
    }
    return found;
}

/* The new row lies just beyond the others. */
static void judge(ql_progress *progress, const double *row) {
    size_t length = row_length(progress);
    if (!ql_step_has_rung(*row) ||
        (progress->rows.count > 0 && ql_rung_of(*row) <= ql_rung_of(*(row - length))))
        return;
    progress->pruned = ql_bars_stop(progress->bars, length - 1, *row, row + 1);
    progress->rows.count += length;
    if (progress->rows.count > MOST_ROWS * length)
        ql_list_remove(&progress->rows, 0, length);
}

void ql_progress_hear(ql_progress *progress, const char *line) {
    const char *rest = progress->problem ? after_word(line) : NULL;
    if (!rest)
        return;
    bool asks = is_question(rest, strlen(rest));
    progress->questions += asks;
    if (progress->pruned ||
        (progress->out_of_memory |= ql_list_reserve(&progress->rows, row_length(progress)) != QL_OK))
        return;
    double *row = progress->rows.items + progress->rows.count;
    bool readable = read_row(progress->problem, rest, row);
    ++*(readable ? &progress->read : &progress->unread);
    if (readable)
        judge(progress, row);
    progress->stops_itself = progress->pruned && asks;
}

void ql_progress_reset(ql_progress *progress) {
    *progress = (ql_progress){.problem = progress->problem,
                              .bars = progress->bars,
                              .earlier = progress->earlier,
                              .rows = progress->rows};
    progress->rows.count = 0;
    for (ql_reader in = progress->earlier; ql_reader_left(&in) >= sizeof(double) && !progress->out_of_memory;)
        progress->out_of_memory = ql_list_append(&progress->rows, ql_get_f64(&in)) != QL_OK;
}

/* ---- Showing reports ---- */

static void put_value(const ql_problem *problem, size_t objective, double cost, ql_writer *out) {
    if (isinf(cost))
        ql_put_chars(out, "nan");
    else if (!isnan(cost))
        ql_put_chars(out, ql_number_format(problem->objectives[objective].maximize ? -cost : cost, 0).text);
}

static void put_note(ql_writer *notes, ql_writer *text) {
    ql_put_u8(text, 0);
    notes->failed |= text->failed;
    ql_put_text(notes, text->failed ? "" : ql_writer_text(text));
    text->size = 0;
}

void ql_progress_put_notes(const ql_progress *progress, ql_writer *notes) {
    const ql_problem *problem = progress->problem;
    const double *row = progress->rows.items + progress->rows.count - row_length(progress);
    ql_writer text = {0};
    ql_put_text(notes, "pruned_at");
    ql_put_chars(&text, ql_number_format(*row, 0).text);
    put_note(notes, &text);
    for (size_t k = 0; k < problem->objective_count; k++) {
        ql_put_format(&text, "reached_%s", problem->objectives[k].name);
        put_note(notes, &text);
        put_value(problem, k, row[1 + k], &text);
        put_note(notes, &text);
    }
    ql_writer_free(&text);
}

void ql_progress_describe(const ql_progress *progress, ql_writer *out) {
    const ql_problem *problem = progress->problem;
    for (size_t at = 0; at < progress->rows.count; at += row_length(progress)) {
        const double *row = progress->rows.items + at;
        ql_put_format(out, "progress at step %s:", ql_number_format(*row, 0).text);
        for (size_t k = 0; k < problem->objective_count; k++) {
            if (isnan(row[1 + k]))
                continue;
            ql_put_format(out, " %s=", problem->objectives[k].name);
            put_value(problem, k, row[1 + k], out);
        }
        ql_put_u8(out, '\n');
    }
    if (progress->unread > 0 && problem->prunes)
        ql_put_format(out,
                      "PROGRESS lines that could not be read: %" PRIu64
                      "; each needs a step, and then a value for each objective\n",
                      progress->unread);
    if (progress->read > 0 && !problem->prunes)
        ql_put_chars(out, "PROGRESS lines end poor trials early only with fitness.prune: true\n");
    if (progress->rows.count == 0 && problem->prunes)
        ql_put_chars(out, "fitness.prune has no effect without lines such as PROGRESS 1 0.25 on stdout\n");
}
