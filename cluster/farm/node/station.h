/* The farm's program on one node: a reader and a sender for each link, and a worker.
 *
 *     link in -> reader -+-> another link's queue -> sender -> link out
 *                        +-> the worker's queue -> worker -> the parent link's queue
 *
 * A reader never sends on a link, or a parent and a child that send at once would wait for each other. It
 * only posts to queues, which the master bounds by giving each node at most two batches at a time, and only
 * so much credit for progress. */
#ifndef CLUSTER_FARM_NODE_STATION_H
#define CLUSTER_FARM_NODE_STATION_H

#include "farm/node/cancellation.h"
#include "farm/node/site.h"
#include "farm/protocol.h"

#include <pthread.h>
#include <quadlink/internal/cluster.h>
#include <quadlink/internal/mailbox.h>

typedef struct ql_station ql_station;
typedef struct ql_station_worker ql_station_worker;

/* One of the node's links. */
typedef struct {
    ql_station *station;
    int link;
    ql_mailbox *queue; /* of messages to send */
} ql_gate;

struct ql_station {
    ql_node *node;
    int id, host;
    ql_site *site;
    ql_gate gates[QL_LINKS];
    ql_mailbox *work;     /* the first greeting, and then batches */
    ql_mailbox *inbox;    /* the master's, on every node of the root host; borrowed */
    ql_mailbox *failures; /* on other hosts, why the node cannot go on: texts from malloc */
    ql_mailbox *credits;  /* wakes a task that waits for credit or for a reply */
    ql_group *processes;
    atomic_int parent_link;
    bool diverts_batch; /* the master sets it while it routes a batch that is for `diverted` */
    ql_cancellation cancellation;
    ql_holder_node holder; /* its `stay` is NULL unless the node is enrolled */

    /* On node 0 the master may run a batch in the worker's place, while the worker has none. Waking the
     * worker would let an idle thread take it, away from the cache that holds the tasks' memory. Only the
     * master's process uses these. */
    ql_message *diverted;        /* until ql_worker_run_diverted */
    ql_station_worker *stand_in; /* the state for running such batches, once there has been one */

    _Atomic int64_t compute_ns, communicate_ns;
    _Atomic int64_t set_up_ns; /* the communication that came before the first batch */
    atomic_bool at_work;       /* a batch has reached this node, for itself or for another */
    _Atomic uint64_t bytes_sent, bytes_received;

    /* The lock guards the rest, and keeps reports in order while they are posted. */
    pthread_mutex_t lock;
    ql_node_greeting greeting; /* the latest; its epoch is 0 before the first */
    bool open;                 /* the worker can run tasks */
    ql_needs offer;            /* what the service says of the host, once the node is open */
    uint32_t last_batch, last_report;
    uint64_t progress_sent, progress_limit; /* see ql_credit */
    uint32_t question;                      /* the number of the latest */
    ql_message *reply;                      /* to that, once it has come */
    bool awaits_master;                     /* a task needs waking when either comes, or a greeting */
    QL_LIST(ql_message *) kept;             /* the reports that are not yet acknowledged, the oldest first */
};

/* Called in the node's process. `inbox` is NULL except on the root host. */
ql_status ql_station_start(ql_node *node, ql_site *site, ql_mailbox *inbox, ql_station **station);
/* Waits until the node cannot go on, and gives the reason. On the root host only cancellation ends the wait:
 * there a failure goes to the master, and ends the run. Any other host drops out, and the run goes on without
 * it. A node that has outlived its root and has nothing more to do gets QL_CANCELLED. */
ql_status ql_station_await_failure(ql_station *station);
/* Cancels the station's processes and waits for them. Accepts NULL. */
void ql_station_stop(ql_station *station);

/* Sends a message on its way, or acts on it if it is for this node, and takes it over. It never waits. `link`
 * is where it came in, or -1 if the master made it. */
void ql_station_route(ql_station *station, ql_message *message, int link);

/* ---- Talking to the master: uplink.c ---- */

/* Acts on a message that is for this node, and takes it over. */
ql_status ql_uplink_receive(ql_station *station, ql_message *message, int link);
/* Takes the message over. While the parent is lost, the message is lost too. */
void ql_uplink_forward(ql_station *station, ql_message *message);
void ql_uplink_announce_open(ql_station *station, ql_needs offer);
/* Called for each welcome that leaves the node. The accounts start once every node has the set-up, so the
 * time spent in shipping it is left out of them. */
void ql_uplink_discount_set_up(ql_station *station);
/* Numbers the report, which begins with an envelope and room for its head, and sends it. Empties the writer.
 */
ql_status ql_uplink_report(ql_station *station, ql_writer *report, uint32_t count, uint64_t evaluations);
/* Any thread may call it. */
ql_status ql_uplink_progress(ql_station *station, uint32_t position, const void *data, size_t size);
/* From a process. */
ql_status ql_uplink_await_credit(ql_station *station);
/* From a process. See ql_output_ask. */
ql_status ql_uplink_ask(ql_station *station, uint32_t position, const void *data, size_t size,
                        ql_reader *answer);
/* Gives up, with the caller's last error. */
void ql_uplink_fail(ql_station *station, ql_status status);
void ql_uplink_forget_reports(ql_station *station);

/* ---- Running tasks: worker.c ---- */

/* A process; `arg` is the station. */
void ql_worker_main(void *arg);
/* Runs the diverted batch, which has only plain tasks, in the calling process. Results and failures go to the
 * inbox as the worker's do, so the only error is QL_CANCELLED. */
ql_status ql_worker_run_diverted(ql_station *station);
void ql_worker_free_stand_in(ql_station *station);

#endif
