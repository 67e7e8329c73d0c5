/* A network among a job's parameters, as a model. */
#ifndef QUADLINK_INTERNAL_EVOLVED_MODEL_H
#define QUADLINK_INTERNAL_EVOLVED_MODEL_H

#include <quadlink/internal/evolved.h>

/* Appends the text of model.json for a parameter that is a network. */
ql_status ql_evolved_model_encode(const ql_space *space, size_t parameter, const void *genome,
                                  ql_writer *out);

#endif
