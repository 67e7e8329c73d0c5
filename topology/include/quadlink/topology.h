/* Networks of nodes with four links each, in the manner of transputers, and programs that run on them.
 *
 * Every node runs the same program. Nodes on one host share the program's globals, but nodes on different
 * hosts do not, so a node should keep its state in its own variables and learn the rest over its links. */
#ifndef QUADLINK_TOPOLOGY_H
#define QUADLINK_TOPOLOGY_H

#include <quadlink/runtime.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Wiring ---- */

#define QL_LINKS 4 /* of each node, numbered from 0 */
#define QL_NODE_LIMIT 65536
#define QL_SIMULATED_NODE_LIMIT QL_NODE_LIMIT

/* Which link of which node leads where. It never changes, and any thread may read it. Nodes are numbered from
 * 0, and each can be reached from every other. */
typedef struct ql_topology ql_topology;

/* `description` is the name of a topology file, or a short form:
 *
 *     tree:N, binary:N     numbered breadth-first; link 0 leads up, and links 1 to 3 (or 2) lead down
 *     chain:N, ring:N      link 0 leads back, and link 1 onward
 *     mesh:WxH, torus:WxH  a node's id is y * W + x; links 0 to 3 lead north, east, south and west
 *     hypercube:D          link k flips bit k of the id; D is 0 to 4
 *
 * Rings and tori wrap round at any size: ring:1 is wired to itself, and ring:2 has two links. */
ql_status ql_topology_new(const char *description, ql_topology **topology);
/* Accepts NULL. */
void ql_topology_free(ql_topology *topology);

int ql_topology_node_count(const ql_topology *topology);
/* The node at the far end of a link, and the number that the link has there. -1: not wired. */
int ql_topology_peer(const ql_topology *topology, int node, int link);
int ql_topology_peer_link(const ql_topology *topology, int node, int link);
/* "tree", "torus" and so on, or "custom" for a list of links. */
const char *ql_topology_shape(const ql_topology *topology);
/* The short form's numbers: axis 0 is N, W or D, and axis 1 is H. -1 where the shape has none. */
int ql_topology_dimension(const ql_topology *topology, int axis);
/* The lowest link of `from` that begins a shortest path to `to`. -1 if they are the same node, if either
 * does not exist, or if memory is short for the table that custom wiring needs. */
int ql_topology_route(const ql_topology *topology, int from, int to);

/* ---- Nodes ---- */

/* A node's view of its network. It lasts until every node's program has returned. */
typedef struct ql_node ql_node;

/* The body of a node program's main. Under `quadlink launch`, srun or mpirun every host runs main, and this
 * call runs `program` on that host's nodes; anywhere else it runs it on one node. Call it once.
 *
 * The result is an exit status. On the root it is 0, what a failing program returned (1 if that is outside 1
 * to 255), 128 + N if a host that it started died of signal N, 2 for a bad topology, or 1 if the run itself
 * failed. Only the root's tells how the run went.
 *
 * Standing in for main, it prints why a run failed on stderr, and ends a program whose launcher has gone.
 * While it runs under one of the three, `stdout` and `stderr` are streams that label each line with its node.
 * Anywhere else, a status that `program` itself returns is passed on in silence, as any main's is.
 */
int ql_node_main(int (*program)(ql_node *, void *), void *arg);

/* As ql_node_main, for a program that goes on when a host other than the root is lost, and that hosts may
 * join. Every node runs `worker`, and node 0 runs `master` beside it. The run ends when the master returns,
 * which cancels the workers. A worker that fails takes its host out of the run, or on the root ends the run.
 *
 * Links to a lost host answer QL_LINK_DOWN. A node that has joined has no links and no part in collectives,
 * and its id is ql_node_count or more. So the master and the workers should talk through ql_node_space. */
int ql_master_main(int (*master)(ql_node *, void *), int (*worker)(ql_node *, void *), void *arg);

/* Called from a process: runs `program` on every node, as processes named "node 0", "node 1" and so on, and
 * waits for them all. The first to return anything but 0 cancels the others; the result is then QL_FAILED,
 * and ql_error_text gives the node, its status and its own last error. Processes that the nodes leave
 * behind are cancelled and awaited. */
