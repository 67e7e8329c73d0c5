/* When a method only repeats itself, the study goes on with points that no trial has had. They follow from
 * the seed, the trial's id and the earlier trials, so a replay finds the same ones. */
#ifndef GA_STUDY_UNTRIED_H
#define GA_STUDY_UNTRIED_H

#include "study/cache.h"

/* Writes a point that no trial before this one has had into its genome. If there is none, it gives false, and
 * leaves some point that has been tried. */
bool ql_untried_find(const ql_cache *cache, const ql_method *method, const ql_scored *trial);
/* Whether there is such a point for the trial with this id. */
ql_status ql_untried_remains(const ql_cache *cache, const ql_method *method, uint64_t id, bool *remains);

#endif
