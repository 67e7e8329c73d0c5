/* What a fault costs the farm, on a modelled chain of four hosts with a node each. */
#include "cluster/squares.h"
#include "support/testing.h"

#include <quadlink/internal/error.h>
#include <quadlink/internal/simulation.h>
#include <stdlib.h>

enum { TASKS = 40, HOSTS = 4 };
#define TASK_NS (10 * QL_SECOND)
#define TIMEOUT_NS (35 * QL_SECOND)

typedef struct {
    void (*fault)(ql_simulation *simulation);
    bool equal_shares;
    ql_simulation *simulation;
    char error[200];
    int hosts_lost;
    ql_time elapsed;
    ql_node_account *accounts;
    size_t account_count;
} trial;

static ql_status collect_until(ql_farm *farm, ql_time deadline, bool *seen, size_t *left) {
    while (*left > 0) {
        ql_task_result *results;
        size_t count;
        QL_TRY(ql_farm_collect(farm, &results, &count, deadline));
        for (size_t i = 0; i < count; i++, --*left) {
            if (seen[results[i].id] || number_at(results[i].output) != results[i].id * results[i].id)
                return ql_fail(QL_FAILED, "a wrong or repeated result");
            seen[results[i].id] = true;
        }
    }
    return QL_OK;
}

static ql_status lead(ql_farm *farm, void *arg) {
    trial *test = arg;
    square_input inputs[TASKS];
    bool seen[TASKS] = {false};
    size_t left = TASKS;
    QL_TRY(ql_farm_await_nodes(farm, QL_FOREVER));
    for (size_t i = 0; i < TASKS; i++) {
        inputs[i] = (square_input){i, TASK_NS};
        QL_TRY(ql_farm_submit(farm, &(ql_task){.id = i, .input = &inputs[i], .size = sizeof *inputs}));
    }
    ql_time start = ql_now();
    if (collect_until(farm, start + 5 * TASK_NS / 2, seen, &left) != QL_TIMEOUT)
        return ql_fail(QL_FAILED, "the farm ended before the fault");
    test->fault(test->simulation);
    QL_TRY(collect_until(farm, start + TASKS * TASK_NS, seen, &left));
    test->elapsed = ql_now() - start;
    test->hosts_lost = ql_farm_hosts_lost(farm);
    return ql_farm_settle(farm, &test->accounts, &test->account_count);
}

static ql_status serve(ql_exchange *exchange, const ql_ticket *ticket, void *arg) {
    (void)arg;
    return ql_farm_serve(exchange, ticket, &squares);
}

static ql_status run_farm(trial *test, const ql_topology *chain, ql_blob *setup) {
    static const ql_seat seats[HOSTS];
    ql_simulation_settings settings = {.cluster = {.program = "squares",
                                                   .seats = seats,
                                                   .seat_count = HOSTS,
                                                   .open = true,
                                                   .timeout = TIMEOUT_NS},
                                       .costs.latency_ns = QL_MILLISECOND,
                                       .serve = serve};
    QL_TRY(ql_simulation_new(&settings, &test->simulation));
    ql_cluster *cluster = ql_simulation_cluster(test->simulation);
    QL_TRY(ql_cluster_await_seats(cluster, QL_FOREVER));
    ql_farm_settings farm = {.service = &squares, .setup = setup, .equal_shares = test->equal_shares};
    return ql_farm_run(cluster, chain, &farm, lead, test);
}

static void run_trial(void *arg) {
    trial *test = arg;
    ql_topology *chain = NULL;
    ql_blob *setup = number_blob(0);
    if (ql_topology_new("chain:4", &chain) != QL_OK || run_farm(test, chain, setup) != QL_OK)
        strncat(test->error, ql_error_text(), sizeof test->error - 1);
    if (ql_simulation_free(test->simulation) != QL_OK && !test->error[0])
        strncat(test->error, ql_error_text(), sizeof test->error - 1);
    ql_blob_release(setup);
    ql_topology_free(chain);
}

static trial survive(void (*fault)(ql_simulation *), bool equal_shares) {
    trial test = {.fault = fault, .equal_shares = equal_shares};
    squares_run = squares_hosts_opened = 0;
    assert_ok(ql_run(run_trial, &test, &(ql_settings){.virtual_clock = true}));
    assert_string_equal(test.error, "");
    return test;
}

static void kill_interior(ql_simulation *simulation) {
    ql_simulation_kill(simulation, 1);
}

static void a_killed_host_costs_only_the_task_that_it_was_running(void **state) {
    (void)state;
    for (int equal = 0; equal < 2; equal++) {
        trial test = survive(kill_interior, equal);
        assert_int_equal(squares_run, TASKS);
        assert_int_equal(squares_hosts_opened, HOSTS);
        assert_int_equal(test.hosts_lost, 1);
        assert_int_equal(test.accounts[1].evaluations, 2);
        /* Three nodes share the other 38 tasks. */
        assert_in_range(test.elapsed, 13 * TASK_NS, 13 * TASK_NS + QL_SECOND);
        free(test.accounts);
    }
}

static void freeze_interior(ql_simulation *simulation) {
    ql_simulation_silence(simulation, 1, QL_FOREVER);
}

static void work_finished_behind_a_frozen_host_is_kept(void **state) {
    (void)state;
    trial test = survive(freeze_interior, true);
    assert_int_equal(test.hosts_lost, 1);
    /* The silenced host itself finishes up to four tasks in vain before it gives up. */
    assert_in_range(squares_run, TASKS, TASKS + 4);
    assert_true(test.accounts[2].evaluations >= 10 && test.accounts[3].evaluations >= 10);
    free(test.accounts);
}

static void break_a_link(ql_simulation *simulation) {
    ql_simulation_cut(simulation, 1, 2, QL_FAULT_SILENT);
}

static void a_broken_link_between_living_hosts_costs_no_task(void **state) {
    (void)state;
    trial test = survive(break_a_link, true);
    assert_int_equal(test.hosts_lost, 0);
    assert_int_equal(squares_run, TASKS);
    assert_in_range(test.elapsed, 10 * TASK_NS, 10 * TASK_NS + QL_SECOND);
    free(test.accounts);
}

static void replace_a_leaf(ql_simulation *simulation) {
    ql_simulation_leave(simulation, 3);
    ql_simulation_join(simulation, 6, true, NULL);
}

static void joiners_get_new_ids_and_work_and_a_polite_leaver_is_not_lost(void **state) {
    (void)state;
    trial test = survive(replace_a_leaf, false);
    assert_int_equal(test.hosts_lost, 0);
    assert_int_equal(squares_hosts_opened, HOSTS + 1);
    assert_int_equal(test.account_count, 10);
    for (size_t node = HOSTS; node < test.account_count; node++) {
        assert_int_equal(test.accounts[node].host, HOSTS);
        assert_true(test.accounts[node].evaluations >= 3);
    }
    free(test.accounts);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_killed_host_costs_only_the_task_that_it_was_running),
        cmocka_unit_test(work_finished_behind_a_frozen_host_is_kept),
        cmocka_unit_test(a_broken_link_between_living_hosts_costs_no_task),
        cmocka_unit_test(joiners_get_new_ids_and_work_and_a_polite_leaver_is_not_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
