#include "search/workspace.h"

#include <pthread.h>
#include <stdlib.h>

/* It is counted, since a node that was cut off may still be at a task of an earlier phase. */
typedef struct {
    ql_job *job;
    unsigned phase; /* as in a task's kind */
    atomic_size_t users;
} shared_job;

typedef struct {
    /* Held while a job is decoded, so that the other nodes wait for it. Only ordinary threads take it. */
    pthread_mutex_t decoding;
    pthread_mutex_t lock; /* guards `latest`, briefly */
    shared_job *latest;
} host_jobs;

typedef struct {
    host_jobs *host;
    int node;
    shared_job *shared;
    ql_scorer *scorer;
    QL_LIST(ql_task) tasks;
} node_workspace;

static ql_status decode(const void *data, size_t size, unsigned phase, shared_job **shared) {
    ql_reader reader = ql_reader_of(data, size);
    ql_job *job;
    QL_TRY(ql_job_decode(&reader, &job));
    if (!(*shared = malloc(sizeof **shared))) {
        ql_job_free(job);
        return ql_out_of_memory();
    }
    **shared = (shared_job){.job = job, .phase = phase, .users = 1};
    return QL_OK;
}

static void release(shared_job *shared) {
    if (!shared || atomic_fetch_sub(&shared->users, 1) > 1)
        return;
    ql_job_free(shared->job);
    free(shared);
}

static shared_job *hold_latest(host_jobs *host) {
    pthread_mutex_lock(&host->lock);
    shared_job *latest = host->latest;
    atomic_fetch_add(&latest->users, 1);
    pthread_mutex_unlock(&host->lock);
    return latest;
}

ql_status ql_workspace_open_host(const void *setup, size_t size, void **host) {
    host_jobs *made = malloc(sizeof *made);
    if (!made)
        return ql_out_of_memory();
    *made = (host_jobs){.decoding = PTHREAD_MUTEX_INITIALIZER, .lock = PTHREAD_MUTEX_INITIALIZER};
    ql_status status = decode(setup, size, 0, &made->latest);
    if (status == QL_OK)
        *host = made;
    else
        free(made);
    return status;
}

void ql_workspace_close_host(void *host) {
    host_jobs *self = host;
    release(self->latest);
    pthread_mutex_destroy(&self->decoding);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

static void drop_scorer(node_workspace *self) {
    ql_scorer_free(self->scorer);
    release(self->shared);
    self->scorer = NULL;
    self->shared = NULL;
}

void ql_workspace_close(void *workspace) {
    node_workspace *self = workspace;
    if (!self)
        return;
    drop_scorer(self);
    ql_list_free(&self->tasks);
    free(self);
}

ql_status ql_workspace_open(void *host, int node, void **workspace) {
    node_workspace *self = malloc(sizeof *self);
    if (!self)
        return ql_out_of_memory();
    *self = (node_workspace){.host = host, .node = node, .shared = hold_latest(host)};
    ql_status status = ql_scorer_new(self->shared->job, node, &self->scorer);
    if (status == QL_OK)
        *workspace = self;
    else
        ql_workspace_close(self);
    return status;
}

ql_scorer *ql_workspace_scorer(void *workspace) {
    return ((node_workspace *)workspace)->scorer;
}

typedef struct {
    node_workspace *workspace;
    const ql_blob *job;
    unsigned phase;
    ql_status status;
} renewal;

static ql_status make_latest(host_jobs *host, const renewal *wanted) {
    if (host->latest->phase == wanted->phase)
        return QL_OK;
    shared_job *decoded, *former = host->latest;
    QL_TRY(decode(wanted->job->data, wanted->job->size, wanted->phase, &decoded));
    pthread_mutex_lock(&host->lock);
    host->latest = decoded;
    pthread_mutex_unlock(&host->lock);
    release(former);
    return QL_OK;
}

static void take_job(void *argument) {
    renewal *wanted = argument;
    host_jobs *host = wanted->workspace->host;
    pthread_mutex_lock(&host->decoding);
    if ((wanted->status = make_latest(host, wanted)) == QL_OK)
        wanted->workspace->shared = hold_latest(host);
    pthread_mutex_unlock(&host->decoding);
}

static ql_status renew(node_workspace *self, const ql_task *task) {
    renewal wanted = {
        .workspace = self, .job = task->blobs[task->blob_count - 1], .phase = ql_task_phase(task)};
    drop_scorer(self);
    ql_status status = ql_blocking(take_job, &wanted);
    if (status == QL_OK && (status = wanted.status) == QL_OK)
        status = ql_scorer_new(self->shared->job, self->node, &self->scorer);
    if (status != QL_OK)
        drop_scorer(self);
    return status;
}

ql_status ql_workspace_prepare(void *workspace, const ql_task **tasks, size_t *count) {
    node_workspace *self = workspace;
    const ql_task *given = *tasks;
    unsigned phase = ql_task_phase(given);
    bool fits = self->shared && self->shared->phase == phase;
    if (phase == 0 && fits)
        return QL_OK;
    if (phase == 0 || given->blob_count == 0)
        return ql_fail(QL_INVALID, "task %llu arrived without its job", (unsigned long long)given->id);
    QL_TRY(fits ? QL_OK : renew(self, given));
    /* The service may take one task at a time, so copying them all would be quadratic. */
    enum { MOST_COPIED = 256 };
    self->tasks.count = 0;
    for (size_t i = 0;
         i < *count && i < MOST_COPIED && ql_task_phase(&given[i]) == phase && given[i].blob_count; i++) {
        ql_task plain = given[i];
        plain.kind %= QL_TASK_PHASE_STEP;
        plain.blob_count--;
        QL_TRY(ql_list_append(&self->tasks, plain));
    }
    *tasks = self->tasks.items;
    *count = self->tasks.count;
    return QL_OK;
}
