/* The Pareto front of all that a search with several objectives has scored. It is kept apart from any
 * population, so it never gets worse.
 *
 * It is exact until it has `front_size` members, and distinct candidates with equal values all belong to it.
 * From then on each newcomer costs the place of the member that adds least, which may be the newcomer. */
#ifndef QUADLINK_INTERNAL_FRONT_H
#define QUADLINK_INTERNAL_FRONT_H

#include <quadlink/internal/method.h>

typedef struct ql_front ql_front;

/* Refuses a `reference` or a `front_size` in the job's `search` map that does not suit the problem. */
ql_status ql_front_check(const ql_method *method, const ql_yaml *search);

ql_status ql_front_new(const ql_method *method, ql_front **front);
ql_status ql_front_copy(const ql_front *front, ql_front **copy);
/* Accepts NULL. */
void ql_front_free(ql_front *front);

/* Offers candidates, in order. Those that failed, or whose `values` are NULL, are passed over. It holds the
 * genomes and copies the values that it keeps. While nothing is feasible it keeps the least violating
 * candidate alone. */
ql_status ql_front_add(ql_front *front, const ql_scored *candidates, size_t count);

/* Best first by the first objective, and valid until the next ql_front_add. */
size_t ql_front_members(ql_front *front, const ql_scored **members);
/* Whether it has gained a new point since the hypervolume was last taken. That shows progress while nothing
 * is feasible, or within the reference point. */
bool ql_front_has_advanced(const ql_front *front);
/* Of the feasible members; 0 while there are none. Called once a generation. It never decreases. It is exact
 * with up to three objectives, and otherwise an estimate, which also counts former members.
 *
 * Unless the job gives the reference point, that is put beyond the members, and moved outward whenever one
 * has reached it. A first population says little about how far the front will spread. Huge penalties are left
 * outside it. The volume falls only when the point moves in, to a front that has left it far behind. */
double ql_front_hypervolume(ql_front *front);
bool ql_front_is_estimated(const ql_front *front);
/* With the user's signs; NULL while there is none. */
const double *ql_front_reference(const ql_front *front);

void ql_front_save(const ql_front *front, ql_writer *out);
/* Into a front that is new, and is only fit to be freed after a failure. */
ql_status ql_front_load(ql_front *front, ql_reader *in);

#endif
