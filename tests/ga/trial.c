#include "trial.h"

#include "support/methods.h"

#include <stdio.h>
#include <stdlib.h>

static void parse_job(trial *run, const char *parameters, const char *fitness, const char *search, int seed) {
    char *text;
    assert_true(
        asprintf(&text, "parameters: {%s}\nfitness: {%s}\nsearch: {%s}\n", parameters, fitness, search) > 0);
    *run = (trial){0};
    assert_ok(ql_yaml_parse("job.yaml", text, strlen(text), &run->job));
    free(text);
    assert_ok(ql_yaml_default(run->job, "search.method", "ga"));
    assert_ok(ql_yaml_default(run->job, "search.seed", "%d", seed));
}

static ql_status start_method(trial *run) {
    QL_TRY(ql_method_read(ql_yaml_get(run->job, "search"), method_of(ql_yaml_get(run->job, "search")),
                          run->problem, &run->method));
    if (run->problem->type->open)
        QL_TRY(run->problem->type->open(run->problem, 0, &run->workspace));
    return run->method->type->create(run->method, (size_t)run->method->population, 0, &run->state);
}

ql_status trial_start(trial *run, const char *parameters, const char *fitness, const char *search, int seed) {
    parse_job(run, parameters, fitness, search, seed);
    QL_TRY(ql_problem_read(ql_yaml_get(run->job, "parameters"), ql_yaml_get(run->job, "fitness"),
                           &run->problem));
    return start_method(run);
}

ql_status trial_start_on(trial *run, ql_problem *problem, const char *search, int seed) {
    parse_job(run, "", "", search, seed);
    run->problem = problem;
    return start_method(run);
}

void trial_end(trial *run) {
    if (run->state)
        run->method->type->destroy(run->state);
    if (run->workspace)
        run->problem->type->close(run->workspace);
    ql_method_free(run->method);
    ql_problem_free(run->problem);
    ql_yaml_free(run->job);
}

static ql_blob *make(const trial *run, const ql_recipe *recipe) {
    ql_blob *genome = ql_blob_new(run->problem->genome_size);
    assert_non_null(genome);
    run->method->type->make(run->method, recipe, genome->data);
    assert_true(ql_space_holds(run->problem->space, genome->data));
    return genome;
}

ql_blob *trial_make(const trial *run, uint64_t id, ql_blob *first, ql_blob *second) {
    return make(run,
                &(ql_recipe){.id = id, .input_count = second ? 2 : first != NULL, .inputs = {first, second}});
}

void trial_run(trial *run, int generations) {
    enum { MOST = 256 };
    ql_scored scored[MOST];
    ql_evaluation list[MOST];
    double values[MOST];
    for (int generation = 0; generation < generations; generation++) {
        const ql_recipe *recipes;
        size_t count;
        assert_ok(run->method->type->propose(run->state, &(ql_request){0}, &recipes, &count));
        assert_in_range(count, 1, MOST);
        for (size_t i = 0; i < count; i++) {
            scored[i] =
                (ql_scored){.id = recipes[i].id, .genome = make(run, &recipes[i]), .values = &values[i]};
            list[i] =
                (ql_evaluation){.id = recipes[i].id, .genome = scored[i].genome->data, .values = &values[i]};
        }
        assert_ok(
            ql_problem_evaluate(run->problem, run->workspace, (uint64_t)run->method->seed, list, count));
        for (size_t i = 0; i < count; i++)
            scored[i].failed = list[i].failed;
        assert_ok(run->method->type->observe(run->state, recipes, scored, count));
        for (size_t i = 0; i < count; i++)
            ql_blob_release(scored[i].genome);
    }
}

const ql_scored *trial_best(const trial *run) {
    const ql_scored *members;
    size_t count = run->method->type->members(run->state, &members);
    const ql_scored *best = members;
    for (size_t i = 1; i < count; i++)
        if (ql_better(run->problem, &members[i], best))
            best = &members[i];
    return best;
}

ql_writer trial_save(const trial *run) {
    ql_writer saved = {0};
    run->method->type->save(run->state, &saved);
    assert_ok(ql_writer_status(&saved));
    return saved;
}

typedef struct {
    ql_problem problem;
    double (*score)(const void *genome);
} scored_problem;

static ql_status evaluate(const ql_problem *problem, void *workspace, uint64_t seed, ql_evaluation *list,
                          size_t count) {
    (void)workspace, (void)seed;
    for (size_t i = 0; i < count; i++)
        list[i].values[0] = ((const scored_problem *)problem)->score(list[i].genome);
    return QL_OK;
}

static void destroy(ql_problem *problem) {
    ql_space_free(problem->space);
    free(problem);
}

ql_problem *problem_of(ql_space *space, double (*score)(const void *genome)) {
    static const ql_problem_type type = {.evaluate = evaluate, .destroy = destroy};
    static const ql_objective objective = {"fitness", false};
    scored_problem *made = malloc(sizeof *made);
    assert_non_null(made);
    *made =
        (scored_problem){{&type, space, ql_space_genome_size(space), &objective, 1, .value_count = 1}, score};
    return &made->problem;
}
