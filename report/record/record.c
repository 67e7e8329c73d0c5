#include "record/record.h"
#include "record/rows.h"

#include <quadlink/internal/history.h>

enum { STEP_LIMIT = 20000, PINNED_FAILURES = 100, NODE_LIMIT = 1 << 20 };

/* ---- Generations ---- */

static ql_status take_history_row(void *context, const ql_row *row) {
    enum { GENERATION, EVALUATIONS, BEST, MEAN, SECONDS, COLUMN_COUNT };
    ql_run_record *record = context;
    if (row->index == 0)
        return row->count == COLUMN_COUNT && strcmp(ql_row_cell(row, BEST), "best") == 0
                   ? QL_OK
                   : ql_fail(QL_INVALID, "it is not a history's header");
    bool infeasible = strcmp(ql_row_cell(row, BEST), QL_HISTORY_INFEASIBLE) == 0;
    double cells[COLUMN_COUNT] = {[BEST] = NAN};
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        QL_TRY(i == BEST && infeasible ? QL_OK : ql_row_number(row, i, &cells[i]));
    record->was_infeasible |= infeasible;
    return ql_curve_add(&record->history, (ql_curve_point){cells[GENERATION], cells[EVALUATIONS],
                                                           cells[SECONDS], cells[BEST], cells[MEAN]});
}

/* As its row of history.csv reads. */
static ql_status add_generation(ql_run_record *record, const ql_search_progress *progress) {
    int64_t microseconds = progress->elapsed_ns / 1000;
    record->was_infeasible |= progress->violation > 0;
    return ql_curve_add(
        &record->history,
        (ql_curve_point){(double)progress->generation, (double)progress->evaluations,
                         (double)microseconds / 1e6,
                         progress->violation > 0 || !isfinite(progress->score) ? NAN : progress->score,
                         isfinite(progress->mean) ? progress->mean : NAN});
}

/* ---- The timeline ---- */

ql_colour ql_ending_colour(ql_ending_kind kind) {
    static const ql_colour colours[] = {QL_BLUE, QL_BLUE, QL_RED, QL_ORANGE, QL_GREY};
    return colours[kind];
}

ql_colour ql_step_colour(size_t step) {
    static const ql_colour colours[] = {QL_BLUE, QL_GREEN, QL_PURPLE, QL_CYAN, QL_YELLOW, QL_PINK};
    return colours[step % (sizeof colours / sizeof *colours)];
}

static ql_status add_bar(ql_run_record *record, const ql_event *event, double from_s, ql_colour colour) {
    /* In format 1 the clock went back to the checkpoint's when a killed run was resumed. */
    if (!record->lanes || event->seconds < record->latest_s) {
        ql_lanes_free(record->lanes);
        if (!(record->lanes = ql_lanes_new(1, 0)))
            return ql_out_of_memory();
    }
    record->latest_s = event->seconds;
    ql_lanes_add(record->lanes, (size_t)event->node, from_s, event->seconds, colour,
                 (int64_t)(event->trial.id & INT64_MAX));
    return QL_OK;
}

static ql_status add_start(ql_run_record *record, const ql_event *start) {
    if (!record->problem->steps || (size_t)start->node >= NODE_LIMIT)
        return QL_OK;
    while (record->starts_s.count <= (size_t)start->node)
        QL_TRY(ql_list_append(&record->starts_s, NAN));
    record->starts_s.items[start->node] = start->seconds;
    return QL_OK;
}

static ql_status add_step(ql_run_record *record, const ql_event *event) {
    if ((uint64_t)event->step >= record->problem->step_count)
        return QL_OK;
    if (record->steps.count < STEP_LIMIT)
        QL_TRY(ql_list_append(&record->steps, (ql_recorded_step){event->trial.id, (int)event->step,
                                                                 event->node, event->value}));
    return add_bar(record, event, event->seconds - event->value, ql_step_colour((size_t)event->step));
}

/* With steps, only one that did not finish is still to be drawn. */
static ql_status add_ending_bar(ql_run_record *record, const ql_event *ending, ql_ending_kind kind) {
    double from_s = ending->seconds - ending->trace.seconds;
    if (record->problem->steps && kind <= QL_ENDED_INFEASIBLE)
        return QL_OK;
    if ((size_t)ending->node < record->starts_s.count)
        from_s = fmax(from_s, record->starts_s.items[ending->node]);
    return add_bar(record, ending, from_s, ql_ending_colour(kind));
}

