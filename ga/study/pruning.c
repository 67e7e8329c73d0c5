#include "study/pruning.h"

/* With fewer others, a trial's rank is mostly chance. With more, it would be held against the poor trials
 * that a search began with, and nearly always go on. */
enum { LEAST_COMPARED = 4, MOST_COMPARED = 16 };

static bool is_judged(const ql_event *report) {
    return report->number >= 2 && (report->number & (report->number - 1)) == 0;
}

ql_status ql_reports_note(ql_reports *reports, const ql_event *report) {
    if (!is_judged(report))
        return QL_OK;
    for (size_t i = 0; i < reports->count; i++) {
        if (reports->items[i].id == report->trial.id && reports->items[i].step == report->step) {
            reports->items[i].value = report->value;
            return QL_OK;
        }
    }
    return ql_list_append(reports, (ql_judged_report){report->trial.id, report->step, report->value});
}

static double cost_of(const ql_problem *problem, double value) {
    return !isfinite(value) ? INFINITY : problem->objectives[0].maximize ? -value : value;
}

bool ql_reports_condemn(const ql_reports *reports, const ql_problem *problem, const ql_event *report,
                        uint64_t horizon) {
    size_t compared = 0, better = 0;
    for (; is_judged(report) && compared < MOST_COMPARED; compared++) {
        const ql_judged_report *latest = NULL;
        for (size_t i = 0; i < reports->count; i++) {
            const ql_judged_report *other = &reports->items[i];
            if (other->step == report->step && other->id < horizon && other->id != report->trial.id &&
                (!latest || other->id > latest->id))
                latest = other;
        }
        if (!latest)
            break;
        better += cost_of(problem, latest->value) < cost_of(problem, report->value);
        horizon = latest->id;
    }
    return compared >= LEAST_COMPARED && 2 * better > compared;
}
