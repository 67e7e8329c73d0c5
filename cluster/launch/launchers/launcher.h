/* The ways in which hosts come to be running. Adding one means a new file and a line in launchers.c. */
#ifndef CLUSTER_LAUNCH_LAUNCHERS_LAUNCHER_H
#define CLUSTER_LAUNCH_LAUNCHERS_LAUNCHER_H

#include <quadlink/internal/hosts.h>

/* The tasks that srun or mpirun started together, as one of them sees it. */
typedef struct {
    const char *starter; /* the command, for messages */
    char name[128];      /* the same in every task, and fit for a file's name */
    int rank, size;
    int sharers, cores;  /* the tasks on this machine, and the cores that they have between them (0: all) */
    int place;           /* among those tasks */
    const char *request; /* as given to ql_launch_set_request, or "" */
    bool abrupt;         /* a signal that ends the launcher makes it kill the tasks with no signal before */
} ql_step;

/* A launcher either starts hosts for the root, and has the first three, or has started them all already. */
typedef struct {
    bool (*reaches)(const ql_listed_host *host);
    /* Appends the words of the command that starts `command` on the host, each with its zero byte. */
    void (*write_command)(const ql_listed_host *host, const char *const *command, ql_writer *words);
    /* Turns that command's wait status into the host's. False if it means that the host was out of reach. */
    bool (*read_ending)(int *wait_status);

    /* From the environment. False if this launcher did not start the program. */
    bool (*find_step)(ql_step *step);
} ql_launcher;

extern const ql_launcher ql_launcher_local, ql_launcher_ssh, ql_launcher_open_mpi, ql_launcher_hydra,
    ql_launcher_slurm;

const ql_launcher *ql_launcher_for(const ql_listed_host *host);
/* False unless the program is one of several tasks. */
bool ql_step_find(ql_step *step);

#endif
