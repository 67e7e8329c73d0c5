/* The parts of CMA-ES, and the saved states of it and of differential evolution. */
#include "support/testing.h"

#include "support/methods.h"

#include "algebra/matrix.h"
#include "methods/cmaes/fold.h"
#include "methods/cmaes/gaussian.h"

#include <quadlink/internal/evaluation.h>
#include <quadlink/internal/method.h>
#include <stdio.h>
#include <stdlib.h>

static ql_yaml *parse(const char *text) {
    ql_yaml *document;
    assert_ok(ql_yaml_parse("job.yaml", text, strlen(text), &document));
    return document;
}

static void folding_covers_the_range_without_a_jump(void **state) {
    (void)state;
    ql_yaml *parameters = parse("{pin: {real: [7, 7]}, x: {real: [-1, 3]}, n: {integer: [2, 5]}}");
    ql_space *space;
    assert_ok(ql_space_read(parameters, &space));
    assert_int_equal(ql_vector_dimension(space), 2);
    for (ql_axis axis = ql_first_axis(space); axis.parameter; ql_next_axis(&axis)) {
        double least = INFINITY, most = -INFINITY;
        for (int step = -3000; step < 3000; step++) {
            double folded = ql_fold(&axis, step / 100.0);
            least = fmin(least, folded);
            most = fmax(most, folded);
            assert_true(fabs(ql_fold(&axis, (step + 1) / 100.0) - folded) < 0.01 + 1e-12);
            assert_true(fabs(ql_fold(&axis, ql_unfold(&axis, folded)) - folded) < 1e-14);
        }
        assert_true(least == axis.parameter->low && most == axis.parameter->high);
    }
    ql_axis real = ql_first_axis(space);
    assert_true(ql_fold(&real, 1e-200) == 1e-200);
    assert_true(ql_overshoot(&real, 0, 3.1) == 0 && ql_overshoot(&real, 0, 5) > 0);
    assert_true(ql_overshoot(&real, 4, 5) == 0 && ql_overshoot(&real, 4, 0) > 0);
    ql_space_free(space);
    ql_yaml_free(parameters);
}

/* On a quadratic the covariance becomes the inverse of the Hessian, up to a factor. */
static void the_distribution_learns_the_shape_of_a_valley(void **state) {
    (void)state;
    enum { COUNT = 40 };
    ql_gaussian gaussian;
    assert_ok(ql_gaussian_start(&gaussian, 2, true));
    for (uint64_t generation = 0; generation < 60; generation++) {
        float normals[2 * COUNT];
        double costs[COUNT];
        uint32_t order[COUNT];
        ql_random random;
        ql_random_start(&random, 1, 0, generation, QL_RANDOM_MAKE);
        ql_random_fill_normal(&random, normals, sizeof normals / sizeof *normals, 1);
        for (size_t i = 0; i < COUNT; i++) {
            double step[2];
            ql_matrix_apply(gaussian.root, (double[]){normals[2 * i], normals[2 * i + 1]}, step, 2);
            double x = gaussian.mean[0] + gaussian.deviation[0] * step[0];
            double y = (gaussian.mean[1] + gaussian.deviation[1] * step[1]) / 50;
            costs[i] = (x + y) * (x + y) + 1e4 * (x - y) * (x - y);
            size_t at = i;
            for (; at > 0 && costs[order[at - 1]] > costs[i]; at--)
                order[at] = order[at - 1];
            order[at] = (uint32_t)i;
        }
        ql_gaussian_learn(&gaussian, &(ql_lesson){normals, order, COUNT, COUNT});
        assert_true(ql_gaussian_is_sound(&gaussian));
    }
    assert_true(fabs(gaussian.deviation[1] / gaussian.deviation[0] - 50) < 2);
    assert_true(gaussian.elongation > 50 && gaussian.elongation < 200);
    assert_true(gaussian.root[1] > 0);
    ql_gaussian_clear(&gaussian);
}

/* ---- Saved states ---- */

typedef struct {
    ql_yaml *job;
    ql_problem *problem;
    ql_method *method;
} setup;

static setup set_up(const char *search, int count) {
    char text[256];
    snprintf(text, sizeof text,
             "parameters: {x: {real: [-5, 5], count: %d}}\nfitness: {builtin: rastrigin}\n"
             "search: {seed: 1, population: 6, %s}",
             count, search);
    setup made = {.job = parse(text)};
    assert_ok(ql_problem_read(ql_yaml_get(made.job, "parameters"), ql_yaml_get(made.job, "fitness"),
                              &made.problem));
    assert_ok(ql_method_read(ql_yaml_get(made.job, "search"), method_of(ql_yaml_get(made.job, "search")),
                             made.problem, &made.method));
    return made;
}

