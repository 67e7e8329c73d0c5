/* Running a job: a search over parameters, or the training of a network. The quadlink program is built on
 * these calls, and docs/reference.md lists the keys.
 *
 *     ql_job *job = NULL;
 *     ql_result *result = NULL;
 *     if (ql_job_load("wing.yaml", &job) || ql_job_set(job, "search.seed", "7", NULL) ||
 *         ql_job_run(job, NULL, &result))
 *         fprintf(stderr, "%s\n", ql_error_text());
 *     else
 *         printf("span %g\n", ql_result_number(result, "best.params.span"));
 *     ql_result_free(result);
 *     ql_job_free(job);
 *
 * Call them from an ordinary thread, not from a process. Apart from ql_job_interrupt, a job serves one thread
 * at a time. Bad input is QL_INVALID, and ql_error_text then gives its place and cause. */
#ifndef QUADLINK_JOB_H
#define QUADLINK_JOB_H

#include <quadlink/model.h>
#include <quadlink/status.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Making a job ---- */

typedef struct ql_job ql_job;

/* From a file, to whose folder the job's paths are relative. Only the syntax is checked so far. */
ql_status ql_job_load(const char *path, ql_job **job);
/* From YAML text, which may be empty. `name` stands for it in errors. */
ql_status ql_job_parse(const char *name, const char *yaml, ql_job **job);
/* The job of the run in a run folder, from its checkpoint. Run it with `folder` and `resume` set. */
ql_status ql_job_load_run(const char *folder, ql_job **job);
/* Accepts NULL. */
void ql_job_free(ql_job *job);

/* These replace the value of a key such as "search.population". Paths are relative to the working folder.
 * Errors about the value, now or when the job is checked, name `origin`, or the key if that is NULL. */
/* The value is YAML. `null` removes the key, so that its default applies. */
ql_status ql_job_set(ql_job *job, const char *key, const char *yaml, const char *origin);
/* The text is taken as it stands, so a file's or a column's name needs no quoting. */
ql_status ql_job_set_text(ql_job *job, const char *key, const char *text, const char *origin);
ql_status ql_job_set_list(ql_job *job, const char *key, const char *const *texts, size_t count,
                          const char *origin);

/* `x` holds every gene in the job's order: a choice or a letter as its index, and a sequence as its length
 * and then its longest extent. `values` gets the objectives and then the constraints. `seed` is the
 * candidate's own, and the same in every run with the job's seed. It returns 0, or the evaluation has failed.
 */
typedef int ql_fitness_function(const double *x, size_t count, uint32_t seed, double *values, void *context);
/* Makes a function of this program the fitness. It is called from as many ordinary threads at once as there
 * are nodes, and an interruption waits for the calls that are under way. The job's `fitness` may then hold
 * only `objectives`, `constraints`, `residuals`, `noisy`, `expensive` and `cost`, and the job runs on one
 * host. Set it again to resume.
 */
ql_status ql_job_set_fitness(ql_job *job, ql_fitness_function *fitness, void *context);

/* Makes rows in memory the network's data, in place of the keys that name a file and its columns. The job
 * borrows them, and their columns, for as long as it lasts. Set them again to resume. */
ql_status ql_job_set_data(ql_job *job, const ql_model_data *data);

/* Gives a job that names no seed the seed of the run in the folder, if there is one, and lets the job be
 * written as the release that began that run allowed. ql_job_run does this when it resumes; call it before a
 * ql_job_check of your own, so that the data is read only once. */
ql_status ql_job_recall_seed(ql_job *job, const char *folder);

/* Checks every key, fills in the defaults, draws a seed if none is given, and reads the data. It writes
 * nothing. The job stays checked until a key is set. */
ql_status ql_job_check(ql_job *job);

/* These two are valid until the job is changed or freed. */
/* The text of a key's value: NULL if it is absent, and "" for a map or a list, whose items are reached as in
 * "network.hidden.0". A checked job has its defaults too. */
const char *ql_job_get(const ql_job *job, const char *key);
/* Lines for people on what a checked job has read and will do; "" before it is checked. */
const char *ql_job_description(const ql_job *job);

/* ---- Running it ---- */

