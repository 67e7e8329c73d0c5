/* Results that a study is given before it begins. They have no events. The study saves them with the rest of
 * its state, so it is resumed without the files that they came from. */
#include "study/state.h"

ql_status ql_known_keep(ql_study *study, const ql_scored *point) {
    QL_TRY(ql_points_add(&study->known, study->problem, point));
    if (!study->problem->expensive || ql_cache_find(&study->cache, study->problem, point))
        return QL_OK;
    return ql_cache_put(&study->cache, study->problem, point,
                        point->failed ? QL_TRIAL_FAILED : QL_TRIAL_DONE);
}

ql_status ql_known_keep_residuals(ql_study *study, size_t place, ql_reader residuals) {
    ql_scored *point = &study->known.items[place];
    if (ql_reader_left(&residuals) == 0)
        return QL_OK;
    QL_TRY(ql_cache_keep_residuals(&study->cache, study->problem, point, residuals));
    ql_blob *kept = ql_cache_residuals(&study->cache, study->problem, point);
    point->residuals = kept ? ql_blob_hold(kept) : NULL;
    return QL_OK;
}

static ql_status know(ql_study *study, const ql_point_list *points) {
    for (size_t i = 0; i < points->count; i++) {
        ql_scored point = points->items[i];
        point.id = QL_ADDED_IDS + study->outside.added;
        /* Without noise a second result for a point says nothing new. */
        if (ql_cache_find(&study->cache, study->problem, &point))
            continue;
        QL_TRY(ql_known_keep(study, &point));
        if (point.residuals)
            QL_TRY(ql_known_keep_residuals(study, study->known.count - 1,
                                           ql_reader_of(point.residuals->data, point.residuals->size)));
        QL_TRY(ql_study_admit_point(study, &point, true));
    }
    if (study->observed.front && points->count > 0)
        ql_totals_measure_front(&study->observed, study->problem);
    return QL_OK;
}

ql_status ql_study_know(ql_study *study, const ql_point_list *points) {
    return ql_study_checked(study, know(study, points));
}

/* Besides those results, the cache of a study that was just loaded has only its open trials. */
ql_status ql_known_forget(ql_study *study) {
    if (study->known.count == 0)
        return QL_OK;
    ql_points_clear(&study->known);
    ql_cache_clear(&study->cache);
    for (size_t i = 0; study->problem->expensive && i < study->open.count; i++)
        if (study->open.items[i]->waiting > 0)
            QL_TRY(
                ql_cache_put(&study->cache, study->problem, study->open.items[i]->scored, QL_TRIAL_WAITING));
    return QL_OK;
}
