/* The hosts of one run, and the wiring of their nodes.
 *
 * The root founds a cluster with some seats, one for each host that a launcher starts; seat 0 is its own.
 * Every other host dials the root and serves. Links between hosts go straight to the neighbour, or through
 * the root where that cannot be reached. All of it stands on an exchange, and so runs unchanged on a modelled
 * network.
 *
 * A host that loses the root may linger: it keeps its work and dials again. It comes back as a new host, to
 * the same root or to a later one, which summons the hosts that it has inherited. */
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
    QL_HOST_HOLDS,  /* `host` has brought `held` back from an earlier root; it comes before its nodes speak */
    QL_WIRING_UP,   /* `wiring` is joined at both ends */
    QL_WIRING_DOWN  /* `wiring`, with one end at `node` and `link`, failed or could not be made; it may be
                       repeated */
} ql_cluster_event_kind;

/* A task that a host has finished, or is still running on these GPUs. It travels as it is. */
typedef struct {
    uint64_t key, gpus, is_running;
} ql_held_task;

typedef struct {
    ql_cluster_event_kind kind;
    int host, node, node_count, link;
    uint64_t wiring;   /* what ql_cluster_wire gave, or 0 for a link of the topology */
    uint64_t identity; /* of a host that joined or was lost; it stays the same when the host comes back */
    bool fell_silent;  /* of a lost host */
    ql_held_task held;
} ql_cluster_event;

/* How a program's work outlasts a root, on the other hosts. The nodes that each root starts have a `stay` of
 * their own, which they get in place of the program's `arg`. */
typedef struct {
    ql_status (*begin)(void *arg, void **stay);
    /* Their root is lost. They should finish what is worth holding, and return. */
    void (*orphan)(void *stay);
    bool (*is_busy)(void *stay);
    void (*end)(void *stay);
    /* How many tasks the host holds. Unless `out` is NULL, it gets a ql_held_task for each. */
    size_t (*list_held)(void *arg, ql_writer *out);
} ql_lingering;

typedef struct {
    int (*run)(ql_node *node, void *arg);
    void *arg;
    /* With NULL, the run ends when every node has returned, and fails when one fails or a host is lost.
     * Otherwise the program heals: the run ends when node 0 returns, which cancels the rest; a host whose
     * node fails is lost; hosts may join; and the root is told of all this here, in order, one call at a
     * time. It must not wait. */
    void (*notify)(const ql_cluster_event *event, void *arg);
    const ql_lingering *lingering; /* NULL: a host ends with its root */
    /* The run fails if every process of every host waits for ever, unless hosts may still join. It is for
     * hosts that are programs of their own. */
    bool reports_deadlock;
    /* On the root: the run is bound to fail so, though nodes that compute may keep it from ending. It runs on
     * any thread, and must not wait. A later call knows better. It may be NULL. */
    void (*on_failure)(void *arg, int exit_status, const char *text);
} ql_node_program;

/* A user's master and workers, as for ql_master_main. */
typedef struct {
    int (*master)(ql_node *node, void *arg);
    int (*worker)(ql_node *node, void *arg);
    void *arg;
} ql_roles;

/* Their program's `run` and `notify`. The second does nothing, since the object space is all that has to
 * heal. */
int ql_roles_run(ql_node *node, void *roles);
void ql_roles_notify(const ql_cluster_event *event, void *arg);

/* ---- On the root ---- */

typedef struct ql_cluster ql_cluster;

/* What a root tells each host about outliving it. All zero forbids that. */
typedef struct {
    uint64_t run;   /* the same for all the roots of one run */
    uint64_t epoch; /* higher for each later root; a host refuses a lower one than it has served */
    ql_time linger;
} ql_succession;

/* A host that a later root can summon. */
typedef struct {
    uint64_t identity;
    const char *addresses;
    int64_t gone_by; /* 0, or if it is missing already, the time(2) by which it will have stopped lingering */
} ql_known_host;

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

    ql_succession succession;
    const ql_known_host *inherited; /* the earlier root's hosts; they outlast the cluster */
    size_t inherited_count;
    /* These may be NULL, and must not wait. The first hears of each seat that is filled or falls vacant. The
     * second tells whether a later root has taken over, so that the hosts must not hear of this one's end. */
    void (*on_seat)(int seat, bool filled, void *context);
    bool (*is_replaced)(void *context);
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
/* The run begins without this seat's host, which counts as lost. It may still come, as a joiner. */
void ql_cluster_give_up_seat(ql_cluster *cluster, int seat);
/* Waits until each inherited host has come back, or has not answered its first summons. */
ql_status ql_cluster_await_inherited(ql_cluster *cluster, ql_time deadline);
/* Before ql_cluster_run: the run folder, which hosts are told. It outlasts the cluster. */
void ql_cluster_set_folder(ql_cluster *cluster, const char *folder);
/* For any process. The first tells whether the second would visit other hosts than it last did. */
bool ql_cluster_roster_has_changed(ql_cluster *cluster);
void ql_cluster_visit_roster(ql_cluster *cluster, void (*visit)(ql_known_host host, void *arg), void *arg);
/* Whether some host may be lingering out of reach, and so would not hear of the run's end. */
bool ql_cluster_has_stragglers(ql_cluster *cluster);
/* For node 0, as it ends: some node did not answer. */
void ql_cluster_note_straggler(ql_cluster *cluster);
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
ql_time ql_cluster_timeout(const ql_cluster *cluster);
/* 0 unless hosts outlive the root. */
ql_time ql_cluster_linger(const ql_cluster *cluster);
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
    /* The root is lost, and the host is to have ended within this long; or with QL_FOREVER it has a root. It
     * is called as by ql_connection_watch. */
    void (*expect_end)(void *context, ql_time within);
    /* It has begun to serve a root that it may outlive, or has lost that root. `folder` may be "". */
    void (*on_linger)(void *context, const char *folder, bool has_root);
    void *context;
    ql_descriptor_count descriptors; /* this host's, if they are to be checked and its limit raised */
    uint64_t *failed_in; /* unless NULL, receives the root's exchange if this host itself fails in its run */
    bool (*is_futile)(void *context); /* asked while it lingers: no root can come any more. It may be NULL */
    const char *label;                /* of its seat, or NULL; by this it finds a seat with a later root */
    bool is_started; /* by a root, which can start another; so it lingers only while it holds work */
} ql_ticket;

/* Serves one run. QL_OK: it ended well. QL_FAILED: the root says that it failed. QL_LINK_DOWN: the root was
 * lost for good. QL_TIMEOUT and QL_INVALID: it was not reached, or refused this host. Cancelling the caller
 * leaves politely. */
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
