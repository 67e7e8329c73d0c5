/* The choice between sharing generations and working alone, against modelled machines. */
#include "support/testing.h"

#include "search/spreading.h"

#include <quadlink/internal/random.h>

typedef struct {
    ql_time shared_ns, alone_ns; /* a generation */
    size_t tasks;
    double stalls; /* the chance that a shared generation also waits 4 ms for a core */
} machine;

typedef struct {
    ql_spreading spreading;
    ql_random random;
    ql_time now;
    size_t generations_alone;
} model;

static model model_of(uint64_t seed) {
    model made = {.now = QL_SECOND};
    ql_random_start(&made.random, seed, 0, 0, QL_RANDOM_PLAN);
    return made;
}

/* Runs for two seconds, and gives the speed as a share of that of the better way. Times vary by a tenth, and
 * the machine pauses for 3 ms ten times a second, which is not counted. */
static double run(model *self, machine on) {
    ql_time spent = 0, least = 0;
    while (spent < 2 * QL_SECOND) {
        ql_generation_start start = {
            .now = self->now, .tasks = on.tasks, .nodes = 16, .task_ns = on.alone_ns / (ql_time)on.tasks};
        bool alone = ql_spreading_choose(&self->spreading, start);
        ql_time length = alone ? on.alone_ns : on.shared_ns;
        if (!alone && ql_random_fraction(&self->random) < on.stalls)
            length += 4 * QL_MILLISECOND;
        self->generations_alone += alone;
        spent += length;
        least += on.alone_ns < on.shared_ns || on.stalls > 0 ? on.alone_ns : on.shared_ns;
        self->now += (ql_time)((double)length * (0.95 + 0.1 * ql_random_fraction(&self->random)));
        if (ql_random_fraction(&self->random) < 10 * (double)length / QL_SECOND)
            self->now += 3 * QL_MILLISECOND;
    }
    return (double)least / (double)spent;
}

static const machine slowed = {.shared_ns = 65000, .alone_ns = 40000, .tasks = 8};
static const machine helped = {.shared_ns = 250000, .alone_ns = 400000, .tasks = 80};

static void it_keeps_to_the_quicker_way(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 20; seed++) {
        model one = model_of(seed), other = model_of(seed);
        assert_true(run(&one, slowed) > 0.96);
        assert_true(run(&other, helped) > 0.96);
    }
}

static void it_counts_rare_long_waits(void **state) {
    (void)state;
    machine busy = helped;
    busy.stalls = 0.1;
    for (uint64_t seed = 1; seed <= 20; seed++) {
        model self = model_of(seed);
        assert_true(run(&self, busy) > 0.95);
    }
}

static void it_follows_a_change_of_load(void **state) {
    (void)state;
    model self = model_of(1);
    run(&self, helped);
    assert_true(run(&self, (machine){.shared_ns = 600000, .alone_ns = 400000, .tasks = 80}) > 0.9);
    assert_true(run(&self, helped) > 0.9);
}

static void it_wastes_no_trial_where_threads_must_gain(void **state) {
    (void)state;
    model long_tasks = model_of(1), many_threads = model_of(1);
    run(&long_tasks, (machine){.shared_ns = 12000000, .alone_ns = 24000000, .tasks = 256});
    run(&many_threads, (machine){.shared_ns = 200000, .alone_ns = 6400000, .tasks = 1000});
    assert_int_equal(long_tasks.generations_alone + many_threads.generations_alone, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_keeps_to_the_quicker_way),
        cmocka_unit_test(it_counts_rare_long_waits),
        cmocka_unit_test(it_follows_a_change_of_load),
        cmocka_unit_test(it_wastes_no_trial_where_threads_must_gain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
