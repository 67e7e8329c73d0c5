#include "study/untried.h"

/* After a resume the cache may know this very trial already, and later ones. */
static bool was_tried(const ql_cache *cache, const ql_problem *problem, const ql_scored *trial) {
    const ql_cached *known = ql_cache_find(cache, problem, trial);
    return known && (known->id < trial->id || known->id >= QL_CONTEST_IDS);
}

/* Steps over the points that break a known constraint, and in a space with too many of them draws instead. */
static void step_within_constraints(const ql_problem *problem, ql_random *random, void *genome,
                                    size_t *left) {
    for (ql_space_step(problem->space, genome); *left > 0 && !ql_known_hold(problem, genome); --*left)
        ql_space_step(problem->space, genome);
    if (*left == 0) {
        ql_space_draw(problem->space, random, genome);
        ql_known_repair(problem, random, genome);
    }
}

/* Draws spread the points evenly, and steps find the last few. A walk through more tried points than the
 * cache holds has gone round the whole space. */
bool ql_untried_find(const ql_cache *cache, const ql_method *method, const ql_scored *trial) {
    enum { DRAWS = 16, MOST_FORBIDDEN_STEPS = 1 << 22 };
    const ql_problem *problem = method->problem;
    size_t steps_left = MOST_FORBIDDEN_STEPS;
    ql_random random;
    ql_random_start(&random, (uint64_t)method->seed, 0, trial->id, QL_RANDOM_UNTRIED);
    for (size_t turn = 0; turn < DRAWS + cache->entries.count; turn++) {
        if (turn < DRAWS) {
            ql_space_draw(problem->space, &random, trial->genome->data);
            ql_known_repair(problem, &random, trial->genome->data);
        } else {
            step_within_constraints(problem, &random, trial->genome->data, &steps_left);
        }
        if (!was_tried(cache, problem, trial))
            return true;
    }
    return false;
}

ql_status ql_untried_remains(const ql_cache *cache, const ql_method *method, uint64_t id, bool *remains) {
    ql_scored trial = {.id = id, .genome = ql_blob_new(method->problem->genome_size)};
    if (!trial.genome)
        return ql_out_of_memory();
    *remains = ql_untried_find(cache, method, &trial);
    ql_blob_release(trial.genome);
    return QL_OK;
}
