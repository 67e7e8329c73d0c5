#include "cluster/squares.h"
#include "support/testing.h"

#include <quadlink/internal/error.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_TASKS = 1000, OFFSET = 7 };

typedef struct {
    const char *topology;
    bool equal_shares, virtual_clock;
    size_t tasks, rounds;
    ql_time (*work)(size_t task); /* NULL: none */
    uint16_t kind;
    size_t setup_size;  /* 0: a good set-up */
    bool suspended;     /* while the accounts are asked for */
    size_t alone_every; /* of so many rounds, the master works alone in all but the first; 0: never */
    bool fails_last;    /* the last round's tasks fail */

    ql_status status;
    char error[200];
    ql_time elapsed;
    ql_node_account *accounts;
    size_t account_count;
} trial;

/* With SQUARE_AND_KEEP, each round's tasks take the products of two tasks of the round before. */
static ql_status run_round(ql_farm *farm, const trial *test, ql_blob **products) {
    static square_input inputs[MOST_TASKS];
    static ql_blob *blobs[MOST_TASKS][2];
    static uint64_t expected[MOST_TASKS];
    for (size_t i = 0; i < test->tasks; i++) {
        inputs[i] = (square_input){i, test->work ? test->work(i) : 0};
        ql_task task = {
            .id = i, .kind = test->kind, .input = &inputs[i], .size = sizeof *inputs, .blobs = blobs[i]};
        expected[i] = i * i + OFFSET;
        for (; products[0] && task.blob_count < 1 + i % 2; task.blob_count++) {
            blobs[i][task.blob_count] = products[(i + task.blob_count) % test->tasks];
            expected[i] += number_at(blobs[i][task.blob_count]->data);
        }
        QL_TRY(ql_farm_submit(farm, &task));
    }
    ql_blob *fresh[MOST_TASKS] = {0};
    for (size_t left = test->tasks, count; left > 0; left -= count) {
        ql_task_result *results;
        QL_TRY(ql_farm_collect(farm, &results, &count, QL_FOREVER));
        for (size_t i = 0; i < count; i++) {
            if (number_at(results[i].output) != expected[results[i].id])
                return ql_fail(QL_FAILED, "a wrong or repeated result");
            expected[results[i].id] = 0;
            fresh[results[i].id] = results[i].product ? ql_blob_hold(results[i].product) : NULL;
        }
    }
    for (size_t i = 0; i < test->tasks; i++) {
        ql_blob_release(products[i]);
        products[i] = fresh[i];
    }
    return test->kind == SQUARE_AND_KEEP && !products[0] ? ql_fail(QL_FAILED, "no product") : QL_OK;
}

/* On one thread, this stops every node for longer than the master waits for their accounts. */
static void hold_up_everything(void *unused) {
    (void)unused;
    usleep(2100000);
}

static ql_status lead(ql_farm *farm, void *arg) {
    trial *test = arg;
    ql_blob *products[MOST_TASKS] = {0};
    QL_TRY(ql_farm_await_nodes(farm, QL_FOREVER));
    ql_time start = ql_now();
    ql_status status = QL_OK;
    for (size_t round = 0; round < test->rounds && status == QL_OK; round++) {
        ql_farm_work_alone(farm, test->alone_every > 0 && round % test->alone_every > 0);
        if (test->fails_last && round + 1 == test->rounds)
            test->kind = SQUARE_THAT_FAILS;
        status = run_round(farm, test, products);
    }
    test->elapsed = ql_now() - start;
    for (size_t i = 0; i < test->tasks; i++)
        ql_blob_release(products[i]);
    ql_group *suspension = ql_group_new();
    if (status == QL_OK && test->suspended)
        status = ql_spawn(suspension, "suspension", hold_up_everything, NULL);
    if (status == QL_OK)
        status = ql_farm_settle(farm, &test->accounts, &test->account_count);
    ql_group_free(suspension);
    return status;
}

static void run_trial(void *arg) {
    trial *test = arg;
    ql_topology *topology = NULL;
    ql_farm_settings settings = {.service = &squares,
                                 .setup = test->setup_size ? ql_blob_copy("abc", test->setup_size)
                                                           : number_blob(OFFSET),
                                 .equal_shares = test->equal_shares,
                                 .report_ns = QL_SECOND};
    test->status = ql_topology_new(test->topology, &topology);
    ql_cluster *cluster = NULL;
    if (test->status == QL_OK)
        test->status = ql_cluster_found(NULL, NULL, &cluster);
    if (test->status == QL_OK)
        test->status = ql_farm_run(cluster, topology, &settings, lead, test);
    strncat(test->error, test->status == QL_OK ? "" : ql_error_text(), sizeof test->error - 1);
    ql_cluster_free(cluster);
    ql_blob_release(settings.setup);
    ql_topology_free(topology);
}

static void attempt(trial *test) {
    squares_hosts_opened = squares_run = 0;
    ql_settings settings = {.threads = test->virtual_clock ? 0 : 4, .virtual_clock = test->virtual_clock};
    assert_ok(ql_run(run_trial, test, &settings));
}

static void succeed(trial *test) {
    attempt(test);
    assert_string_equal(test->error, "");
    assert_int_equal(squares_hosts_opened, 1);
    assert_int_equal(squares_run, test->tasks * test->rounds);
    uint64_t evaluations = 0;
    for (size_t i = 0; i < test->account_count; i++)
        evaluations += test->accounts[i].evaluations;
    assert_int_equal(evaluations, test->tasks * test->rounds);
}

