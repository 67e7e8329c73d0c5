/* The flags that say where a run takes place, and this program's part when it is not the root. */
#ifndef CLI_PLACEMENT_H
#define CLI_PLACEMENT_H

#include "command.h"

#include <quadlink/internal/launch.h>
#include <quadlink/job.h>

extern const struct poptOption ql_placement_flags[];

ql_status ql_parse_count(const char *text, const char *name, int most, int *count);
/* Leaves *count alone unless the flag, whose name is for errors, was given. */
ql_status ql_read_count(const ql_arguments *arguments, ql_flag flag, const char *name, int most, int *count);
ql_status ql_read_threads(const ql_arguments *arguments, int *threads);
/* The placement borrows from the arguments, and has no machine. */
ql_status ql_read_placement(const ql_arguments *arguments, ql_placement *placement);
/* The same, for a job. What its hosts do is then said on stderr. */
ql_status ql_read_job_placement(const ql_arguments *arguments, ql_job_settings *settings);

/* Whether the command leaves this program to serve the first task of srun or mpirun, or to dismiss the
 * others. `arguments` may have been read only in part. */
bool ql_joins_step(const ql_arguments *arguments);
/* Serves until the run ends or a signal comes, and gives the exit status. */
int ql_serve_for_user(ql_host_settings *settings);
/* In the first task: if it has run no job, lets the others go. */
void ql_dismiss_step(void);

#endif
