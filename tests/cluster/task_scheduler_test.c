#include "support/testing.h"

#include <quadlink/internal/random.h>
#include <quadlink/internal/task_scheduler.h>

enum { MOST_HOSTS = 4, MOST_TASKS = 64 };

typedef struct {
    ql_task_request request;
    ql_grant grant;
    enum { UNUSED, WAITING, RUNNING } state;
    int ends_at;
} task;

static ql_task_scheduler scheduler;
static task tasks[MOST_TASKS];

static int reset(void **state) {
    (void)state;
    ql_task_scheduler_clear(&scheduler);
    memset(tasks, 0, sizeof tasks);
    return 0;
}

static void add_host(int host, ql_needs offer, int nodes) {
    assert_ok(ql_task_scheduler_set_host(&scheduler, host, offer, nodes));
    ql_task_scheduler_count_idle(&scheduler, host, nodes);
}

static void add(int number, ql_task_request request) {
    tasks[number] = (task){.request = request, .state = WAITING};
    assert_ok(ql_task_scheduler_add(&scheduler, &tasks[number].request));
}

static void add_needing(int number, int cores, int gpus) {
    add(number, (ql_task_request){.needs = {cores, gpus}});
}

/* The number of the task that starts, or -1. */
static int start(void) {
    ql_grant grant;
    task *started = (task *)ql_task_scheduler_next(&scheduler, &grant);
    if (!started)
        return -1;
    started->state = RUNNING;
    started->grant = grant;
    ql_task_scheduler_count_idle(&scheduler, grant.host, -1);
    return (int)(started - tasks);
}

static void end(int number) {
    tasks[number].state = UNUSED;
    ql_task_scheduler_release(&scheduler, tasks[number].grant);
    ql_task_scheduler_count_idle(&scheduler, tasks[number].grant.host, 1);
}

static void narrow_tasks_backfill_until_the_wide_one_has_waited_enough(void **state) {
    (void)state;
    add_host(0, (ql_needs){.cores = 4}, 4);
    for (int i = 0; i < 8; i++)
        add_needing(i, i == 1 ? 4 : 1, 0);
    const int order[] = {0, 2, 3, 4, -1};
    for (size_t i = 0; i < 5; i++)
        assert_int_equal(start(), order[i]);
    end(0);
    assert_int_equal(start(), 5);
    for (int i = 2; i <= 5; i++) {
        assert_int_equal(start(), -1);
        end(i);
    }
    assert_int_equal(start(), 1);
}

static void a_task_that_waits_for_a_gpu_keeps_only_its_own_cores_free(void **state) {
    (void)state;
    add_host(0, (ql_needs){8, 1}, 8);
    for (int i = 0; i < 12; i++)
        add_needing(i, i < 2 ? 2 : 1, i < 2);
    int started = 0;
    while (start() >= 0)
        started++;
    assert_int_equal(started, 1 + 4);
    end(0);
    assert_int_equal(start(), 1);
}

static void shares_fill_every_node_however_few_the_cores(void **state) {
    (void)state;
    add_host(0, (ql_needs){.cores = 2}, 3);
    for (int i = 0; i < 4; i++)
        add_needing(i, i == 3, 0);
    for (int i = 0; i < 3; i++)
        assert_int_equal(start(), i);
    end(0);
    assert_int_equal(start(), -1); /* two thirds of a core are free */
    end(1);
    assert_int_equal(start(), 3);
}

static void a_preference_yields_to_a_full_host_but_an_avoided_host_is_a_last_resort(void **state) {
    (void)state;
    for (int host = 0; host < 2; host++)
        add_host(host, (ql_needs){.cores = 1}, 1);
    for (int i = 0; i < 2; i++) {
        add(i, (ql_task_request){.preferred = ql_choose_host(1)});
        assert_int_equal(start(), i);
        assert_int_equal(tasks[i].grant.host, 1 - i);
    }
    end(1);
    add(2, (ql_task_request){.avoided = ql_choose_host(0)});
    assert_int_equal(start(), -1);
    assert_ok(ql_task_scheduler_set_host(&scheduler, 1, (ql_needs){0}, 0));
    assert_int_equal(start(), 2);
}

