#include "program/inheritance.h"

#include <quadlink/internal/procfs.h>
#include <quadlink/internal/slurm.h>

#include <stdlib.h>
#include <unistd.h>

/* Each list holds the beginnings of variables, separated by spaces. One that ends with = is a whole name. */

/* A run may itself be the fitness of another, whose values for these would mislead our program. */
static const char ours[] = "QL_PARAM_ QL_ID= QL_SEED= QL_RETRY= QL_NODE= QL_CORES= QL_SCRATCH= "
                           "QL_SHAPE_ QL_MODEL_ OMP_NUM_THREADS= PYTHONUNBUFFERED= PWD=";

/* How a task reaches the launcher and its fellow tasks, under any launcher. */
static const char of_any_rank[] =
    "PMI_ PMIX_RANK= PMIX_NAMESPACE= PMIX_ID= PMIX_SERVER_ PMIX_DSTORE_ PMIX_GDS_MODULE= PMIX_BFROP_ "
    "PMIX_SECURITY_MODE= PMIX_PTL_MODULE= PMIX_SYSTEM_TMPDIR= PMIX_HOSTNAME= PMIX_VERSION= "
    "PMIX_PARAM_FILE_PASSED= HYDI_ MPI_LOCALNRANKS= MPI_LOCALRANKID= MPIR_CVAR_CH3_INTERFACE_HOSTNAME=";

/* Without mpirun, any of these would be the user's own. */
static const char of_open_mpi_rank[] =
    "OMPI_COMM_WORLD_ OMPI_WORLD_ OMPI_UNIVERSE_SIZE= OMPI_APP_CTX_ OMPI_NUM_APP_CTX= OMPI_FIRST_RANKS= "
    "OMPI_ARGV= OMPI_COMMAND= OMPI_FILE_LOCATION= OMPI_TOOL_NAME= OMPI_MCA_orte_ OMPI_MCA_ess OMPI_MCA_pmix= "
    "OMPI_MCA_initial_wdir= OMPI_MCA_num_procs= OMPI_MCA_mpi_oversubscribe= OPAL_USER_PARAMS_GIVEN= "
    "PRTE_LAUNCHED=";

/* A batch script may have these too, left over from the step that submitted it. */
static const char of_slurm_task[] =
    "SLURM_STEP SLURM_PROCID= SLURM_LOCALID= SLURM_NODEID= SLURM_GTIDS= SLURM_TASK_PID= SLURM_SRUN_COMM_ "
    "SLURM_LAUNCH_NODE_IPADDR= SLURM_PTY_ SLURM_PMI SLURM_CPU_BIND SLURM_MEM_BIND";

static const char of_slurm_layout[] =
    "SLURM_NODELIST= SLURM_JOB_NODELIST= SLURM_NNODES= SLURM_JOB_NUM_NODES= SLURM_TASKS_PER_NODE= "
    "SLURM_JOB_CPUS_PER_NODE SLURM_NTASKS SLURM_NPROCS= SLURM_CPUS_PER_TASK= SRUN_CPUS_PER_TASK= "
    "SLURM_TRES_PER_TASK= SLURM_DISTRIBUTION=";

static bool is_among(const char *list, const char *variable) {
    for (size_t length; *list; list += length + (list[length] == ' ')) {
        length = strcspn(list, " ");
        if (*list == *variable && strncmp(variable, list, length) == 0)
            return true;
    }
    return false;
}

static bool is_one_of_several_tasks(ql_slurm_place place) {
    return (place == QL_SLURM_TASK && ql_environment_number("SLURM_STEP_NUM_TASKS") > 1) ||
           ql_environment_number("OMPI_COMM_WORLD_SIZE") > 1 || ql_environment_number("PMI_SIZE") > 1;
}

/* The allocation's other machines have hosts of their own, so a program's mpirun is shown only this one. */
static void put_layout_of_one_node(const char *node, int cores, ql_writer *plan) {
    ql_put_format(plan, "SLURM_NODELIST=%s%cSLURM_JOB_NODELIST=%s%c", node, '\0', node, '\0');
    ql_put_format(plan, "SLURM_TASKS_PER_NODE=%d%cSLURM_JOB_CPUS_PER_NODE=%d%c", cores, '\0', cores, '\0');
    ql_put_word(plan, "SLURM_NNODES=1");
    ql_put_word(plan, "SLURM_JOB_NUM_NODES=1");
}

void ql_put_inherited_variables(ql_writer *plan, bool sets_gpus) {
    ql_slurm_place place = ql_slurm_find_place();
    const char *node = getenv("SLURMD_NODENAME");
    int cores = ql_slurm_cores_on_node();
    bool under_open_mpi = getenv("OMPI_COMM_WORLD_SIZE"), has_rank = getenv("PMI_RANK") || getenv("PMI_PORT");
    bool one_node = node && cores && is_one_of_several_tasks(place);
    has_rank = has_rank || under_open_mpi || getenv("PMIX_RANK");
    for (char **at = environ; at && *at; at++) {
        bool withheld = is_among(ours, *at) || is_among(of_slurm_task, *at) ||
                        (sets_gpus && is_among("CUDA_VISIBLE_DEVICES=", *at)) ||
                        (has_rank && is_among(of_any_rank, *at)) ||
                        (under_open_mpi && is_among(of_open_mpi_rank, *at)) ||
                        (one_node && is_among(of_slurm_layout, *at));
        if (**at && !withheld)
            ql_put_word(plan, *at);
    }
    if (one_node)
        put_layout_of_one_node(node, cores, plan);
    /* A program's srun would otherwise wait for ever for the cores that its own host's step holds. */
    if ((one_node || place != QL_SLURM_NO_STEP) && !getenv("SLURM_OVERLAP"))
        ql_put_word(plan, "SLURM_OVERLAP=1");
}
