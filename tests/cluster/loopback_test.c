/* Clusters over ZeroMQ, with every host in one runtime on real threads. */
#include "cluster/conversation.h"
#include "support/testing.h"
#include "topology/network.h"

#include <quadlink/internal/cluster.h>
#include <quadlink/internal/error.h>
#include <stdio.h>

enum { HOSTS = 4 };
#define ANY_PORT "tcp://127.0.0.1:*"
#define TIMEOUT (30 * QL_SECOND)

typedef struct {
    struct meeting *meeting;
    int seat;
    ql_status status;
    char error[256];
} attendee;

typedef struct meeting {
    const char *listen; /* for the hosts other than the root */
    ql_node_program program;
    ql_key key;
    ql_topology *topology;
    const char *root;
    attendee hosts[HOSTS];
} meeting;

static void record(attendee *host, ql_status status) {
    host->status = status;
    snprintf(host->error, sizeof host->error, "%s", ql_error_text());
}

static void serve(void *arg) {
    attendee *host = arg;
    const meeting *all = host->meeting;
    ql_ticket ticket = {"test",     all->root,  all->listen,
                        host->seat, .cores = 1, .deadline = ql_after(TIMEOUT)};
    ql_exchange *exchange = NULL;
    ql_status status = ql_exchange_open(&all->key, TIMEOUT, &exchange);
    record(host, status == QL_OK ? ql_cluster_serve(exchange, &ticket, &all->program) : status);
    ql_exchange_close(exchange);
}

static ql_status lead(meeting *all, ql_group *others, ql_exchange **exchange, ql_cluster **cluster) {
    static const ql_seat seats[HOSTS];
    QL_TRY(ql_exchange_open(&all->key, TIMEOUT, exchange));
    QL_TRY(ql_exchange_listen(*exchange, ANY_PORT));
    all->root = ql_exchange_addresses(*exchange);
    QL_TRY(ql_cluster_found(
        *exchange, &(ql_cluster_settings){"test", seats, HOSTS, .timeout = TIMEOUT, .cores = 1}, cluster));
    for (int seat = 1; seat < HOSTS; seat++) {
        all->hosts[seat] = (attendee){all, seat, .status = QL_MISUSE};
        QL_TRY(ql_spawn(others, "host", serve, &all->hosts[seat]));
    }
    QL_TRY(ql_cluster_await_seats(*cluster, ql_after(TIMEOUT)));
    return ql_cluster_run(*cluster, all->topology, &all->program, NULL);
}

static void convene(void *arg) {
    meeting *all = arg;
    ql_exchange *exchange = NULL;
    ql_cluster *cluster = NULL;
    ql_group *others = ql_group_new();
    record(&all->hosts[0], lead(all, others, &exchange, &cluster));
    ql_cluster_free(cluster);
    ql_group_join(others);
    ql_group_free(others);
    ql_exchange_close(exchange);
}

static void assert_ends(meeting *all, ql_status status, const char *text) {
    assert_ok(ql_key_generate(&all->key));
    assert_ok(ql_topology_new("torus:4x3", &all->topology));
    assert_ok(ql_run(convene, all, &ON_THREADS));
    ql_topology_free(all->topology);
    for (int seat = 0; seat < HOSTS; seat++)
        assert_fails(ql_fail(all->hosts[seat].status, "%s", all->hosts[seat].error), status, text);
}

static void hosts_converse_directly(void **state) {
    (void)state;
    assert_ends(&(meeting){ANY_PORT, .program.run = converse}, QL_OK, "");
}

static void hosts_converse_through_the_root(void **state) {
    (void)state;
    assert_ends(&(meeting){NULL, .program.run = converse}, QL_OK, "");
}

static int fail_after_conversing(ql_node *node, void *unused) {
    REQUIRE(converse(node, unused) == 0);
    return ql_node_host(node) == HOSTS - 1 ? 7 : (int)ql_barrier(node, QL_FOREVER);
}

static void a_failure_reaches_every_host(void **state) {
    (void)state;
    assert_ends(&(meeting){ANY_PORT, .program.run = fail_after_conversing}, QL_FAILED,
                "failed with status 7");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hosts_converse_directly),
        cmocka_unit_test(hosts_converse_through_the_root),
        cmocka_unit_test(a_failure_reaches_every_host),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
