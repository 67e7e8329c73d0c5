/* The program's side of checkpoints: their flags, and telling the user how to go on. */
#ifndef CLI_RESUMING_H
#define CLI_RESUMING_H

#include "command.h"

#include <quadlink/job.h>

/* Fills in the folder, and the settings of checkpoints and resuming. Call it before the job is checked, for a
 * job that resumes a run takes that run's seed. */
ql_status ql_read_resuming_flags(ql_job *job, const ql_arguments *arguments, ql_job_settings *settings);

/* The key that names a table on standard input; NULL if there is none. */
const char *ql_key_of_standard_input(const ql_job *job);

/* Prints the command that continues the run, unless it is finished. It repeats those of `repeated` that were
 * typed. */
void ql_print_how_to_resume(const ql_job *job, const ql_result *result, const ql_arguments *arguments,
                            const struct poptOption *repeated);

#endif
