#include "support/testing.h"
#include "topology/platforms.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { MOST_NODES = 9, SENDS = 24, TAGS = 3, LARGEST = 3 * QL_SEND_BUFFER };

/* ---- Random traffic, which every node can predict from the seed ---- */

typedef struct {
    int to, tag;
    size_t size;
} planned;

typedef struct {
    ql_node *node;
    uint64_t seed;
    int failure;
    int out[LARGEST / sizeof(int)], in[LARGEST / sizeof(int)];
    bool received[MOST_NODES][SENDS];
} traffic;

static planned plan(const traffic *own, int from, int turn) {
    uint32_t most = drawn(own->seed, from, turn, 0, 6) ? 20 : LARGEST / sizeof(int) - 1;
    return (planned){.to = (int)drawn(own->seed, from, turn, 1, (uint32_t)ql_node_count(own->node)),
                     .tag = (int)drawn(own->seed, from, turn, 2, TAGS),
                     .size = sizeof(int) * (1 + drawn(own->seed, from, turn, 3, most))};
}

/* A send that times out is repeated, so one that had gone after all would arrive twice. */
static int send_all(traffic *own) {
    int id = ql_node_id(own->node);
    for (int turn = 0; turn < SENDS; turn++) {
        planned next = plan(own, id, turn);
        own->out[0] = own->out[next.size / sizeof(int) - 1] = turn;
        ql_status status = QL_TIMEOUT;
        for (ql_time patience = 0; status == QL_TIMEOUT; patience = 2 * patience + QL_MILLISECOND / 4)
            status = ql_node_send(own->node, next.to, next.tag, own->out, next.size, ql_after(patience));
        REQUIRE(status == QL_OK);
    }
    return 0;
}

static void be_sender(void *argument) {
    traffic *own = argument;
    own->failure = send_all(own);
}

/* The first of a node's messages to this one that has the tag and has not been received; SENDS if none. */
static int next_due(const traffic *own, int from, int tag) {
    int turn = 0;
    while (turn < SENDS && (own->received[from][turn] || plan(own, from, turn).to != ql_node_id(own->node) ||
                            (tag != QL_ANY_TAG && plan(own, from, turn).tag != tag)))
        turn++;
    return turn;
}

static int receive_all(traffic *own) {
    int id = ql_node_id(own->node), count = ql_node_count(own->node), left = 0;
    for (int i = 0; i < count * SENDS; i++)
        left += plan(own, i / SENDS, i % SENDS).to == id;
    for (int attempt = 0; left > 0; attempt++) {
        int from = drawn(own->seed, id, attempt, 4, 2)
                       ? QL_ANY_NODE
                       : (int)drawn(own->seed, id, attempt, 5, (uint32_t)count);
        int tag = (int)drawn(own->seed, id, attempt, 6, TAGS + 1) - 1;
        ql_time deadline = ql_after(drawn(own->seed, id, attempt, 7, 3) * QL_MILLISECOND / 4);
        ql_message_info info;
        ql_status status = ql_node_receive(own->node, from, tag, own->in, sizeof own->in, &info,
                                           from == QL_ANY_NODE && tag == QL_ANY_TAG ? QL_FOREVER : deadline);
        if (status == QL_TIMEOUT || (status == QL_CLOSED && next_due(own, from, tag) == SENDS))
            continue;
        REQUIRE(status == QL_OK && (from == QL_ANY_NODE || info.from == from));
        int turn = next_due(own, info.from, tag);
        REQUIRE(turn < SENDS && info.tag == plan(own, info.from, turn).tag &&
                info.size == plan(own, info.from, turn).size);
        REQUIRE(own->in[0] == turn && own->in[info.size / sizeof(int) - 1] == turn);
        own->received[info.from][turn] = true;
        left--;
    }
    return 0;
}

static int talk_at_random(ql_node *node, void *seed) {
    traffic *own = calloc(1, sizeof *own);
    REQUIRE(own);
    own->node = node;
    own->seed = *(uint64_t *)seed;
    ql_group *group = ql_group_new();
    int failure = ql_spawn(group, "sender", be_sender, own) == QL_OK ? receive_all(own) : __LINE__;
    if (!failure && ql_group_join(group) == QL_OK)
        failure = own->failure;
    ql_group_free(group);
    free(own);
    return failure;
}

static void each_message_arrives_once_and_in_order_on_any_wiring(void **state) {
    (void)state;
    assert_runs_anywhere(talk_at_random);
}

/* ---- Cases ---- */

static void assert_simulates(const char *description, int (*program)(ql_node *, void *)) {
    for (platform where = 0; where < SIMULATED_PLATFORMS; where++)
        assert_ok(run_on(where, description, 1, program));
}

