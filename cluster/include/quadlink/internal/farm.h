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
#include <quadlink/internal/task_scheduler.h>

enum { QL_TASK_BLOBS = 5 };
/* Of the joiners that have gone, the farm remembers this many. It gives the numbers of earlier ones, and of
 * their nodes, to later hosts, and merges their accounts. */
enum { QL_REMEMBERED_HOSTS = 256 };

typedef struct {
    uint64_t id;       /* the submitter's own; it comes back with the result */
    const void *input; /* aligned to 16 bytes when the task runs */
    size_t size;
    ql_blob *const *blobs; /* a host receives each once, and tasks go by preference where theirs are */
    uint16_t blob_count;
    uint16_t kind; /* the service's own */
    /* For an expensive task. Its start, progress and loss are events, and it can be cancelled while it runs.
     * Under balanced shares a node gets one at a time, unless several together take only about 2 ms. */
    bool watched;
    bool is_held; /* the farm's own */
    /* For a watched task whose result should outlast the root, or 0. Its top bit is set, and any root of the
     * run gives the same task the same key. A host that comes back with the task, running or finished, is
     * sent it again and answers from what it holds. So when a host is lost, a long task waits for it for a
     * while. */
    uint64_t key;
    /* All zero is one node's share. The task also occupies one node, however few cores it needs. */
    ql_needs needs;
    ql_host_choice preferred; /* it goes there if that has room, unless wider tasks need the room */
    ql_host_choice avoided;   /* it goes there only if no other host can take it */
    /* It goes to this host before any other task does, even if the host rests. If the host goes first, the
     * task is cancelled. */
    ql_host_choice only;
    uint64_t rank; /* among scheduled tasks a lower one comes first; see ql_step_rank. It may be left 0 */
    uint64_t given_gpus;   /* set by the farm for the service: bit n is GPU n of those that the host offers */
    const char *gpu_names; /* likewise, if it has any: their names, separated by commas */
} ql_task;

/* ---- On every node ---- */

/* Where a service puts what its tasks give: for each task in order, begin, write the output, and end. */
typedef struct ql_outputs ql_outputs;

ql_writer *ql_output_begin(ql_outputs *outputs);
/* `evaluations` is what the task counts as in the node's account. `product`, which may be NULL, is a new blob
 * that later tasks are likely to need: this host keeps it, and it does not travel. The call takes it over. */
void ql_output_end(ql_outputs *outputs, uint64_t evaluations, ql_blob *product);
/* Just before that: the host is to hold this output and the task's progress until the root has saved them.
 * Unless it gives NULL, write there what `stands` needs. */
ql_writer *ql_output_hold(ql_outputs *outputs);
/* Sends a QL_TASK_PROGRESS for `task`, which points into the list that the service is running and has no
 * output yet. It never waits, works inside ql_blocking too, and does nothing unless the task is watched.
 * Progress arrives once and in order, also through healing. */
ql_status ql_output_progress(ql_outputs *outputs, const ql_task *task, const void *data, size_t size);
/* From the service's process: waits until the master's caller has collected enough of this node's progress.
 * If each sender calls it before each message, about 16 MiB are under way in the whole farm, and one message
 * a node. */
ql_status ql_output_await_room(ql_outputs *outputs);
/* From the service's process, for a watched task: sends progress that the master's caller answers with
 * ql_farm_reply, and waits for that. The question may be put twice. `answer` lasts until the next one. */
ql_status ql_output_ask(ql_outputs *outputs, const ql_task *task, const void *data, size_t size,
                        ql_reader *answer);

/* What the tasks mean. An error from any slot ends the run with that error if it is on the root host, and
 * otherwise takes that host out of the run. */
