/* The points that `auto` proposes before it has a model, or when no model has a new one. */
#ifndef GA_METHODS_AUTO_OPENING_H
#define GA_METHODS_AUTO_OPENING_H

#include "methods/auto/history.h"

/* Of the trust region, as a share of the box. */
#define QL_FIRST_RADIUS 0.22

/* How many points, from whatever source, the models wait for. */
size_t ql_opening_size(const ql_past *history);
/* The results that the models wait for. With trials under way they begin on fewer than all of those. */
size_t ql_opening_wait(const ql_past *history);
/* The first point that was given, or the middle of the box; and then a step each way along each axis. False
 * if the next point is to be a far one instead. */
bool ql_opening_propose(const ql_past *history, ql_random *random, double *x);
/* Suits a radius about a point to one axis. */
double ql_opening_radius(const ql_past *history, const ql_record *point, size_t axis, double radius);
/* Of several random points, the farthest from those that have been proposed. `scratch` has room for a point.
 */
void ql_propose_far(const ql_past *history, ql_random *random, double *x, double *scratch);

#endif
