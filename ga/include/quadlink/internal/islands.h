/* The island model: a population for each node of a topology, and migration between its neighbours. To a
 * study the islands together look like one population, whose generation is all of theirs in order of node.
 */
#ifndef QUADLINK_INTERNAL_ISLANDS_H
#define QUADLINK_INTERNAL_ISLANDS_H

#include <quadlink/internal/method.h>

enum { QL_ISLAND_LINKS = 4, QL_MOST_ISLANDS = 1 << 16 };

/* The islands that one is linked to, with -1 for a link that leads nowhere. */
typedef struct {
    int32_t peers[QL_ISLAND_LINKS];
} ql_island_links;

/* The state keeps the wiring and saves it, so a run that is resumed elsewhere goes on with the one it began
 * with. */
ql_status ql_islands_create(const ql_method *method, const ql_island_links *links, size_t count,
                            void **state);

/* The steps that take such a state: all but `create`, `make` and those that read keys. */
extern const ql_method_type ql_islands_steps;

#endif
