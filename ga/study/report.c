/* Trials that report from their middle. */
#include "study/state.h"

/* Whoever the user has named is to be scored in full, and so is a point that is scored again. */
static bool may_be_pruned(const ql_study *study, ql_trials trial) {
    return trial.batch != &study->retest && trial.batch->recipes[trial.first].variant != QL_VARIANT_OUTSIDE &&
           trial.batch->scored[trial.first].id >= study->method->start_count;
}

void ql_study_put_bars(const ql_study *study, ql_trials trial, ql_writer *out) {
    if (may_be_pruned(study, trial))
        ql_reports_put_bars(&study->reports, study->problem->objective_count,
                            ql_study_horizon(study, trial.batch->scored[trial.first].id), out);
}

static ql_status note(ql_study *study, ql_trials trial, size_t objective, double step, double cost) {
    ql_event event = ql_event_about(study, QL_EVENT_REPORTED, NULL, 0);
    event.trial.id = trial.batch->scored[trial.first].id;
    event.number = objective;
    event.reported_step = step;
    event.value = cost;
    QL_TRY(ql_reports_note(&study->reports, objective, (ql_kept_report){event.trial.id, step, cost}));
    return ql_study_announce(study, &event);
}

static bool counts(const ql_study *study, ql_trials trial, double step) {
    return trial.batch != &study->retest &&
           ql_reports_is_first(&study->reports, trial.batch->scored[trial.first].id, step);
}

ql_status ql_study_take_reports(ql_study *study, ql_trials trial, const ql_trace *trace) {
    trial.batch->trials[trial.first].advised_to_stop = ql_trace_is_pruned(trace);
    for (ql_reader in = trace->reports; ql_reader_left(&in) > 0 && !in.failed;) {
        double step = ql_get_f64(&in);
        bool wanted = counts(study, trial, step);
        for (size_t k = 0; k < study->problem->objective_count; k++) {
            double cost = ql_get_f64(&in);
            QL_TRY(wanted && !in.failed ? ql_study_checked(study, note(study, trial, k, step, cost)) : QL_OK);
        }
    }
    return QL_OK;
}

static ql_status judge(ql_study *study, ql_trials trial, double step, double value) {
    const ql_problem *problem = study->problem;
    double *costs = malloc(problem->objective_count * sizeof *costs);
    if (!costs)
        return ql_out_of_memory();
    ql_writer bars = {0};
    ql_study_put_bars(study, trial, &bars);
    ql_status status = ql_writer_status(&bars);
    for (size_t k = 0; k < problem->objective_count; k++)
        costs[k] = k == 0 ? ql_reported_cost(problem, 0, value) : NAN;
    if (status == QL_OK) {
        trial.batch->trials[trial.first].advised_to_stop =
            ql_bars_stop(ql_reader_of(bars.data, bars.size), problem->objective_count, step, costs);
        status = note(study, trial, 0, step, costs[0]);
    }
    ql_writer_free(&bars);
    free(costs);
    return status;
}

ql_status ql_study_report(ql_study *study, ql_trials trial, int64_t step, double value, bool *go_on) {
    const ql_trial *reporter = &trial.batch->trials[trial.first];
    if (!reporter->advised_to_stop && counts(study, trial, (double)step))
        QL_TRY(ql_study_checked(study, judge(study, trial, (double)step, value)));
    *go_on = !reporter->advised_to_stop;
    return QL_OK;
}
