/* The hosts of one run, and the wiring of their nodes.
 *
 * The root founds a cluster with some seats, one for each host that a launcher starts; seat 0 is its own.
 * Every other host dials the root and serves. Links between hosts go straight to the neighbour, or through
 * the root where that cannot be reached. All of it stands on an exchange, and so runs unchanged on a modelled
 * network. */
#ifndef QUADLINK_INTERNAL_CLUSTER_H
#define QUADLINK_INTERNAL_CLUSTER_H

#include <quadlink/internal/descriptor_limit.h>
#include <quadlink/internal/hosts.h>
#include <quadlink/internal/machine.h>
#include <quadlink/internal/task_scheduler.h>
#include <quadlink/topology.h>

/* ---- What the nodes run ---- */

typedef enum {
    QL_HOST_JOINED, /* `host`, with `node_count` new nodes from `node` on, none of them wired */
    QL_HOST_LOST,   /* `host`, for good, with all its nodes and every link to them */
    QL_HOST_LEFT,   /* the same, but it said goodbye */
    QL_WIRING_UP,   /* `wiring` is joined at both ends */
    QL_WIRING_DOWN  /* `wiring`, with one end at `node` and `link`, failed or could not be made; it may be
                       repeated */
} ql_cluster_event_kind;

typedef struct {
    ql_cluster_event_kind kind;
    int host, node, node_count, link;
    uint64_t wiring; /* what ql_cluster_wire gave, or 0 for a link of the topology */
} ql_cluster_event;

typedef struct {
    int (*run)(ql_node *node, void *arg);
    void *arg;
    /* With NULL, the run ends when every node has returned, and fails when one fails or a host is lost.
     * Otherwise the program heals: the run ends when node 0 returns, which cancels the rest; a host whose
     * node fails is lost; hosts may join; and the root is told of all this here, in order, one call at a
     * time. It must not wait. */
    void (*notify)(const ql_cluster_event *event, void *arg);
} ql_node_program;

/* ---- On the root ---- */

typedef struct ql_cluster ql_cluster;

typedef struct {
    const char *program; /* its name; a host that runs another is refused */
    const ql_seat *seats;
    int seat_count;
    bool open; /* hosts without a seat may join, before the run or during it */
    ql_time timeout;
    /* A line for people on a host that joined, left, was lost or was refused. It may be NULL, and must not
     * wait. */
    void (*say)(const char *line, void *context);
    void *context;
    int cores;        /* the root's own; 0: its scheduler threads */
    const char *gpus; /* its GPUs' names, separated by commas; it may be NULL */
    /* For a root alone on the virtual clock: its nodes are this machine's, and each counts as a host. It
     * outlasts the cluster. */
    const ql_machine *machine;
} ql_cluster_settings;

/* Begins to admit hosts at the exchange, which listens already and outlasts the cluster. With NULL for both,
 * the cluster is this host alone. Hosts get their answer while ql_cluster_await_seats or ql_cluster_run is
 * under way, and `say` and `notify` are called from within those. */
ql_status ql_cluster_found(ql_exchange *exchange, const ql_cluster_settings *settings, ql_cluster **cluster);
/* If ql_cluster_run has not told the hosts how the run ended, tells them that it failed. Accepts NULL. */
void ql_cluster_free(ql_cluster *cluster);

/* Waits until every seat is taken. The first seated host that is lost meanwhile gives QL_FAILED, once. It may
 * be called again after that, for a program that heals, and after QL_TIMEOUT. */
ql_status ql_cluster_await_seats(ql_cluster *cluster, ql_time deadline);
int ql_cluster_seats_taken(const ql_cluster *cluster);
/* Any process may ask. */
bool ql_cluster_seat_taken(const ql_cluster *cluster, int seat);

/* The size of the default topology: the nodes that the seats ask for, or else one for each `cores_per_node`
 * cores of a host, and at least one. */
int ql_cluster_default_nodes(const ql_cluster *cluster, int cores_per_node);
/* Once every seat is taken: the same rule for joiners that name no count, which is otherwise one node for
 * each core. Where a node needs GPUs, any host's cores count only as far as its GPUs reach. */
void ql_cluster_set_node_needs(ql_cluster *cluster, ql_needs needs);
/* Before that, in place of what the settings said. */
void ql_cluster_set_own_cores(ql_cluster *cluster, int cores);
/* The cores and GPUs of a host that was ever admitted, and otherwise zeros. Any process may ask. */
ql_needs ql_cluster_host_offer(ql_cluster *cluster, int host);
/* The Slurm job that it was submitted in, or 0. Any process may ask. */
uint64_t ql_cluster_host_job(ql_cluster *cluster, int host);
/* Appends the names of the host's GPUs whose bits are set, with commas between them and a zero byte after. */
void ql_cluster_put_gpu_names(ql_cluster *cluster, int host, uint64_t gpus, ql_writer *out);

