/* What the root knows of its cluster. Whoever is in ql_cluster_await_seats or ql_cluster_run owns the event
 * loop, and with it all that changes here, except what is atomic.
 *
 * Each of these files calls only those below it:
 *
 *     cluster.c     founding a cluster, and waiting for its hosts
 *     run.c         a run, and the handling of its events
 *     deadlock.c    finding a deadlock across hosts
 *     alarm.c       learning of a failure while the event loop cannot run
 *     membership.c  admitting, starting and losing hosts
 *     roster.c      the hosts that a later root must summon, and summoning those of an earlier one
 *     descriptors.c whether each host has enough descriptors
 *     wirings.c     joining the links between hosts
 *     relay.c       passing messages between hosts that cannot reach each other
 *     numbering.c   the numbers of joiners and of their nodes
 *     queries.c     questions that change nothing */
#ifndef CLUSTER_ROOT_ROOT_H
#define CLUSTER_ROOT_ROOT_H

#include "farm/id_map.h"
#include "host/link_table.h"
#include "root/deadlock.h"

#include <quadlink/internal/error.h>
#include <quadlink/internal/list.h>

#include <pthread.h>

/* A host that takes part. It is freed when it is lost. */
typedef struct ql_host {
    int number;
    ql_peer *peer; /* NULL for the root */
    char *title;   /* such as "host 2 (lab1)" */
    char *addresses;
    uint64_t exchange;
    int node_count;                  /* before the start, what a joiner offered */
    int first_node;                  /* a joiner's, once it is announced; otherwise 0 */
    ql_descriptor_count descriptors; /* before its nodes started */
    size_t descriptors_wanted;       /* beyond those */
    int seat;                        /* that it fills, also as a joiner after the seat's first host; or -1 */
    QL_LIST(ql_held_task) held;      /* until its nodes are started */
    ql_space_client *space_client;   /* NULL until it uses the object space */
    ql_space_route space_route;
    ql_link_table *alarmed; /* the root's, while alarm.c watches this host */
    TAILQ_ENTRY(ql_host) entry;
    LIST_HEAD(, ql_wiring_end) wiring_ends; /* the latest first; only the near end of one within the host */
} ql_host;

/* What is remembered of a host, even once it has gone, until ql_cluster_forget_host. */
typedef struct {
    char *title, *gpus;
    ql_needs offer;
    ql_host_choice next_unused;
    uint64_t slurm_job;
} ql_host_record;

typedef struct {
    atomic_bool taken;
    ql_host *member; /* NULL before it is taken, and once its host is lost */
    bool filled;     /* by that host or a later one */
} ql_seating;

typedef struct {
    pthread_mutex_t lock; /* guards the next three */
    ql_id_map entries;    /* by identity */
    bool has_changed, has_straggler;
    ql_id_map inherited; /* of ql_summons, by identity */
    struct ql_summons *summonses;
    atomic_size_t next_summons, awaited;
} ql_roster;

struct ql_cluster {
    ql_cluster_settings settings; /* with its own copies of the seats and texts */
    ql_event_loop loop;
    ql_link_table table;

    ql_seating *seating; /* by seat */
    int *cores;          /* by seat, as ql_cores_for_nodes gives them */
    int seats_taken;
    TAILQ_HEAD(, ql_host) members; /* in order of admission */
    int member_count;
    ql_id_map by_identity;      /* the members other than the root */
    QL_LIST(ql_host *) joiners; /* those that have nodes, in order of their ids */
    /* By number; all zero for a seat that is not taken yet. */
    QL_LIST(ql_host_record) records;
    ql_host_choice first_unused;  /* of the numbers of hosts that are forgotten */
    pthread_mutex_t records_lock; /* guards those two */
    int next_host, next_node, live_nodes, descriptors_per_node;
    ql_needs node_needs;
    char *early_loss; /* the first seated host that was lost before the start, and how */
    bool early_loss_reported;
    ql_roster roster;
    const char *folder;

    const ql_topology *topology; /* NULL until the start */
    const ql_node_program *program;
    int *hosts;     /* by node of the topology */
    int unfinished; /* reports of QL_CONTROL_FINISHED that the end of the run waits for */
    int exit_status;
    ql_deadlock_search deadlock;