/* ---- Trials ---- */

static ql_ending_kind kind_of(const ql_problem *problem, const ql_event *ending) {
    if (ending->kind == QL_EVENT_DONE)
        return ql_violation(problem, ending->trial.values) > 0 ? QL_ENDED_INFEASIBLE : QL_ENDED_OK;
    if (ending->kind == QL_EVENT_PRUNED)
        return QL_ENDED_PRUNED;
    return strcmp(ending->trace.status, QL_TRACE_TIMEOUT) == 0 ? QL_ENDED_TIMEOUT : QL_ENDED_FAILED;
}

static bool improves(const ql_run_record *record, double value) {
    double best = record->improvements.improved.best;
    return record->problem->objective_count == 1 &&
           (!record->improvements.has_best ||
            (record->problem->objectives->maximize ? value > best : value < best));
}

static ql_status add_ending(ql_run_record *record, const ql_event *ending) {
    ql_ending_kind kind = kind_of(record->problem, ending);
    bool is_best = kind == QL_ENDED_OK && improves(record, ending->trial.values[0]);
    bool is_early_failure = ++record->counts[kind] <= PINNED_FAILURES && ending->kind == QL_EVENT_FAILED;
    bool is_finalist = ending->trial.id >= QL_CONTEST_IDS && ending->trial.id < QL_RESCORING_IDS;
    QL_TRY(ql_trial_sample_add(&record->sample, ending, kind, is_best || is_early_failure || is_finalist,
                               is_best));
    if (is_best)
        QL_TRY(ql_curve_add(&record->improvements,
                            (ql_curve_point){(double)ending->generation, (double)record->sample.ended,
                                             ending->seconds, ending->trial.values[0], NAN}));
    QL_TRY(ql_causes_add_event(&record->causes, ending));
    return add_ending_bar(record, ending, kind);
}

static void begin_edition(ql_run_record *record, uint32_t edition) {
    record->edition = edition;
    record->outdated += record->sample.ended;
    record->steps.count = 0;
    ql_trial_sample_clear(&record->sample);
    ql_list_free(&record->improvements.points);
    record->improvements = (ql_curve){0};
}

ql_status ql_run_record_add(ql_run_record *record, const ql_event *event, uint32_t edition) {
    if (event->kind == QL_EVENT_GENERATION)
        return add_generation(record, event->progress);
    if (!record->problem || !record->problem->expensive)
        return QL_OK;
    if (edition != record->edition)
        begin_edition(record, edition);
    if (event->kind == QL_EVENT_STARTED)
        return add_start(record, event);
    if (event->kind == QL_EVENT_STEP)
        return add_step(record, event);
    return ql_event_is_ending(event) ? add_ending(record, event) : QL_OK;
}

/* ---- The whole ---- */

static ql_status take_event(void *record, const ql_event *event, uint32_t edition) {
    return ql_run_record_add(record, event, edition);
}

static ql_status read_files(ql_run_record *record, const char *folder, bool may_be_cut) {
    QL_TRY(ql_stored_table_read((ql_stored_table){folder, QL_HISTORY_FILE, .may_be_cut = may_be_cut},
                                take_history_row, record));
    bool whole = true;
    if (record->problem && record->problem->expensive)
        QL_TRY(ql_journal_recall(folder, record->problem, take_event, record, &whole));
    return whole || may_be_cut
               ? QL_OK
               : ql_fail(QL_INVALID, "%s/" QL_JOURNAL_FILE " is missing or damaged; restore it from a copy",
                         folder);
}

ql_status ql_run_record_read(const char *folder, const ql_problem *problem, bool may_be_cut,
                             ql_run_record **record) {
    if (!(*record = calloc(1, sizeof **record)))
        return ql_out_of_memory();
    (*record)->problem = (*record)->sample.problem = problem;
    ql_status status = read_files(*record, folder, may_be_cut);
    if (status != QL_OK) {
        ql_run_record_free(*record);
        *record = NULL;
    }
    return status;
}

void ql_run_record_free(ql_run_record *record) {
    if (!record)
        return;
    ql_trial_sample_clear(&record->sample);
    ql_list_free(&record->history.points);
    ql_list_free(&record->improvements.points);
    ql_list_free(&record->steps);
    ql_list_free(&record->starts_s);
    ql_lanes_free(record->lanes);
    free(record);
}
