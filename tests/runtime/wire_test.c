/* Wires between simulated processors, and the interruptions that they make. */
#include "scenario.h"

#include <quadlink/internal/pace.h>
#include <quadlink/internal/wire.h>

/* An int costs each processor 14 ns, the line 40, and the latency is 100. */
static const ql_link_costs costs = {
    .latency_ns = 100, .bytes_per_second = 1e8, .message_cpu_ns = 10, .byte_cpu_ns = 1};

typedef struct {
    ql_wire_end ends[2];
    ql_wire_clock clocks[2];
    ql_wire *wire;
    ql_channel *out, *in;
} rig;

static void lay(rig *self) {
    *self = (rig){0};
    for (int side = 0; side < 2; side++) {
        self->ends[side] = (ql_wire_end){ql_link_new(), ql_processor_new()};
        ql_link_set_wire_clock(self->ends[side].end, &self->clocks[side]);
    }
    expect_ok(ql_wire_lay(self->ends[0], self->ends[1], &costs, &self->wire));
    self->out = ql_link_output(self->ends[0].end, QL_PAIR_USER);
    self->in = ql_link_input(self->ends[1].end, QL_PAIR_USER);
}

static void take_up(rig *self) {
    ql_wire_free(self->wire);
    for (int side = 0; side < 2; side++) {
        ql_link_free(self->ends[side].end);
        ql_processor_free(self->ends[side].processor);
    }
}

static void a_message_pays_both_processors_the_line_and_the_latency(void *unused) {
    (void)unused;
    rig link;
    lay(&link);
    ql_group *sender = start("sender", send_one, &(errand){link.out, 7, QL_OK});
    expect(receive_int(link.in) == 7 && ql_now() == 14 + 40 + 100 + 14);
    finish(sender);
    expect(ql_now() == 168 + 100);
    expect(link.clocks[0].total == 14 + 40 && link.clocks[1].total == 14);
    take_up(&link);
}

static void pairs_share_the_line(void *unused) {
    (void)unused;
    rig link;
    lay(&link);
    ql_group *first = start("first", send_one, &(errand){link.out, 1, QL_OK});
    expect_ok(ql_sleep(1));
    ql_group *second = start("second", send_one, &(errand){ql_link_output(link.ends[0].end, 1), 2, QL_OK});
    expect(receive_int(ql_link_input(link.ends[1].end, 1)) == 2 && ql_now() == 168 + 40);
    expect(receive_int(link.in) == 1);
    finish(first);
    finish(second);
    take_up(&link);
}

static void a_send_that_is_not_taken_delivers_nothing(void *unused) {
    (void)unused;
    rig link;
    lay(&link);
    expect_status(send_int(link.out, 1, ql_after(1000)), QL_TIMEOUT);
    ql_group *cancelled = start("cancelled", send_one, &(errand){link.out, 2, QL_CANCELLED});
    expect_ok(ql_sleep(60));
    ql_group_free(cancelled);
    expect_status(ql_receive(link.in, &(int){0}, sizeof(int), NULL, ql_after(1000)), QL_TIMEOUT);

    ql_group *closed = start("closed", send_one, &(errand){link.out, 3, QL_CLOSED});
    expect_ok(ql_sleep(1000));
    ql_channel_close(link.out);
    finish(closed);
    expect_status(ql_receive(link.in, NULL, 0, NULL, QL_FOREVER), QL_CLOSED);

    ql_group *cut = start("cut", send_one, &(errand){ql_link_output(link.ends[1].end, 1), 4, QL_LINK_DOWN});
    expect_ok(ql_sleep(60));
    take_up(&link);
    finish(cut);
}

static void compute(void *processor) {
    ql_processor_enter(processor);
    ql_processor_set_speeds(processor, (ql_speeds){.operations = 2e9});
    ql_time start = ql_work_clock();
    expect_ok(ql_charge_operations(2000));
    expect(ql_work_clock() - start == 1000);
}

static void a_computing_node_still_talks_and_finishes_that_much_later(void *unused) {
    (void)unused;
    rig link;
    lay(&link);
    ql_group *workers = start("worker", compute, link.ends[1].processor);
    expect_ok(ql_spawn(workers, "next worker", compute, link.ends[1].processor));
    ql_group *sender = start("sender", send_one, &(errand){link.out, 7, QL_OK});
    expect(receive_int(link.in) == 7 && ql_now() == 168);
    finish(workers);
    expect(ql_now() == 2 * 1000 + 14);
    finish(sender);
    take_up(&link);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        on_virtual_clock(a_message_pays_both_processors_the_line_and_the_latency),
        on_virtual_clock(pairs_share_the_line),
        on_virtual_clock(a_send_that_is_not_taken_delivers_nothing),
        on_virtual_clock(a_computing_node_still_talks_and_finishes_that_much_later),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
