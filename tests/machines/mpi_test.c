#include "lab.h"
#include "steps.h"

#define MPIRUN "mpirun.openmpi", "--oversubscribe", "--bind-to", "none", "-n", "4"

int main(int argc, char **argv) {
    (void)argc;
    enter_lab("with-mpi", argv);
    return run_step_tests(
        &(step_starter){WORDS(MPIRUN), WORDS(MPIRUN, "--enable-recovery"), 0, "OMPI_COMM_WORLD_RANK"});
}
