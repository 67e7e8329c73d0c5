/* Finding a deadlock across hosts, by Mattern's method of four counters (Distributed Computing 2, 1987).
 *
 * While the root is still, it asks every host now and then whether it is still too, and for its links'
 * counts. If all are still in two waves in a row, with the same counts, then at a moment between the waves no
 * process could run. If the counts also balance, no message was under way to wake one. Whatever else hosts
 * say passes through the root's event loop, and any such event voids the waves so far. */
#ifndef CLUSTER_ROOT_DEADLOCK_H
#define CLUSTER_ROOT_DEADLOCK_H

#include "control_message.h"

#include <quadlink/internal/net.h>

struct ql_host;

/* All zero is ready. */
typedef struct {
    uint64_t wave;
    int awaited;   /* answers in this wave */
    bool confirms; /* the wave before found all still, with `first_events` */
    uint64_t first_events;
    ql_link_traffic total;
    size_t process_count;
    ql_writer waits; /* a heading for each host, and a line for each of its processes */
    ql_time pause;   /* before the next first wave */
} ql_deadlock_search;

/* When to call ql_deadlock_begin_wave, if no event comes before. */
ql_time ql_deadlock_next_wave_at(const ql_cluster *cluster);
void ql_deadlock_begin_wave(ql_cluster *cluster);
/* QL_DEADLOCK, with the report, once it is certain. */
ql_status ql_deadlock_hear(ql_cluster *cluster, const struct ql_host *sender,
                           const ql_control_message *answer);
/* For any other event, and at the end. */
void ql_deadlock_forget(ql_deadlock_search *search);

#endif
