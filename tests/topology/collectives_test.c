#include "support/testing.h"
#include "topology/network.h"

#include <math.h>
#include <string.h>

enum { MOST_NODES = 16 };

/* Of such different sizes that their sum depends on the order. */
static double term(int id) {
    return (id % 3 ? 0.1 : -3e15) * (id + 1) * (id % 2 ? -1 : 1);
}

static void append_digit(void *total, const void *next, size_t size, void *base) {
    (void)size;
    *(uint64_t *)total = *(uint64_t *)total * *(uint64_t *)base + *(const uint64_t *)next;
}

static int move_data(ql_node *node, int root) {
    int id = ql_node_id(node), count = ql_node_count(node), word = id == root ? 500 + root : -1;
    REQUIRE(ql_broadcast(node, root, &word, sizeof word, QL_FOREVER) == QL_OK && word == 500 + root);
    REQUIRE(ql_scatter(node, root, NULL, NULL, 0, QL_FOREVER) == QL_OK);
    REQUIRE(ql_gather(node, root, NULL, NULL, 0, QL_FOREVER) == QL_OK);

    int parts[MOST_NODES], *at_root = id == root ? parts : NULL, *own = &parts[id];
    for (int i = 0; i < count; i++)
        parts[i] = id == root ? 10 * i : -1;
    REQUIRE(ql_scatter(node, root, at_root, own, sizeof *own, QL_FOREVER) == QL_OK && *own == 10 * id);
    *own += id;
    REQUIRE(ql_gather(node, root, own, at_root, sizeof *own, QL_FOREVER) == QL_OK);
    for (int i = 0; at_root && i < count; i++)
        REQUIRE(parts[i] == 11 * i);
    return 0;
}

static int reduce_in_order(ql_node *node, int root) {
    int id = ql_node_id(node);
    uint64_t base = MOST_NODES, digits = (uint64_t)id, expected_digits = 0;
    double sum = term(id), expected_sum = 0;
    for (int i = 0; i < ql_node_count(node); i++) {
        expected_digits = expected_digits * base + (uint64_t)i;
        expected_sum += term(i);
    }
    REQUIRE(ql_reduce(node, root, &digits, &digits, sizeof digits, append_digit, &base, QL_FOREVER) == QL_OK);
    REQUIRE(ql_reduce(node, root, &sum, &sum, sizeof sum, ql_sum_doubles, NULL, QL_FOREVER) == QL_OK);
    REQUIRE(digits == (id == root ? expected_digits : (uint64_t)id) &&
            sum == (id == root ? expected_sum : term(id)));
    return 0;
}

static int use_every_root(ql_node *node, void *unused) {
    (void)unused;
    int failure = 0;
    for (int root = 0; root < ql_node_count(node) && !failure; root++) {
        failure = move_data(node, root);
        failure = failure ? failure : reduce_in_order(node, root);
    }
    return failure;
}

static void collectives_work_on_every_shape_from_every_root(void **state) {
    (void)state;
    write_text_file("knot", "links: [0.3-4.1, 4.0-1.2, 1.0-1.1, 4.2-3.3, 3.0-2.0, 2.1-0.0, 2.2-3.1]");
    const char *const forms[] = {"tree:1",    "tree:16",     "binary:10", "chain:6",   "ring:1",
                                 "ring:2",    "ring:5",      "mesh:3x2",  "torus:1x4", "torus:2x2",
                                 "torus:4x4", "hypercube:3", "knot"};
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        assert_ok(run_network(forms[i], ON_THREADS, use_every_root, NULL));
        assert_ok(run_network(forms[i], SIMULATED, use_every_root, NULL));
    }
}

static int arrive_in_turn(ql_node *node, void *unused) {
    (void)unused;
    REQUIRE(ql_sleep(ql_node_id(node) * QL_SECOND) == QL_OK && ql_barrier(node, QL_FOREVER) == QL_OK);
    REQUIRE(ql_now() == (ql_node_count(node) - 1) * QL_SECOND);
    return 0;
}

static void a_barrier_waits_for_the_last_node(void **state) {
    (void)state;
    assert_ok(run_network("mesh:3x3", SIMULATED, arrive_in_turn, NULL));
}

static bool failed(ql_status status, ql_status expected, const char *text) {
    return status == expected && strstr(ql_error_text(), text);
}

