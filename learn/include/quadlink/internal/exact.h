/* Least squares in double: a linear regression's best weights, from one pass over the shards. */
#ifndef QUADLINK_INTERNAL_EXACT_H
#define QUADLINK_INTERNAL_EXACT_H

#include <quadlink/internal/shards.h>

#include <jansson.h>

/* Configuring it gives the problem a genome of its own kind, which only the functions below can read. */
extern const ql_trainer_type ql_trainer_exact;

/* Whether least squares minimises just what this training problem asks for. */
bool ql_exact_suits(const ql_problem *problem);

/* The weights, laid out as a network's. */
const double *ql_exact_weights(const void *genome);

/* A list of sentences on the columns that are collinear, which may be empty. NULL when out of memory. */
json_t *ql_exact_warnings(const ql_problem *problem, const void *genome);

#endif
