/* Turning SIGINT, SIGTERM, SIGHUP and the warnings of batch systems into an orderly end of the run. */
#ifndef CLI_SIGNALS_H
#define CLI_SIGNALS_H

#include <quadlink/job.h>

#include <stdatomic.h>

/* From now on a signal interrupts the job, which may be NULL. Another, a second or more later, ends the
 * program at once, unless either is only a warning. */
void ql_signals_watch(ql_job *job);
/* The same for a program that serves another's run, which a signal makes it leave. */
void ql_signals_watch_as_host(void);
/* The signal that has come, or 0. It suits a callback, on any thread. */
int ql_signal_received(void *unused);
bool ql_was_signalled(void *unused);
/* It is set once one has. */
const atomic_bool *ql_signal_flag(void);
/* Lets go of the job, and gives the signal that came, or 0. */
int ql_signals_release(void);

#endif