static void every_task_gives_one_right_result_on_every_shape(void **state) {
    (void)state;
    const char *shapes[] = {"tree:1", "tree:16", "chain:40", "ring:1", "ring:2", "torus:4x4", "hypercube:3"};
    const size_t sizes[] = {1, 5, 777};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes * 6; i++) {
        trial test = {shapes[i / 6], i % 2, false, sizes[i / 2 % 3], 4, .kind = SQUARE};
        succeed(&test);
        free(test.accounts);
    }
}

static void products_feed_later_tasks(void **state) {
    (void)state;
    trial test = {"tree:7", false, false, 300, 30, .kind = SQUARE_AND_KEEP};
    succeed(&test);
    free(test.accounts);
}

static ql_time a_millisecond(size_t task) {
    (void)task;
    return QL_MILLISECOND;
}

static void a_master_that_works_alone_gives_node_0_the_account(void **state) {
    (void)state;
    trial test = {"tree:4", false, true, 8, 11, a_millisecond, .kind = SQUARE, .alone_every = 11};
    succeed(&test);
    assert_int_equal(test.elapsed, (2 + 80) * QL_MILLISECOND);
    for (size_t i = 0; i < 4; i++) {
        assert_int_equal(test.accounts[i].evaluations, i == 0 ? 2 + 80 : 2);
        assert_int_equal(test.accounts[i].compute_ns, test.accounts[i].evaluations * QL_MILLISECOND);
    }
    free(test.accounts);
}

static void products_and_failures_outlast_changes_of_who_works(void **state) {
    (void)state;
    trial test = {"tree:3", false, false, 100, 12, .kind = SQUARE_AND_KEEP, .alone_every = 3};
    succeed(&test);
    free(test.accounts);
    trial failing = {"tree:3", false, true, 1, 2, .kind = SQUARE, .alone_every = 2, .fails_last = true};
    attempt(&failing);
    assert_int_equal(failing.status, QL_FAILED);
    assert_contains(failing.error, "node 0: task 0 went wrong");
}

static void equal_shares_differ_by_one_at_most_and_time_is_accounted(void **state) {
    (void)state;
    trial test = {"tree:16", true, true, 250, 1, a_millisecond, .kind = SQUARE};
    succeed(&test);
    assert_int_equal(test.elapsed, 16 * QL_MILLISECOND);
    for (size_t i = 0; i < 16; i++) {
        const ql_node_account *account = &test.accounts[i];
        assert_in_range(account->evaluations, 15, 16);
        assert_int_equal(account->compute_ns, account->evaluations * QL_MILLISECOND);
        assert_int_equal(account->compute_ns + account->communicate_ns + account->idle_ns, test.elapsed);
        assert_true(account->bytes_sent > 0 && account->bytes_received > 15 * sizeof(square_input));
    }
    /* Node 1 passes on what is for its three children and node 4's three. */
    assert_true(test.accounts[1].bytes_received > 6 * test.accounts[15].bytes_received);
    free(test.accounts);
}

static void a_suspension_loses_no_account(void **state) {
    (void)state;
    trial plain = {"chain:8", true, false, 8, 1, .kind = SQUARE}, suspended = plain;
    suspended.suspended = true;
    assert_ok(ql_run(run_trial, &plain, &(ql_settings){.threads = 1}));
    assert_ok(ql_run(run_trial, &suspended, &(ql_settings){.threads = 1}));
    assert_true(plain.account_count == 8 && suspended.account_count == 8);
    /* Only the last node's final account includes the request for it. */
    assert_int_equal(suspended.accounts[7].bytes_received, plain.accounts[7].bytes_received);
    free(plain.accounts);
    free(suspended.accounts);
}

static ql_time slow_at_first(size_t task) {
    return (task < 16 ? 20 : 1) * QL_MILLISECOND;
}

static void balanced_shares_even_out_uneven_tasks(void **state) {
    (void)state;
    trial equal = {"tree:16", true, true, 256, 1, slow_at_first, .kind = SQUARE}, balanced = equal;
    balanced.equal_shares = false;
    succeed(&equal);
    succeed(&balanced);
    assert_int_equal(equal.elapsed, 320 * QL_MILLISECOND);
    assert_in_range(balanced.elapsed, 35 * QL_MILLISECOND, 37 * QL_MILLISECOND);
    for (size_t i = 0; i < 16; i++)
        assert_true(balanced.accounts[i].evaluations > 0);
    free(equal.accounts);
    free(balanced.accounts);
}

static void a_failing_task_ends_the_run_with_its_node_and_cause(void **state) {
    (void)state;
    trial test = {"tree:4", false, false, 1, 1, .kind = SQUARE_THAT_FAILS};
    attempt(&test);
    assert_int_equal(test.status, QL_FAILED);
    assert_contains(test.error, "node ");
    assert_contains(test.error, "task 0 went wrong");
}

static void a_bad_set_up_ends_the_run_with_its_cause(void **state) {
    (void)state;
    trial test = {"tree:16", false, false, 1, 1, .setup_size = 3};
    attempt(&test);
    assert_int_equal(test.status, QL_INVALID);
    assert_contains(test.error, "the set-up is not a number");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_task_gives_one_right_result_on_every_shape),
        cmocka_unit_test(products_feed_later_tasks),
        cmocka_unit_test(a_master_that_works_alone_gives_node_0_the_account),
        cmocka_unit_test(products_and_failures_outlast_changes_of_who_works),
        cmocka_unit_test(equal_shares_differ_by_one_at_most_and_time_is_accounted),
        cmocka_unit_test(a_suspension_loses_no_account),
        cmocka_unit_test(balanced_shares_even_out_uneven_tasks),
        cmocka_unit_test(a_failing_task_ends_the_run_with_its_node_and_cause),
        cmocka_unit_test(a_bad_set_up_ends_the_run_with_its_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