static void a_task_that_is_added_again_regains_its_place(void **state) {
    (void)state;
    add_host(0, (ql_needs){.cores = 1}, 1);
    add_needing(0, 1, 0);
    add_needing(1, 1, 0);
    assert_int_equal(start(), 0);
    end(0);
    assert_ok(ql_task_scheduler_add(&scheduler, &tasks[0].request));
    assert_int_equal(start(), 0);
}

/* Steps of 1, 8 and 1 cores that take about equal times. With 8 cores held throughout, the four hosts would
 * finish 8 trials in the time of three steps. */
static void steps_with_their_own_cores_are_twice_as_fast(void **state) {
    (void)state;
    enum { TRIALS = 32, STEP_TIME = 100, ROUNDS = 50 };
    int step[TRIALS] = {0}, finished = 0;
    for (int host = 0; host < 4; host++)
        add_host(host, (ql_needs){.cores = 16}, 16);
    for (int time = 0; time < ROUNDS * 3 * STEP_TIME; time++) {
        for (int i = 0; i < TRIALS; i++) {
            if (tasks[i].state == RUNNING && tasks[i].ends_at == time) {
                end(i);
                finished += ++step[i] % 3 == 0;
            }
            if (tasks[i].state == UNUSED)
                add_needing(i, step[i] % 3 == 1 ? 8 : 1, 0);
        }
        for (int i; (i = start()) >= 0;)
            tasks[i].ends_at = time + STEP_TIME + i % 5;
    }
    assert_true(finished >= 2 * 8 * ROUNDS);
}

static void a_lower_rank_comes_first(void **state) {
    (void)state;
    add_host(0, (ql_needs){.cores = 8}, 8);
    const int ranks[] = {3, 1, 3, 2, 1}, order[] = {1, 4, 3, 0, 2};
    for (int i = 0; i < 5; i++)
        add(i, (ql_task_request){.needs.cores = 1 + i % 2, .rank = (uint64_t)ranks[i]});
    for (int i = 0; i < 5; i++)
        assert_int_equal(start(), order[i]);
}

static int host_given(int number, int cores, int preferred) {
    add(number, (ql_task_request){.needs.cores = cores, .preferred = ql_choose_host(preferred)});
    assert_int_equal(start(), number);
    return tasks[number].grant.host;
}

static void a_narrow_task_leaves_its_host_only_to_spare_the_last_wide_room(void **state) {
    (void)state;
    for (int host = 0; host < 3; host++)
        add_host(host, (ql_needs){.cores = 4}, 4);
    assert_int_equal(host_given(0, 4, 0), 0);
    end(0);
    assert_int_equal(host_given(0, 1, 0), 0);
    assert_int_equal(host_given(1, 1, 1), 1);
    assert_int_not_equal(host_given(2, 1, 2), 2);
}

static void like_tasks_change_places_to_stay_on_their_hosts(void **state) {
    (void)state;
    for (int host = 0; host < 2; host++) {
        add_host(host, (ql_needs){.cores = 2}, 2);
        assert_int_equal(host_given(host, 2, host), host);
    }
    for (int i = 2; i < 9; i++)
        add(i, (ql_task_request){.needs.cores = 2, .preferred = ql_choose_host(i > 2)});
    const int order[] = {1, 3, 4, 5, 6, 2};
    for (int i = 0; i < 5; i++) {
        end(order[i]);
        assert_int_equal(start(), order[i + 1]);
    }
}

/* ---- Expected durations ---- */

static void add_timed(int number, int cores, double expected_ns) {
    add(number, (ql_task_request){.needs.cores = cores, .expected_ns = expected_ns});
}

/* Of ten cores, six are taken until 100, and the oldest waiting task needs nine. */
static void block_a_wide_task(void) {
    add_host(0, (ql_needs){.cores = 10}, 10);
    add_timed(0, 6, 100);
    assert_int_equal(start(), 0);
    add_timed(1, 9, 50);
    add_timed(2, 2, 101);
    add_timed(3, 2, 100);
    add_timed(4, 1, 500);
    add_timed(5, 1, 500);
}

static void without_backfill_nothing_passes(void **state) {
    (void)state;
    scheduler.never_backfills = true;
    block_a_wide_task();
    assert_int_equal(start(), -1);
    end(0);
    assert_int_equal(start(), 1);
    assert_int_equal(start(), -1);
}

