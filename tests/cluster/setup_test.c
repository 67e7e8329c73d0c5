/* A large set-up goes to a few hosts at a time, since the root holds a copy for each that is on its way. */
#include "cluster/rehearsal.h"
#include "support/testing.h"

#include <quadlink/internal/farm.h>
#include <stdlib.h>

enum { HOSTS = 9, SETUP_BYTES = 14 << 20, AT_ONCE = 4 };
#define OPENING_NS QL_SECOND

static int opened, opened_at_first, ready_nodes;

static ql_status open_host(const void *setup, size_t size, void **context) {
    (void)setup, (void)size, (void)context;
    opened++;
    return ql_sleep(OPENING_NS);
}

static ql_status open_node(void *context, int node, void **workspace) {
    (void)context, (void)node, (void)workspace;
    return QL_OK;
}

static const ql_service slow_to_open = {.open_host = open_host, .open_node = open_node};

static ql_status serve(ql_exchange *exchange, const ql_ticket *ticket, rehearsal *stage) {
    (void)stage;
    return ql_farm_serve(exchange, ticket, &slow_to_open);
}

/* Of the two that die, one is being sent the set-up, and the other's greeting is held back. */
static ql_status start_amid_losses(ql_farm *farm, void *argument) {
    const rehearsal *stage = argument;
    if (ql_farm_await_nodes(farm, ql_after(OPENING_NS / 2)) != QL_TIMEOUT)
        return QL_FAILED;
    opened_at_first = opened;
    ql_simulation_kill(stage->simulation, ql_cluster_host_of(stage->cluster, 2));
    ql_simulation_kill(stage->simulation, ql_cluster_host_of(stage->cluster, 6));
    ql_status status = ql_farm_await_nodes(farm, ql_after(TIMEOUT));
    ready_nodes = ql_farm_ready_nodes(farm);
    return status;
}

static int start_farm(rehearsal *stage) {
    REQUIRE(ql_cluster_await_seats(stage->cluster, QL_FOREVER) == QL_OK);
    ql_farm_settings settings = {.service = &slow_to_open, .setup = ql_blob_copy(stage->own, SETUP_BYTES)};
    ql_status status = ql_farm_run(stage->cluster, stage->wiring, &settings, start_amid_losses, stage);
    ql_blob_release(settings.setup);
    REQUIRE(status == QL_OK);
    return 0;
}

static void few_hosts_get_it_at_once_and_all_that_live_in_the_end(void **state) {
    (void)state;
    rehearsal stage = {.topology = "chain:9", .seats = HOSTS, .serve = serve, .own = calloc(1, SETUP_BYTES)};
    rehearse(&stage, start_farm);
    free(stage.own);
    assert_int_equal(ready_nodes, HOSTS - 2);
    assert_int_equal(opened_at_first, 1 + AT_ONCE); /* with the root */
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(few_hosts_get_it_at_once_and_all_that_live_in_the_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
