/* Training a network as a problem for the search methods. */
#ifndef QUADLINK_INTERNAL_TRAINING_H
#define QUADLINK_INTERNAL_TRAINING_H

#include <quadlink/internal/dataset.h>
#include <quadlink/internal/evaluation.h>
#include <quadlink/internal/method.h>
#include <quadlink/internal/network.h>

/* The keys of a job's `network` map. */
extern const ql_setting ql_network_settings[];

/* Makes the problem that a job's `network` map describes, and borrows from the map. The root passes no `data`
 * and loads the table; another host passes what ql_dataset_encode wrote, and opens no file. */
ql_status ql_training_read(ql_yaml *network, uint64_t seed, ql_reader *data, ql_problem **problem);
/* On the root, for any phase and not only the first. */
ql_status ql_training_read_phase(ql_yaml *network, uint64_t seed, ql_phase_choice phase,
                                 ql_problem **problem);

/* These take only a problem that ql_training_read made. */
const ql_dataset *ql_training_dataset(const ql_problem *problem);
const ql_network *ql_training_network(const ql_problem *problem);
/* Decodes a genome into ql_network_weight_count floats. */
void ql_training_weights(const ql_problem *problem, const void *genome, float *weights);
/* The mean loss on these patterns, without any penalty: over rows for cross-entropy, and over rows and
 * outputs for the squared error. */
ql_status ql_training_loss(const ql_problem *problem, const float *weights, const ql_patterns *patterns,
                           double *loss);
/* Writes the modest budget that suits this problem and method into a job's empty `stop` map. */
ql_status ql_training_default_stop(const ql_method *method, ql_yaml *stop);

/* Configuring it tells the problem how to improve a candidate, so a problem serves one method at a time. */
extern const ql_method_type ql_method_memetic;

#endif
