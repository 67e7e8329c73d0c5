#include "callback.h"

#include "goals.h"
#include "kind.h"

#include <quadlink/internal/search_keys.h>
#include <quadlink/runtime.h>

#include <pthread.h>
#include <stdlib.h>

typedef struct callback_problem {
    ql_problem problem;
    const ql_yaml *key;
    ql_fitness_callback callback;
    uint64_t ticket; /* 0 unless it is in the register */
    struct callback_problem *next;
} callback_problem;

/* Nodes learn the job as bytes, even on the root. A pointer has no place among those, so they carry a ticket
 * by which the nodes find the root's problem here. */
static pthread_mutex_t register_lock = PTHREAD_MUTEX_INITIALIZER;
static callback_problem *registered;
static uint64_t last_ticket;

ql_status ql_callback_gather(ql_problem *problem, const ql_fitness_callback *callback) {
    callback_problem *self = (callback_problem *)problem;
    if (!callback->function)
        return ql_yaml_fail(self->key, "this job's fitness is a function in a C program, so only that "
                                       "program can run it; see ql_job_set_fitness");
    self->callback = *callback;
    pthread_mutex_lock(&register_lock);
    self->ticket = ++last_ticket;
    self->next = registered;
    registered = self;
    pthread_mutex_unlock(&register_lock);
    return QL_OK;
}

void ql_callback_encode(const ql_problem *problem, ql_writer *out) {
    ql_put_u64(out, ((const callback_problem *)problem)->ticket);
}

ql_status ql_callback_decode(ql_problem *problem, ql_reader *in) {
    callback_problem *self = (callback_problem *)problem;
    uint64_t ticket = ql_get_u64(in);
    pthread_mutex_lock(&register_lock);
    for (const callback_problem *root = registered; root; root = root->next)
        if (root->ticket == ticket)
            self->callback = root->callback;
    pthread_mutex_unlock(&register_lock);
    return self->callback.function ? QL_OK : ql_fail(QL_INVALID, "a fitness callback serves only one host");
}

static void destroy(ql_problem *problem) {
    callback_problem *self = (callback_problem *)problem;
    pthread_mutex_lock(&register_lock);
    for (callback_problem **link = &registered; self->ticket && *link; link = &(*link)->next) {
        if (*link == self) {
            *link = self->next;
            break;
        }
    }
    pthread_mutex_unlock(&register_lock);
    ql_goals_clear(problem);
    ql_space_free(problem->space);
    free(self);
}

typedef struct {
    const callback_problem *self;
    double *scratch;
    uint64_t seed;
    ql_evaluation *list;
    size_t count, done;
} batch;

static void call_for_each(void *arg) {
    batch *work = arg;
    const ql_problem *problem = &work->self->problem;
    const ql_fitness_callback *callback = &work->self->callback;
    for (; work->done < work->count && !ql_cancelled(); work->done++) {
        ql_evaluation *next = &work->list[work->done];
        next->failed = callback->function(ql_space_genes(problem->space, next->genome, work->scratch),
                                          ql_space_gene_count(problem->space),
                                          ql_candidate_seed(work->seed, next->island, next->id), next->values,
                                          callback->context) != 0;
        if (next->improved)
            memmove(next->improved, next->genome, problem->genome_size);
    }
}

static ql_status evaluate(const ql_problem *problem, void *workspace, uint64_t seed, ql_evaluation *list,
                          size_t count) {
    batch work = {(const callback_problem *)problem, workspace, seed, list, count, 0};
    QL_TRY(ql_blocking(call_for_each, &work));
    return work.done == count ? QL_OK : ql_fail(QL_CANCELLED, "the evaluation was cancelled");
}

static const ql_problem_type type = {
    .open = ql_open_gene_scratch, .close = free, .evaluate = evaluate, .destroy = destroy};

bool ql_fitness_is_callback(const ql_problem *problem) {
    return problem->type == &type;
}

typedef struct {
    ql_goal_keys goals;
    bool callback;
} callback_keys;

const ql_setting ql_callback_settings[] = {{"callback", QL_SETTING_FLAG, offsetof(callback_keys, callback),
                                            .help = "set by `ql_job_set_fitness`, and not by hand"},
                                           QL_GOAL_SETTINGS,
                                           {0}};

static ql_status read_callback(ql_yaml *fitness, ql_space *space, ql_problem **problem) {
    callback_keys given = {0};
    QL_TRY(ql_settings_read(ql_callback_settings, fitness, &given));
    callback_problem *self = malloc(sizeof *self);
    if (!self)
        return ql_out_of_memory();
    *self = (callback_problem){.problem = {.type = &type, .space = space},
                               .key = ql_yaml_get(fitness, "callback")};
    ql_status status = ql_goals_read(&given.goals, &self->problem);
    if (status == QL_OK) {
        *problem = &self->problem;
    } else {
        self->problem.space = NULL;
        destroy(&self->problem);
    }
    return status;
}

const ql_fitness_kind ql_fitness_by_callback = {"callback", read_callback};
