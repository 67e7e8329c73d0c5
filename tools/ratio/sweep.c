/* A sweep from its checks to its files. The rows take turns in the caller's job, so that interrupting that
 * ends whichever is running, and only one table is in memory at a time. */
#include "ratio/steps.h"

#include <quadlink/internal/folder.h>

#include <quadlink/internal/launch.h>

#include <inttypes.h>
#include <stdlib.h>

#define JSON_FILE "ratio.json"
#define CSV_FILE "ratio.csv"
#define PAGE_FILE "ratio.html"

typedef struct {
    ql_job *job;
    ql_sweep *sweep;
    ql_yaml *shared; /* what the rows' jobs have in common */
    ql_folder folder;
} session;

static ql_status check_request(const ql_sweep_request *request) {
    const ql_job_settings *placement = &request->placement;
    if (request->key_count > QL_SWEEP_KEY_LIMIT)
        return ql_fail(QL_INVALID, "--vary: a sweep may vary at most %d keys", QL_SWEEP_KEY_LIMIT);
    if (placement->machine && request->repeats > 1)
        return ql_fail(QL_INVALID, "--repeats: simulated figures repeat exactly; leave it out, or --machine");
    if (placement->machine && (placement->hosts > 1 || placement->ssh))
        return ql_fail(QL_INVALID, "--machine simulates every node here; leave out --hosts and --ssh");
    if (ql_launch_is_task() && (placement->hosts != 1 || placement->ssh))
        return ql_fail(QL_INVALID,
                       "a task of srun or mpirun serves one run, and a sweep makes many; start ratio on "
                       "its own, and name the machines with --ssh");
    return QL_OK;
}

static ql_status check_interruption(const session *self) {
    const ql_sweep_request *request = self->sweep->request;
    bool interrupted = atomic_exchange(&self->job->interrupted, false) ||
                       (request->interrupted && request->interrupted(request->context));
    return interrupted ? ql_fail(QL_CANCELLED, "the sweep was interrupted") : QL_OK;
}

static const ql_yaml *topology_of(const session *self) {
    return ql_yaml_get(self->shared, "topology");
}

static ql_status describe_method(ql_sweep *sweep, const ql_job *job) {
    sweep->splits_rows = job->trainer != NULL;
    bool varied = false;
    for (size_t key = 0; key < sweep->request->key_count; key++)
        varied |= strncmp(sweep->request->keys[key].key, "stop.", strlen("stop.")) == 0;
    ql_writer text = {0};
    ql_put_format(&text, "Each row is ");
    if (varied)
        ql_put_format(&text, "a run");
    else if (job->stop.evaluations >= 0)
        ql_put_format(&text, "at most %" PRId64 " evaluations", job->stop.evaluations);
    else
        ql_put_format(&text, "the first %s and %" PRId64 " generation%s (--generations)",
                      sweep->splits_rows ? "epoch" : "population", job->stop.generations,
                      job->stop.generations == 1 ? "" : "s");
    ql_put_format(&text, " with seed %" PRId64, sweep->seed);
    if (sweep->machine)
        ql_put_format(&text, ", simulated on %s.", sweep->machine);
    else if (sweep->repeats > 1)
        ql_put_format(&text, ", the median of %d real runs (--repeats).", sweep->repeats);
    else
        ql_put_format(&text, ", from one real run (--repeats).");
    return ql_writer_take_text(&text, &sweep->method);
}

/* The first check draws the seed, if the job has none, for all the rows. */
static ql_status plan(session *self) {
    ql_job *job = self->job;
    ql_sweep *sweep = self->sweep;
    QL_TRY(ql_sweep_generalise(job, sweep->request));
    if (!(self->shared = ql_yaml_copy(job->written)))
        return ql_out_of_memory();
    QL_TRY(ql_sweep_specialise(job, self->shared, sweep, NULL));
    QL_TRY(ql_job_check(job));
    sweep->seed = job->seed;
    QL_TRY(ql_yaml_default(self->shared, "search.seed", "%" PRId64, sweep->seed));
    QL_TRY(describe_method(sweep, job));
    return ql_sweep_lay_out(sweep, topology_of(self), ql_fitness_cores(job->problem));
}

static ql_status blame(const ql_sweep *sweep, const ql_sweep_row *row, ql_status status) {
    if (status == QL_OK || status == QL_CANCELLED)
        return status;
    const char *label = sweep->curves[row->curve].label;
    return ql_fail(status, "%s (in the row for %s%s%s)", ql_error_text(), row->topology, *label ? ", " : "",
                   label);
}

static ql_status check_row(session *self, const ql_sweep_row *row) {
    const ql_job_settings *placement = &self->sweep->request->placement;
    QL_TRY(check_interruption(self));
    QL_TRY(ql_sweep_specialise(self->job, self->shared, self->sweep, row));
    QL_TRY(ql_job_check(self->job));
    /* A user's program runs beside the threads, and is not held to their number. */
    const ql_problem *problem = self->job->problem;
    int cores = problem->expensive ? ql_usable_cores()
                                   : ql_sweep_cores_here(placement, topology_of(self), row->hosts);
    int seats = cores / ql_fitness_cores(problem);
    self->sweep->curves[row->curve].seats = seats > 0 ? seats : 1;
    return QL_OK;
}

static ql_status open_folder(session *self) {
    const char *path = self->sweep->request->folder;
    if (path && *path)
        QL_TRY(ql_folder_refuse_names(path, (const char *const[]){JSON_FILE, CSV_FILE, PAGE_FILE, NULL}));
    return ql_folder_open(path, self->job->name, false, NULL, &self->folder);
}

