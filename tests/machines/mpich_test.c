#include "runs.h"
#include "steps.h"

#include <signal.h>

int main(int argc, char **argv) {
    (void)argc;
    if (SANITIZED)
        return SKIPPED;
    enter_lab("with-mpich", argv);
    return run_mpirun_tests("PMI_RANK", 128 + SIGINT);
}
