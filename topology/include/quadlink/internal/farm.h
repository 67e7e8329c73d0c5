/* The farm: the node program that spreads tasks over a topology and collects their results. */
#ifndef QUADLINK_INTERNAL_FARM_H
#define QUADLINK_INTERNAL_FARM_H

#include <stdint.h>

/* Where one node's time went. The three times add up to the time for which it took part. */
typedef struct {
    int id, host;
    uint64_t evaluations; /* the units of work that its tasks reported */
    int64_t compute_ns, communicate_ns, idle_ns;
    uint64_t bytes_sent, bytes_received;
} ql_node_account;

#endif
