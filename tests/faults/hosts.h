/* Runs a job with ql_job_run, but on the virtual clock, with modelled hosts that seeded faults strike. */
#ifndef TESTS_FAULTS_HOSTS_H
#define TESTS_FAULTS_HOSTS_H

#include "support/property.h"

#include <quadlink/job.h>
#include <quadlink/runtime.h>

enum { MOST_SEATS = 8 };

typedef struct {
    dice *rolls;
    int seat_count;     /* the hosts that the run begins with; with 1 there is no network, and no fault */
    ql_time root_death; /* how long after its hosts have gathered the root dies, or QL_FOREVER */
    bool verbose;
} host_plan;

/* The root's death is that of disk.h: from then on the run changes no file, whatever it still does. The test
 * fails if the run hangs, or if a host outlives it. */
ql_status run_on_modelled_hosts(const host_plan *plan, ql_job *job, const ql_job_settings *settings,
                                ql_result **result);
/* For a process of that run. */
void kill_modelled_root(void);

#endif
