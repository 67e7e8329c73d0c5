/* The Pareto front of all that a search with several objectives has scored. It is kept apart from any
 * population, so it never gets worse. */
#ifndef QUADLINK_INTERNAL_FRONT_H
#define QUADLINK_INTERNAL_FRONT_H

#include <quadlink/internal/method.h>

typedef struct ql_front ql_front;

ql_status ql_front_new(const ql_method *method, ql_front **front);
ql_status ql_front_copy(const ql_front *front, ql_front **copy);
/* Accepts NULL. */
void ql_front_free(ql_front *front);

/* Offers candidates, in order. Those that failed, or whose `values` are NULL, are passed over. It holds the
 * genomes and copies the values that it keeps. While nothing is feasible it keeps the least violating
 * candidate alone. */
ql_status ql_front_add(ql_front *front, const ql_scored *candidates, size_t count);

/* In order of the first objective, and valid until the next ql_front_add. */
size_t ql_front_members(ql_front *front, const ql_scored **members);
/* Of the feasible members; 0 while there are none. Called once a generation. The first call that finds a
 * member fixes the reference point, unless the job gives one. It never decreases. */
double ql_front_hypervolume(ql_front *front);
/* With the user's signs; NULL until it is fixed. */
const double *ql_front_reference(const ql_front *front);

void ql_front_save(const ql_front *front, ql_writer *out);
/* Into a front that is new. */
ql_status ql_front_load(ql_front *front, ql_reader *in);

#endif
