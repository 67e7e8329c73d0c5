#include "lab.h"
#include "steps.h"

#include <signal.h>

int main(int argc, char **argv) {
    (void)argc;
    enter_lab("with-slurm", argv);
    const char *const *srun = WORDS("srun", "--quiet", "--ntasks", "4");
    return run_step_tests(&(step_starter){srun, srun, 128 + SIGKILL, "SLURM_PROCID"});
}
