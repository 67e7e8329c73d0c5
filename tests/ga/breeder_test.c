/* Who lives on in a population, and who is asked for next. The test gives every candidate its values. */
#include "trial.h"

#include <quadlink/internal/breeder.h>

static const char *const constraint_names[] = {"stress"};

static void start(trial *run, const char *search, bool noisy) {
    ql_yaml *parameters;
    static const char text[] = "x: {real: [0, 100]}";
    assert_ok(ql_yaml_parse("parameters", text, sizeof text - 1, &parameters));
    ql_space *space;
    assert_ok(ql_space_read(parameters, &space));
    ql_problem *problem = problem_of(space, NULL);
    problem->value_count = 2;
    problem->constraints = constraint_names;
    problem->noisy = noisy;
    assert_ok(trial_start_on(run, problem, search, 1));
    assert_ok(ql_yaml_put(run->job, "parameters", parameters));
}

typedef struct {
    double x, values[2];
} row;

static ql_scored scored_from(const row *from, uint64_t id) {
    return (ql_scored){.id = id, .genome = ql_blob_copy(&from->x, sizeof from->x), .values = from->values};
}

static void tell(trial *run, const row *rows, size_t count) {
    const ql_recipe *recipes;
    ql_scored generation[8];
    assert_ok(ql_breeder_propose(run->state, &(ql_request){0}, &recipes, &(size_t){0}));
    for (size_t i = 0; i < count; i++)
        generation[i] = scored_from(&rows[i], recipes[i].id);
    assert_ok(ql_breeder_observe(run->state, NULL, generation, count));
    for (size_t i = 0; i < count; i++)
        ql_blob_release(generation[i].genome);
}

static void tell_one(trial *run, uint64_t id, row child) {
    ql_scored scored = scored_from(&child, id);
    assert_ok(ql_breeder_observe(run->state, NULL, &scored, 1));
    ql_blob_release(scored.genome);
}

static double x_of(const ql_blob *genome) {
    return *(const double *)genome->data;
}

/* Each x is a digit, and the result has that decimal place raised by one for each member that holds it. */
static uint64_t member_digits(const trial *run) {
    const ql_scored *members;
    uint64_t digits = 0;
    for (size_t i = ql_breeder_members(run->state, &members); i-- > 0;) {
        uint64_t place = 1;
        for (int x = (int)x_of(members[i].genome); x > 0; x--)
            place *= 10;
        digits += place;
    }
    return digits;
}

static void the_best_of_parents_and_children_live_on_without_twins(void **state) {
    (void)state;
    trial run;
    start(&run, "population: 3, replacement: best", false);
    tell(&run, (row[]){{1, {1}}, {1, {1}}, {5, {5}}}, 3);
    assert_int_equal(member_digits(&run), 100020);
    tell(&run, (row[]){{1, {1}}, {6, {6}}, {0, {0}}}, 3);
    assert_int_equal(member_digits(&run), 100011);
    trial_end(&run);
}

static void the_feasible_come_first_and_then_the_least_violating(void **state) {
    (void)state;
    trial run;
    start(&run, "population: 3, replacement: best", false);
    tell(&run, (row[]){{0, {-9, 1e300}}, {1, {-5, 2}}, {2, {-7, 2}}}, 3);
    assert_true(x_of(trial_best(&run)->genome) == 2);
    tell(&run, (row[]){{3, {50, 1e-300}}, {4, {99, 0}}, {5, {-20, 3}}}, 3);
    assert_int_equal(member_digits(&run), 11100);
    assert_true(x_of(trial_best(&run)->genome) == 4);
    trial_end(&run);
}

static void every_selection_prefers_the_feasible_parent(void **state) {
    (void)state;
    static const char *const searches[] = {"selection: tournament", "selection: rank", "selection: roulette"};
    for (size_t i = 0; i < sizeof searches / sizeof *searches; i++) {
        trial run;
        start(&run, searches[i], false);
        tell(&run, (row[]){{0, {-9, 1}}, {1, {7, -1}}}, 2);
        const ql_recipe *recipes;
        size_t count, feasible = 0;
        assert_ok(ql_breeder_propose(run.state, &(ql_request){0}, &recipes, &count));
        for (size_t child = 0; child < count; child++)
            feasible += x_of(recipes[child].inputs[0]) == 1;
        assert_in_range(feasible, count * 6 / 10, count - 1);
        trial_end(&run);
    }
}

static void under_noise_an_elite_is_scored_again_and_loses_its_luck(void **state) {
    (void)state;
    trial run;
    start(&run, "population: 3, elites: 1", true);
    tell(&run, (row[]){{1, {4}}, {2, {-100}}, {3, {5}}}, 3);
    const ql_recipe *recipes;
    size_t count;
    assert_ok(ql_breeder_propose(run.state, &(ql_request){0}, &recipes, &count));
    assert_int_equal(count, 3);
    assert_int_equal(recipes[0].variant, QL_VARIANT_COPY);
    assert_int_equal(recipes[0].id, 3);
    assert_true(x_of(recipes[0].inputs[0]) == 2);
    assert_int_not_equal(recipes[1].variant, QL_VARIANT_COPY);
    tell(&run, (row[]){{2, {9}}, {4, {3}}, {5, {6}}}, 3);
    assert_int_equal(member_digits(&run), 110100);
    assert_true(trial_best(&run)->values[0] == 3);
    trial_end(&run);
}

static void in_the_steady_state_a_child_replaces_only_a_member_that_is_no_better(void **state) {
    (void)state;
    trial run;
    start(&run, "population: 2, model: steady-state", false);
    const ql_recipe *recipe;
    size_t count;
    assert_ok(ql_breeder_propose(run.state, &(ql_request){.next_id = 5}, &recipe, &count));
    assert_int_equal(recipe->input_count, 0);
    tell_one(&run, 1, (row){3, {3}});
    assert_ok(ql_breeder_propose(run.state, &(ql_request){.next_id = 6}, &recipe, &count));
    assert_true(recipe->id == 6 && recipe->parents[0] == 1);
    tell_one(&run, 0, (row){5, {5}});
    tell_one(&run, 2, (row){6, {6}});
    tell_one(&run, 3, (row){3, {3}});
    assert_int_equal(member_digits(&run), 101000);
    tell_one(&run, 4, (row){4, {5}});
    assert_int_equal(member_digits(&run), 11000);
    tell_one(&run, 5, (row){1, {1}});
    assert_int_equal(member_digits(&run), 1010);
    trial_end(&run);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_best_of_parents_and_children_live_on_without_twins),
        cmocka_unit_test(the_feasible_come_first_and_then_the_least_violating),
        cmocka_unit_test(every_selection_prefers_the_feasible_parent),
        cmocka_unit_test(under_noise_an_elite_is_scored_again_and_loses_its_luck),
        cmocka_unit_test(in_the_steady_state_a_child_replaces_only_a_member_that_is_no_better),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
