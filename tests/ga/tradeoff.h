/* A job with several objectives whose values the test supplies. */
#ifndef TESTS_GA_TRADEOFF_H
#define TESTS_GA_TRADEOFF_H

#include "support/testing.h"

#include <quadlink/internal/evaluation.h>
#include <quadlink/internal/method.h>

enum { MOST_VALUES = 8 };

typedef struct {
    ql_yaml *job;
    ql_problem problem;
    ql_objective objectives[MOST_VALUES];
    ql_method *method;

    ql_scored *candidates; /* all that it has made */
    double (*values)[MOST_VALUES];
    size_t count;
} tradeoff;

/* `goals` has a letter for each value: - to minimise, + to maximise, c for a constraint. They are named a, b
 * and so on. `search` is the inside of that map. End the job even after a failure. */
ql_status tradeoff_start(tradeoff *job, const char *goals, const char *search);
void tradeoff_end(tradeoff *job);

/* A candidate with a genome of its own, whose id counts from 0. With NULL values it has failed. */
ql_scored *tradeoff_candidate(tradeoff *job, const double *values);
#define CANDIDATE(job, ...) tradeoff_candidate((job), (double[MOST_VALUES]){__VA_ARGS__})
/* With values on a grid of this many steps, or with 0 steps near a sphere's surface. */
ql_scored *tradeoff_random_candidate(tradeoff *job, ql_random *random, uint32_t steps);

/* By the textbook's definition, with the smaller violation first. */
bool tradeoff_dominates(const tradeoff *job, const ql_scored *a, const ql_scored *b);

#endif
