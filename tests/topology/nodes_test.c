#include "support/testing.h"
#include "topology/network.h"

#include <quadlink/internal/node.h>
#include <stdatomic.h>
#include <string.h>

typedef struct {
    ql_channel *out;
    int port[2];
} greeting;

static void greet(void *argument) {
    greeting *own = argument;
    ql_send(own->out, own->port, sizeof own->port, QL_FOREVER);
}

static int greet_neighbours(ql_node *node, void *heard) {
    ql_group *senders = ql_group_new();
    greeting greetings[QL_LINKS];
    for (int link = 0; link < QL_LINKS; link++) {
        greetings[link] = (greeting){ql_link_out(node, link), {ql_node_id(node), link}};
        if (greetings[link].out)
            ql_spawn(senders, "greeter", greet, &greetings[link]);
    }
    for (int link = -1; link <= QL_LINKS; link++) {
        int port[2];
        if (ql_link_in(node, link) &&
            ql_receive(ql_link_in(node, link), port, sizeof port, NULL, QL_FOREVER) == QL_OK &&
            port[0] == ql_link_peer(node, link) && port[1] == ql_link_peer_link(node, link))
            atomic_fetch_add((atomic_int *)heard, 1);
    }
    ql_status status = ql_group_join(senders);
    ql_group_free(senders);
    return (int)status;
}

static void every_link_carries_messages_both_ways(void **state) {
    (void)state;
    const struct {
        const char *form;
        int links;
    } cases[] = {{"tree:1", 0},   {"tree:16", 15},  {"ring:1", 1},    {"ring:2", 2},
                 {"mesh:3x2", 7}, {"torus:1x4", 8}, {"torus:2x2", 8}, {"hypercube:4", 32}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        atomic_int heard = 0;
        assert_ok(run_network(cases[i].form, ON_THREADS, greet_neighbours, &heard));
        assert_int_equal(heard, 2 * cases[i].links);
    }
}

static int look_around(ql_node *node, void *unused) {
    (void)unused;
    REQUIRE(strcmp(ql_node_shape(node), "mesh") == 0 && ql_node_count(node) == 6);
    REQUIRE(ql_node_dimension(node, 0) == 3 && ql_node_dimension(node, 1) == 2 &&
            ql_node_dimension(node, 2) == -1);
    REQUIRE(ql_node_route(node, 0) == ((int[]){-1, 3, 3, 0, 0, 0})[ql_node_id(node)]);
    for (int link = 0; link < QL_LINKS; link++)
        REQUIRE(ql_node_link(node, link) != NULL);
    REQUIRE(ql_charge(QL_SECOND) == QL_OK && ql_now() == QL_SECOND);
    return 0;
}

static void a_node_knows_its_shape_and_has_its_own_processor(void **state) {
    (void)state;
    assert_ok(run_network("mesh:3x2", SIMULATED, look_around, NULL));
}

static int wait_unless_chosen(ql_node *node, void *chosen) {
    if (ql_node_id(node) == *(int *)chosen)
        return ql_topology_new("star:3", &(ql_topology *){NULL}) == QL_OK ? 0 : 7;
    return (int)ql_receive(ql_link_in(node, 0), NULL, 0, NULL, QL_FOREVER);
}

static void a_failing_node_stops_the_others(void **state) {
    (void)state;
    for (int chosen = 0; chosen < 40; chosen += 13)
        assert_fails(run_network("ring:40", ON_THREADS, wait_unless_chosen, &chosen), QL_FAILED,
                     "failed with status 7");
    assert_contains(ql_error_text(), "node 39 failed with status 7; its last error was: unknown shape");
}

static void a_deadlock_names_the_nodes(void **state) {
    (void)state;
    assert_fails(run_network("ring:3", ON_THREADS, wait_unless_chosen, &(int){-1}), QL_DEADLOCK, "node 2");
}

static atomic_int listeners_cancelled;

static void listen_for_ever(void *node) {
    ql_status status = ql_receive(ql_link_in(node, 0), NULL, 0, NULL, QL_FOREVER);
    listeners_cancelled += status == QL_CANCELLED && ql_node_count(node) == 3;
}

static int leave_a_listener(ql_node *node, void *groups) {
    ql_group *group = ((ql_group **)groups)[ql_node_id(node)] = ql_group_new();
    return (int)ql_spawn(group, "listener", listen_for_ever, node);
}

static void processes_left_behind_end_before_their_links_do(void **state) {
    (void)state;
    ql_group *groups[3] = {0};
    assert_ok(run_network("ring:3", ON_THREADS, leave_a_listener, groups));
    assert_int_equal(listeners_cancelled, 3);
    for (int id = 0; id < 3; id++)
        ql_group_free(groups[id]);
}

static int give_status(ql_node *node, void *status) {
    return ql_node_count(node) == 1 && ql_node_id(node) == 0 ? *(int *)status : 99;
}

static void main_passes_the_status_on(void **state) {
    (void)state;
    assert_int_equal(ql_node_main(give_status, &(int){0}), 0);
    assert_int_equal(ql_node_main(give_status, &(int){42}), 42);
    assert_int_equal(ql_node_main(give_status, &(int){256}), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_link_carries_messages_both_ways),
        cmocka_unit_test(a_node_knows_its_shape_and_has_its_own_processor),
        cmocka_unit_test(a_failing_node_stops_the_others),
        cmocka_unit_test(a_deadlock_names_the_nodes),
        cmocka_unit_test(processes_left_behind_end_before_their_links_do),
        cmocka_unit_test(main_passes_the_status_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
