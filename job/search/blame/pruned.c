/* The reports that come back with an attempt. */
#include "search/blame/blame.h"

ql_status ql_attempt_take_reports(ql_blame *blame, ql_trials trial, const ql_trace *trace) {
    bool prunes = blame->job->problem->prunes, reported = ql_reader_left(&trace->reports) > 0;
    if (reported && !prunes && !blame->has_heard_reports)
        ql_blame_say(blame,
                     "the program prints PROGRESS lines; fitness.prune: true would end poor trials early");
    blame->has_heard_reports |= reported;
    return prunes ? ql_study_take_reports(blame->study, trial, trace) : QL_OK;
}

void ql_blame_miss_reports(ql_blame *blame) {
    enum { PATIENCE = 4 };
    if (blame->job->problem->prunes && !blame->has_heard_reports && ++blame->silent_trials == PATIENCE)
        ql_blame_say(blame,
                     "fitness.prune has no effect, since the program prints no line such as PROGRESS 1 0.25");
}
