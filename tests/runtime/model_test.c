/* The modelled network's costs and faults, to the nanosecond, and what a bridge does with a bad peer. */
#include "testbed.h"

#include <quadlink/internal/message.h>
#include <quadlink/internal/processor.h>

#include <string.h>

static const ql_link_costs plain = {.latency_ns = 1000};

typedef struct {
    testbed bed;
    ql_stream *near, *far;
} pipeline;

static pipeline lay(const ql_link_costs *costs, ql_time timeout) {
    testbed bed = testbed_chain(2, costs, timeout);
    return (pipeline){bed, open_stream(bed.dialled[0], 0), open_stream(bed.accepted[0], 0)};
}

static void lift(pipeline *line) {
    ql_stream_free(line->near);
    ql_stream_free(line->far);
    testbed_free(&line->bed);
}

static void strike(const pipeline *line, int host, ql_fault fault) {
    ql_network_model_fault(line->bed.model, ql_exchange_id(line->bed.hosts[host]), 0, fault);
}

static void receive_thousand(void *in) {
    ql_message *message;
    expect_ok(ql_receive_message(in, &message, QL_FOREVER));
    expect_patterned(message, 1000);
}

static void compute(void *unused) {
    (void)unused;
    expect_ok(ql_charge(50000));
}

static void a_link_costs_what_it_was_told(void *unused) {
    (void)unused;
    const ql_time latency = 1000, wire = 10000, processor = 300 + 2000;
    pipeline line = lay(&(ql_link_costs){latency, 1e8, 300, 2, 0}, QL_SECOND);
    ql_link *ends[] = {ql_link_new(), ql_link_new()};
    ql_processor *processors[] = {ql_processor_new(), ql_processor_new()};
    ql_bridge *bridges[2];
    ql_wire_clock clocks[2] = {0};
    for (int end = 0; end < 2; end++) {
        ql_link_set_wire_clock(ends[end], &clocks[end]);
        ql_processor_enter(processors[end]);
        expect_ok(ql_bridge_open(ends[end], end ? line.far : line.near, NULL, NULL, &bridges[end]));
    }
    for (int busy = 0; busy < 2; busy++) {
        ql_time began = ql_now();
        ql_processor_enter(processors[1]);
        ql_group *group = start("receiver", receive_thousand, ql_link_input(ends[1], 0));
        if (busy)
            expect_ok(ql_spawn(group, "computer", compute, NULL));
        ql_processor_enter(NULL);
        expect_ok(ql_send_message(ql_link_output(ends[0], 0), patterned(1000), QL_FOREVER));
        expect(ql_now() - began == (busy ? 50000 : processor + wire + latency) + processor + latency);
        finish(group);
    }
    expect(clocks[0].total == 2 * (processor + wire + 2 * latency));
    expect(clocks[1].total == 2 * processor);
    for (int end = 0; end < 2; end++) {
        ql_bridge_free(bridges[end]);
        ql_link_free(ends[end]);
        ql_processor_free(processors[end]);
    }
    testbed_free(&line.bed);
}

static void send_thousand(void *out) {
    expect_ok(ql_send_message(out, patterned(1000), QL_FOREVER));
}

static void a_frozen_peer_and_messages_side_by_side_add_no_wire_time(void *unused) {
    (void)unused;
    const ql_time crossing = 2 * plain.latency_ns, frozen = 100 * QL_MILLISECOND;
    pipeline line = lay(&plain, QL_SECOND);
    ql_link *ends[] = {ql_link_new(), ql_link_new()};
    ql_bridge *bridges[2];
    ql_wire_clock clock = {0};
    ql_link_set_wire_clock(ends[0], &clock);
    for (int end = 0; end < 2; end++)
        expect_ok(ql_bridge_open(ends[end], end ? line.far : line.near, NULL, NULL, &bridges[end]));
    for (int freeze = 0; freeze < 2; freeze++) {
        ql_time began = ql_now();
        if (freeze)
            strike(&line, 1, QL_FAULT_SILENT);
        ql_group *group = ql_group_new();
        for (int pair = 0; pair < QL_LINK_PAIRS; pair++) {
            expect_ok(ql_spawn(group, "receiver", receive_thousand, ql_link_input(ends[1], pair)));
            expect_ok(ql_spawn(group, "sender", send_thousand, ql_link_output(ends[0], pair)));
        }
        if (freeze) {
            expect_ok(ql_sleep(frozen));
            strike(&line, 1, QL_FAULT_NONE);
        }
        finish(group);
        expect(freeze ? ql_now() - began > frozen && clock.total <= 3 * crossing : clock.total == crossing);
    }
    for (int end = 0; end < 2; end++) {
        ql_bridge_free(bridges[end]);
        ql_link_free(ends[end]);
    }
    testbed_free(&line.bed);
}

static void a_kill_loses_what_is_under_way_and_is_known_after_the_latency(void *unused) {
    (void)unused;
    pipeline line = lay(&plain, QL_SECOND);
    expect_ok(ql_stream_send(line.near, patterned(1)));
    expect_ok(ql_sleep(500));
    ql_time struck_at = ql_now();
    strike(&line, 0, QL_FAULT_CLOSED);
    expect_down(line.far, "the connection closed");
    expect(ql_now() == struck_at + 1000);
    expect_failure(ql_exchange_dial(line.bed.hosts[1], ql_exchange_addresses(line.bed.hosts[0]), 0,
                                    ql_after(QL_SECOND), &line.bed.dialled[1]),
                   QL_TIMEOUT, "unreachable");
    lift(&line);
}

