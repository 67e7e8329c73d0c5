/* A list of scored candidates that holds their genomes and owns their values. While it changes, no other
 * thread may hold or release one of those genomes, except through the farm. */
#ifndef GA_METHODS_COHORT_H
#define GA_METHODS_COHORT_H

#include <quadlink/internal/problem.h>

typedef struct {
    const ql_problem *problem;
    ql_scored *members;
    double *values;
    size_t count, capacity;
} ql_cohort;

/* Clear the cohort even after a failure. */
ql_status ql_cohort_start(ql_cohort *cohort, const ql_problem *problem, size_t capacity);
void ql_cohort_clear(ql_cohort *cohort);
/* Removes every member, and keeps the room. */
void ql_cohort_empty(ql_cohort *cohort);

/* There must be room. A failure's values become zeros. */
void ql_cohort_add(ql_cohort *cohort, const ql_scored *members, size_t count);
void ql_cohort_replace(ql_cohort *cohort, size_t place, const ql_scored *member);

void ql_cohort_save(const ql_cohort *cohort, ql_writer *out);
/* Into a cohort that is empty, and stays so after a failure. */
ql_status ql_cohort_load(ql_cohort *cohort, ql_reader *in);

static inline bool ql_same_candidate(const ql_problem *problem, const ql_scored *a, const ql_scored *b) {
    return memcmp(a->genome->data, b->genome->data, ql_space_identity_size(problem->space)) == 0;
}

#endif