/* Valid during the call that is given it. Later releases may add fields at its end. */
typedef struct {
    int64_t generation; /* the last that was scored; 0 is the first population, and -1 is before it */
    uint64_t evaluations;
    double seconds;
    const char *objective; /* the name of what `best` and `mean` measure */
    double best, mean;     /* so far, and of the living population; NaN until an evaluation succeeds */
    double fraction;       /* of the nearest budget that is spent, from 0 to 1; 0 if there is none */
    const char *folder;    /* the run folder, or NULL */
    const char *note;      /* lines for people on how the run was resumed; "" for a new run */
    const char *machine;   /* whose simulated seconds these are, or NULL */
    double violation;      /* above 0 while the best, or the front, does not meet the constraints */
    uint64_t failures;
    const char *waiting; /* what the run has been waiting for, if that takes long; or "" */
    /* Where a network is trained several times, which training this is, in words; otherwise "". `generation`,
     * `best` and `mean` are its own, and `evaluations`, `seconds` and `fraction` the whole run's. */
    const char *training;
} ql_progress;

/* Zero means the default, in every field. */
typedef struct {
    const char *folder; /* the run folder, which must hold no run; the default is a new one under runs/ */
    bool no_folder;     /* write nothing at all */
    int threads;        /* of each host; the default is its share of its machine's cores */
    /* Called as the search begins and then about ten times a second, one call at a time, on an ordinary
     * thread. The master waits for it. */
    void (*progress)(const ql_progress *progress, void *context);
    void *context;
    /* If `folder` holds a run, continue it. The job must be the same apart from its limits and placement, and
     * is given the run's seed and defaults. A finished run whose limits are unchanged gives its result again.
     */
    bool resume;
    bool accept_changes;   /* resume although the data or the program has changed */
    int64_t checkpoint_ns; /* the longest time between checkpoints; the default is 10 seconds */

    /* The placement, as the flags of these names give it; see docs/clusters.md. `hosts` or `ssh`, or else
     * being a task of srun or mpirun, replaces the hosts that the topology lists. */
    int hosts;
    const char *ssh, *listen, *key_file;
    /* The name or file of a machine to simulate in place of those; see docs/machines.md. Times are then its
     * own. */
    const char *machine;
    /* What a started host runs: the path of quadlink, or by default this very program; see ql_job_is_host. */
    const char *program;
    /* A line for people on a failure, on a host that joined, left, was lost or rests, or on a report.html
     * that could not be written. It comes on any thread, one at a time but perhaps during `progress`, and
     * must not wait. */
    void (*say)(const char *line, void *context);

    bool retry_failed; /* with `resume`: first evaluate the failed candidates again, at no cost to the budget
                        */

    /* What each host offers, as --cores and --gpus give it; see docs/programs.md. */
    const char *gpus;
    int cores;

    /* Keeps up to `submit_limit` Slurm jobs queued or running, whose machines join the run. `submit` is the
     * command, such as "sbatch --time=60"; see docs/clusters.md. It needs a run folder. */
    int submit_limit;
    const char *submit;

    uint64_t reserved[4]; /* room for later settings; must be zero */
} ql_job_settings;

typedef struct ql_result ql_result;

/* Checks the job if need be, makes the run folder, and searches until a stop rule fires or the run is
 * interrupted; both are QL_OK. NULL settings are the defaults. A job may be run again.
 *
 * A run that fails after it has begun still gives a result, with the best found so far. Otherwise a failure
 * leaves *result NULL, and no new run folder. That includes a host that cannot start, and an interruption
 * while hosts are awaited, which is QL_CANCELLED. */
ql_status ql_job_run(ql_job *job, const ql_job_settings *settings, ql_result **result);

/* Ends the job's run, or its next if none is under way, within about a tenth of a second. Any thread may call
 * it, and so may a signal handler and the progress callback. */
void ql_job_interrupt(ql_job *job);

/* Writes a run folder's report.html again, from its other files; ql_job_run has done so once. A file that is
 * missing or damaged is QL_INVALID, and leaves the old page as it was. */
ql_status ql_job_report(const char *folder);

/* ---- Trying it ---- */