ql_status ql_topology_run(const ql_topology *topology, int (*program)(ql_node *, void *), void *arg);

int ql_node_id(const ql_node *node);
int ql_node_count(const ql_node *node);
/* As ql_topology_shape, ql_topology_dimension and ql_topology_route. */
const char *ql_node_shape(const ql_node *node);
int ql_node_dimension(const ql_node *node, int axis);
int ql_node_route(const ql_node *node, int to);

/* The object space that all the nodes share, for the calls of objects.h. It belongs to the run, and the root
 * keeps its entries. Those that a lost host was holding are released, and that host's calls answer
 * QL_LINK_DOWN from then on.
 *
 * On other hosts, a process that writes, commits, releases or closes waits for the root's answer, even if it
 * is cancelled. Any other thread only sends the call off. If the root does not answer, a deadline is overrun
 * by a quarter of a second. After QL_LINK_DOWN, a commit was made either whole or not at all. */
struct ql_object_space *ql_node_space(ql_node *node);

/* The node at the far end, and the number that the link has there. -1: not wired. */
int ql_link_peer(const ql_node *node, int link);
int ql_link_peer_link(const ql_node *node, int link);
/* The link's channels, which belong to the node. NULL: not wired. */
ql_channel *ql_link_in(ql_node *node, int link);
ql_channel *ql_link_out(ql_node *node, int link);
/* Lets this node send `capacity` messages on the link, at most 65,536, before the neighbour receives any, so
 * that they stream. The neighbour need make no call, and a later call may only raise the capacity. A send's
 * QL_OK then means that the message is on its way. Messages keep their order, and a close comes after them.
 * If the link is lost, the neighbour receives those that had arrived, and then QL_LINK_DOWN. */
ql_status ql_link_buffer(ql_node *node, int link, size_t capacity);

/* ---- An exchange with all neighbours ----
 *
 * A node sends one message on each of its links, and receives the one that the neighbour there sends in its
 * own exchange. It cannot deadlock, on any wiring. A node has one exchange at a time, and its messages never
 * meet those of any other call. */

/* What crosses one link. A link is left out if it is not wired, or if `data` and `buffer` are both NULL; the
 * neighbour must then leave it out too. */
typedef struct {
    const void *data; /* to send; at most QL_COLLECTIVE_LIMIT bytes */
    size_t size;
    void *buffer; /* to receive into; it may overlap any link's data */
    size_t capacity;
    size_t received; /* set to the size of the neighbour's message */
} ql_transfer;

/* ql_node_exchange_begin and then ql_node_exchange_end. */
ql_status ql_node_exchange(ql_node *node, ql_transfer transfers[QL_LINKS], ql_time deadline);
/* Sends copies of the data, and waits for no neighbour. They travel while the caller computes. */
ql_status ql_node_exchange_begin(ql_node *node, ql_transfer transfers[QL_LINKS]);
/* Waits for the neighbours' messages. Only this call writes to the buffers.
 *
 * After QL_TIMEOUT, or QL_TOO_BIG with the size needed in `received`, the exchange is still open: call this
 * again for the links that remain. QL_CLOSED means that a neighbour's program has returned, and QL_LINK_DOWN
 * that it is lost; the exchange has then ended, with the other neighbours' messages in their buffers. */
ql_status ql_node_exchange_end(ql_node *node, ql_transfer transfers[QL_LINKS], ql_time deadline);

/* ---- Messages to any node ----
 *
 * A message takes a shortest path over the links, whatever the programs of the nodes on the way are doing,
 * and after they have returned. Any number of a node's processes may send and receive at once. Messages from
 * one process that match the same receive are received in the order of sending.
 *
 * After any status but QL_OK nothing was sent or taken. QL_CLOSED means that the other node's program is
 * known to have returned, and QL_LINK_DOWN that a link on the way to it is down. */

#define QL_ANY_NODE (-1)
#define QL_ANY_TAG (-1)
#define QL_SEND_BUFFER 65536 /* bytes from each node to each other, counting 64 more for each message */

