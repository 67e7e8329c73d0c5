#include "outcome.h"
#include "disk.h"

#include <quadlink/internal/codec.h>
#include <quadlink/internal/folder.h>
#include <quadlink/internal/json.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define IN_FOLDER(name) RUN_FOLDER "/" name

/* ---- Tables ---- */

enum { MOST_COLUMNS = 16 };
enum { HISTORY_GENERATION, HISTORY_EVALUATIONS, HISTORY_BEST, HISTORY_MEAN, HISTORY_SECONDS };
enum { TRIAL_ID, TRIAL_PARENTS, TRIAL_GENERATION, TRIAL_NODE, TRIAL_STATUS, TRIAL_SECONDS, TRIAL_POINT };

typedef struct {
    const char *cells[MOST_COLUMNS];
} row;

/* No cell of these tests holds a comma. */
typedef struct {
    char *text;
    row header, *rows;
    size_t count, width;
} table;

static size_t split_row(char *line, row *into) {
    size_t width = 0;
    for (; line; width++) {
        assert_true(width < MOST_COLUMNS);
        into->cells[width] = strsep(&line, ",");
    }
    return width;
}

static table read_table(const char *path) {
    table read = {.text = read_text_file(path)};
    size_t lines = 0;
    for (const char *at = read.text; *at; at++)
        lines += *at == '\n';
    assert_true(lines > 0);
    read.rows = calloc(lines + 1, sizeof *read.rows);
    char *rest = read.text;
    read.width = split_row(strsep(&rest, "\n"), &read.header);
    while (read.count < lines - 1)
        assert_int_equal(split_row(strsep(&rest, "\n"), &read.rows[read.count++]), read.width);
    assert_string_equal(rest, "");
    return read;
}

static void free_table(table *read) {
    free(read->text);
    free(read->rows);
}

static double number_in(const row *line, size_t column) {
    const char *cell = line->cells[column];
    return cell && *cell ? strtod(cell, NULL) : NAN;
}

static int compare_ids(const void *left, const void *right) {
    double a = number_in(left, TRIAL_ID), b = number_in(right, TRIAL_ID);
    return (a > b) - (a < b);
}

static int compare_points(const void *left, const void *right) {
    return strcmp(((const row *)left)->cells[TRIAL_POINT], ((const row *)right)->cells[TRIAL_POINT]);
}

/* ---- The outcome as a text ---- */

static json_t *read_result(void) {
    json_t *result = json_load_file(IN_FOLDER(QL_RESULT_FILE), 0, NULL);
    assert_non_null(result);
    return result;
}

static void put_result(ql_writer *out) {
    static const char *const varying[] = {"seconds", "hosts_lost",    "hosts",     "nodes",
                                          "ratio",   "before_resume", "extra_runs"};
    json_t *result = read_result();
    for (size_t i = 0; i < sizeof varying / sizeof *varying; i++)
        json_object_del(result, varying[i]);
    const json_t *trainings = json_object_get(result, "trainings");
    for (size_t i = 0; i < json_array_size(trainings); i++)
        json_object_del(json_array_get(trainings, i), "seconds");
    char *text = json_dumps(result, JSON_INDENT(1));
    ql_put_format(out, "%s\n", text);
    free(text);
    json_decref(result);
}

static void put_file(const char *name, ql_writer *out) {
    char path[PATH_MAX];
    assert_ok(ql_folder_path(path, RUN_FOLDER, name));
    if (!ql_folder_has(RUN_FOLDER, name))
        return;
    char *text = read_text_file(path);
    const char *machine = strstr(text, "\nmachine: ");
    ql_put_format(out, "%s: %.*s\n", name, (int)(machine ? (size_t)(machine - text) : strlen(text)), text);
    ql_put_chars(out, machine ? strchr(machine + 1, '\n') : "");
    free(text);
}

/* `left_out` has a bit for each column. */
static void put_row(const table *read, const row *line, unsigned left_out, ql_writer *out) {
    for (size_t column = 0; column < read->width; column++)
        if (!(left_out >> column & 1))
            ql_put_format(out, "%s=%s ", read->header.cells[column], line->cells[column]);
    ql_put_u8(out, '\n');
}

static void put_history(ql_writer *out) {
    table history = read_table(IN_FOLDER(QL_HISTORY_FILE));
    for (size_t i = 0; i < history.count; i++)
        put_row(&history, &history.rows[i], 1U << HISTORY_SECONDS, out);
    free_table(&history);
}

