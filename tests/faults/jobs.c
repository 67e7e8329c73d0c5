#include "jobs.h"

#include <inttypes.h>
#include <stdio.h>

static const struct shape {
    const char *name;
    int nodes;
} shapes[] = {{"tree:16", 16}, {"tree:8", 8},    {"binary:9", 9},   {"chain:8", 8},
              {"ring:8", 8},   {"torus:3x3", 9}, {"hypercube:3", 8}};

const char *draw_shape(dice *rolls) {
    return roll_among(rolls, shapes).name;
}

static const char *draw_space(dice *rolls, drawn_job *job) {
    static const char *const reals[] = {"real: [-5, 5], count: 3", "real: [-5, 5], count: 8"};
    static const char *const grids[] = {"integer: [-2, 3], count: 2", "integer: [-3, 4], count: 3",
                                        "bits: 7"};
    if (strcmp(ql_method_types[job->method]->name, "anneal") == 0) {
        job->discrete = true;
        return "permutation: 7";
    }
    /* Large genomes keep slow links busy, so that faults strike messages on their way. */
    if (job->builtin)
        return "real: [0, 1], count: 60";
    job->discrete = roll_one_in(rolls, 2);
    return job->discrete ? roll_among(rolls, grids) : roll_among(rolls, reals);
}

static void draw_fitness(dice *rolls, drawn_job *job, char *text, size_t size) {
    const ql_method_type *type = ql_method_types[job->method];
    bool several = type->several_objectives || (type->any_objectives && roll_one_in(rolls, 3));
    fitness_traits *traits = &job->traits;
    traits->expensive = roll_one_in(rolls, 2);
    job->builtin = !traits->expensive && roll_one_in(rolls, 2);
    if (job->builtin) {
        snprintf(text, size, "builtin: %s", several ? "zdt1" : "sphere");
        return;
    }
    bool constrained = roll_one_in(rolls, 4);
    traits->value_count = 1U + several + constrained;
    traits->noisy = roll_one_in(rolls, 4);
    traits->failing = roll_one_in(rolls, 2) ? (unsigned)roll_between(rolls, 4, 12) : 0;
    snprintf(text, size, "expensive: %s, noisy: %s%s%s", traits->expensive ? "true" : "false",
             traits->noisy ? "true" : "false", several ? ", objectives: {a: minimize, b: minimize}" : "",
             constrained ? ", constraints: [c]" : "");
}

static drawn_job draw_any_job(dice *rolls) {
    static const char *const models[] = {[GLOBAL] = "model: global",
                                         [LOCAL_GENERATIONS] = "local_generations: 2",
                                         [ISLANDS] = "model: islands, migration_interval: 2",
                                         [STEADY_STATE] = "model: steady-state"};
    size_t method_count = 1;
    while (ql_method_types[method_count])
        method_count++;
    const struct shape *shape = &roll_among(rolls, shapes);
    drawn_job job = {.seed = roll(rolls) >> 40, .shape = shape->name};
    job.method = roll(rolls) % method_count;
    job.model = (search_model)roll_between(rolls, 0, MODEL_COUNT - 1);
    char fitness[200];
    draw_fitness(rolls, &job, fitness, sizeof fitness);
    const char *space = draw_space(rolls, &job);

    bool sequential = ql_method_types[job.method]->sequential;
    char parallel[48] = "";
    if (ql_method_types[job.method]->choose && roll_one_in(rolls, 2)) {
        sequential = false;
        snprintf(parallel, sizeof parallel, ", strategy: populations");
    }
    if (sequential)
        snprintf(parallel, sizeof parallel, ", parallel: %d", roll_between(rolls, 1, 12));
    bool quick = !job.traits.expensive && job.model != STEADY_STATE && !sequential;
    int population =
        job.model == ISLANDS ? roll_between(rolls, 4, 6) : roll_between(rolls, 8, quick ? 48 : 20);
    job.population = population * (job.model == ISLANDS ? shape->nodes : 1);
    job.generations = roll_between(rolls, 3, quick ? 16 : job.model == ISLANDS ? 4 : 8);
    /* A budget mostly ends within a generation. Under noise it also pays for the finalists. */
    if (job.traits.noisy || roll_one_in(rolls, 2))
        job.budget = job.generations * job.population + roll_between(rolls, 0, job.population);
    snprintf(job.text, sizeof job.text,
             "parameters: {x: {%s}}\nfitness: {%s}\nsearch: {seed: %" PRIu64
             ", method: %s, population: %d, %s%s}\nstop: {%s: %d}\n",
             space, fitness, job.seed, ql_method_types[job.method]->name, population, models[job.model],
             parallel, job.budget ? "evaluations" : "generations", job.budget ? job.budget : job.generations);
    return job;
}

/* The product says which combinations there are, so that a new method needs no change here. */
static bool is_accepted(const drawn_job *drawn) {
    ql_job *job;
    assert_ok(ql_job_parse("job", drawn->text, &job));
    assert_ok(drawn->builtin ? QL_OK : ql_job_set_fitness(job, fitness_score, NULL));
    ql_status status = ql_job_check(job);
    ql_job_free(job);
    assert_true(status == QL_OK || status == QL_INVALID);
    return status == QL_OK;
}

drawn_job draw_job(dice *rolls) {
    for (;;) {
        drawn_job job = draw_any_job(rolls);
        if (is_accepted(&job))
            return job;
    }
}
