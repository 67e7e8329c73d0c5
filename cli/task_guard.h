/* Standing between srun or mpirun and the host that one of its tasks runs.
 *
 * mpirun kills every task when one crashes, and the flags that prevent this lose the exit status in Open MPI
 * 4 and do nothing in MPICH. It may also send SIGKILL only a quarter of a second after SIGTERM. So the
 * process that the launcher started only waits for a child, which does the work. */
#ifndef CLI_TASK_GUARD_H
#define CLI_TASK_GUARD_H

#include <stdbool.h>

/* Call it before any thread is started. It returns only in the child, or at once if there can be none.
 *
 * The parent passes on the signals that stop a run, and exits as the child does, except that a crash gives 0
 * in any task but the first. Killing the parent kills the child, unless that is stopping already or the
 * launcher is `abrupt`: then it is stopped as by a warning, and has half a minute in which to save.
 *
 * When the root is lost, some guards start a second child, which is to stand by for the run. There the call
 * gives the run's folder, and in the first child NULL. The parent then exits as the second child does. */
const char *ql_guard_task(int rank, bool abrupt);

#endif
