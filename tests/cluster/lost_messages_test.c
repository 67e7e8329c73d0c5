/* Exchanges and routed messages in a program that outlives a host. */
#include "cluster/rehearsal.h"
#include "support/testing.h"

#define LOSS_AT (10 * QL_SECOND)

/* On chain:4 with a host for each node, node 2 waits for node 3 as that is lost, and node 0 asks afterwards.
 */
static int outlive_node_3(ql_node *node, void *argument) {
    const rehearsal *stage = argument;
    int id = ql_node_id(node), word = 3;
    if (id == 3)
        REQUIRE(ql_node_send(node, 0, 0, &word, sizeof word, 0) == QL_OK);
    if (id == 2) {
        REQUIRE_FAILURE(ql_node_receive(node, 3, 0, NULL, 0, NULL, QL_FOREVER), QL_LINK_DOWN,
                        "a link on the way is down");
        REQUIRE_FAILURE(ql_node_exchange(node, (ql_transfer[QL_LINKS]){[1] = {.data = ""}}, QL_FOREVER),
                        QL_LINK_DOWN, "the link is down");
        REQUIRE(ql_node_send(node, 0, 0, NULL, 0, 0) == QL_OK);
    }
    if (id != 0)
        return (int)ql_sleep(100 * LOSS_AT);
    REQUIRE(ql_sleep(LOSS_AT) == QL_OK);
    ql_simulation_kill(stage->simulation, 3);
    REQUIRE(ql_node_receive(node, 2, 0, NULL, 0, NULL, ql_after(MOMENT)) == QL_OK);
    REQUIRE(ql_node_receive(node, 3, 0, &word, sizeof word, NULL, 0) == QL_OK);
    REQUIRE(ql_node_receive(node, 3, 0, NULL, 0, NULL, ql_after(MOMENT)) == QL_LINK_DOWN);
    REQUIRE(ql_node_send(node, 3, 0, NULL, 0, 0) == QL_LINK_DOWN);
    return 0;
}

static int work(ql_node *node, void *stage) {
    return ql_node_id(node) == 0 ? 0 : outlive_node_3(node, stage);
}

static int play_roles(ql_node *node, void *stage) {
    static ql_roles roles = {.master = outlive_node_3, .worker = work};
    roles.arg = stage;
    return ql_roles_run(node, &roles);
}

static int run_to_the_end(rehearsal *stage) {
    REQUIRE(perform(stage) == QL_OK);
    return 0;
}

static void calls_that_need_a_lost_host_say_so(void **state) {
    (void)state;
    rehearse(&(rehearsal){.topology = "chain:4",
                          .seats = 4,
                          .program = {.run = play_roles, .notify = ql_roles_notify}},
             run_to_the_end);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(calls_that_need_a_lost_host_say_so)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
