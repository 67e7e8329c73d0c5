#include "support/testing.h"
#include "topology/platforms.h"

#include <math.h>
#include <stdlib.h>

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

/* ---- Parts of random sizes, on both sides of what travels with the comparison of the calls ---- */

enum { LARGEST_PART = 12000 };

typedef struct {
    size_t sizes[MOST_NODES], offset, total; /* `offset` is this node's */
    unsigned char expected[MOST_NODES * LARGEST_PART], parts[MOST_NODES * LARGEST_PART];
    double values[LARGEST_PART / sizeof(double)];
} workspace;

static void deal(workspace *own, const ql_node *node, uint64_t seed, uint32_t largest, bool unequal) {
    own->total = 0;
    for (int id = 0; id < ql_node_count(node); id++) {
        own->sizes[id] = !unequal ? largest : drawn(seed, id, 0, 0, 4) ? drawn(seed, id, 1, 0, largest) : 0;
        own->offset = id == ql_node_id(node) ? own->total : own->offset;
        for (size_t i = 0; i < own->sizes[id]; i += 1 + i / 8)
            own->expected[own->total + i] = (unsigned char)(i + 17 * (size_t)id + 1);
        own->total += own->sizes[id];
    }
}

static int move_parts(ql_node *node, workspace *own, int root, bool unequal) {
    size_t size = own->sizes[ql_node_id(node)];
    bool is_root = ql_node_id(node) == root;
    unsigned char *part = own->parts + own->offset;
    const void *given = is_root ? own->expected : NULL;
    memset(own->parts, 0xff, own->total + 1);
    REQUIRE((unequal ? ql_scatter_unequal(node, root, given, size ? part : NULL, own->sizes, QL_FOREVER)
                     : ql_scatter(node, root, given, part, size, QL_FOREVER)) == QL_OK);
    REQUIRE(memcmp(part, own->expected + own->offset, size) == 0 && part[size] == 0xff);
    REQUIRE((unequal
                 ? ql_gather_unequal(node, root, part, is_root ? own->parts : NULL, own->sizes, QL_FOREVER)
                 : ql_gather(node, root, part, is_root ? own->parts : NULL, size, QL_FOREVER)) == QL_OK);
    REQUIRE(!is_root || memcmp(own->parts, own->expected, own->total) == 0);
    REQUIRE((unequal ? ql_allgather_unequal(node, part, own->parts, own->sizes, QL_FOREVER)
                     : ql_allgather(node, part, own->parts, size, QL_FOREVER)) == QL_OK);
    REQUIRE(memcmp(own->parts, own->expected, own->total) == 0 && own->parts[own->total] == 0xff);
    return 0;
}

static int sum_in_order(ql_node *node, double *values, size_t length, int root) {
    int id = ql_node_id(node);
    for (int everywhere = 0; everywhere < 2; everywhere++) {
        for (size_t i = 0; i < length; i++)
            values[i] = term(id + (int)i);
        size_t size = length * sizeof *values;
        REQUIRE((everywhere ? ql_allreduce(node, values, values, size, ql_sum_doubles, NULL, QL_FOREVER)
                            : ql_reduce(node, root, values, values, size, ql_sum_doubles, NULL,
                                        QL_FOREVER)) == QL_OK);
        for (size_t i = 0; i < length && (everywhere || id == root); i += 1 + i / 8) {
            double expected = 0;
            for (int other = 0; other < ql_node_count(node); other++)
                expected += term(other + (int)i);
            REQUIRE(values[i] == expected);
        }
    }
    return 0;
}

static int use_random_sizes(ql_node *node, void *argument) {
    uint64_t seed = *(uint64_t *)argument;
    workspace *own = calloc(1, sizeof *own);
    REQUIRE(own);
    int failure = 0;
    for (int round = 0; round < 4 && !failure; round++) {
        uint32_t largest = round < 2 ? 1 + drawn(seed, round, 2, 0, 200) : LARGEST_PART;
        int root = (int)drawn(seed, round, 3, 0, (uint32_t)ql_node_count(node));
        deal(own, node, seed, largest, round % 2);
        failure = move_parts(node, own, root, round % 2);
        failure = failure ? failure : sum_in_order(node, own->values, largest / sizeof(double), root);
    }
    free(own);
    return failure;
}

static void parts_of_any_size_arrive_and_sums_keep_their_bits_on_any_wiring(void **state) {
    (void)state;
    assert_runs_anywhere(use_random_sizes);
}

static int gather_megabytes(ql_node *node, void *unused) {
    (void)unused;
    enum { SIZE = 900000 };
    static unsigned char parts[3][3 * SIZE];
    int id = ql_node_id(node);
    memset(&parts[id][(size_t)id * SIZE], id + 1, SIZE);
    REQUIRE(ql_allgather(node, &parts[id][(size_t)id * SIZE], parts[id], SIZE, QL_FOREVER) == QL_OK);
    for (size_t i = 999; i < sizeof *parts; i += 1000)
        REQUIRE(parts[id][i] == i / SIZE + 1);
    return 0;
}

static void a_result_of_several_pieces_is_whole(void **state) {
    (void)state;
    assert_ok(run_network("chain:3", SIMULATED, gather_megabytes, NULL));
}

static int time_against_a_barrier(ql_node *node, void *unused) {
    (void)unused;
    double value = 1;
    REQUIRE(ql_barrier(node, QL_FOREVER) == QL_OK);
    ql_time start = ql_now();
    REQUIRE(ql_barrier(node, QL_FOREVER) == QL_OK);
    ql_time middle = ql_now();
    REQUIRE(ql_allreduce(node, &value, &value, sizeof value, ql_sum_doubles, NULL, QL_FOREVER) == QL_OK);
    REQUIRE(value == 8 && ql_now() - middle < (middle - start) * 11 / 10);
    return 0;
}

static void a_small_allreduce_takes_as_long_as_a_barrier(void **state) {
    (void)state;
    assert_ok(run_on(ON_A_MACHINE, "chain:8", 1, time_against_a_barrier));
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
    size_t sizes[7] = {odd ? 4 : 0, odd ? 0 : 4};
    REQUIRE(failed(ql_allgather_unequal(node, data, data, sizes, QL_FOREVER), QL_MISUSE, "sizes of sum 4"));
    REQUIRE(failed(ql_allgather_unequal(node, data, data, odd ? NULL : sizes, QL_FOREVER), QL_MISUSE,
                   "NULL for sizes"));
    REQUIRE(failed(ql_allreduce(node, data, data, odd ? 0 : 8, ql_sum_doubles, NULL, QL_FOREVER), QL_MISUSE,
                   "ql_allreduce with 0 bytes"));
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
        scratch_test(parts_of_any_size_arrive_and_sums_keep_their_bits_on_any_wiring),
        cmocka_unit_test(a_result_of_several_pieces_is_whole),
        cmocka_unit_test(a_small_allreduce_takes_as_long_as_a_barrier),
        cmocka_unit_test(a_barrier_waits_for_the_last_node),
        cmocka_unit_test(differing_calls_fail_everywhere_and_harm_nothing),
        cmocka_unit_test(nobody_waits_for_a_node_that_has_given_up),
        cmocka_unit_test(a_second_process_is_refused_and_its_message_is_undisturbed),
        cmocka_unit_test(extremes_pass_over_nan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
