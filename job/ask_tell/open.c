#include "ask_tell/ga.h"

#include <quadlink/internal/constraints.h>

#include <stdlib.h>

static ql_status refuse(const ql_yaml *map, const char *const *keys, const char *reason) {
    for (; *keys; keys++)
        if (ql_yaml_get(map, *keys))
            return ql_yaml_fail(ql_yaml_get(map, *keys), "with ask and tell %s; remove %s, or use ql_job_run",
                                reason, *keys);
    return QL_OK;
}

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

static ql_status check_keys(const ql_yaml *document) {
    static const char scores[] = "the caller scores the candidates", no_nodes[] = "there are no nodes";
    const ql_yaml *search = ql_yaml_get(document, "search");
    QL_TRY(refuse(document, KEYS("network"), scores));
    for (size_t i = 0; ql_fitness_kind_keys(i); i++)
        QL_TRY(refuse(ql_yaml_get(document, "fitness"), KEYS(ql_fitness_kind_keys(i)->name), scores));
    QL_TRY(refuse(ql_yaml_get(document, "fitness"), KEYS("cost", "timeout", "retries"), scores));
    QL_TRY(refuse(document, KEYS("topology"), no_nodes));
    QL_TRY(refuse(search, KEYS("shares", "shipping", "local_generations"), no_nodes));
    if (ql_search_model_named(search) == QL_MODEL_ISLANDS)
        return refuse(search, KEYS("model"), "there are no nodes to be islands");
    if (!ql_yaml_get(document, "parameters"))
        return ql_yaml_fail(document, "there is nothing to search; add, say, "
                                      "parameters: {x: {real: [-5, 5], count: 10}}");
    return QL_OK;
}

/* The job is read as one whose fitness is a callback, which is then never called. */
static int score_nothing(const double *x, size_t count, uint32_t seed, double *values, void *context) {
    (void)x, (void)count, (void)seed, (void)values, (void)context;
    return 1;
}

static ql_status set_up(ql_ga *ga) {
    QL_TRY(ql_job_set_fitness(ga->job, score_nothing, NULL));
    ga->job->unbounded = true;
    QL_TRY(ql_job_check(ga->job));
    ga->started = ql_now();
    ql_study_settings settings = {ga->job->problem, ga->job->method, ga->job->stop, .node_count = 1};
    QL_TRY(ql_study_new(&settings, &ga->study));
    return ql_study_know(ga->study, &ga->job->known);
}

ql_status ql_ga_open(ql_job *job, ql_ga **ga) {
    ql_ga *made = calloc(1, sizeof *made);
    if (!made) {
        ql_job_free(job);
        return ql_out_of_memory();
    }
    made->job = job;
    ql_status status = set_up(made);
    if (status == QL_OK)
        *ga = made;
    else
        ql_ga_free(made);
    return status;
}

ql_status ql_ga_new(const ql_job *job, ql_ga **ga) {
    if (ga)
        *ga = NULL;
    if (!job || !ga)
        return ql_fail(QL_MISUSE, "ql_ga_new needs a job, and a place for the search");
    QL_TRY(check_keys(job->written));
    ql_job *copy = NULL;
    QL_TRY(ql_job_parse(job->name, "", &copy));
    ql_yaml *document = ql_yaml_copy(job->written);
    if (!document) {
        ql_job_free(copy);
        return ql_out_of_memory();
    }
    ql_yaml_replace(copy->written, document);
    return ql_ga_open(copy, ga);
}

void ql_ga_free(ql_ga *ga) {
    if (!ga)
        return;
    ql_study_free(ga->study);
    ql_list_free(&ga->asked);
    ql_list_free(&ga->best);
    ql_list_free(&ga->best_numbers);
    ql_writer_free(&ga->params);
    ql_job_free(ga->job);
    free(ga);
}

const char *ql_ga_get(const ql_ga *ga, const char *key) {
    return ga && key ? ql_job_get(ga->job, key) : NULL;
}

size_t ql_ga_gene_count(const ql_ga *ga) {
    return ga ? ql_space_gene_count(ga->job->problem->space) : 0;
}

size_t ql_ga_value_count(const ql_ga *ga) {
    return ga ? ql_answer_length(ga->job->problem) : 0;
}

const char *ql_ga_value_name(const ql_ga *ga, size_t index) {
    return ga && index < ql_reported_count(ga->job->problem) ? ql_reported_name(ga->job->problem, index)
                                                             : NULL;
}

uint64_t ql_ga_evaluations(const ql_ga *ga) {
    return ga ? ql_study_look(ga->study).totals->progress.evaluations : 0;
}

ql_status ql_ga_check(const char *call, const ql_ga *ga) {
    if (!ga)
        return ql_fail(QL_MISUSE, "%s needs a search", call);
    if (!ql_study_look(ga->study).fit_to_save)
        return ql_fail(QL_MISUSE,
                       "%s: the search ran out of memory in the middle of a change; restore a saved one",
                       call);
    return QL_OK;
}

ql_status ql_ga_find(const ql_ga *ga, const char *name, size_t *first, size_t *count) {
    if (!ga || !name || !first || !count)
        return ql_fail(QL_MISUSE,
                       "ql_ga_find needs a search, a name, and places for the position and the count");
    const ql_space *space = ga->job->problem->space;
    for (size_t i = 0; i < ql_space_parameter_count(space); i++) {
        if (strcmp(ql_space_parameter_name(space, i), name) == 0) {
            ql_space_parameter_genes(space, i, first, count);
            return QL_OK;
        }
    }
    return ql_fail(QL_INVALID, "the search has no parameter \"%.60s\"", name);
}
