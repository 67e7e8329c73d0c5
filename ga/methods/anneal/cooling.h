/* The temperature of annealing, which needs neither the scale of the costs nor the budget.
 *
 * It is steered so that a set share of the moves that go uphill is accepted. That share falls through a
 * cycle, and each cycle is longer than the last, so a search that ends at any time has finished one of a
 * length in proportion to its own. */
#ifndef GA_METHODS_ANNEAL_COOLING_H
#define GA_METHODS_ANNEAL_COOLING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The share to accept after this many trials. */
double ql_cooling_share(size_t items, uint64_t trials);

/* The temperature after `climbs` moves that went uphill, of which `accepted` passed. */
double ql_cooling_steer(double temperature, double share, double climbs, double accepted);

#endif
