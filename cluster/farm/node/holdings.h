/* The tasks that a host holds, so that their work outlasts the root. A task with a key is held from its start
 * until the root has saved its result.
 *
 * When the root is lost, each node finishes the task that it holds, and then ends. The next root starts new
 * nodes, and sends them the held tasks. Such a node waits for the task to finish, and repeats its progress
 * and its output. */
#ifndef CLUSTER_FARM_NODE_HOLDINGS_H
#define CLUSTER_FARM_NODE_HOLDINGS_H

#include "farm/node/spool.h"

#include <quadlink/internal/farm.h>
#include <quadlink/internal/mailbox.h>

#include <sys/queue.h>

/* A host's. Any thread may use it. */
typedef struct ql_holdings ql_holdings;
typedef struct ql_holding ql_holding;

/* A node's part. The node sets the first three, and the holdings' lock guards the rest. */
typedef struct ql_holder_node {
    const void *stay;   /* the same for the nodes that one root has started */
    ql_mailbox *wakeup; /* gets a token when the node is orphaned, or a task that it awaits has finished */
    ql_mailbox *life;   /* is closed when the node should end */
    atomic_bool is_orphan, is_dismissed;
    ql_holding *running;
    LIST_ENTRY(ql_holder_node) entry;
} ql_holder_node;

/* NULL if memory is short. */
ql_holdings *ql_holdings_new(void);
/* Once no node remains. Accepts NULL. */
void ql_holdings_free(ql_holdings *holdings);

/* ---- The nodes ---- */

void ql_holdings_enrol(ql_holdings *holdings, ql_holder_node *node);
/* Once its processes have ended. */
void ql_holdings_withdraw(ql_holdings *holdings, ql_holder_node *node);
void ql_holdings_orphan(ql_holdings *holdings, const void *stay);
/* Whether any of the stay's nodes remains. */
bool ql_holdings_has_nodes(ql_holdings *holdings, const void *stay);
/* As `list_held` of ql_lingering. */
size_t ql_holdings_list(ql_holdings *holdings, ql_writer *out);

/* ---- Running a task; only its node makes these calls ---- */

/* NULL if it cannot be held. A task that takes less than `least_ns` will not be. */
ql_holding *ql_holding_begin(ql_holdings *holdings, ql_holder_node *node, const ql_task *task,
                             ql_time least_ns);
void ql_holding_add_progress(ql_holding *holding, const void *data, size_t size);
/* Gives the place for its evidence, or NULL if it will not be held. */
ql_writer *ql_holding_set_output(ql_holding *holding, const void *data, size_t size);
/* Gives whether the task is still held, which takes an output. */
bool ql_holding_end(ql_holding *holding);

/* ---- Answering from one ---- */

/* Waits until the task has finished. *holding is NULL if it is not held after all. Let go of any other. */
ql_status ql_holding_await(ql_holdings *holdings, ql_holder_node *node, uint64_t key, ql_holding **holding);
size_t ql_holding_progress_count(const ql_holding *holding);
bool ql_holding_read_progress(const ql_holding *holding, size_t index, ql_writer *out);
const ql_writer *ql_holding_output(const ql_holding *holding);
ql_reader ql_holding_evidence(const ql_holding *holding);
void ql_holding_let_go(ql_holding *holding);

/* ---- Giving them up ---- */

/* The root does not want the task. If it is running, its node ends. A key that is not held is ignored. */
void ql_holdings_drop(ql_holdings *holdings, uint64_t key);
/* The node's root had received the task's result when its count of saves was this. */
void ql_holdings_confirm(ql_holdings *holdings, const ql_holder_node *node, uint64_t key, uint32_t saves);
/* Drops the results that the node's root must have saved by this count. */
void ql_holdings_release(ql_holdings *holdings, const ql_holder_node *node, uint32_t saves);

#endif