static void a_short_silence_only_delays_and_a_long_one_is_fatal(void *unused) {
    (void)unused;
    pipeline line = lay(&plain, 30 * QL_SECOND);
    expect_ok(ql_stream_send(line.near, patterned(1)));
    strike(&line, 0, QL_FAULT_SILENT);
    strike(&line, 1, QL_FAULT_SILENT);
    expect_ok(ql_stream_send(line.near, patterned(2)));
    strike(&line, 1, QL_FAULT_NONE);
    ql_message *message;
    expect_status(ql_stream_receive(line.far, &message, ql_after(29 * QL_SECOND)), QL_TIMEOUT);
    strike(&line, 0, QL_FAULT_NONE);
    expect_arrival(line.far, 1);
    expect_arrival(line.far, 2);

    ql_time struck_at = ql_now();
    ql_network_model_fault(line.bed.model, ql_exchange_id(line.bed.hosts[1]),
                           ql_exchange_id(line.bed.hosts[0]), QL_FAULT_SILENT);
    ql_exchange_set_timeout(line.bed.hosts[0], 5 * QL_SECOND);
    expect_ok(ql_stream_send(line.near, patterned(3)));
    expect_down(line.near, "silent for 5s");
    expect(ql_now() == struck_at + 5 * QL_SECOND);
    expect_down(line.far, "silent for 30s");
    expect(ql_now() == struck_at + 30 * QL_SECOND);
    lift(&line);
}

static void trace_arrivals(void *arg) {
    uint64_t *seed_then_trace = arg;
    testbed bed = {.model = ql_network_model_new(&typical_costs, *seed_then_trace)};
    bed.hosts[0] = testbed_exchange(&bed, QL_SECOND);
    expect_ok(ql_exchange_listen(bed.hosts[0], ""));
    expect_ok(
        ql_exchange_dial(bed.hosts[0], ql_exchange_addresses(bed.hosts[0]), 0, QL_FOREVER, bed.dialled));
    expect_ok(ql_exchange_accept(bed.hosts[0], QL_FOREVER, bed.accepted));
    pipeline line = {bed, open_stream(bed.dialled[0], 0), open_stream(bed.accepted[0], 0)};
    for (size_t size = 0; size < 200; size++)
        expect_ok(ql_stream_send(line.near, patterned(size)));
    *seed_then_trace = 0;
    for (size_t size = 0; size < 200; size++) {
        expect_arrival(line.far, size);
        *seed_then_trace = *seed_then_trace * 31 + (uint64_t)ql_now();
    }
    lift(&line);
}

static void the_seed_decides_the_jitter(void **state) {
    (void)state;
    uint64_t traces[] = {1, 1, 2};
    for (int i = 0; i < 3; i++)
        run_with(trace_arrivals, &traces[i], (ql_settings){.virtual_clock = true});
    assert_int_equal(traces[0], traces[1]);
    assert_int_not_equal(traces[0], traces[2]);
}

static void count_call(void *calls) {
    ++*(int *)calls;
}

static void a_bridge_drops_a_peer_that_breaks_the_rules(void *unused) {
    (void)unused;
    static const struct {
        unsigned char bytes[11], size;
        int times;
    } notes[] = {{{0}, 0, 1},     {{0}, 10, 1},
                 {{8}, 10, 1},    {{1, QL_LINK_PAIRS}, 10, 1},
                 {{1, 1}, 11, 1}, {{5, [9] = 255}, 10, 1},
                 {{1, 1}, 10, 4}}; /* the last is two open offers */
    for (size_t i = 0; i < sizeof notes / sizeof *notes; i++) {
        pipeline line = lay(&plain, QL_SECOND);
        ql_link *end = ql_link_new();
        ql_bridge *bridge;
        int calls = 0;
        expect_ok(ql_bridge_open(end, line.far, count_call, &calls, &bridge));
        for (int time = 0; time < notes[i].times; time++)
            expect_ok(ql_stream_send(line.near, ql_message_copy(notes[i].bytes, notes[i].size)));
        receive_one(&(errand){ql_link_input(end, 0), 0, QL_LINK_DOWN});
        expect_down(line.near, "has ended");
        ql_bridge_free(bridge);
        expect(calls == 1);
        ql_link_free(end);
        line.far = NULL;
        lift(&line);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        on_virtual_clock(a_link_costs_what_it_was_told),
        on_virtual_clock(a_frozen_peer_and_messages_side_by_side_add_no_wire_time),
        on_virtual_clock(a_kill_loses_what_is_under_way_and_is_known_after_the_latency),
        on_virtual_clock(a_short_silence_only_delays_and_a_long_one_is_fatal),
        cmocka_unit_test(the_seed_decides_the_jitter),
        on_virtual_clock(a_bridge_drops_a_peer_that_breaks_the_rules),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