/* Before ql_cluster_run, for nodes that each hold up to `per_node` descriptors. QL_INVALID, with the figure,
 * if a host's hard limit is too low. Otherwise each host raises its soft limit as it must, and a joiner that
 * cannot is refused. */
ql_status ql_cluster_reserve_descriptors(ql_cluster *cluster, const ql_topology *topology, int per_node);

/* Once, when every seat is taken. Places the nodes on the seats, wires them and runs the program. After
 * QL_FAILED, *exit_status, which may be NULL, is what the failing node returned, or 1 if a host was lost. A
 * host's number is its seat, or later. */
ql_status ql_cluster_run(ql_cluster *cluster, const ql_topology *topology, const ql_node_program *program,
                         int *exit_status);

/* The rest is for node 0 of a program that heals. */
int ql_cluster_seat_count(const ql_cluster *cluster);
/* Those that hold the topology's nodes. */
int ql_cluster_first_hosts(const ql_cluster *cluster);
bool ql_cluster_is_simulated(const ql_cluster *cluster);
/* For a node of the topology. */
int ql_cluster_host_of(const ql_cluster *cluster, int node);
/* Such as "host 2 (lab1)", also after it has gone. */
typedef struct {
    char text[128];
} ql_host_title;
ql_host_title ql_cluster_host_title(ql_cluster *cluster, int host);
/* Once, for a joiner that has gone: drops its title and offer, and lets a later host have its number. The ids
 * of nodes are never used again. */
void ql_cluster_forget_host(ql_cluster *cluster, int host);
/* Whether the run has, or may come to have, other hosts. */
bool ql_cluster_is_spread(const ql_cluster *cluster);
/* Whether hosts may join. */
bool ql_cluster_is_open(const ql_cluster *cluster);
int ql_cluster_cores_per_node(const ql_cluster *cluster);
/* Starts to join two links, taking down whatever either led to, and never waits. `parent` is the one nearer
 * the root. Each end is joined once its node awaits a peer there. Of several wirings of one link, the latest
 * wins. One of the two wiring events follows, unless a host of theirs is lost or a later wiring takes one of
 * its ends. */
ql_status ql_cluster_wire(ql_cluster *cluster, int parent, int parent_link, int child, int child_link,
                          uint64_t *wiring);

/* ---- On the other hosts ---- */

typedef struct {
    const char *program;
    const char *root;   /* its addresses */
    const char *listen; /* where neighbours may dial this host; NULL: nowhere, so the root relays */
    int seat;           /* -1: none, so it joins */
    uint64_t slurm_job; /* if the root submitted it; otherwise 0 */
    int cores;
    const char *gpus;                             /* as the root's */
    int nodes;                                    /* that a joiner lends; 0: the default for its cores */
    ql_time deadline;                             /* for reaching the root */
    void (*say)(const char *line, void *context); /* as above, on being admitted */
    void (*on_root_lost)(void *context); /* the connection to the root is down; as for ql_connection_watch */
    void *context;
    ql_descriptor_count descriptors; /* this host's, if they are to be checked and its limit raised */
    uint64_t *failed_in; /* unless NULL, receives the root's exchange if this host itself fails in its run */
} ql_ticket;

/* Serves one run. QL_OK: it ended well. QL_FAILED: the root says that it failed. QL_LINK_DOWN: the root was
 * lost. QL_TIMEOUT and QL_INVALID: it was not reached, or refused this host. Cancelling the caller leaves
 * politely. */
ql_status ql_cluster_serve(ql_exchange *exchange, const ql_ticket *ticket, const ql_node_program *program);

/* ---- On any node ---- */

int ql_node_host(const ql_node *node);
/* For a link that is down or was never wired, and on which the node has stopped sending and receiving: waits
 * until ql_cluster_wire has given it a new peer. A link that the topology wires is not awaited before it has
 * been down. */
ql_status ql_node_await_peer(ql_node *node, int link);
/* Whether any of the node's links may ever be given a new peer. */
bool ql_node_may_be_rewired(const ql_node *node);
/* For a node of a program that heals, before it cancels and awaits its own senders: takes its links to other
 * hosts down for good, since a send to a frozen host cannot be withdrawn. It never waits. */
void ql_node_unplug(ql_node *node);

#endif