static void tear_down(setup *made) {
    ql_method_free(made->method);
    ql_problem_free(made->problem);
    ql_yaml_free(made->job);
}

static void run_generation(const ql_method *method, void *state) {
    const ql_recipe *recipes;
    size_t count;
    assert_ok(method->type->propose(state, &(ql_request){0}, &recipes, &count));
    ql_scored *scored = calloc(count, sizeof *scored);
    for (size_t i = 0; i < count; i++) {
        ql_blob *genome = ql_blob_new(method->problem->genome_size);
        ql_method_make(method, &recipes[i], genome->data);
        scored[i] =
            (ql_scored){.id = recipes[i].id, .genome = genome, .values = (const double *)genome->data};
    }
    assert_ok(method->type->observe(state, recipes, scored, count));
    for (size_t i = 0; i < count; i++)
        ql_blob_release(scored[i].genome);
    free(scored);
}

static ql_writer save_after(const ql_method *method, int generations, bool adopting) {
    void *state;
    assert_ok(method->type->create(method, 6, 0, &state));
    for (int generation = 0; generation < generations; generation++) {
        const ql_scored *living;
        ql_scored copies[6];
        double values[6];
        size_t count = adopting ? method->type->members(state, &living) : 0;
        for (size_t i = 0; i < count; i++) {
            values[i] = living[i].values[0];
            copies[i] = (ql_scored){
                .id = living[i].id, .genome = ql_blob_hold(living[i].genome), .values = &values[i]};
        }
        if (adopting)
            assert_ok(method->type->adopt(state, copies, count, 6 * (uint64_t)generation));
        for (size_t i = 0; i < count; i++)
            ql_blob_release(copies[i].genome);
        run_generation(method, state);
    }
    ql_writer saved = {0};
    method->type->save(state, &saved);
    method->type->destroy(state);
    return saved;
}

/* A state that loads must also run. */
static ql_status load(const ql_method *method, const void *bytes, size_t size) {
    void *state;
    assert_ok(method->type->create(method, 6, 0, &state));
    ql_reader in = ql_reader_of(bytes, size);
    ql_status status = method->type->load(state, &in);
    if (status == QL_OK)
        run_generation(method, state);
    method->type->destroy(state);
    return status;
}

static void damaged_states_are_refused(void **state) {
    (void)state;
    static const char *const searches[] = {"method: cmaes", "method: cmaes, covariance: separable",
                                           "method: de"};
    for (size_t i = 0; i < sizeof searches / sizeof *searches; i++) {
        setup made = set_up(searches[i], 2), other = set_up(searches[i], 3);
        ql_writer saved = save_after(made.method, 5, false);
        assert_ok(load(made.method, saved.data, saved.size));
        assert_int_equal(load(other.method, saved.data, saved.size), QL_INVALID);
        for (size_t size = 0; size < saved.size; size++)
            assert_int_equal(load(made.method, saved.data, size), QL_INVALID);
        for (size_t at = 0; at + sizeof(double) <= saved.size; at++) {
            unsigned char kept[sizeof(double)];
            memcpy(kept, saved.data + at, sizeof kept);
            memset(saved.data + at, 0xff, sizeof kept);
            ql_status status = load(made.method, saved.data, saved.size);
            assert_true(status == QL_OK || status == QL_INVALID);
            memcpy(saved.data + at, kept, sizeof kept);
        }
        memset(saved.data + 40, 0xff, 16); /* NaN in the distribution, or in the memory */
        assert_fails(load(made.method, saved.data, saved.size), QL_INVALID, "the saved state of");
        ql_writer_free(&saved);
        tear_down(&made);
        tear_down(&other);
    }
}

/* The islands do this in every generation. */
static void adopting_its_own_members_costs_an_evolution_nothing(void **state) {
    (void)state;
    setup made = set_up("method: de", 2);
    ql_writer plain = save_after(made.method, 12, false), adopted = save_after(made.method, 12, true);
    assert_int_equal(plain.size, adopted.size);
    assert_memory_equal(plain.data, adopted.data, plain.size);
    ql_writer_free(&plain);
    ql_writer_free(&adopted);
    tear_down(&made);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(folding_covers_the_range_without_a_jump),
        cmocka_unit_test(the_distribution_learns_the_shape_of_a_valley),
        cmocka_unit_test(damaged_states_are_refused),
        cmocka_unit_test(adopting_its_own_members_costs_an_evolution_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
