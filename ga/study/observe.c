/* From a batch whose trials have all ended to the method and the totals. */
#include "study/state.h"

ql_status ql_study_close_if_due(ql_study *study) {
    const ql_search_progress *progress = &study->observed.progress;
    if (study->generational || study->stale || study->phase != QL_SEARCHING ||
        progress->stopped_by != QL_RUNNING ||
        progress->evaluations < ql_study_generation_end(study, progress->generation + 1))
        return QL_OK;
    const ql_scored *members;
    size_t count = study->steps->members(study->state, &members);
    if (study->sequential && study->problem->noisy)
        ql_trend_follow_levels(&study->observed, study->recent.items, study->recent.count);
    study->recent.count = 0;
    return ql_study_close_generation(study, members, count, QL_RUNNING);
}

static void close_batch(ql_study *study, ql_batch *batch) {
    ql_list_remove(&study->open, ql_study_place_after(study, batch->scored->id) - 1, 1);
    study->spare.items[study->spare.count++] = batch;
}

/* Counts a proposal that had no new point, and counts it twice if that leaves the study stuck with no untried
 * point to go on with. */
static ql_status count_repeat(ql_study *study) {
    bool remains = true;
    study->repeats++;
    study->observed.repeated += study->generational;
    if (ql_study_is_stuck(study))
        QL_TRY(ql_untried_remains(&study->cache, study->method, study->next_id, &remains));
    study->repeats += !remains;
    study->observed.repeated += study->generational && !remains;
    return QL_OK;
}

static ql_status follow_trend(ql_study *study, const ql_batch *batch, const ql_scored *members,
                              size_t count) {
    if (!study->sequential || !study->problem->noisy)
        return ql_trend_follow(&study->observed, study->problem, batch, members, count);
    return batch->scored->failed ? QL_OK
                                 : ql_list_append(&study->recent, ql_level_of(study->problem, batch->scored));
}

ql_status ql_study_observe(ql_study *study, ql_batch *batch) {
    /* A steady population drops a point that is known already, which also keeps copies out of it. A
     * sequential method's repeats are counted as they are proposed. */
    bool repeated =
        !study->sequential && batch->effort.evaluations == 0 && batch->trials->state == QL_TRIAL_KNOWN;
    if (!repeated && !study->sequential) {
        study->repeats = 0;
        study->observed.repeated = 0;
    }
    if (repeated && !study->generational) {
        close_batch(study, batch);
        return count_repeat(study);
    }
    for (size_t i = 0; study->problem->residuals && i < batch->count; i++)
        batch->scored[i].residuals = ql_cache_residuals(&study->cache, study->problem, &batch->scored[i]);
    QL_TRY(study->steps->observe(study->state, batch->recipes, batch->scored, batch->count));
    close_batch(study, batch);
    QL_TRY(ql_totals_add(&study->observed, study->problem, batch->scored, batch->count, &batch->effort));
    const ql_scored *members = NULL;
    size_t count = study->sequential ? 0 : study->steps->members(study->state, &members);
    QL_TRY(follow_trend(study, batch, members, count));
    ql_margins_add(&study->margins, study->problem, batch->scored, batch->count);
    if (!study->generational)
        return ql_study_close_if_due(study);
    study->next_id = batch->scored->id + batch->count;
    QL_TRY(repeated ? count_repeat(study) : QL_OK);
    ql_outside_drop_placed(&study->outside);
    return ql_study_close_generation(study, members, count, QL_RUNNING);
}