static void backfill_uses_the_time_and_the_cores_that_a_reservation_leaves(void **state) {
    (void)state;
    block_a_wide_task();
    assert_int_equal(start(), 3);
    assert_int_equal(start(), 4);
    assert_int_equal(start(), -1);
    end(4);
    scheduler.now_ns = 60;
    assert_int_equal(start(), 5);
    end(0);
    end(3);
    scheduler.now_ns = 100;
    assert_int_equal(start(), 1);
}

/* Narrow tasks keep coming, and each takes up to ten times what was expected. */
static void tasks_that_overrun_do_not_starve_a_wide_one(void **state) {
    (void)state;
    enum { WIDE = MOST_TASKS - 1, EXPECTED = 10, LONGEST = 100 };
    add_host(0, (ql_needs){.cores = 32}, 32);
    for (int i = 0; i < WIDE; i++) {
        if (i == 32)
            add_timed(WIDE, 20, EXPECTED);
        add_timed(i, 1, EXPECTED);
    }
    unsigned seed = 1;
    int passed = 0;
    for (int started = -1, now = 0; started != WIDE; now++) {
        assert_in_range(now, 0, EXPECTED + LONGEST);
        scheduler.now_ns = now;
        for (int i = 0; i < WIDE; i++)
            if (tasks[i].state == RUNNING && tasks[i].ends_at == now) {
                end(i);
                add_timed(i, 1, EXPECTED);
            }
        while ((started = start()) >= 0 && started != WIDE) {
            tasks[started].ends_at = now + 1 + rand_r(&seed) % LONGEST;
            passed += now > 0;
        }
    }
    assert_true(passed > 0);
}

/* ---- Seeded ---- */

static void check_load(int host, ql_needs offer, int nodes) {
    double cores = 0;
    uint64_t gpus = 0;
    int running = 0;
    for (const task *each = tasks; each < tasks + MOST_TASKS; each++) {
        if (each->state != RUNNING || each->grant.host != host)
            continue;
        running++;
        cores += each->request.needs.cores ? each->request.needs.cores : (double)offer.cores / nodes;
        assert_int_equal(__builtin_popcountll(each->grant.gpus), each->request.needs.gpus);
        assert_int_equal(gpus & each->grant.gpus, 0);
        gpus |= each->grant.gpus;
    }
    assert_true(running <= nodes && cores <= offer.cores + 1e-9 && gpus >> offer.gpus == 0);
}

static void add_at_random(ql_random *random, int number, const ql_needs *offers, uint32_t hosts, bool timed) {
    ql_task_request request = {.needs.cores = timed + (int)ql_random_below(random, 2 - timed),
                               .expected_ns = timed ? 1 + ql_random_below(random, 4) : 0};
    if (ql_random_below(random, 200) == 0)
        request.needs = offers[ql_random_below(random, hosts)];
    if (ql_random_below(random, 8) == 0)
        request.preferred = ql_choose_host((int)ql_random_below(random, hosts + 1));
    if (ql_random_below(random, 8) == 0)
        request.avoided = ql_choose_host((int)ql_random_below(random, hosts + 1));
    add(number, request);
}

/* The queue is never empty, and most tasks are narrow. Once a task is the oldest, it is overtaken by as many
 * as it needs cores, and then waits for one host to drain. */
static void run_schedule(uint64_t seed) {
    enum { MOST_CORES = 12, LONGEST_TASK = 5, LONGEST_WAIT = (MOST_CORES + 2) * LONGEST_TASK };
    ql_random random;
    ql_random_start(&random, seed, 0, 0, QL_RANDOM_PLAN);
    uint32_t hosts = 1 + ql_random_below(&random, MOST_HOSTS);
    ql_needs offers[MOST_HOSTS];
    int nodes[MOST_HOSTS];
    for (uint32_t host = 0; host < hosts; host++) {
        offers[host].cores = 1 + (int)ql_random_below(&random, MOST_CORES);
        offers[host].gpus = (int)ql_random_below(&random, 3);
        nodes[host] = 1 + (int)ql_random_below(&random, MOST_CORES);
        add_host((int)host, offers[host], nodes[host]);
    }
    uint64_t oldest = 0;
    for (int now = 0, oldest_since = 0; now < 300; now++) {
        scheduler.now_ns = now;
        for (int i = 0; i < MOST_TASKS; i++) {
            if (tasks[i].state == RUNNING && tasks[i].ends_at == now)
                end(i);
            if (tasks[i].state == UNUSED)
                add_at_random(&random, i, offers, hosts, seed % 3 == 0);
        }
        for (int i; (i = start()) >= 0;)
            tasks[i].ends_at = now + 1 + (int)ql_random_below(&random, LONGEST_TASK);
        for (uint32_t host = 0; host < hosts; host++)
            check_load((int)host, offers[host], nodes[host]);
        assert_null(ql_task_scheduler_too_large(&scheduler));
        uint64_t first = UINT64_MAX;
        for (int i = 0; i < MOST_TASKS; i++)
            if (tasks[i].state == WAITING && tasks[i].request.order < first)
                first = tasks[i].request.order;
        oldest_since = first == oldest ? oldest_since : now;
        oldest = first;
        if (now - oldest_since > LONGEST_WAIT)
            fail_msg("a task starves with seed %d", (int)seed);
    }
}

