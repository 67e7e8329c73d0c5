/* The tasks of srun. */
#include "launch/launchers/launcher.h"

#include <quadlink/internal/procfs.h>
#include <quadlink/internal/slurm.h>

#include <stdio.h>
#include <stdlib.h>

/* From a list such as "2(x3),1", which means 2, 2, 2, 1. */
static int tasks_on_node(const char *list, long node) {
    while (list && node >= 0) {
        char *end = NULL;
        long tasks = strtol(list, &end, 10);
        node -= strncmp(end, "(x", 2) == 0 ? strtol(end + 2, &end, 10) : 1;
        if (node < 0)
            return (int)tasks;
        list = strchr(end, ',');
        list = list ? list + 1 : NULL;
    }
    return 1;
}

static bool find_step(ql_step *step) {
    int job = ql_environment_number("SLURM_JOB_ID"), id = ql_environment_number("SLURM_STEP_ID");
    int restarts = ql_environment_number("SLURM_RESTART_COUNT");
    if (ql_slurm_find_place() != QL_SLURM_TASK)
        return false;
    step->starter = "srun";
    snprintf(step->name, sizeof step->name, restarts > 0 ? "slurm-%d.%d-%d" : "slurm-%d.%d", job, id,
             restarts);
    step->rank = ql_environment_number("SLURM_PROCID");
    step->size = ql_environment_number("SLURM_STEP_NUM_TASKS");
    step->sharers = tasks_on_node(getenv("SLURM_STEP_TASKS_PER_NODE"), ql_environment_number("SLURM_NODEID"));
    step->place = ql_environment_number("SLURM_LOCALID");
    step->cores = ql_slurm_cores_on_node();
    return true;
}

const ql_launcher ql_launcher_slurm = {.find_step = find_step};