typedef struct {
    /* Once on each host, with the set-up blob that the master gave. Its nodes share the context. */
    ql_status (*open_host)(const void *setup, size_t size, void **context);
    ql_status (*open_node)(void *context, int node, void **workspace);
    /* Runs in a process of the node, and calls ql_pace as it goes. It may stop after any task, though not
     * before the first, so that a slow one is reported at once; it is then given the rest again.
     *
     * Cancelling one of the tasks cancels that process. The call should then answer QL_CANCELLED, and leave
     * the workspace fit for more tasks, which a new process brings. Outputs that it has ended still count. */
    ql_status (*run)(void *workspace, const ql_task *tasks, size_t count, ql_outputs *outputs);
    void (*close_node)(void *workspace);
    void (*close_host)(void *context);
    /* The cores and GPUs that this host offers. Without this slot, or with 0 cores, it offers its nodes times
     * the cores of one node (see ql_cluster_set_node_needs). */
    ql_needs (*offer)(void *context, int host);
    /* Whether a held output is still the one that the task would give. It may be NULL. */
    bool (*stands)(void *workspace, ql_reader evidence);
} ql_service;

/* Lends this host to the farm of another; see ql_cluster_serve. */
ql_status ql_farm_serve(ql_exchange *exchange, const ql_ticket *ticket, const ql_service *service);

/* ---- On the master ---- */

typedef struct ql_farm ql_farm;

