/* The flags that say where a run takes place. */
#ifndef CLI_PLACEMENT_H
#define CLI_PLACEMENT_H

#include "command.h"

#include <quadlink/internal/launch.h>
#include <quadlink/job.h>

extern const struct poptOption ql_placement_flags[];
/* For a user's node program. */
extern const struct poptOption ql_program_placement_flags[];

ql_status ql_read_threads(const ql_arguments *arguments, int *threads);
/* Its threads, cores and GPUs. */
ql_status ql_read_host_size(const ql_arguments *arguments, ql_host_settings *settings);
/* The placement borrows from the arguments, and has no machine. */
ql_status ql_read_placement(const ql_arguments *arguments, ql_placement *placement);
/* The same, for a job. What its hosts do is then said on stderr. */
ql_status ql_read_job_placement(const ql_arguments *arguments, ql_job_settings *settings);

#endif
