/* One generation's children, from their recipes to their fitness. */
#ifndef JOB_SEARCH_BROOD_H
#define JOB_SEARCH_BROOD_H

#include <quadlink/internal/method.h>
#include <quadlink/internal/processor.h>

typedef struct {
    uint64_t evaluations, gradient_passes, failures;
} ql_effort;

static inline void ql_effort_add(ql_effort *sum, const ql_effort *more) {
    sum->evaluations += more->evaluations;
    sum->gradient_passes += more->gradient_passes;
    sum->failures += more->failures;
}

/* What a simulated machine counts for selecting and making so many children. */
static inline ql_status ql_method_charge(const ql_method *method, size_t children) {
    return ql_charge_breeding((double)children * ql_method_child_bytes(method));
}

/* All zero is an empty brood. Its memory is reused from one generation to the next. */
typedef struct {
    ql_scored *children; /* in order of id; `values` is NULL until a child is scored */
    double *values;
    /* For each place, its genome of the last generation, and an earlier one that nobody else holds; or NULL.
     * Filling that again is far quicker than allocating. */
    ql_blob **last, **earlier;
    bool reuses; /* it makes its own genomes, and so keeps those */
    size_t count, capacity;
    ql_effort effort; /* spent on it so far */
} ql_brood;

/* Starts again, with `count` children that have no genomes. They take the ids of `recipes`, unless that is
 * NULL. */
ql_status ql_brood_begin(ql_brood *brood, const ql_problem *problem, const ql_recipe *recipes, size_t count);
/* Makes the genomes of the children [begin, end) from the whole brood's recipes. False when out of memory.
 * Threads may make different children at once. */
bool ql_brood_make_some(ql_brood *brood, const ql_method *method, const ql_recipe *recipes, size_t begin,
                        size_t end);
/* Makes every genome, on all threads if that pays. */
ql_status ql_brood_make(ql_brood *brood, const ql_method *method, const ql_recipe *recipes);
/* Drops all but the first `count` children. */
void ql_brood_shorten(ql_brood *brood, size_t count);
void ql_brood_clear(ql_brood *brood);

/* Where the child's values belong. Calling it marks the child as scored. */
static inline double *ql_brood_score(ql_brood *brood, const ql_problem *problem, size_t child) {
    double *values = brood->values + child * problem->value_count;
    brood->children[child].values = values;
    return values;
}

/* A fitness on a link: one byte of flags, and the values. */
void ql_put_fitness(ql_writer *out, const ql_problem *problem, const double *values, bool failed,
                    bool solved);
void ql_brood_get_fitness(ql_brood *brood, const ql_problem *problem, size_t child, ql_reader *in);

#endif
