#include "support/testing.h"
#include "topology/platforms.h"

enum { ROUNDS = 12, LARGEST = 300 };

/* Both ends of a link agree whether it takes part. */
static bool is_used(uint64_t seed, const ql_node *node, int link, int round) {
    int near = ql_node_id(node) * QL_LINKS + link;
    int far = ql_link_peer(node, link) * QL_LINKS + ql_link_peer_link(node, link);
    return ql_link_peer(node, link) >= 0 && drawn(seed, near + far, near * far, round, 5) > 0;
}

static size_t compose(uint64_t seed, int id, int link, int round, unsigned char *bytes) {
    size_t size = drawn(seed, id, link, round, 4) ? drawn(seed, id, link, -round, LARGEST) : 0;
    for (size_t i = 0; i < size; i++)
        bytes[i] = (unsigned char)(i + (size_t)(37 * id + 11 * link + 101 * round));
    return size;
}

static int exchange_at_random(ql_node *node, void *argument) {
    uint64_t seed = *(uint64_t *)argument;
    int id = ql_node_id(node);
    for (int round = 0; round < ROUNDS; round++) {
        unsigned char bytes[QL_LINKS][LARGEST], expected[LARGEST];
        ql_transfer transfers[QL_LINKS] = {0};
        for (int link = 0; link < QL_LINKS; link++)
            if (is_used(seed, node, link, round))
                transfers[link] = (ql_transfer){.data = bytes[link],
                                                .size = compose(seed, id, link, round, bytes[link]),
                                                .buffer = bytes[link],
                                                .capacity = LARGEST};
        if (drawn(seed, id, round, -1, 2)) {
            REQUIRE(ql_node_exchange(node, transfers, QL_FOREVER) == QL_OK);
        } else {
            REQUIRE(ql_node_exchange_begin(node, transfers) == QL_OK);
            memset(bytes, 0, sizeof bytes);
            REQUIRE(ql_charge(drawn(seed, id, round, -2, 5) * QL_MILLISECOND) == QL_OK);
            ql_status status;
            while ((status = ql_node_exchange_end(node, transfers, ql_after(QL_MILLISECOND))) == QL_TIMEOUT)
                continue;
            REQUIRE(status == QL_OK);
        }
        for (int link = 0; link < QL_LINKS; link++) {
            size_t size =
                is_used(seed, node, link, round)
                    ? compose(seed, ql_link_peer(node, link), ql_link_peer_link(node, link), round, expected)
                    : 0;
            REQUIRE(transfers[link].received == size && memcmp(bytes[link], expected, size) == 0);
        }
    }
    return 0;
}

static void every_message_arrives_on_any_wiring(void **state) {
    (void)state;
    assert_runs_anywhere(exchange_at_random);
}

/* The hosts are 1 to 2 ms apart. */
static int compute_meanwhile(ql_node *node, void *unused) {
    (void)unused;
    REQUIRE(ql_barrier(node, QL_FOREVER) == QL_OK);
    for (int round = 0; round < 5; round++) {
        ql_transfer transfers[QL_LINKS] = {{.data = "a", .size = 0}, {.data = "b", .size = 0}};
        REQUIRE(ql_node_exchange_begin(node, transfers) == QL_OK && ql_charge(20 * QL_MILLISECOND) == QL_OK);
        ql_time computed_at = ql_now();
        REQUIRE(ql_node_exchange_end(node, transfers, QL_FOREVER) == QL_OK && ql_now() == computed_at);
    }
    return 0;
}

static void latency_hides_behind_computing(void **state) {
    (void)state;
    assert_ok(run_on(ON_A_MACHINE, "ring:3", 1, compute_meanwhile));
    assert_ok(run_on(ON_MODELLED_HOSTS, "ring:3", 1, compute_meanwhile));
}

/* Node 0 leaves before or after its neighbour has begun the second exchange. */
static int outlive_a_neighbour(ql_node *node, void *seed) {
    int id = ql_node_id(node), heard[2] = {-1, -1};
    ql_transfer transfers[QL_LINKS] = {0};
    for (int link = 0; link < 2; link++)
        transfers[link] =
            (ql_transfer){.data = &id, .size = sizeof id, .buffer = &heard[link], .capacity = 4};
    REQUIRE(ql_node_exchange(node, transfers, QL_FOREVER) == QL_OK);
    if ((uint64_t)id == *(uint64_t *)seed)
        REQUIRE(ql_sleep(QL_SECOND) == QL_OK);
    for (int round = 0; round < 3 && id > 0; round++) {
        heard[1] = -1;
        if (id == 1)
            REQUIRE_ERROR(ql_node_exchange(node, transfers, QL_FOREVER), QL_CLOSED,
                          "waiting for node 0 on link 0");
        else
            REQUIRE(ql_node_exchange(node, transfers, QL_FOREVER) == QL_OK);
        REQUIRE(id == 2 || heard[1] == 2);
    }
    return 0;
}

static void nobody_waits_for_a_neighbour_that_has_returned(void **state) {
    (void)state;
    for (platform where = 0; where < SIMULATED_PLATFORMS; where++)
        for (uint64_t sleeper = 0; sleeper < 2; sleeper++)
            assert_ok(run_on(where, "chain:3", sleeper, outlive_a_neighbour));
}

static int make_mistakes(ql_node *node, void *unused) {
    (void)unused;
    char heard[6] = "";
    ql_transfer transfers[QL_LINKS] = {{.buffer = heard, .capacity = 2}, {.size = 6}};
    REQUIRE_ERROR(ql_node_exchange(node, transfers, 0), QL_MISUSE, "NULL for the data of link 1");
    transfers[1] = (ql_transfer){.data = "hello", .size = SIZE_MAX};
    REQUIRE_ERROR(ql_node_exchange(node, transfers, 0), QL_TOO_BIG, "past the limit");
    transfers[1].size = 6;
    REQUIRE_ERROR(ql_node_exchange_end(node, transfers, 0), QL_MISUSE, "has begun no exchange");
    REQUIRE_ERROR(ql_node_exchange(node, transfers, 0), QL_TOO_BIG, "room for 2 bytes on link 0");
    REQUIRE(transfers[0].received == 6 && !heard[0]);
    REQUIRE_ERROR(ql_node_exchange_begin(node, transfers), QL_MISUSE, "before its last had ended");
    transfers[0].capacity = 6;
    REQUIRE(ql_node_exchange_end(node, transfers, 0) == QL_OK && strcmp(heard, "hello") == 0);
    return 0;
}

static void a_mistake_loses_nothing(void **state) {
    (void)state;
    assert_ok(run_on(IN_MEMORY, "ring:1", 1, make_mistakes));
}

static int use_one_end_only(ql_node *node, void *unused) {
    (void)unused;
    return (int)ql_node_exchange(node, (ql_transfer[QL_LINKS]){[1] = {.data = ""}}, QL_FOREVER);
}

static void a_deadlock_names_the_link(void **state) {
    (void)state;
    for (platform where = IN_MEMORY; where <= ON_A_MACHINE; where++)
        assert_fails(run_on(where, "ring:3", 1, use_one_end_only), QL_DEADLOCK,
                     "\"node 2\" waits for its neighbour on link 1 to begin exchange");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(every_message_arrives_on_any_wiring),
        cmocka_unit_test(latency_hides_behind_computing),
        cmocka_unit_test(nobody_waits_for_a_neighbour_that_has_returned),
        cmocka_unit_test(a_mistake_loses_nothing),
        cmocka_unit_test(a_deadlock_names_the_link),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