static void put_trials(ql_writer *out) {
    table trials = read_table(IN_FOLDER(QL_EVALUATIONS_FILE));
    qsort(trials.rows, trials.count, sizeof *trials.rows, compare_ids);
    for (const row *trial = trials.rows; trial < trials.rows + trials.count; trial++) {
        put_row(&trials, trial, 1U << TRIAL_NODE | 1U << TRIAL_SECONDS, out);
        char log[64];
        snprintf(log, sizeof log, QL_FAILURES_FOLDER "/%s.log", trial->cells[TRIAL_ID]);
        if (strcmp(trial->cells[TRIAL_STATUS], "ok") != 0)
            put_file(log, out);
    }
    free_table(&trials);
}

char *outcome_read(void) {
    ql_writer out = {0};
    if (ql_folder_has(RUN_FOLDER, QL_JOURNAL_FILE))
        put_trials(&out);
    put_history(&out);
    put_file(QL_FRONT_FILE, &out);
    put_file(QL_MODEL_FILE, &out);
    put_result(&out);
    char *text;
    assert_ok(ql_writer_take_text(&out, &text));
    return text;
}

bool outcomes_agree(const char *expected, const char *actual) {
    size_t line = 0;
    for (size_t at = 0; expected[at] == actual[at]; at++) {
        if (!expected[at])
            return true;
        line = expected[at] == '\n' ? at + 1 : line;
    }
    print_error("expected: %.*s\n  actual: %.*s\n", (int)strcspn(expected + line, "\n"), expected + line,
                (int)strcspn(actual + line, "\n"), actual + line);
    return false;
}

/* ---- Whether the files agree with each other ---- */

/* The best value, or NAN unless the job has one objective and no constraint. */
static double plain_best(const json_t *result) {
    const json_t *values = json_object_get(json_object_get(result, "best"), "values");
    bool constrained = json_object_get(json_object_get(result, "best"), "constraints") != NULL;
    return json_object_size(values) == 1 && !constrained ? ql_json_member_number(values, "fitness") : NAN;
}

static void check_history(const json_t *result, bool noisy) {
    table history = read_table(IN_FOLDER(QL_HISTORY_FILE));
    assert_int_equal(history.count, ql_json_member_number(result, "generations") + 1);
    for (size_t i = 0; i < history.count; i++) {
        assert_int_equal(number_in(&history.rows[i], HISTORY_GENERATION), i);
        assert_true(i == 0 || number_in(&history.rows[i], HISTORY_EVALUATIONS) >=
                                  number_in(&history.rows[i - 1], HISTORY_EVALUATIONS));
    }
    /* The history does not have the finalists' evaluations. */
    if (!noisy) {
        const row *last = &history.rows[history.count - 1];
        assert_int_equal(number_in(last, HISTORY_EVALUATIONS), ql_json_member_number(result, "evaluations"));
        assert_true(isnan(plain_best(result)) || number_in(last, HISTORY_BEST) == plain_best(result));
    }
    free_table(&history);
}

static void check_distinct(table *trials, int (*compare)(const void *, const void *)) {
    qsort(trials->rows, trials->count, sizeof *trials->rows, compare);
    for (size_t i = 1; i < trials->count; i++)
        if (compare(&trials->rows[i - 1], &trials->rows[i]) == 0)
            fail_msg("the trials %s and %s are the same", trials->rows[i - 1].cells[TRIAL_ID],
                     trials->rows[i].cells[TRIAL_ID]);
}

static void check_trials(const json_t *result, bool noisy) {
    table trials = read_table(IN_FOLDER(QL_EVALUATIONS_FILE));
    size_t failures = 0;
    double least = INFINITY;
    for (const row *trial = trials.rows; trial < trials.rows + trials.count; trial++) {
        failures += strcmp(trial->cells[TRIAL_STATUS], "ok") != 0;
        least = fmin(least, number_in(trial, trials.width - 1));
    }
    assert_int_equal(trials.count, ql_json_member_number(result, "evaluations"));
    assert_int_equal(failures, ql_json_member_number(result, "failures"));
    check_distinct(&trials, compare_ids);
    if (!noisy) {
        check_distinct(&trials, compare_points);
        assert_true(isnan(plain_best(result)) || least == plain_best(result));
    }
    free_table(&trials);
}

void outcome_check_consistent(bool expensive, bool noisy) {
    json_t *result = read_result();
    assert_string_equal(ql_json_member_text(result, "status"), "finished");
    check_history(result, noisy);
    if (expensive)
        check_trials(result, noisy);
    json_decref(result);
}
