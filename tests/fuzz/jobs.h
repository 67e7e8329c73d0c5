/* Running a job that came from an input, briefly and on this host. */
#ifndef TESTS_FUZZ_JOBS_H
#define TESTS_FUZZ_JOBS_H

#include "harness.h"

#include <quadlink/job.h>

#define RUN_FOLDER "run"

/* Writes the input as job.yaml and table.csv, and loads the job. NULL if it is refused. */
ql_job *load_job(ql_reader input);
/* Confines the job's paths, and checks it. */
bool check_job(ql_job *job);
/* Whether a few generations of a checked job take only milliseconds. */
bool is_modest(const ql_job *job);
/* Runs or resumes it in RUN_FOLDER, in place of its own stop rules up to this generation, and checks the
 * files that it writes. */
ql_status run_job(ql_job *job, int last_generation, bool accept_changes);
/* Checks that a page is UTF-8, and that no text from the input has become markup. */
void check_page(const char *path);

#endif
