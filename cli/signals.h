/* Turning SIGINT, SIGTERM and SIGHUP into an orderly end of the run. */
#ifndef CLI_SIGNALS_H
#define CLI_SIGNALS_H

#include <quadlink/job.h>

/* From now on a signal interrupts the job. Another, a second or more later, ends the program at once. */
void ql_signals_watch(ql_job *job);
/* Lets go of the job, and gives the signal that came, or 0. */
int ql_signals_release(void);

#endif