/* Each sends all that the buffer promises to take, and only then receives, in the opposite order. */
static int send_before_receiving(ql_node *node, void *unused) {
    (void)unused;
    enum { BATCH = 16 };
    char bytes[QL_SEND_BUFFER / BATCH - 64] = {0};
    int across = (ql_node_id(node) + 3) % 6;
    for (int round = 0; round < 4; round++) {
        for (int tag = 0; tag < BATCH - round; tag++)
            REQUIRE(ql_node_send(node, across, tag, bytes, sizeof bytes, QL_FOREVER) == QL_OK);
        for (int tag = BATCH - round; tag-- > 0;)
            REQUIRE(ql_node_receive(node, across, tag, bytes, sizeof bytes, NULL, QL_FOREVER) == QL_OK);
    }
    return 0;
}

static void all_nodes_of_a_ring_may_send_first(void **state) {
    (void)state;
    assert_simulates("ring:6", send_before_receiving);
}

static int flood(ql_node *node, void *unused) {
    (void)unused;
    char bytes[1024] = {0};
    int id = ql_node_id(node), sent = 0;
    if (id == 0) {
        while (sent < 1000 && ql_node_send(node, 2, 0, bytes, sizeof bytes, ql_after(QL_SECOND)) == QL_OK)
            sent++;
        REQUIRE(sent >= QL_SEND_BUFFER / (1024 + 64) && sent <= 2 * QL_SEND_BUFFER / 1024);
        REQUIRE(ql_node_send(node, 3, 0, NULL, 0, 0) == QL_OK);
        REQUIRE(ql_node_send(node, 2, 1, bytes, sizeof bytes, QL_FOREVER) == QL_OK);
        return (int)ql_node_send(node, 2, 2, &sent, sizeof sent, QL_FOREVER);
    }
    if (id == 2) {
        REQUIRE(ql_node_receive(node, 3, 0, NULL, 0, NULL, QL_FOREVER) == QL_OK);
        REQUIRE(ql_node_receive(node, 0, 1, bytes, sizeof bytes, NULL, QL_FOREVER) == QL_OK);
        REQUIRE(ql_node_receive(node, 0, 2, &sent, sizeof sent, NULL, QL_FOREVER) == QL_OK);
        while (sent-- > 0)
            REQUIRE(ql_node_receive(node, 0, 0, bytes, sizeof bytes, NULL, 0) == QL_OK);
        REQUIRE_ERROR(ql_node_receive(node, 0, QL_ANY_TAG, NULL, 0, NULL, QL_FOREVER), QL_CLOSED,
                      "waiting for node 0: that node's program has returned");
    }
    if (id == 3)
        REQUIRE(ql_node_receive(node, 0, 0, NULL, 0, NULL, QL_FOREVER) == QL_OK &&
                ql_node_send(node, 2, 0, NULL, 0, 0) == QL_OK);
    return 0;
}

static void a_flood_is_bounded_and_holds_up_nothing_else(void **state) {
    (void)state;
    assert_simulates("chain:4", flood);
}

static int pass_through(ql_node *node, void *unused) {
    (void)unused;
    static const char large[LARGEST];
    int id = ql_node_id(node), word = id;
    if (id == 1)
        return (int)ql_charge(10 * QL_SECOND);
    if (id != 0 && id != 5)
        return 0;
    REQUIRE(ql_sleep(QL_SECOND) == QL_OK && ql_node_send(node, 5 - id, 0, &word, sizeof word, 0) == QL_OK);
    REQUIRE(ql_node_receive(node, 5 - id, 0, &word, sizeof word, NULL, 2 * QL_SECOND) == QL_OK &&
            word == 5 - id);
    REQUIRE_ERROR(ql_node_receive(node, 3, 0, NULL, 0, NULL, QL_FOREVER), QL_CLOSED, "has returned");
    REQUIRE_ERROR(ql_node_send(node, 3, 0, NULL, 0, QL_FOREVER), QL_CLOSED, "has returned");
    REQUIRE_ERROR(ql_node_send(node, 1, 0, large, sizeof large, QL_FOREVER), QL_CLOSED, "has returned");
    return 0;
}

static void messages_pass_nodes_that_compute_or_have_returned(void **state) {
    (void)state;
    assert_simulates("chain:6", pass_through);
}

/* The large message is on its way for about 60 ms, and the small one is sent in the middle of that. */
static int overtake(ql_node *node, void *unused) {
    (void)unused;
    enum { LENGTH = 1 << 21 };
    static int sent[LENGTH], received[LENGTH];
    const ql_time start = QL_SECOND, middle = start + 20 * QL_MILLISECOND;
    int id = ql_node_id(node);
    if (id == 0) {
        for (int i = 0; i < LENGTH; i += 1000)
            sent[i] = i;
        REQUIRE(ql_node_send(node, 3, 0, sent, sizeof sent / 2, ql_after(5 * QL_MILLISECOND)) == QL_TIMEOUT);
        REQUIRE(ql_sleep_until(start) == QL_OK &&
                ql_node_send(node, 3, 0, sent, sizeof sent, QL_FOREVER) == QL_OK);
    } else if (id == 1) {
        REQUIRE(ql_sleep_until(middle) == QL_OK && ql_node_send(node, 2, 0, NULL, 0, 0) == QL_OK);
    } else if (id == 2) {
        REQUIRE(ql_node_receive(node, 1, 0, NULL, 0, NULL, middle + 10 * QL_MILLISECOND) == QL_OK);
    } else {
        ql_message_info info;
        REQUIRE(ql_node_receive(node, 0, 0, received, sizeof received, &info, QL_FOREVER) == QL_OK);
        REQUIRE(info.size == sizeof sent && memcmp(sent, received, sizeof sent) == 0);
        REQUIRE(ql_now() > middle + 20 * QL_MILLISECOND);
    }
    return 0;
}

