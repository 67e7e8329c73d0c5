/* A function of the program that runs the job, as its fitness. */
#include "kind.h"

#include <quadlink/internal/trace.h>
#include <quadlink/runtime.h>

#include <pthread.h>
#include <stdlib.h>

typedef struct callback_problem {
    ql_problem problem;
    ql_goal_keys goals;
    bool named; /* the value of its key, which means nothing */
    const ql_yaml *key;
    ql_fitness_callback callback;
    uint64_t ticket; /* 0 unless it is in the register */
    struct callback_problem *next;
} callback_problem;

static const ql_setting settings[] = {{"callback", QL_SETTING_FLAG, offsetof(callback_problem, named),
                                       .help = "set by `ql_job_set_fitness`, and not by hand"},
                                      QL_GOAL_SETTINGS(callback_problem),
                                      QL_COST_SETTING,
                                      QL_EXPENSIVE_SETTING,
                                      {0}};

static ql_status read_callback(ql_problem *problem, const ql_yaml *fitness) {
    callback_problem *self = (callback_problem *)problem;
    self->key = ql_yaml_get(fitness, "callback");
    return ql_goals_read(&self->goals, problem);
}

/* Nodes learn the job as bytes, even on the root. A pointer has no place among those, so they carry a ticket
 * by which the nodes find the root's problem here. */
static pthread_mutex_t register_lock = PTHREAD_MUTEX_INITIALIZER;
static callback_problem *registered;
static uint64_t last_ticket;

static ql_status gather(ql_problem *problem, const ql_fitness_callback *callback) {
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

static void encode(const ql_problem *problem, ql_writer *out) {
    ql_put_u64(out, ((const callback_problem *)problem)->ticket);
}

static ql_status decode(ql_problem *problem, ql_reader *in) {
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
    ql_destroy_with_goals(problem);
}

static ql_status evaluate(const ql_problem *problem, void *scratch, uint64_t seed, ql_evaluation *list,
                          size_t count) {
    static const char who[] = "the fitness function";
    const ql_fitness_callback *callback = &((const callback_problem *)problem)->callback;
    size_t gene_count = ql_space_gene_count(problem->space);
    double *answer = (double *)scratch + gene_count;
    for (ql_evaluation *next = list; next < list + count; next++) {
        if (ql_cancelled())
            return ql_fail(QL_CANCELLED, "the evaluation was cancelled");
        ql_answer_clear(problem, answer);
        int returned = callback->function(ql_space_genes(problem->space, next->genome, scratch), gene_count,
                                          ql_evaluation_seed(next, seed), answer, callback->context);
        ql_status verdict = returned ? ql_fail(QL_FAILED, "%s returned %d", who, returned)
                                     : ql_values_of_answer(problem, next->genome, answer, who, next->values);
        if (verdict != QL_OK)
            QL_TRY(ql_record_failure(next));
        else if (problem->residuals &&
                 !(next->trace = ql_trace_blob(&(ql_trace){
                       .status = "ok", .cause = "", .residuals = ql_answer_residuals(problem, answer)})))
            return ql_out_of_memory();
    }
    return QL_OK;
}

const ql_fitness_kind ql_callback_fitness = {
    .type = {.open = ql_open_gene_scratch,
             .close = free,
             .evaluate = evaluate,
             .destroy = destroy,
             .blocks = true},
    .keys = settings,
    .size = sizeof(callback_problem),
    .set_by_a_call = true,
    .runs_users_code = true,
    .only_on_the_root = true,
    .read = read_callback,
    .gather = gather,
    .encode = encode,
    .decode = decode,
};