static ql_status run_row(session *self, ql_sweep_row *row) {
    ql_job_settings settings = self->sweep->request->placement;
    settings.no_folder = true;
    char *ssh = NULL;
    QL_TRY(ql_sweep_specialise(self->job, self->shared, self->sweep, row));
    QL_TRY(ql_sweep_keep_hosts(&settings, row->hosts, &ssh));
    ql_result *result = NULL;
    ql_status status = ql_job_run(self->job, &settings, &result);
    if (status == QL_OK && strcmp(ql_result_text(result, "status"), "interrupted") == 0)
        status = ql_fail(QL_CANCELLED, "the sweep was interrupted");
    if (status == QL_OK)
        ql_sweep_add_sample(self->sweep, row, result, topology_of(self));
    ql_result_free(result);
    free(ssh);
    return status;
}

/* Every row runs once before any runs again, so that other load on the machine affects them all alike. */
static ql_status measure(session *self) {
    ql_sweep *sweep = self->sweep;
    const ql_sweep_request *request = sweep->request;
    for (size_t done = 0; done < sweep->row_count * (size_t)sweep->repeats; done++) {
        size_t index = done % sweep->row_count;
        QL_TRY(check_interruption(self));
        if (request->progress)
            request->progress(sweep, index, done, request->context);
        QL_TRY(blame(sweep, &sweep->rows[index], run_row(self, &sweep->rows[index])));
    }
    return QL_OK;
}

static ql_status conclude(ql_sweep *sweep, const ql_folder *folder) {
    if (!(sweep->folder = strdup(folder->path)))
        return ql_out_of_memory();
    QL_TRY(ql_sweep_derive(sweep));
    for (size_t i = 0; i < sweep->curve_count; i++)
        QL_TRY(ql_sweep_judge(sweep, &sweep->curves[i]));
    QL_TRY(ql_sweep_fit_growth(sweep));
    return ql_sweep_write_json(sweep);
}

static ql_status save(const ql_sweep *sweep, const ql_folder *folder) {
    char path[PATH_MAX];
    QL_TRY(ql_folder_write(folder, JSON_FILE, sweep->json));
    QL_TRY(ql_folder_path(path, folder->path, CSV_FILE));
    QL_TRY(ql_sweep_save_csv(sweep, path));
    QL_TRY(ql_folder_path(path, folder->path, PAGE_FILE));
    return ql_sweep_save_page(sweep, path);
}

static bool shows_any(const ql_sweep *sweep) {
    for (size_t i = 0; i < sweep->row_count; i++)
        if (ql_sweep_shows(&sweep->rows[i]))
            return true;
    return false;
}

static ql_status carry_out(session *self) {
    ql_sweep *sweep = self->sweep;
    QL_TRY(plan(self));
    for (size_t i = 0; i < sweep->row_count; i++)
        QL_TRY(blame(sweep, &sweep->rows[i], check_row(self, &sweep->rows[i])));
    QL_TRY(open_folder(self));

    ql_status status = measure(self);
    if (!shows_any(sweep)) {
        ql_folder_discard(&self->folder);
        return status;
    }
    sweep->status = status == QL_OK ? "finished" : status == QL_CANCELLED ? "interrupted" : "failed";
    QL_TRY(conclude(sweep, &self->folder));
    if (status == QL_OK || status == QL_CANCELLED)
        return save(sweep, &self->folder);
    ql_error_slot cause = ql_error_take();
    (void)save(sweep, &self->folder); /* the first failure is the one to tell */
    ql_error_restore(&cause);
    return status;
}

ql_status ql_sweep_run(ql_job *job, const ql_sweep_request *request, ql_sweep **sweep) {
    *sweep = NULL;
    QL_TRY(check_request(request));
    session self = {.job = job, .sweep = malloc(sizeof *self.sweep)};
    ql_yaml *written = ql_yaml_copy(job->written);
    if (!self.sweep || !written) {
        free(self.sweep);
        ql_yaml_free(written);
        return ql_out_of_memory();
    }
    const char *machine = request->placement.machine;
    *self.sweep = (ql_sweep){.request = request,
                             .name = job->name,
                             .machine = machine,
                             .repeats = machine            ? 1
                                        : request->repeats ? request->repeats
                                                           : QL_SWEEP_REPEATS};
    ql_job_uncheck(job);
    job->fills_nodes = true;
    ql_status status = carry_out(&self);
    job->fills_nodes = false;
    ql_folder_close(&self.folder);
    ql_yaml_free(self.shared);
    ql_job_uncheck(job);
    ql_yaml_free(job->written);
    job->written = written;
    if (self.sweep->json)
        *sweep = self.sweep;
    else
        ql_sweep_free(self.sweep);
    return status;
}

void ql_sweep_free(ql_sweep *sweep) {
    if (!sweep)
        return;
    for (size_t i = 0; i < sweep->curve_count; i++) {
        free(sweep->curves[i].label);
        free(sweep->curves[i].bottleneck);
        free(sweep->curves[i].advice);
    }
    for (size_t i = 0; i < sweep->row_count; i++)
        free(sweep->rows[i].samples);
    for (size_t i = 0; i < sweep->fit_count; i++)
        free(sweep->fits[i].sentence);
    free(sweep->curves);
    free(sweep->rows);
    free(sweep->fits);
    free(sweep->method);
    free(sweep->notes);
    free(sweep->json);
    free(sweep->folder);
    free(sweep);
}
