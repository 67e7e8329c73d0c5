/* The one number by which a run's progress is judged: its objective, a front's hypervolume or a network's
 * loss. */
#include "run/sections.h"

bool ql_report_has_front(const ql_report *report) {
    return json_object_get(report->result, "front") ||
           (report->problem && report->problem->objective_count > 1);
}

bool ql_report_has_constraints(const ql_report *report) {
    return report->problem && ql_constraints_end(report->problem) > report->problem->objective_count;
}

const char *ql_report_score_name(const ql_report *report) {
    return ql_report_has_front(report) ? "hypervolume"
           : report->problem           ? report->problem->objectives->name
                                       : "loss";
}

bool ql_report_maximizes(const ql_report *report) {
    return ql_report_has_front(report) || (report->problem && report->problem->objectives->maximize);
}

double ql_report_answer_value(const ql_report *report) {
    json_t *best = json_object_get(report->result, "best");
    if (!json_is_true(json_object_get(best, "feasible")))
        return NAN;
    const json_t *value = json_object_iter_value(json_object_iter(json_object_get(best, "values")));
    return json_is_number(value) ? json_number_value(value) : NAN;
}

/* The result's count may also cover earlier trainings, which the history does not. */
double ql_report_length(const ql_report *report) {
    const ql_run_record *record = report->record;
    size_t count = record->history.points.count;
    if (ql_run_record_curve(record) != &record->history)
        return (double)record->sample.ended;
    return count > 0 ? record->history.points.items[count - 1].evaluations : 0;
}
