/* The root's side of a job's hosts; serve.c has theirs. */
#ifndef JOB_HOSTS_H
#define JOB_HOSTS_H

#include "legacy.h"

#include <quadlink/internal/job.h>

#include <quadlink/internal/submit.h>

/* A root takes only hosts that give the same name. */
#define QL_PROGRAM_NAME "quadlink"

/* QL_MISUSE in a program that should be serving another's run. */
ql_status ql_job_check_role(const ql_job_settings *settings);
/* The settings of these names. */
ql_status ql_job_check_offer(int cores, const char *gpus);

/* A run's Slurm jobs. */
typedef struct {
    ql_submitter *submitter; /* even without `submit`, since an earlier root may have left jobs */
    ql_writer orders;        /* of their hosts, once the root listens */
} ql_submission;

/* For a job that takes a run over: fills in from the dead root's what the settings leave open. */
void ql_job_inherit_placement(const ql_job *job, const ql_legacy *inherited, ql_job_settings *settings);

typedef struct {
    const ql_machine *machine; /* NULL unless the run is simulated */
    ql_job_legacy *legacy;
    ql_submission *submission;
    ql_claim *_Atomic *claim; /* set by `lead`, and read on any thread */
    ql_status (*lead)(ql_cluster *cluster, void *arg);
    void *arg;
} ql_job_leader;

/* Gathers the hosts of a checked job, fits a default topology to them, and calls `lead` in a process. */
ql_status ql_job_lead_hosts(ql_job *job, const ql_job_settings *settings, const ql_job_leader *leader);

#endif
