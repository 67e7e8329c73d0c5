/* Exchanges, connections and streams, held to the same rules over ZeroMQ and in the model. */
#include "testbed.h"

#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#define PATIENT (60 * QL_SECOND)

static void messages_keep_their_order_and_wait_for_the_opening(void *costs) {
    static const size_t sizes[] = {0, 1, 65495, 65496, 65497, 0, 131072, 5 << 20, 7};
    testbed bed = testbed_chain(2, costs, PATIENT);
    ql_stream *out = open_stream(bed.dialled[0], UINT64_MAX), *again;
    expect_failure(ql_stream_open(bed.dialled[0], UINT64_MAX, &again), QL_MISUSE, "opened before");
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        expect_ok(ql_stream_send(out, patterned(sizes[i])));
    ql_stream_free(out);
    ql_stream *in = open_stream(bed.accepted[0], UINT64_MAX);
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        expect_arrival(in, sizes[i]);
    expect_down(in, "has ended");
    expect_status(ql_stream_send(in, patterned(1)), QL_LINK_DOWN);
    expect(!ql_connection_down_reason(bed.accepted[0]));
    ql_stream_free(in);
    testbed_free(&bed);
}

static void what_is_queued_outlives_its_host(void *costs) {
    for (int leaver = 0; leaver < 2; leaver++) {
        testbed bed = testbed_chain(2, costs, PATIENT);
        ql_connection **ends[] = {&bed.dialled[0], &bed.accepted[0]};
        ql_stream *out = open_stream(*ends[leaver], 1), *in = open_stream(*ends[!leaver], 1);
        for (size_t size = 0; size < 100; size++)
            expect_ok(ql_stream_send(out, patterned(size ? size : 6 << 20)));
        ql_connection_free(*ends[leaver]);
        ql_exchange_close(bed.hosts[leaver]);
        *ends[leaver] = NULL;
        bed.hosts[leaver] = NULL;
        expect_down(out, "the connection closed");
        for (size_t size = 0; size < 100; size++)
            expect_arrival(in, size ? size : 6 << 20);
        expect_down(in, "the connection closed");
        ql_stream *late = open_stream(*ends[!leaver], 2);
        expect_down(late, "the connection closed");
        testbed_free(&bed);
        ql_stream_free(late);
        ql_stream_free(in);
        ql_stream_free(out);
    }
}

static void remember(void *copy, const char *text) {
    snprintf(copy, 256, "%s", text);
}

static void another_version_is_refused_with_both_named_at_both_ends(void *costs) {
    testbed bed = testbed_chain(1, costs, PATIENT);
    char heard[256] = "";
    ql_exchange_pose_as(bed.hosts[0], 41);
    ql_exchange_watch_refusals(bed.hosts[0], remember, heard);
    bed.hosts[1] = testbed_exchange(&bed, PATIENT);
    ql_exchange_pose_as(bed.hosts[1], 42);
    expect_failure(
        ql_exchange_dial(bed.hosts[1], ql_exchange_addresses(bed.hosts[0]), 0, QL_FOREVER, bed.dialled),
        QL_INVALID, "speaks wire version 41, and this one speaks version 42");
    expect_status(ql_exchange_accept(bed.hosts[0], 0, bed.accepted), QL_TIMEOUT);
    testbed_free(&bed);
    expect(strstr(heard, "speaks wire version 42, and this one speaks version 41"));
}

static void a_dial_takes_one_address_that_leads_to_the_wanted_host(void *costs) {
    testbed bed = testbed_chain(2, costs, PATIENT);
    ql_exchange *caller = testbed_exchange(&bed, PATIENT);
    const char *other = ql_exchange_addresses(bed.hosts[0]), *wanted = ql_exchange_addresses(bed.hosts[1]);
    uint64_t id = ql_exchange_id(bed.hosts[1]);
    char list[256];
    snprintf(list, sizeof list, "%s %s  %s", other, wanted, wanted);
    ql_connection *extra;
    expect_failure(ql_exchange_dial(caller, other, id, ql_after(50 * QL_MILLISECOND), &extra), QL_TIMEOUT,
                   "unreachable");
    expect_ok(ql_exchange_dial(caller, list, id, QL_FOREVER, &bed.dialled[1]));
    expect_ok(ql_exchange_accept(bed.hosts[1], QL_FOREVER, &bed.accepted[1]));
    for (int host = 0; host < 2; host++)
        expect_status(ql_exchange_accept(bed.hosts[host], ql_after(10 * QL_MILLISECOND), &extra), QL_TIMEOUT);
    expect_status(ql_exchange_dial(caller, "", 0, QL_FOREVER, &extra), QL_INVALID);
    bed.hosts[2] = caller;
    testbed_free(&bed);
}

static void call_in(void *arg) {
    const testbed *bed = arg;
    ql_exchange *own = testbed_exchange(bed, PATIENT);
    ql_connection *connection;
    expect_ok(ql_exchange_dial(own, ql_exchange_addresses(bed->hosts[0]), 0, QL_FOREVER, &connection));
    ql_stream *stream = open_stream(connection, 0);
    expect_arrival(stream, 100);
    ql_stream_free(stream);
    ql_connection_free(connection);
    ql_exchange_close(own);
}

static void many_hosts_dial_at_once(void *costs) {
    testbed bed = testbed_chain(1, costs, PATIENT);
    int count = costs ? scaled(4096, 64) : 64;
    ql_group *callers = ql_group_new();
    for (int i = 0; i < count; i++)
        expect_ok(ql_spawn(callers, "caller", call_in, &bed));
    for (int i = 0; i < count; i++) {
        ql_connection *connection;
        expect_ok(ql_exchange_accept(bed.hosts[0], QL_FOREVER, &connection));
        ql_stream *stream = open_stream(connection, 0);
        expect_ok(ql_stream_send(stream, patterned(100)));
        ql_stream_free(stream);
        ql_connection_free(connection);
    }
    finish(callers);
    testbed_free(&bed);
}

#define over(body) on_network(!costs, body, costs)

static int test_kind(const char *name, ql_link_costs *costs) {
    const struct CMUnitTest tests[] = {
        over(messages_keep_their_order_and_wait_for_the_opening),
        over(what_is_queued_outlives_its_host),
        over(another_version_is_refused_with_both_named_at_both_ends),
        over(a_dial_takes_one_address_that_leads_to_the_wanted_host),
        over(many_hosts_dial_at_once),
    };
    printf("Streams %s\n", name);
    return cmocka_run_group_tests_name(name, tests, NULL, NULL);
}

int main(void) {
    struct rlimit descriptors; /* 64 hosts in one program need about a thousand */
    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){descriptors.rlim_max, descriptors.rlim_max});
    ql_link_costs costs = typical_costs;
    return test_kind("over ZeroMQ", NULL) + test_kind("in the model", &costs);
}