typedef struct {
    int from, tag;
    size_t size;
} ql_message_info;

/* Sends a copy of at most QL_COLLECTIVE_LIMIT bytes, with a tag of 0 or more. `to` may be the node itself.
 * It does not wait for the receiver if this message and the earlier ones that `to` has not received fit
 * QL_SEND_BUFFER. Otherwise it may wait until they do, or until a receive has asked for this message and most
 * of it has arrived. QL_OK means that the message is on its way, and will be kept until it is received or
 * that node's program returns. */
ql_status ql_node_send(ql_node *node, int to, int tag, const void *data, size_t size, ql_time deadline);
/* Receives the oldest message that matches `from` and `tag`, and describes it in *info, which may be
 * NULL. A buffer that is too short gets QL_TOO_BIG with *info set, and the message stays. What a node sent
 * before it returned can still be received. */
ql_status ql_node_receive(ql_node *node, int from, int tag, void *buffer, size_t capacity,
                          ql_message_info *info, ql_time deadline);

/* ---- Collectives ----
 *
 * Every node makes the same calls in the same order, with the same root and size, from one process at a time.
 * They travel over the links on channels of their own, so they never meet the program's messages.
 *
 * The nodes compare their calls before any buffer is written. If these differ, or a node's arguments are
 * wrong, all get QL_MISUSE (QL_TOO_BIG for a size past QL_COLLECTIVE_LIMIT), no buffer changes, and they may
 * go on.
 *
 * Any other failure, a missed deadline included, leaves the nodes out of step and ends collectives for the
 * run. Nodes that still need the failed one get QL_CLOSED, as they do once a node's program has returned. */

#define QL_COLLECTIVE_LIMIT (QL_MESSAGE_LIMIT - 16) /* bytes for each node */

/* Returns once every node has called it. */
ql_status ql_barrier(ql_node *node, ql_time deadline);
/* Copies the root's `data` to every other node's. */
ql_status ql_broadcast(ql_node *node, int root, void *data, size_t size, ql_time deadline);
/* `parts` holds `size` bytes for each node in order of id, and is used only at the root, where `part` may be
 * the root's own place in it. */
ql_status ql_scatter(ql_node *node, int root, const void *parts, void *part, size_t size, ql_time deadline);
ql_status ql_gather(ql_node *node, int root, const void *part, void *parts, size_t size, ql_time deadline);
/* As ql_gather, with every node getting `parts`. */
ql_status ql_allgather(ql_node *node, const void *part, void *parts, size_t size, ql_time deadline);

/* The same three for parts of unequal size. Node i's part has sizes[i] bytes, which may be 0, and the parts
 * lie in `parts` without gaps. Every node gives the same `sizes`; ql_allgather can make them known. */
ql_status ql_scatter_unequal(ql_node *node, int root, const void *parts, void *part, const size_t *sizes,
                             ql_time deadline);
ql_status ql_gather_unequal(ql_node *node, int root, const void *part, void *parts, const size_t *sizes,
                            ql_time deadline);
ql_status ql_allgather_unequal(ql_node *node, const void *part, void *parts, const size_t *sizes,
                               ql_time deadline);

/* Folds `next` into `total`; both hold `size` bytes. */
typedef void ql_combine(void *total, const void *next, size_t size, void *arg);

/* The root's `result` starts as node 0's `value`, and those of nodes 1, 2 and so on are folded in, in that
 * order. So the bits are the same on any wiring, and `combine` need not be associative or commutative.
 * `result`, which may be `value`, and `combine` and `arg` are used only at the root. */
ql_status ql_reduce(ql_node *node, int root, const void *value, void *result, size_t size,
                    ql_combine *combine, void *arg, ql_time deadline);
/* Every node's `result` gets the bits that ql_reduce would give node 0, which does all the combining. */
ql_status ql_allreduce(ql_node *node, const void *value, void *result, size_t size, ql_combine *combine,
                       void *arg, ql_time deadline);

/* For arrays of doubles, element by element. The last two pass over NaN. */
ql_combine ql_sum_doubles, ql_min_doubles, ql_max_doubles;

#ifdef __cplusplus
}
#endif

#endif
