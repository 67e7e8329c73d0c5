/* Random plans on unequal hosts with GPUs: whatever the scheduler, their schedules keep every rule. */
#include "support/testing.h"

#include "plan/net.h"

#include <stdlib.h>

enum { OFFSPRING = 24, MOST_STEPS = 4 };

static ql_yaml *make_document(ql_random *random) {
    static const char *const schedulers[] = {"fifo", "backfill", "run"};
    uint32_t cores = 1 + ql_random_below(random, 12), gpus = ql_random_below(random, 3);
    ql_writer text = {0};
    ql_put_format(&text, "offspring: %d\nseed: 1\npopulation: %u\n", OFFSPRING,
                  1 + ql_random_below(random, 16));
    ql_put_format(&text, "window: %u\n", 1 + ql_random_below(random, OFFSPRING));
    ql_put_format(&text, "scheduler: %s\n", schedulers[ql_random_below(random, 3)]);
    ql_put_format(&text, "processors: %u\n", cores + ql_random_below(random, 30));
    ql_put_format(&text, "hosts: [{cores: %u, gpus: %u}, {count: 2, cores: %u}]\nsteps:\n", cores, gpus,
                  1 + ql_random_below(random, 12));
    for (uint32_t left = 1 + ql_random_below(random, MOST_STEPS); left > 0; left--) {
        ql_put_format(&text, "- time: {lognormal: [1h, %um]}\n", ql_random_below(random, 3) * 30);
        ql_put_format(&text, "  parallel: %u\n", 1 + ql_random_below(random, cores));
        ql_put_format(&text, "  gpus: %u\n", ql_random_below(random, gpus + 1));
    }
    ql_yaml *document = NULL;
    assert_ok(ql_yaml_parse("plan", (const char *)text.data, text.size, &document));
    ql_writer_free(&text);
    return document;
}

/* At the moment when `firing` starts. */
static void check_host(const ql_plan *plan, const ql_schedule *schedule, const ql_firing *firing) {
    ql_host_walk walk = {.hosts = &plan->hosts, .processors = plan->processors};
    ql_needs left = {0};
    uint32_t first = 0;
    for (uint32_t host = 0; host <= firing->host; host++) {
        first += (uint32_t)left.cores;
        assert_true(ql_host_walk_next(&walk, &left));
    }
    for (int64_t i = 0; i < plan->steps[firing->step].parallel; i++)
        assert_in_range(schedule->processors[firing->first_processor + i], first,
                        first + (uint32_t)left.cores - 1);
    for (const ql_firing *other = schedule->firings; other <= firing; other++)
        if (other->host == firing->host && other->stop > firing->start) {
            left.cores -= (int)plan->steps[other->step].parallel;
            left.gpus -= (int)plan->steps[other->step].gpus;
        }
    assert_true(left.cores >= 0 && left.gpus >= 0);
}

static void check_schedule(const ql_plan *plan, ql_plan_model model, const ql_schedule *schedule) {
    ql_time stops[OFFSPRING] = {0};
    uint32_t steps[OFFSPRING] = {0};
    assert_int_equal(schedule->firing_count, OFFSPRING * plan->step_count);
    for (const ql_firing *firing = schedule->firings; firing < schedule->firings + schedule->firing_count;
         firing++) {
        check_host(plan, schedule, firing);
        assert_int_equal(firing->step, steps[firing->mutation]++);
        assert_true(firing->start >= stops[firing->mutation]);
        stops[firing->mutation] = firing->stop;
        int64_t must_have_ended = model == QL_PLAN_STEADY_STATE
                                      ? firing->mutation - plan->window + 1
                                      : firing->mutation / plan->population * plan->population;
        for (int64_t earlier = 0; earlier < must_have_ended; earlier++)
            assert_true(steps[earlier] == plan->step_count && stops[earlier] <= firing->start);
    }
}

static void no_host_is_oversubscribed_and_every_step_runs_in_turn(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 200; seed++) {
        ql_random random;
        ql_random_start(&random, seed, 0, 0, QL_RANDOM_PLAN);
        ql_yaml *document = make_document(&random);
        ql_plan plan;
        assert_ok(ql_plan_read(document, &plan));
        ql_schedule schedule = {0};
        ql_plan_simulation simulation = {.plan = &plan,
                                         .model = (ql_plan_model)(seed % QL_PLAN_MODELS),
                                         .processors = plan.processors,
                                         .schedule = &schedule};
        assert_ok(ql_plan_simulate(&simulation));
        check_schedule(&plan, simulation.model, &schedule);
        ql_schedule_clear(&schedule);
        ql_yaml_free(document);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_host_is_oversubscribed_and_every_step_runs_in_turn)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
