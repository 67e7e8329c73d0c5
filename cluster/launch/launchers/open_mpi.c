/* The ranks of Open MPI's mpirun, which is used only to start them. */
#include "launch/launchers/launcher.h"

#include <stdio.h>
#include <stdlib.h>

static bool find_step(ql_step *step) {
    const char *name = getenv("PMIX_NAMESPACE");
    step->starter = "mpirun";
    snprintf(step->name, sizeof step->name, "mpi-%s", name ? name : "job");
    step->rank = ql_environment_number("OMPI_COMM_WORLD_RANK");
    step->size = ql_environment_number("OMPI_COMM_WORLD_SIZE");
    step->sharers = ql_environment_number("OMPI_COMM_WORLD_LOCAL_SIZE");
    return step->size > 0;
}

const ql_launcher ql_launcher_open_mpi = {.find_step = find_step};
