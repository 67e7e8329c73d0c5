#include "runs.h"
#include "steps.h"

int main(int argc, char **argv) {
    (void)argc;
    enter_lab("with-open-mpi-4", argv);
    return run_mpirun_tests("OMPI_COMM_WORLD_RANK", 1);
}
