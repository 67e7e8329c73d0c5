/* What `run`, `train` and `resume` share: the flags that change a job, and running it in front of the user.
 */
#ifndef CLI_RUNNING_H
#define CLI_RUNNING_H

#include "command.h"

#include <quadlink/job.h>

extern const struct poptOption ql_running_flags[];
/* Those of them that `resume` has too: they say how to run this time, and not what. */
extern const struct poptOption ql_run_and_resume_flags[];

/* Applies --topology, and then --set, --seed and --parallel in the order typed. */
ql_status ql_apply_overrides(ql_job *job, const ql_arguments *arguments);

/* Checks and runs the job, and gives the exit status. `data` is the table's name as the user typed it, or
 * NULL. */
int ql_run_for_user(ql_job *job, const ql_arguments *arguments, const char *data);

/* Waits beside the run in the folder, takes it over if need be, and gives the exit status. A task of srun or
 * mpirun has the arguments that began the run, and the other tasks for its hosts. */
int ql_stand_by_for_user(const char *folder, const ql_arguments *arguments, bool as_task);

#endif