typedef enum {
    QL_TRIAL_SETTING, /* lines with the program's folder and the variables that it is given */
    QL_TRIAL_INPUT,   /* its stdin */
    QL_TRIAL_OUTPUT,  /* its stdout */
    QL_TRIAL_ERRORS,  /* its stderr */
    QL_TRIAL_REMARK,  /* lines of advice for people */
    QL_TRIAL_DECK,    /* each filled template, after a line with its name */
    QL_TRIAL_MATCH    /* a line for each result that a pattern has found */
} ql_trial_stream;

/* Gets the exchange with a user's program as it happens, in pieces of any size, on an ordinary thread. */
typedef void ql_trial_listener(ql_trial_stream stream, const char *text, size_t size, void *context);

/* Checks the job if need be, and scores its first candidate on this machine, with no run folder. `listen` may
 * be NULL. A candidate that fails is QL_OK too; ql_job_interrupt gives QL_CANCELLED. The result has:
 *
 *     status    "ok", "failed" or "timeout", and unless it is "ok" a `cause`
 *     started   false, only if the program could not start
 *     seed      the job's
 *     params    unless it is a network
 *     values, notes, seconds
 *     kept      the size of each file that `keep` found, under its path
 *     estimate  the run's `nodes`, and as far as its limits tell, its most `evaluations` and their `seconds`
 */
ql_status ql_job_try(ql_job *job, ql_trial_listener *listen, void *context, ql_result **result);

/* ---- Serving another's run ---- */

/* Whether a root started this program as its host, or srun or mpirun as any task but the first. A program
 * that may be spread begins its main with
 *
 *     if (ql_job_is_host())
 *         return ql_job_serve(NULL) != QL_OK;
 */
bool ql_job_is_host(void);

/* Zero means the default, in every field. */
typedef struct {
    const char *address, *key_file; /* of a run to join; by default, serve the one that this is a host of */
    int nodes;                      /* that a joiner lends; the default is one for each core */
    bool wait;                      /* a joiner waits for a run to appear, and stays for the next */
    int threads;
    void (*say)(const char *line, void *context); /* as in ql_job_settings */
    bool (*interrupted)(void *context); /* asked often, on any thread; true leaves the run politely */
    void *context;
    const char *gpus; /* these two as in ql_job_settings, for this host alone */
    int cores;
    uint64_t reserved[6]; /* room for later settings; must be zero */
} ql_host_settings;

/* Lends this program to a run until that ends. NULL settings are the defaults. The job and its data come from
 * the root. A started host that outlives its root by a second is ended, wherever it is. */
ql_status ql_job_serve(const ql_host_settings *settings);

/* For the first task of srun or mpirun, as it exits: if ql_job_run never got as far as the other tasks, tells
 * them that no run is coming. Otherwise, and anywhere else, it does nothing. `interrupted` may be NULL. */
void ql_job_dismiss_hosts(bool (*interrupted)(void *context), void *context);

/* ---- The result ----
 *
 * It does not depend on the job, and its texts last as long as it does. */

/* The text of result.json. */
const char *ql_result_json(const ql_result *result);
/* The text of model.json; NULL unless a network was trained or evolved. */
const char *ql_result_model(const ql_result *result);
/* The text of front.csv; NULL unless there are several objectives. */
const char *ql_result_front(const ql_result *result);
/* NULL with `no_folder`, or if the folder was deleted or taken over during the run. */
const char *ql_result_folder(const ql_result *result);

/* A path names a member of result.json, counting a list's items from 0: "status", "test.accuracy",
 * "best.params.x.3", "nodes.0.compute_s". For a network, "baseline.train" and "baseline.test" hold the
 * scores of always giving the commonest answer, or the mean. */
/* NaN if there is no such number. A flag is 0 or 1. */
double ql_result_number(const ql_result *result, const char *path);
/* NULL if there is no such text. */
const char *ql_result_text(const ql_result *result, const char *path);
/* The items of a list or the members of a map; 0 for anything else. */
size_t ql_result_count(const ql_result *result, const char *path);

/* One of the "front.size" rows of front.csv, from 0, as a small result of its own for the caller to free. Its
 * paths are "id", "params.NAME" and "values.NAME". */
ql_status ql_result_front_member(const ql_result *result, size_t index, ql_result **member);

/* Accepts NULL. */
void ql_result_free(ql_result *result);

#ifdef __cplusplus
}
#endif

#endif
