/* The parameters that are networks, whose weights a user's fitness scores. */
#ifndef QUADLINK_INTERNAL_EVOLVED_H
#define QUADLINK_INTERNAL_EVOLVED_H

#include <quadlink/internal/space.h>

/* The format of a file's name, from a network's. That is short, and has only letters, digits and _. */
#define QL_NAMED_MODEL_FILE "model-%s.json"

bool ql_space_has_networks(const ql_space *space);
/* The shape as <quadlink/policy.h> reads it, such as "6 8:tanh 1:tanh". NULL for any other parameter. */
const char *ql_space_network_shape(const ql_space *space, size_t parameter);
/* A network's weights, which lie in the genome. */
const double *ql_space_network_weights(const ql_space *space, size_t parameter, const void *genome,
                                       size_t *count);

#endif
