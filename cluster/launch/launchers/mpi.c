/* The ranks of mpirun, which is used only to start them. It is Open MPI's, or Hydra, which MPICH has. */
#include "launch/launchers/launcher.h"

#include <quadlink/internal/control_group.h>
#include <quadlink/internal/procfs.h>
#include <quadlink/internal/slurm.h>

#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* The process that started this machine's ranks, above any scripts between it and us. It set the variable. */
static pid_t find_daemon(const char *variable) {
    pid_t ancestor = getppid();
    while (ql_procfs_shares_variable(ancestor, variable))
        ancestor = ql_procfs_status_of(ancestor).parent;
    return ancestor;
}

/* A rank's own mask cannot tell whether the other ranks have the same cores or others. */
static int cores_of_ranks(pid_t daemon) {
    cpu_set_t allowed;
    long cores = sched_getaffinity(daemon, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                          : sysconf(_SC_NPROCESSORS_ONLN);
    int granted = ql_slurm_cores_on_node();
    cores = granted && granted < cores ? granted : cores;
    return (int)fmin((double)cores, ceil(ql_control_group_limits().cores));
}

static bool read_rank(const char *rank, const char *size, const char *sharers, ql_step *step) {
    step->starter = "mpirun";
    step->rank = ql_environment_number(rank);
    step->size = ql_environment_number(size);
    step->sharers = ql_environment_number(sharers);
    return step->size > 0 && step->sharers > 0;
}

static bool find_open_mpi_step(ql_step *step) {
    const char *name = getenv("PMIX_NAMESPACE");
    if (!read_rank("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE", step) ||
        ql_slurm_passed_on("PMIX_NAMESPACE"))
        return false;
    snprintf(step->name, sizeof step->name, "mpi-%s", name ? name : "job");
    step->place = ql_environment_number("OMPI_COMM_WORLD_LOCAL_RANK");
    step->cores = cores_of_ranks(find_daemon("PMIX_NAMESPACE"));
    return true;
}

/* No variable names Hydra's job, and a rank that asks over PMI must behave as an MPI program from then on.
 * But the daemon on every machine was given the same address at which to reach mpirun. Gives the daemon, or
 * 0. */
static pid_t name_after_hydra_daemon(ql_step *step) {
    static const char flag[] = "--control-port";
    ql_writer command = {0};
    pid_t ancestor = getppid();
    const char *found = NULL;
    for (; ancestor > 0; ancestor = ql_procfs_status_of(ancestor).parent) {
        ql_procfs_read(ancestor, "cmdline", &command);
        if ((found = memmem(ql_writer_text(&command), command.size, flag, sizeof flag)))
            break;
    }
    snprintf(step->name, sizeof step->name, "mpi-%s", found ? found + sizeof flag : "job");
    ql_writer_free(&command);
    return ancestor;
}

/* srun sets PMI_RANK too, but not MPI_LOCALNRANKS. */
static bool find_hydra_step(ql_step *step) {
    if (!read_rank("PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS", step))
        return false;
    step->abrupt = true;
    step->place = ql_environment_number("MPI_LOCALRANKID");
    pid_t daemon = name_after_hydra_daemon(step);
    step->cores = cores_of_ranks(daemon ? daemon : find_daemon("MPI_LOCALNRANKS"));
    return daemon || !ql_slurm_passed_on("MPI_LOCALNRANKS");
}

const ql_launcher ql_launcher_open_mpi = {.find_step = find_open_mpi_step};
const ql_launcher ql_launcher_hydra = {.find_step = find_hydra_step};
