/* A job as written and, once it has been checked, as read: a problem, a method, when to stop, and where. */
#ifndef QUADLINK_INTERNAL_JOB_H
#define QUADLINK_INTERNAL_JOB_H

#include <quadlink/internal/folder.h>
#include <quadlink/internal/shards.h>
#include <quadlink/internal/totals.h>
#include <quadlink/internal/users_fitness.h>
#include <quadlink/job.h>
#include <quadlink/topology.h>

#include <stdatomic.h>

struct ql_job {
    char *name;              /* its file's path, or what ql_job_parse was told; NULL after ql_job_decode */
    ql_yaml *written;        /* as the user gave it, overrides included; NULL after ql_job_decode */
    int64_t submitted_nodes; /* that Slurm jobs are expected to add; it survives another check */
    int fitted_nodes;        /* what ql_job_fit_topology was last told, so that it survives another check */
    atomic_bool interrupted; /* set by ql_job_interrupt, and cleared by the run that it ends */
    bool hosts_replaced;
    bool takes_over;  /* from a root that has died, so its hosts are by default that root's */
    bool unbounded;   /* it gets no default budget, since whoever asks and tells decides when to stop */
    bool resumes;     /* a stored search, which holds the results of `search.known` itself */
    bool fills_nodes; /* `search.parallel` defaults to `all`, even with a seed */
    ql_fitness_callback callback; /* what ql_job_set_fitness gave */
    ql_model_data data;           /* what ql_job_set_data gave, or all zero */
    ql_folder claimed;            /* for its next run, which takes it over; all zero if there is none yet */

    /* The rest is zero unless the job is checked. */
    ql_yaml *document; /* with every default filled in; the rest borrows from it */
    ql_problem *problem;
    ql_method *method; /* exactly one of these two is set */
    ql_trainer *trainer;
    int64_t seed;
    size_t most_under_way; /* of trials that go singly, or 0 for no limit */
    ql_writer start_note;  /* what was read from `search.start` and `search.known`, for the description */
    ql_point_list known;   /* empty if the job `resumes` */
    ql_stop_rules stop;
    bool trains_network;
    size_t phase;          /* of a training: the one that the problem and the method or trainer are for */
    ql_writer table_text;  /* see ql_phase_choice */
    bool fits_parallel;    /* `search.parallel` follows the number of nodes */
    bool default_budget;   /* the user gave no stop rule */
    bool default_topology; /* nor a shape or links */
    ql_topology *topology; /* NULL after ql_job_decode */
    char *description;     /* NULL after ql_job_decode */
};

static inline const char *ql_job_method_name(const ql_job *job) {
    return job->method ? job->method->type->name : job->trainer->type->name;
}

static inline bool ql_job_is_steady(const ql_job *job) {
    return job->method && job->method->model == QL_MODEL_STEADY_STATE;
}

/* Whether each trial is proposed only when there is room for it, and not as one of a generation. */
static inline bool ql_job_goes_singly(const ql_job *job) {
    return job->method && !ql_is_generational(job->method);
}

static inline bool ql_job_ends_by_itself(const ql_job *job) {
    return job->method && job->method->point_count > 0;
}

#define QL_NO_POINT_TEXT                                                                                     \
    "no point of the design meets the constraints on the parameters; use a finer grid, or method: sobol"

/* Of so many nodes, how many its trials can keep busy. */
static inline size_t ql_job_busy_nodes(const ql_job *job, size_t nodes) {
    return job->most_under_way > 0 && job->most_under_way < nodes ? job->most_under_way : nodes;
}

/* The most evaluations that it can have under way, if it began on so many nodes. SIZE_MAX if there is no
 * limit. */
size_t ql_job_width(const ql_job *job, size_t first_nodes);

/* Whether a run leaves the making of genomes to its tasks; see ql_study_settings. */
static inline bool ql_job_goes_by_recipe(const ql_job *job) {
    return !job->problem->expensive && !ql_job_goes_singly(job) && !ql_job_get(job, "search.known");
}

static inline bool ql_job_shares_memory(const ql_job *job) {
    return job->trainer && job->trainer->type->shares_memory;
}

/* On the root. It is 1 unless the job trains a network in phases; see ql_phase_choice. */
static inline size_t ql_job_phase_count(const ql_job *job) {
    return job->trains_network ? ql_training_dataset(job->problem)->phase_count : 1;
}

static inline bool ql_job_is_in_last_phase(const ql_job *job) {
    return job->phase + 1 >= ql_job_phase_count(job);
}

/* The parts of a job that belong to one phase. */
typedef struct {
    size_t index;
    ql_problem *problem;
    ql_method *method;
    ql_trainer *trainer;
} ql_job_phase;

/* Reads them for another phase. The keys stay as the first has filled them in, so every phase is the same
 * training. `former` gets the old parts, or none if the phase is the same, and is to be cleared. A failure
 * changes nothing. */
ql_status ql_job_enter_phase(ql_job *job, size_t phase, ql_job_phase *former);
/* Undoes that. `former` is still to be cleared. */
void ql_job_return_to_phase(ql_job *job, ql_job_phase *former);
void ql_job_phase_clear(ql_job_phase *phase);

/* Such as "training 2 of 6, to score fold 2"; "" if there is only one phase. */
typedef struct {
    char text[96];
} ql_phase_title;
ql_phase_title ql_job_phase_title(const ql_job *job);

/* All that a node needs in order to make and score candidates. Decoding opens no file and keeps no pointer
 * into the reader. */
ql_status ql_job_encode(const ql_job *job, ql_writer *out);
ql_status ql_job_decode(ql_reader *in, ql_job **job);

/* The default number of nodes for this machine alone, once the problem has been read. */
int ql_job_nodes_here(const ql_job *job);
/* If a checked job has the default topology, gives that so many nodes. `hosts_replaced` says that the run's
 * hosts are not those that the job lists. */
ql_status ql_job_fit_topology(ql_job *job, int node_count, bool hosts_replaced);
/* Fits a checked job to the nodes that Slurm's jobs will add to those of its topology. */
ql_status ql_job_expect_nodes(ql_job *job, int64_t submitted_nodes);

/* Frees what checking made. */
void ql_job_uncheck(ql_job *job);
/* Sets the description of a job whose other parts have been read. */
ql_status ql_job_describe(ql_job *job);

/* Waits beside the run in the folder until its root dies, and then gives the job, which holds the folder's
 * claim and is to be resumed. *job is NULL if the run has finished or was stopped. One that failed is
 * QL_FAILED. `topology` replaces the job's, unless it is NULL. */
ql_status ql_job_stand_by(const char *folder, const char *topology, ql_claim_wait wait, ql_job **job);

typedef struct {
    const char *run_folder;
    const char *which;              /* "best", or an id */
    const char *const *assignments; /* NAME=VALUE, for a parameter or for a key of `fitness` */
    size_t assignment_count;
    const char *folder; /* for the program's files; it must be new or empty. With NULL one is made */
    ql_trial_listener *listen;
    void *context;
} ql_again_settings;

/* Evaluates a candidate of a run again, as ql_job_try does the first. The job is what ql_job_load_run gave,
 * and is of no use for a run afterwards. docs/programs.md lists the members of the result. */
ql_status ql_job_evaluate_again(ql_job *job, const ql_again_settings *settings, ql_result **result);

/* What the result's result.json holds. It lasts as long as the result. */
const json_t *ql_result_document(const ql_result *result);

#endif