static void no_host_is_oversubscribed_and_no_task_starves(void **state) {
    for (uint64_t seed = 1; seed <= 300; seed++) {
        run_schedule(seed);
        reset(state);
    }
}

/* The host that a look at every one would choose for a task of one core, or for a share. */
static int best_by_scanning(const ql_task_request *request, int turn) {
    int count = (int)scheduler.hosts.count, best = -1, least = INT32_MAX;
    for (int i = 0; i < count; i++) {
        int host = (turn + i) % count;
        const ql_host_load *load = &scheduler.hosts.items[host];
        /* Each has a core for each node, so its idle nodes are its free cores. */
        int cost = request->needs.cores ? load->idle_nodes : -load->idle_nodes;
        if (load->nodes && load->idle_nodes && !load->rests && host != ql_chosen_host(request->avoided) &&
            cost < least) {
            best = host;
            least = cost;
        }
    }
    return best;
}

static void among_many_changing_hosts_the_best_is_chosen(void **state) {
    (void)state;
    enum { HOSTS = 300 };
    ql_random random;
    ql_random_start(&random, 1, 0, 0, QL_RANDOM_PLAN);
    int hosts = 0, turn = 0;
    for (int step = 0; step < 20000; step++) {
        while (hosts < MOST_TASKS * 2 || (hosts < HOSTS && ql_random_below(&random, 50) == 0)) {
            int nodes = 1 + (int)ql_random_below(&random, 4);
            add_host(hosts++, (ql_needs){.cores = nodes}, nodes);
        }
        int other = (int)ql_random_below(&random, (uint32_t)hosts);
        ql_task_scheduler_rest(&scheduler, other, ql_random_below(&random, 4) == 0);
        if (step % 400 == 0)
            assert_ok(ql_task_scheduler_set_host(&scheduler, other, (ql_needs){0}, 0));
        int number = (int)ql_random_below(&random, MOST_TASKS);
        if (tasks[number].state == RUNNING)
            end(number);
        ql_task_request request = {.needs.cores = (int)ql_random_below(&random, 2)};
        if (step % 2)
            request.avoided = ql_choose_host(best_by_scanning(&request, turn));
        int expected = best_by_scanning(&request, turn);
        add(number, request);
        assert_int_equal(start(), number);
        assert_int_equal(tasks[number].grant.host, expected);
        turn = expected + 1;
    }
}

#define TEST(function) cmocka_unit_test_teardown(function, reset)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(narrow_tasks_backfill_until_the_wide_one_has_waited_enough),
        TEST(a_task_that_waits_for_a_gpu_keeps_only_its_own_cores_free),
        TEST(shares_fill_every_node_however_few_the_cores),
        TEST(a_preference_yields_to_a_full_host_but_an_avoided_host_is_a_last_resort),
        TEST(a_task_that_is_added_again_regains_its_place),
        TEST(steps_with_their_own_cores_are_twice_as_fast),
        TEST(a_lower_rank_comes_first),
        TEST(a_narrow_task_leaves_its_host_only_to_spare_the_last_wide_room),
        TEST(like_tasks_change_places_to_stay_on_their_hosts),
        TEST(without_backfill_nothing_passes),
        TEST(backfill_uses_the_time_and_the_cores_that_a_reservation_leaves),
        TEST(tasks_that_overrun_do_not_starve_a_wide_one),
        TEST(no_host_is_oversubscribed_and_no_task_starves),
        TEST(among_many_changing_hosts_the_best_is_chosen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
