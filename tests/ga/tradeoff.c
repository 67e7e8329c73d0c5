#include "tradeoff.h"

#include "support/methods.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_CANDIDATES = 20000 };

ql_status tradeoff_start(tradeoff *job, const char *goals, const char *search) {
    static const char *const names[MOST_VALUES] = {"a", "b", "c", "d", "e", "f", "g", "h"};
    size_t width = strspn(goals, "+-");
    *job = (tradeoff){.problem = {.objectives = job->objectives,
                                  .objective_count = width,
                                  .value_count = strlen(goals),
                                  .constraints = names + width},
                      .candidates = calloc(MOST_CANDIDATES, sizeof *job->candidates),
                      .values = calloc(MOST_CANDIDATES, sizeof *job->values)};
    for (size_t i = 0; i < width; i++)
        job->objectives[i] = (ql_objective){names[i], goals[i] == '+'};
    char text[512];
    snprintf(text, sizeof text, "parameters: {x: {real: [0, 1e6]}}\nsearch: {%s}\n", search);
    assert_ok(ql_yaml_parse("job.yaml", text, strlen(text), &job->job));
    assert_ok(ql_yaml_default(job->job, "search.method", "nsga2"));
    assert_ok(ql_yaml_default(job->job, "search.seed", "1"));
    assert_ok(ql_space_read(ql_yaml_get(job->job, "parameters"), &job->problem.space));
    job->problem.genome_size = ql_space_genome_size(job->problem.space);
    ql_yaml *keys = ql_yaml_get(job->job, "search");
    return ql_method_read(keys, method_of(keys), &job->problem, &job->method);
}

void tradeoff_end(tradeoff *job) {
    for (size_t i = 0; i < job->count; i++)
        ql_blob_release(job->candidates[i].genome);
    free(job->candidates);
    free(job->values);
    ql_method_free(job->method);
    ql_space_free(job->problem.space);
    ql_yaml_free(job->job);
}

ql_scored *tradeoff_candidate(tradeoff *job, const double *values) {
    size_t id = job->count++;
    assert_true(id < MOST_CANDIDATES);
    ql_blob *genome = ql_blob_new(job->problem.genome_size);
    memset(genome->data, 0, genome->size);
    memcpy(genome->data, &(double){(double)id}, sizeof(double));
    if (values)
        memcpy(job->values[id], values, sizeof job->values[id]);
    job->candidates[id] =
        (ql_scored){.id = id, .genome = genome, .values = job->values[id], .failed = !values};
    return &job->candidates[id];
}

ql_scored *tradeoff_random_candidate(tradeoff *job, ql_random *random, uint32_t steps) {
    double values[MOST_VALUES] = {0}, squares = 0;
    size_t width = job->problem.objective_count;
    for (size_t i = 0; i < width; i++) {
        values[i] = steps ? ql_random_below(random, steps) : ql_random_uniform(random);
        squares += values[i] * values[i];
    }
    double scale = steps ? 1 : (1 + ql_random_uniform(random) / 100) / sqrt(squares);
    for (size_t i = 0; i < width; i++)
        values[i] *= job->objectives[i].maximize ? -scale : scale;
    for (size_t i = width; i < job->problem.value_count; i++)
        values[i] = (double)ql_random_below(random, 4) - 1;
    return tradeoff_candidate(job, values);
}

bool tradeoff_dominates(const tradeoff *job, const ql_scored *a, const ql_scored *b) {
    double ours = ql_violation(&job->problem, a->values), theirs = ql_violation(&job->problem, b->values);
    if (ours != theirs)
        return ours < theirs;
    bool better = false;
    for (size_t i = 0; i < job->problem.objective_count; i++) {
        double lead = (b->values[i] - a->values[i]) * (job->objectives[i].maximize ? -1 : 1);
        if (lead < 0)
            return false;
        better |= lead > 0;
    }
    return better;
}
