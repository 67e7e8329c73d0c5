/* A command gets each of its candidate's networks as a model file, whose format only a higher layer knows. */
#ifndef QUADLINK_INTERNAL_MODEL_FILES_H
#define QUADLINK_INTERNAL_MODEL_FILES_H

#include <quadlink/internal/problem.h>

typedef ql_status ql_model_encoder(const ql_space *space, size_t parameter, const void *genome,
                                   ql_writer *out);

/* It does nothing to a fitness that starts no program. */
void ql_fitness_set_model_encoder(ql_problem *problem, ql_model_encoder *encode);

#endif
