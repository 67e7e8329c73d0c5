/* Runs a network job on the calling thread: plan, make, evaluate and tell, until its stop rules fire. */
#ifndef TESTS_LEARN_SERIAL_TRAINING_H
#define TESTS_LEARN_SERIAL_TRAINING_H

#include <quadlink/internal/shards.h>

typedef struct {
    ql_yaml *job;
    ql_problem *problem;
    ql_method *method;
    ql_trainer *trainer; /* in its place, for method adam */
    /* Set by serial_training_run. */
    ql_blob *best;
    double best_value;
    bool solved;
    int64_t generations, improved_in, evaluations, gradient_passes;
} serial_training;

/* `job` is YAML with `network` and perhaps `search` and `stop`. Clear the training even after a failure. */
ql_status serial_training_read(serial_training *training, const char *job, int seed);
/* Obeys `solved`, `generations`, `evaluations` and `stall`, and takes the default budget if the job has no
 * `stop`. */
void serial_training_run(serial_training *training);
void serial_training_clear(serial_training *training);

/* The best network's share of rows in which every output is right, or its mean R² for a regression. */
double serial_training_score(const serial_training *training, const ql_patterns *patterns);

#endif
