/* A search that runs on one thread, straight from a job's text. */
#ifndef TESTS_GA_TRIAL_H
#define TESTS_GA_TRIAL_H

#include "support/testing.h"

#include <quadlink/internal/evaluation.h>
#include <quadlink/internal/method.h>

typedef struct {
    ql_yaml *job;
    ql_problem *problem;
    ql_method *method;
    void *state, *workspace;
} trial;

/* Takes the insides of the three maps; the method is `ga` unless they name one. End the trial even after a
 * failure. */
ql_status trial_start(trial *run, const char *parameters, const char *fitness, const char *search, int seed);
/* The same for a problem that the test made, which the trial takes over. */
ql_status trial_start_on(trial *run, ql_problem *problem, const char *search, int seed);
void trial_end(trial *run);

/* Plans, makes, scores and tells this many generations. */
void trial_run(trial *run, int generations);
const ql_scored *trial_best(const trial *run);
/* The caller frees the writer. */
ql_writer trial_save(const trial *run);

/* The genome that the method makes from no, one or two parents. The caller releases it. */
ql_blob *trial_make(const trial *run, uint64_t id, ql_blob *first, ql_blob *second);

/* A problem that minimises `score`, and takes the space over. */
ql_problem *problem_of(ql_space *space, double (*score)(const void *genome));

#endif
