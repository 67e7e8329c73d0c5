/* The farm: the node program that spreads tasks over a topology and collects their results.
 *
 * It knows only tasks. A task is a pure function from some bytes and some blobs to bytes, so it may run on
 * any node, and again if it is lost. Tasks are submitted one by one and batched in transit. Only the master,
 * a process on node 0, holds state; node 0 also runs its share of the tasks. */
#ifndef QUADLINK_INTERNAL_FARM_H
#define QUADLINK_INTERNAL_FARM_H

#include <quadlink/internal/blob.h>
#include <quadlink/internal/cluster.h>
#include <quadlink/internal/codec.h>

enum { QL_TASK_BLOBS = 4 };

typedef struct {
    uint64_t id;       /* the submitter's own; it comes back with the result */
    const void *input; /* aligned to 16 bytes when the task runs */
    size_t size;
    ql_blob *const *blobs; /* a host receives each once, and tasks go by preference where theirs are */
    uint16_t blob_count;
    uint16_t kind; /* the service's own */
} ql_task;

/* ---- On every node ---- */

/* Where a service puts what its tasks give: for each task in order, begin, write the output, and end. */
typedef struct ql_outputs ql_outputs;

ql_writer *ql_output_begin(ql_outputs *outputs);
/* `evaluations` is what the task counts as in the node's account. `product`, which may be NULL, is a new blob
 * that later tasks are likely to need: this host keeps it, and it does not travel. The call takes it over. */
void ql_output_end(ql_outputs *outputs, uint64_t evaluations, ql_blob *product);

/* What the tasks mean. An error from any slot ends the run with that error if it is on the root host, and
 * otherwise takes that host out of the run. */
typedef struct {
    /* Once on each host, with the set-up blob that the master gave. Its nodes share the context. */
    ql_status (*open_host)(const void *setup, size_t size, void **context);
    ql_status (*open_node)(void *context, int node, void **workspace);
    /* Runs in the node's worker process, and calls ql_pace as it goes. It may stop after any task, though not
     * before the first, so that a slow one is reported at once; it is then given the rest again. */
    ql_status (*run)(void *workspace, const ql_task *tasks, size_t count, ql_outputs *outputs);
    void (*close_node)(void *workspace);
    void (*close_host)(void *context);
} ql_service;

/* Lends this host to the farm of another; see ql_cluster_serve. */
ql_status ql_farm_serve(ql_exchange *exchange, const ql_ticket *ticket, const ql_service *service);

/* ---- On the master ---- */

typedef struct ql_farm ql_farm;

typedef struct {
    const ql_service *service;
    ql_blob *setup;
    /* The classic scheme: what was submitted between two collects is cut into one equal portion for each
     * node. Otherwise a node gets more as it finishes, so fast nodes do more. */
    bool equal_shares;
    /* A node reports what it has finished at least this often; with 0, after every task. */
    ql_time report_ns;
    /* Tasks run on another thread or in another program, so a batch costs about what it does on another host.
     */
    bool distant;
} ql_farm_settings;

/* Called from a process. Starts every node and calls `master`, whose status it returns. Hosts may come and go
 * all the while. */
ql_status ql_farm_run(ql_cluster *cluster, const ql_topology *topology, const ql_farm_settings *settings,
                      ql_status (*master)(ql_farm *farm, void *arg), void *arg);

/* Waits until every node can run tasks, so that the first are shared among them all, and starts their
 * accounts. It may be called again after QL_TIMEOUT. */
ql_status ql_farm_await_nodes(ql_farm *farm, ql_time deadline);
int ql_farm_ready_nodes(const ql_farm *farm);
int ql_farm_hosts_lost(const ql_farm *farm);

/* Queues the task; it sets out at the next collect. What it points to must last until its result is
 * collected. */
ql_status ql_farm_submit(ql_farm *farm, const ql_task *task);

typedef struct {
    uint64_t id;
    const void *output; /* not aligned */
    size_t size;
    int node;
    ql_blob *product;    /* the task's product, if it was made on this host */
    uint64_t product_id; /* not 0 if the task had a product */
} ql_task_result;

/* Waits for one or more results, which last until the next collect. Each task gives exactly one. */
ql_status ql_farm_collect(ql_farm *farm, ql_task_result **results, size_t *count, ql_time deadline);

/* Says that `copy`, a blob that has not travelled, equals the product that another host kept for this result.
 * A product that is not claimed before the next collect is discarded. */
ql_status ql_farm_claim(ql_farm *farm, ql_task_result *result, ql_blob *copy);

/* Counts the master's own work, such as selection, as computing of node 0. */
void ql_farm_add_computing(ql_farm *farm, ql_time work);

/* Where one node's time went. Idle is what remains of the time for which it took part. */
typedef struct {
    int id, host;
    uint64_t evaluations;
    int64_t compute_ns, communicate_ns, idle_ns;
    uint64_t bytes_sent, bytes_received;
    int parent; /* its latest in the spanning tree, or -1 */
    enum { QL_NODE_STAYED, QL_NODE_LEFT, QL_NODE_LOST } fate;
    int64_t gone_ns; /* unless it stayed: when it went, from the start of the accounts */
} ql_node_account;

/* Asks every node for its account, and ends the collecting: results still under way are dropped. The caller
 * frees the list. */
ql_status ql_farm_settle(ql_farm *farm, ql_node_account **accounts, size_t *count);

#endif
