/* What a study has found, for whoever prints it or writes it to files. */
#include "plan/study.h"

#include <math.h>

const char *const ql_plan_model_names[QL_PLAN_MODELS] = {"generational", "steady state"};
const char *const ql_plan_model_keys[QL_PLAN_MODELS] = {"generational", "steady_state"};

size_t ql_plan_study_case_count(const ql_plan_study *study) {
    return study->case_count;
}

const ql_plan_outcome *ql_plan_study_outcome(const ql_plan_study *study, size_t index) {
    return &study->cases[index].outcome;
}

const char *ql_plan_study_json(const ql_plan_study *study) {
    return study->json;
}

const char *ql_plan_study_folder(const ql_plan_study *study) {
    return study->folder.path;
}

double ql_plan_case_span_s(const ql_plan_case *studied) {
    return fmax(ql_plan_seconds(studied->schedules[QL_PLAN_GENERATIONAL].end),
                ql_plan_seconds(studied->schedules[QL_PLAN_STEADY_STATE].end));
}

double ql_plan_study_use(const ql_plan_study *study, size_t index, ql_plan_model model, double *shares,
                         size_t count) {
    const ql_plan_case *studied = &study->cases[index];
    const ql_schedule *schedule = &studied->schedules[model];
    double span_s = ql_plan_case_span_s(studied), parts_per_ns = (double)count / span_s / QL_SECOND;
    for (size_t i = 0; i < count; i++)
        shares[i] = (double)i < (double)schedule->end * parts_per_ns ? 0 : NAN;
    for (size_t i = 0; i < schedule->firing_count; i++) {
        const ql_firing *firing = &schedule->firings[i];
        double from = (double)firing->start * parts_per_ns, to = (double)firing->stop * parts_per_ns;
        double share = (double)studied->plan.steps[firing->step].parallel / (double)studied->plan.processors;
        for (size_t part = (size_t)from; part < count && (double)part < to; part++)
            shares[part] += share * (fmin(to, (double)part + 1) - fmax(from, (double)part));
    }
    return span_s;
}
