/* Where this program stands in a Slurm job.
 *
 * Slurm never unsets a variable, so a batch job has those of the step that submitted it, and a step has those
 * of the terminal that it was typed in. Only SLURM_TASK_PID is always new, so these calls look at that
 * process to tell which of the others to believe. */
#ifndef QUADLINK_INTERNAL_SLURM_H
#define QUADLINK_INTERNAL_SLURM_H

#include <stdbool.h>

typedef enum {
    QL_SLURM_NO_STEP, /* outside Slurm, in a batch script, or in the shell of salloc */
    QL_SLURM_SHELL,   /* typed into the shell of srun --pty, so the step's other tasks do not run it */
    QL_SLURM_TASK     /* run by srun, directly or through a script */
} ql_slurm_place;

ql_slurm_place ql_slurm_find_place(void);

/* Whether Slurm started its task or batch script with the variable as it is now. If so, no launcher inside
 * the job has set it. */
bool ql_slurm_passed_on(const char *variable);

/* The cores that Slurm gave on this machine, whether or not it enforces that: to the whole step or job, and
 * at most to this program. 0 outside Slurm. */
int ql_slurm_cores_on_node(void);
int ql_slurm_cores(void);

#endif