    _Atomic uint64_t last_wiring;
    uint64_t last_pair;
    ql_id_map wirings, wirings_by_port; /* by number, and under each end's port + 1 */
    ql_id_map pairs, pairs_by_hosts;
};

/* Takes the next event and acts on it. A failure is the run's. */
ql_status ql_root_handle_event(ql_cluster *cluster, ql_time deadline);

static inline void ql_root_order(ql_cluster *cluster, const ql_host *member,
                                 const ql_control_message *control) {
    ql_event_loop_send(&cluster->loop, member->peer, control);
}

/* Tells a program that heals. */
static inline void ql_root_notify(const ql_cluster *cluster, const ql_cluster_event *event) {
    if (cluster->program && cluster->program->notify)
        cluster->program->notify(event, cluster->program->arg);
}

static inline int ql_nodes_for_cores(int cores, int cores_per_node) {
    int nodes = cores_per_node > 1 ? cores / cores_per_node : cores;
    return nodes > 1 ? nodes : 1;
}

/* The cores of a host that nodes can use. */
static inline int ql_cores_for_nodes(ql_needs offer, ql_needs node) {
    int nodes = node.gpus > 0 && offer.gpus > node.gpus ? offer.gpus / node.gpus : 1;
    return node.gpus > 0 && nodes * node.cores < offer.cores ? nodes * node.cores : offer.cores;
}

/* ---- alarm.c ---- */

/* Begins or ends the watch, for a program that has `on_failure` and does not heal. */
void ql_alarm_watch_hosts(ql_cluster *cluster, bool watches);

/* ---- membership.c ---- */

/* `peer` is NULL for the root itself. */
ql_status ql_membership_admit(ql_cluster *cluster, ql_peer *peer, const ql_host_greeting *greeting);
/* Admits or refuses the sender of a QL_CONTROL_HELLO. */
ql_status ql_membership_answer(ql_cluster *cluster, ql_peer *peer, const ql_control_message *hello);
/* For a QL_CONTROL_HOST_REFUSED. */
void ql_membership_note_refusal(const ql_cluster *cluster, const char *reason);
/* Starts the nodes of every host, and announces the joiners and losses so far. */
ql_status ql_membership_start(ql_cluster *cluster);
/* Cuts a host off for good. `reason` is NULL if it said goodbye. A program that does not heal fails. */
ql_status ql_membership_lose(ql_cluster *cluster, ql_host *member, const char *reason);
void ql_membership_clear(ql_cluster *cluster);

/* ---- roster.c ---- */

/* Begins to summon the inherited hosts. The event loop is open. */
ql_status ql_roster_open(ql_cluster *cluster);
ql_status ql_roster_add(ql_roster *roster, const ql_host *member);
/* A host that fell silent stays, since it may be lingering. */
void ql_roster_remove(ql_cluster *cluster, const ql_host *member, bool fell_silent);
/* Once the event loop is closed. */
void ql_roster_clear(ql_roster *roster);

/* ---- descriptors.c ---- */

/* Fails if the joiner has too few for its nodes, or the root for one more host. */
ql_status ql_joiner_check_descriptors(const ql_cluster *cluster, ql_host *joiner);

/* ---- wirings.c ---- */

/* Starts to join the topology's links between hosts. */
ql_status ql_wirings_start(ql_cluster *cluster);
/* For QL_CONTROL_WIRE, _DIALLED, _JOINED and _BROKEN. `sender` is the root for the first. */
ql_status ql_wirings_hear(ql_cluster *cluster, const ql_host *sender, const ql_control_message *control);
/* Ends every wiring of the host, without events. */
void ql_wirings_drop_host(ql_cluster *cluster, const ql_host *member);
/* Frees them all, and tells nobody. */
void ql_wirings_clear(ql_cluster *cluster);

/* ---- numbering.c ---- */

/* The number for a host without a seat. */
int ql_numbering_take(ql_cluster *cluster);
ql_status ql_numbering_give_nodes(ql_cluster *cluster, ql_host *joiner);
/* For any host that is being removed. */
void ql_numbering_take_nodes(ql_cluster *cluster, const ql_host *member);
/* NULL if the node's host is lost. */
ql_host *ql_cluster_find_host(const ql_cluster *cluster, int node);

/* ---- queries.c ---- */

/* Whether its connection is down. If so, the event loop will soon report the host as lost. */
bool ql_host_is_disconnected(const ql_host *member);

#endif