typedef struct {
    const ql_service *service;
    ql_blob *setup;
    /* Called from within collect, before a host that has gone is forgotten. False keeps it for now. It may be
     * NULL, and must not use the farm. */
    bool (*let_go)(void *context, int host, const int *nodes, size_t node_count);
    void *let_go_context;
    /* The classic scheme: what was submitted between two collects is cut into one equal portion for each
     * node. Otherwise a node gets more as it finishes, so fast nodes do more. That is also the rule for as
     * long as a task with needs or a choice of host is waiting, or one with needs is running. */
    bool equal_shares;
    /* A node reports what it has finished at least this often; with 0, after every task. Watched tasks are
     * reported every 2 ms if that is sooner. */
    ql_time report_ns;
    /* Tasks run on another thread or in another program, so a batch costs about what it does on another host.
     */
    bool out_of_process;
    bool whole_hosts; /* each offers the cores and GPUs that it told the cluster of, whatever its nodes */
    void (*say)(void *context, const char *line); /* for people; it may be NULL */
    void *context;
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
/* Hosts are numbered below this, whether they are present or not. */
int ql_farm_host_count(const ql_farm *farm);
/* Whether the host has begun to take tasks, and has not gone. */
bool ql_farm_has_host(const ql_farm *farm, int host);
/* For a host that is present. */
int ql_farm_host_nodes(const ql_farm *farm, int host);
/* Whether it is present, and large enough for such a task. */
bool ql_farm_host_holds(const ql_farm *farm, int host, ql_needs needs);
/* A host that rests finishes the tasks that it has, and is sent only those that can go nowhere else. */
void ql_farm_rest_host(ql_farm *farm, int host, bool rests);

/* Whether tasks wait for a lost host to come back. */
bool ql_farm_awaits_hosts(const ql_farm *farm);
/* The tasks that hosts have brought back, and that have not been submitted. */
size_t ql_farm_held_tasks(const ql_farm *farm);
/* Whether any task that a host has brought back is submitted, and has not ended. */
bool ql_farm_is_taking_back(const ql_farm *farm);
/* Says that a task with a key has taken this long, which decides how long others wait for a lost host. */
void ql_farm_note_duration(ql_farm *farm, ql_time duration);
/* At most once between two collects: says that what the caller has made of its events is on the disk. */
void ql_farm_note_saved(ql_farm *farm);

/* Queues the task; it sets out at the next collect. What it points to must last until its ending is
 * collected. A task that is watched, or has needs or a choice of host, must have an id below UINT64_MAX that
 * no other unfinished task has.
 *
 * A task that is too large for every present host waits if hosts may join. Otherwise it is refused with
 * QL_INVALID and the figures: here, or by collect if that becomes clear only later, until it is cancelled. */
ql_status ql_farm_submit(ql_farm *farm, const ql_task *task);

/* Every task ends with exactly one FINISHED, CANCELLED or LOST, and no event about it follows. One that is
 * not watched gives only the first two. Each attempt of a watched task is a STARTED, any PROGRESS, and then a
 * RETURNED or the ending; only CANCELLED can come without a STARTED. */
typedef enum {
    QL_TASK_FINISHED,
    QL_TASK_STARTED, /* it has become the first unfinished task on its node */
    QL_TASK_PROGRESS,
    /* The farm has queued it again: its host left, its node handed it back, or the message that carried it
     * was lost with a link. */
    QL_TASK_RETURNED,
    /* Its host was lost while it ran. The task may have been the cause, so the submitter decides what
       follows. */
    QL_TASK_LOST,
    QL_TASK_CANCELLED
} ql_task_event;

typedef struct {
    uint64_t id;
    const void *output; /* of FINISHED and PROGRESS; not aligned */
    size_t size;
    int node, host;      /* -1 for a task that was cancelled while it waited */
    ql_blob *product;    /* the task's product, if it was made on this host */
    uint64_t product_id; /* not 0 if the task had a product */
    ql_task_event event;
    uint32_t attempt;  /* from 1 */
    uint32_t question; /* of PROGRESS, for ql_farm_reply */
} ql_task_result;

/* Waits for one or more events, which last until the next collect. */
ql_status ql_farm_collect(ql_farm *farm, ql_task_result **results, size_t *count, ql_time deadline);

/* Answers progress that ql_output_ask sent. */
ql_status ql_farm_reply(ql_farm *farm, const ql_task_result *question, const void *data, size_t size);

/* Drops the task if it is waiting. If it is on a node, it is skipped or its service call is cancelled, and
 * its CANCELLED comes once it has stopped. A task that finishes first gives FINISHED, and so does one that
 * was sent and has none of `watched`, needs or a choice of host. An id that has ended already is ignored. */
ql_status ql_farm_cancel(ql_farm *farm, uint64_t id);
ql_status ql_farm_cancel_all(ql_farm *farm);
/* Spares the watched tasks whose present attempt has had its STARTED, and those that a host has brought back.
 */
ql_status ql_farm_cancel_unstarted(ql_farm *farm);

/* Runs `call` in another process, and gives its status and error text. Meanwhile the master dispatches, heals
 * and receives, and keeps the events in order for the next collect. Those of the last collect stay valid.
 *
 * The call must not use the farm. It should compute inside ql_blocking or call ql_pace, since it may share a
 * thread with the master. If the farm fails or is cancelled, the call is cancelled and awaited, and the
 * farm's status is given. */
ql_status ql_farm_meanwhile(ql_farm *farm, ql_status (*call)(void *arg), void *arg);
/* Sends the tasks that can be sent now, so that they run while the master does some brief work of its own. */
ql_status ql_farm_send_now(ql_farm *farm);

/* While this is on, collect runs the plain tasks itself as node 0's, a few milliseconds' worth at a time, and
 * so no other thread touches their memory. It is only for balanced shares of tasks that run on one host's own
 * threads, and is otherwise ignored. */
void ql_farm_work_alone(ql_farm *farm, bool alone);
/* A running mean of the time that a plain task takes; 0 until one has ended. */
ql_time ql_farm_task_time(const ql_farm *farm);

/* Says that `copy`, a blob that has not travelled, equals the product that another host kept for this result.
 * A product that is not claimed before the next collect is discarded. */
ql_status ql_farm_claim(ql_farm *farm, ql_task_result *result, ql_blob *copy);

/* Counts the master's own work, such as selection, as computing of node 0. */
void ql_farm_add_computing(ql_farm *farm, ql_time work);
/* The sum of that. */
ql_time ql_farm_own_computing(const ql_farm *farm);

/* Where one node's time went. Idle is what remains of the time for which it took part. */
typedef struct {
    int id, host;
    uint64_t evaluations;
    int64_t compute_ns, communicate_ns, idle_ns;
    uint64_t bytes_sent, bytes_received;
    int parent; /* its latest in the spanning tree, or -1 */
    enum { QL_NODE_STAYED, QL_NODE_LEFT, QL_NODE_LOST, QL_NODE_MERGED } fate;
    int merged_hosts; /* with the last of those: the forgotten hosts for whose nodes it stands */
    ql_needs offer;   /* of its host; the farm leaves it to its caller */
    int64_t gone_ns;  /* unless it stayed: when it went, from the start of the accounts */
} ql_node_account;

/* Asks every node for its account, and ends the collecting: results still under way are dropped. The caller
 * frees the list. The ids ascend, perhaps with gaps. A merged account is last, with an id and a host of its
 * own. */
ql_status ql_farm_settle(ql_farm *farm, ql_node_account **accounts, size_t *count);

#endif