static int disagree(ql_node *node, void *odd_one) {
    int id = ql_node_id(node), data[2] = {id, id};
    bool odd = id == *(int *)odd_one;
    REQUIRE(failed(ql_broadcast(node, 0, data, odd ? 8 : 4, QL_FOREVER), QL_MISUSE, "root 0 and 8 bytes"));
    REQUIRE(failed(ql_broadcast(node, odd ? 1 : 0, data, 4, QL_FOREVER), QL_MISUSE, "root 1"));
    REQUIRE(failed(odd ? ql_barrier(node, QL_FOREVER) : ql_broadcast(node, 0, data, 4, QL_FOREVER), QL_MISUSE,
                   "ql_barrier"));
    REQUIRE(failed(ql_broadcast(node, odd ? 7 : 0, data, 4, QL_FOREVER), QL_MISUSE, "the nodes are 0 to 6"));
    REQUIRE(failed(ql_broadcast(node, 0, odd ? NULL : data, 4, QL_FOREVER), QL_MISUSE, "NULL for data"));
    REQUIRE(failed(ql_gather(node, 2, data, NULL, 4, QL_FOREVER), QL_MISUSE,
                   "node 2 called ql_gather with NULL for parts"));
    REQUIRE(failed(ql_reduce(node, 2, data, data, 4, NULL, NULL, QL_FOREVER), QL_MISUSE, "NULL for combine"));
    REQUIRE(failed(ql_broadcast(node, 0, data, SIZE_MAX, QL_FOREVER), QL_TOO_BIG, "past the limit"));
    REQUIRE(data[0] == id && data[1] == id);
    return move_data(node, 3);
}

static void differing_calls_fail_everywhere_and_harm_nothing(void **state) {
    (void)state;
    for (int odd_one = 0; odd_one < 7; odd_one++)
        assert_ok(run_network("binary:7", ON_THREADS, disagree, &odd_one));
}

static int leave_early(ql_node *node, void *leaver) {
    if (ql_node_id(node) != *(int *)leaver)
        REQUIRE(failed(ql_barrier(node, QL_FOREVER), QL_CLOSED, "program has returned"));
    return 0;
}

static int miss_a_deadline(ql_node *node, void *unused) {
    (void)unused;
    if (ql_node_id(node) == 4)
        REQUIRE(ql_sleep(2 * QL_SECOND) == QL_OK);
    if (ql_node_id(node) == 0)
        REQUIRE(failed(ql_barrier(node, QL_SECOND), QL_TIMEOUT,
                       "on node 0, waiting for node 1: the deadline passed"));
    REQUIRE(ql_barrier(node, QL_FOREVER) == QL_CLOSED);
    return 0;
}

static void nobody_waits_for_a_node_that_has_given_up(void **state) {
    (void)state;
    for (int leaver = 0; leaver < 6; leaver++)
        assert_ok(run_network("ring:6", ON_THREADS, leave_early, &leaver));
    assert_ok(run_network("tree:6", SIMULATED, miss_a_deadline, NULL));
}

static void interfere(void *node) {
    ql_sleep(QL_SECOND);
    ql_status status = ql_barrier(node, QL_FOREVER);
    ql_send(ql_link_out(node, 1), &status, sizeof status, QL_FOREVER);
}

static int share_a_link(ql_node *node, void *unused) {
    (void)unused;
    if (ql_node_id(node) == 0) {
        ql_group *group = ql_group_new();
        ql_spawn(group, "interfere", interfere, node);
        int failure = move_data(node, 0);
        ql_group_join(group);
        ql_group_free(group);
        return failure;
    }
    ql_status status;
    REQUIRE(ql_sleep(2 * QL_SECOND) == QL_OK && move_data(node, 0) == 0);
    REQUIRE(ql_receive(ql_link_in(node, 0), &status, sizeof status, NULL, QL_FOREVER) == QL_OK &&
            status == QL_MISUSE);
    return 0;
}

static void a_second_process_is_refused_and_its_message_is_undisturbed(void **state) {
    (void)state;
    assert_ok(run_network("chain:2", SIMULATED, share_a_link, NULL));
}

static void extremes_pass_over_nan(void **state) {
    (void)state;
    double low[] = {NAN, 1, 2, 5}, high[] = {NAN, 1, 2, 5}, next[] = {3, NAN, 4, -1};
    ql_min_doubles(low, next, sizeof next, NULL);
    ql_max_doubles(high, next, sizeof next, NULL);
    assert_memory_equal(low, ((double[]){3, 1, 2, -1}), sizeof low);
    assert_memory_equal(high, ((double[]){3, 1, 4, 5}), sizeof high);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(collectives_work_on_every_shape_from_every_root),
        cmocka_unit_test(a_barrier_waits_for_the_last_node),
        cmocka_unit_test(differing_calls_fail_everywhere_and_harm_nothing),
        cmocka_unit_test(nobody_waits_for_a_node_that_has_given_up),
        cmocka_unit_test(a_second_process_is_refused_and_its_message_is_undisturbed),
        cmocka_unit_test(extremes_pass_over_nan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
