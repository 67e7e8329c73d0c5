/* Someone else's module, which has the static libraries inside it and is loaded with dlopen. */
#include <quadlink/job.h>

/* Refers to the calls that dlopen_test.py makes, so that the linker takes them from the archive. */
void (*const module_calls[])(void) = {(void (*)(void))ql_job_parse, (void (*)(void))ql_job_run,
                                      (void (*)(void))ql_result_json};
