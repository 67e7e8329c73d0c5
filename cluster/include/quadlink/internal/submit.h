/* Keeps Slurm jobs queued whose machines join a run.
 *
 * The search says about ten times a second what it could use, and learns which hosts are to start no more
 * trials. Slurm's commands run on a thread of the submitter's own, so none of those calls waits for Slurm.
 *
 * All the jobs of a run folder have one name, by which a later root finds them. That name, the jobs' output,
 * and the orders with the root's address and key lie in a private folder inside the run folder. */
#ifndef QUADLINK_INTERNAL_SUBMIT_H
#define QUADLINK_INTERNAL_SUBMIT_H

#include <quadlink/internal/launch.h>

#include <stdatomic.h>

enum { QL_USUAL_SUBMIT_LIMIT = 4, QL_MOST_SUBMITTED = 4096 };

typedef struct ql_submitter ql_submitter;

/* ---- From an ordinary thread ---- */

typedef struct {
    /* Such as "sbatch --time=60". With NULL the submitter only cancels what an earlier root left. */
    const char *command;
    int limit;                                    /* on the jobs that are queued or running */
    const char *program;                          /* that a host runs */
    void (*say)(const char *line, void *context); /* as it starts and ends; it may be NULL */
    void *context;
} ql_submit_settings;

/* Reads the command, and starts nothing. Free the submitter either way. */
ql_status ql_submitter_new(const ql_submit_settings *settings, ql_submitter **submitter);
/* Asks Slurm how many trials with these needs one job would run at once, and waits some seconds at most. The
 * answer is 1 if Slurm does not say. */
int ql_submitter_estimate(ql_submitter *submitter, ql_needs trial, const atomic_bool *interrupted);
/* Once the run folder is this root's. `orders` are those of ql_launch.invitation. `is_replaced` tells, on any
 * thread and until the submitter is freed, whether another root has taken the run over. */
ql_status ql_submitter_start(ql_submitter *submitter, const char *run_folder, const ql_writer *orders,
                             bool (*is_replaced)(void *context), void *context);
/* Cancels every job and removes the private folder, unless another root has taken them over. Accepts NULL. */
void ql_submitter_free(ql_submitter *submitter);

/* ---- From the search; these never wait ---- */

typedef struct {
    uint64_t job;  /* its Slurm job, or 0 */
    int slots;     /* the trials that it can run at once; 0 if it is of no use as things are */
    int busy;      /* those that it is running */
    bool rests;    /* an answer: it is to start no more */
    bool at_limit; /* an answer: Slurm may end its processes at any moment */
} ql_surveyed_host;

typedef struct {
    size_t width;            /* the most trials that the search can have under way */
    size_t unstarted;        /* the most that it will yet start */
    bool is_timed;           /* its trials are reported by the calls below */
    bool in_outage;          /* the program works nowhere, which is no fault of any job */
    ql_surveyed_host *hosts; /* all that are present */
    size_t host_count;
} ql_survey;

typedef enum {
    QL_JOBS_SERVE,   /* some have hosts in the run, or more would be submitted if they were needed */
    QL_JOBS_AWAITED, /* some are queued or starting, and none has a host in the run */
    QL_JOBS_GIVEN_UP /* there are none, and none will be submitted */
} ql_jobs_outlook;

/* Appends to `news` lines for people, each with its zero byte. */
ql_jobs_outlook ql_submitter_tend(ql_submitter *submitter, const ql_survey *survey, ql_writer *news);
/* A trial, or a step of one, has succeeded. `job` is that of its host, or 0. */
void ql_submitter_note_success(ql_submitter *submitter, uint64_t job, ql_time duration);
/* One was cut off by its job's time limit. True if it had run for most of a job's whole time. */
bool ql_submitter_note_cut(ql_submitter *submitter, uint64_t job, ql_time duration);

#endif
