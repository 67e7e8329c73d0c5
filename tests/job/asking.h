/* Searches by ask and tell, over a function of the test's own. */
#ifndef TESTS_JOB_ASKING_H
#define TESTS_JOB_ASKING_H

#include "support/testing.h"

#include <quadlink/ga.h>

#define REALS(count) "parameters: {x: {real: [-5, 5], count: " #count "}}\n"

/* `values` has room for four, and starts as zeros. */
typedef void scorer(const ql_candidate *candidate, size_t gene_count, double *values);

/* The seed is 1 unless the job has one. `search` is the inside of that map. */
ql_status try_search(const char *job, const char *search, ql_ga **ga);
ql_ga *open_search(const char *job, const char *search);

/* Asks and tells until the search has made this many evaluations. */
void drive(ql_ga *ga, scorer *score, uint64_t evaluations);
/* Fails unless there is exactly one. */
ql_candidate only_best(ql_ga *ga);

/* 0 where every gene is 1. */
void rosenbrock(const ql_candidate *candidate, size_t gene_count, double *values);

#endif
