/* Getting the hosts of a run together.
 *
 * The root starts its hosts on this machine or through ssh, or finds that srun or mpirun has started them as
 * the tasks of a step. Either way each is given orders: its seat, the root's addresses and the cluster's key.
 *
 * These calls stand in for parts of main. Make them from an ordinary thread; each runs a runtime of its own.
 */
#ifndef QUADLINK_INTERNAL_LAUNCH_H
#define QUADLINK_INTERNAL_LAUNCH_H

#include <quadlink/internal/cluster.h>
#include <quadlink/internal/hosts.h>
#include <quadlink/internal/list.h>
#include <quadlink/internal/threads.h>

/* Where the user wants a run. Zero is the default, in every field. */
typedef struct {
    int hosts;                     /* on this machine, the root included */
    const char *ssh;               /* further machines, separated by commas */
    const char *listen, *key_file; /* for hosts that join */
    int threads;                   /* of each host */
    const ql_machine *machine;     /* to simulate, in place of all the rest */
    int cores;                     /* that each host offers; 0: its threads */
    const char *gpus;              /* as for ql_gpus_choose */
} ql_placement;

enum { QL_CORE_LIMIT = 4096 };

/* The GPUs of one of the `sharers` hosts on this machine, as names separated by commas. `given` is how many
 * each host has, or a list with a comma in it. Without it, CUDA_VISIBLE_DEVICES is the list. The hosts share
 * a list out, so that no two have the same GPU. */
ql_status ql_gpus_choose(const char *given, int place, int sharers, ql_writer *names);

/* Whoever waits for a call. The functions may be NULL, are called from any thread, and must not wait. */
typedef struct {
    void (*say)(const char *line, void *context); /* one call at a time */
    bool (*interrupted)(void *context);           /* asked about twenty times a second */
    void *context;
    bool (*is_replaced)(void *context); /* on the root, as in ql_cluster_settings */
} ql_launch_callbacks;

/* Interrupts every launch and host of this program, from now on. A host that relies on this, and has no
 * `interrupted`, sleeps while it is idle. Any thread may call it, and so may a signal handler. */
void ql_launch_interrupt(void);

/* ---- The root ---- */

/* What a root leaves for the next, so that that can take its hosts over. Its texts are never NULL. */
typedef struct {
    uint64_t run, epoch;
    ql_key key;             /* all zero if it came from `placement.key_file` */
    ql_placement placement; /* `listen` is where the root did, whether or not hosts could join */
    bool is_open;
    uint64_t folder_inode; /* these three are the caller's own */
    const char *submit;
    int submit_limit;
    QL_LIST(ql_known_host) hosts;
} ql_legacy;

/* The first leaves out the hosts, each of which the second appends to that writer. */
void ql_legacy_put(const ql_legacy *legacy, ql_writer *out);
void ql_legacy_put_host(ql_known_host host, void *out);
/* The texts point into the reader. QL_INVALID if it is damaged or of another release. Free `hosts` either
 * way. */
ql_status ql_legacy_get(ql_reader *in, ql_legacy *legacy);

typedef struct {
    const char *program;        /* its name in the greeting */
    const char *const *command; /* what a host runs; ends with NULL */
    ql_placement placement;
    ql_yaml *topology;  /* as ql_topology_read left it, or NULL; the placement or a step replaces its hosts */
    int node_count;     /* of the topology; 0 if it is to fit the hosts */
    bool users_program; /* its hosts' output is labelled and printed, and they have time to finish main */
    bool has_spare_thread; /* the root gets one more, so that it can answer while its own nodes compute */
    ql_launch_callbacks callbacks;
    /* Unless it is NULL, hosts may join even without `listen`, and before `lead` it gets their orders. */
    ql_writer *invitation;

    /* The rest is for a program that heals, whose lost hosts are started again. */
    bool heals;
    ql_time usual_linger;       /* where the topology gives none */
    const ql_legacy *inherited; /* from the root before, or NULL */
    bool takes_over;            /* nobody is there to mend a host that cannot start */
    /* Filled in before `lead` is called, and valid until it returns. Its `run` is 0 on a root that is alone.
     */
    ql_legacy *legacy;
} ql_launch;

/* Gathers the hosts, calls `lead` in a process, and sees that no host that it started is left. QL_CANCELLED:
 * interrupted before `lead`. If a started host crashed, *crash_status, which may be NULL, becomes its status
 * as a shell would give it. */
ql_status ql_launch_lead(const ql_launch *launch, ql_status (*lead)(ql_cluster *cluster, void *arg),
                         void *arg, int *crash_status);

/* In the first task of a step that has led no run: tells the other tasks that none is coming. */
void ql_launch_dismiss(const char *program, const ql_launch_callbacks *callbacks);

/* ---- The other hosts ---- */

typedef struct {
    const char *program;
    ql_status (*serve)(ql_exchange *exchange, const ql_ticket *ticket, void *arg); /* as ql_cluster_serve */
    void *arg;
    int threads; /* 0: what the root says, or else this host's share of the cores */
    ql_launch_callbacks callbacks;
    int cores;        /* 0: what the root says, or else the threads */
    const char *gpus; /* NULL: what the root says, or else the environment */
} ql_serve_options;

/* Whether a root started this program as a host, or submitted it as one. */
bool ql_launch_is_started_host(void);
/* Whether it is one of several tasks of srun or mpirun, and its place among them, or else 0. */
bool ql_launch_is_task(void);
int ql_launch_rank(void);
/* Whether its launcher may send it SIGKILL with no signal before, as MPICH's does on SIGUSR2. */
bool ql_launch_kills_abruptly(void);
/* In each task, before it leads or serves: what the task was asked to do, in words that last. Only the first
 * task's request is carried out, so the root refuses a step in which another's differs. */
void ql_launch_set_request(const char *request);

/* In a task: `tell` hears of the run's folder if another task may take the run over, and again with
 * `has_root` false each time that this one loses the root, or is replaced as the root. It must not wait. */
void ql_launch_watch_root(void (*tell)(const char *folder, bool has_root));
/* Calls it, if there is one. */
void ql_launch_tell_of_root(const char *folder, bool has_root);

/* In either of those: serves one run. How the run itself ends is for the root to tell, so any failure after
 * admission is QL_OK in a task, where another status would have mpirun kill the root. A started host ends
 * the program if it outlives its stdin and may not linger, and either kind if it cannot wind down in time. */
ql_status ql_launch_serve(const ql_serve_options *options);

/* Lends `nodes` nodes, or with 0 the default, to the run at `address`, and with `wait` to every run there
 * until interrupted. Being interrupted is QL_CANCELLED. */
ql_status ql_launch_join(const ql_serve_options *options, const char *address, const char *key_file,
                         int nodes, bool wait);

/* ---- Users' node programs ---- */

typedef struct {
    const char *const *command; /* ends with NULL */
    const char *topology;       /* a short form or a file; NULL: the default */
    ql_placement placement;
    /* Unless it is NULL, the program joins the run at this address, as in ql_launch_join, and leads none. */
    const char *join;
    int nodes;
    bool waits;
    void (*say)(const char *line, void *context);
    int (*stop_signal)(void *context); /* polled; a signal that it gives is passed on to the program */
    void *context;
} ql_program_launch;

/* Starts the root of a program that is built on ql_node_main, and prints its hosts' lines on stdout and
 * stderr until it ends. *exit_status is the root's as a shell would give it, or 0 if it never ran. */
ql_status ql_launch_program(const ql_program_launch *launch, int *exit_status);

#endif
