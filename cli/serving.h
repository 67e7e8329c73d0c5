/* This program's part when it is not the root of a run. */
#ifndef CLI_SERVING_H
#define CLI_SERVING_H

#include "command.h"

#include <quadlink/internal/codec.h>
#include <quadlink/internal/launch.h>
#include <quadlink/job.h>

/* Whether the command leaves this program to serve the first task of srun or mpirun, or to dismiss the
 * others. `arguments` may have been read only in part. */
bool ql_joins_step(const ql_arguments *arguments);
/* In a command that joins a step, before any thread is started: makes this program fit to be one of its
 * tasks, if it is one. `request` holds the command for as long as it runs; free it then. It gives what
 * ql_guard_task does. */
const char *ql_become_task(int argc, const char **argv, ql_writer *request);
/* Serves until the run ends or a signal comes, and gives the exit status. */
int ql_serve_for_user(ql_host_settings *settings);
/* In the first task: if it has run no job, lets the others go. */
void ql_dismiss_step(void);

/* Runs a user's node program as the root or as a host that joins, and gives the exit status. It sets the
 * request's callbacks. */
int ql_run_users_program(ql_program_launch request);

#endif