static void a_large_message_can_be_given_up_and_overtaken(void **state) {
    (void)state;
    assert_ok(run_on(ON_A_MACHINE, "chain:4", 1, overtake));
}

/* Node 1 keeps one of the two threads until the message has passed it. */
static int pass_a_busy_host(ql_node *node, void *unused) {
    (void)unused;
    static atomic_bool arrived;
    REQUIRE(ql_barrier(node, QL_FOREVER) == QL_OK);
    if (ql_node_id(node) == 0)
        return (int)ql_node_send(node, 2, 0, NULL, 0, QL_FOREVER);
    while (ql_node_id(node) == 1 && !atomic_load(&arrived))
        continue;
    ql_status status = ql_node_id(node) == 2 ? ql_node_receive(node, 0, 0, NULL, 0, NULL, QL_FOREVER) : QL_OK;
    atomic_store(&arrived, true);
    return (int)status;
}

static void a_free_thread_passes_messages_between_real_hosts(void **state) {
    (void)state;
    assert_ok(run_on(ON_REAL_HOSTS, "chain:3", 1, pass_a_busy_host));
}

static int make_mistakes(ql_node *node, void *unused) {
    (void)unused;
    char text[6];
    ql_message_info info;
    REQUIRE_ERROR(ql_node_send(node, 1, 0, "", 1, 0), QL_MISUSE, "the nodes are 0 to 0");
    REQUIRE_ERROR(ql_node_send(node, 0, QL_ANY_TAG, "", 1, 0), QL_MISUSE, "a tag is 0 or more");
    REQUIRE_ERROR(ql_node_send(node, 0, 0, NULL, 1, 0), QL_MISUSE, "NULL for data");
    REQUIRE_ERROR(ql_node_send(node, 0, 0, "", SIZE_MAX, 0), QL_TOO_BIG, "past the limit");
    REQUIRE_ERROR(ql_node_receive(node, -2, 0, text, 6, NULL, 0), QL_MISUSE, "the nodes are 0 to 0");
    REQUIRE_ERROR(ql_node_receive(node, 0, 0, NULL, 6, NULL, 0), QL_MISUSE, "NULL for buffer");
    REQUIRE_ERROR(ql_node_receive(node, 0, QL_ANY_TAG, text, 6, NULL, 0), QL_TIMEOUT, "the deadline passed");
    REQUIRE(ql_node_send(node, 0, 7, "hello", 6, 0) == QL_OK);
    REQUIRE_ERROR(ql_node_receive(node, QL_ANY_NODE, QL_ANY_TAG, NULL, 0, &info, 0), QL_TOO_BIG,
                  "still there");
    REQUIRE(info.from == 0 && info.tag == 7 && info.size == 6);
    REQUIRE(ql_node_receive(node, 0, 7, text, 6, NULL, 0) == QL_OK && strcmp(text, "hello") == 0);
    return 0;
}

static void a_mistake_loses_nothing(void **state) {
    (void)state;
    assert_ok(run_on(IN_MEMORY, "tree:1", 1, make_mistakes));
}

static int mistake_the_tag(ql_node *node, void *unused) {
    (void)unused;
    int across = (ql_node_id(node) + 2) % 4;
    REQUIRE(ql_node_send(node, across, 1, NULL, 0, QL_FOREVER) == QL_OK);
    return (int)ql_node_receive(node, across, 2, NULL, 0, NULL, QL_FOREVER);
}

static void a_deadlock_names_the_nodes_and_no_helper(void **state) {
    (void)state;
    const platform platforms[] = {IN_MEMORY, ON_A_MACHINE, ON_REAL_THREADS};
    for (size_t i = 0; i < sizeof platforms / sizeof *platforms; i++) {
        assert_fails(run_on(platforms[i], "ring:4", 1, mistake_the_tag), QL_DEADLOCK,
                     "\"node 1\" waits to receive from node 3 with tag 2");
        assert_null(strstr(ql_error_text(), "\"link"));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(each_message_arrives_once_and_in_order_on_any_wiring),
        cmocka_unit_test(all_nodes_of_a_ring_may_send_first),
        cmocka_unit_test(a_flood_is_bounded_and_holds_up_nothing_else),
        cmocka_unit_test(messages_pass_nodes_that_compute_or_have_returned),
        cmocka_unit_test(a_large_message_can_be_given_up_and_overtaken),
        cmocka_unit_test(a_free_thread_passes_messages_between_real_hosts),
        cmocka_unit_test(a_mistake_loses_nothing),
        cmocka_unit_test(a_deadlock_names_the_nodes_and_no_helper),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
