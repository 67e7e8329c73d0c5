/* One suite for every kind of link. A new kind is one more row in `kinds`. */
#include "testbed.h"

#include <quadlink/internal/link.h>
#include <quadlink/internal/message.h>
#include <quadlink/internal/pace.h>
#include <quadlink/internal/wire.h>

#include <stdio.h>
#include <string.h>

typedef struct {
    const char *name;
    int hosts; /* 1: in memory, or if modelled by a wire; 3: the middle one relays */
    bool modelled;
} link_kind;

static link_kind kinds[] = {{"memory", 1, false},
                            {"ZeroMQ", 2, false},
                            {"modelled", 2, true},
                            {"relayed over ZeroMQ", 3, false},
                            {"relayed in the model", 3, true}};

typedef struct {
    ql_stream *from, *to;
    ql_connection *onward;
} relay;

typedef struct {
    const link_kind *kind;
    ql_link *a, *b;
    ql_channel *out, *in; /* the user's pair, from a to b */
    testbed bed;
    ql_bridge *bridges[2];
    relay relays[2];
    ql_group *relaying;
    ql_wire *bare;
    ql_processor *processor;
} wire;

static void pass_on(void *arg) {
    const relay *way = arg;
    for (ql_message *message; ql_stream_receive(way->from, &message, QL_FOREVER) == QL_OK;)
        ql_stream_send(way->to, message);
    ql_connection_close(way->onward);
}

static void start_relay(wire *link) {
    ql_stream *left = open_stream(link->bed.accepted[0], 1), *right = open_stream(link->bed.dialled[1], 1);
    link->relays[0] = (relay){left, right, link->bed.dialled[1]};
    link->relays[1] = (relay){right, left, link->bed.accepted[0]};
    link->relaying = ql_group_new();
    for (int way = 0; way < 2; way++)
        expect_ok(ql_spawn(link->relaying, "relay", pass_on, &link->relays[way]));
}

static void join(wire *link) {
    int hosts = link->kind->hosts;
    if (hosts == 1 && link->kind->modelled) {
        link->processor = ql_processor_new();
        expect_ok(ql_wire_lay((ql_wire_end){.end = link->a, .processor = link->processor},
                              (ql_wire_end){.end = link->b, .processor = link->processor}, &typical_costs,
                              &link->bare));
        return;
    }
    if (hosts == 1) {
        expect_ok(ql_link_join_memory(link->a, link->b));
        return;
    }
    link->bed = testbed_chain(hosts, link->kind->modelled ? &typical_costs : NULL, 60 * QL_SECOND);
    if (hosts == 3)
        start_relay(link);
    expect_ok(ql_bridge_open(link->a, open_stream(link->bed.dialled[0], 1), NULL, NULL, &link->bridges[0]));
    expect_ok(ql_bridge_open(link->b, open_stream(link->bed.accepted[hosts - 2], 1), NULL, NULL,
                             &link->bridges[1]));
}

/* Leaves the ends free to be reset or freed. */
static void part(wire *link) {
    for (int end = 0; end < 2; end++) {
        ql_bridge_free(link->bridges[end]);
        link->bridges[end] = NULL;
    }
    ql_group_free(link->relaying);
    link->relaying = NULL;
    for (int way = 0; way < 2; way++) {
        ql_stream_free(link->relays[way].from);
        link->relays[way].from = NULL;
    }
    testbed_free(&link->bed);
}

static wire unjoined(const link_kind *kind) {
    wire link = {.kind = kind, .a = ql_link_new(), .b = ql_link_new()};
    link.out = ql_link_output(link.a, QL_PAIR_USER);
    link.in = ql_link_input(link.b, QL_PAIR_USER);
    return link;
}

static void dispose(wire *link) {
    part(link);
    ql_wire_free(link->bare);
    ql_processor_free(link->processor);
    ql_link_free(link->a);
    ql_link_free(link->b);
}

static void check_delivery(ql_channel *out, ql_channel *in, int value) {
    ql_group *sender = start("sender", send_one, &(errand){out, value, QL_OK});
    alt_one(&(errand){in, value, QL_OK});
    finish(sender);
}

static void pairs_and_directions_are_independent(void *kind) {
    wire link = unjoined(kind);
    join(&link);
    errand errands[QL_LINK_PAIRS][2];
    ql_group *senders = ql_group_new();
    for (int pair = 0; pair < QL_LINK_PAIRS; pair++) {
        for (int way = 0; way < 2; way++) {
            errands[pair][way] =
                (errand){ql_link_output(way ? link.b : link.a, pair), 10 * pair + way, QL_OK};
            expect_ok(ql_spawn(senders, "sender", send_one, &errands[pair][way]));
        }
    }
    for (int pair = QL_LINK_PAIRS; pair--;)
        for (int way = 0; way < 2; way++)
            expect(receive_int(ql_link_input(way ? link.a : link.b, pair)) == 10 * pair + way);
    finish(senders);
    dispose(&link);
}

static void send_growing(void *out) {
    for (int shift = 0; shift <= 20; shift++) {
        ql_message *message = ql_message_new((size_t)1 << shift);
        memset(ql_message_data(message), shift, ql_message_size(message));
        expect_ok(ql_send_message(out, message, QL_FOREVER));
    }
}

static void messages_arrive_whole_and_in_order(void *kind) {
    wire link = unjoined(kind);
    join(&link);
    ql_group *sender = start("sender", send_growing, link.out);
    for (int shift = 0; shift <= 20; shift++) {
        size_t size;
        ql_message *message;
        expect_status(ql_receive(link.in, NULL, 0, &size, QL_FOREVER), QL_TOO_BIG);
        expect_ok(ql_receive_message(link.in, &message, QL_FOREVER));
        expect(size == (size_t)1 << shift && ql_message_size(message) == size);
        expect(((char *)ql_message_data(message))[size - 1] == shift);
        ql_message_free(message);
    }
    finish(sender);
    dispose(&link);
}

static void a_timeout_or_cancellation_delivers_nothing(void *kind) {
    wire link = unjoined(kind);
    join(&link);
    expect_status(send_int(link.out, 1, ql_after(QL_MILLISECOND)), QL_TIMEOUT);
    ql_group *sender = start("sender", send_one, &(errand){link.out, 2, QL_CANCELLED});
    await_waiters(link.in, 1);
    ql_group_free(sender);
    check_delivery(link.out, link.in, 3);
    dispose(&link);
}

static void a_passed_deadline_meets_only_a_receiver_that_waits(void *kind) {
    wire link = unjoined(kind);
    join(&link);
    expect_status(send_int(link.out, 1, 0), QL_TIMEOUT);
    for (ql_time patience = 0; patience <= 4 * QL_MICROSECOND; patience += 2 * QL_MICROSECOND) {
        ql_group *receiver = start("receiver", alt_one, &(errand){link.in, 2, QL_OK});
        await_waiters(link.in, 1);
        expect_ok(send_int(link.out, 2, ql_after(patience)));
        finish(receiver);
    }
    dispose(&link);
}

/* Takes what comes with deadlines of its own, and adds it up until the channel closes. */
static void add_up(void *arg) {
    errand *total = arg;
    ql_status status = QL_OK;
    for (int round = 0, value; status == QL_OK || status == QL_TIMEOUT; round++) {
        ql_sleep(round % 7 * (50 * QL_MICROSECOND));
        status = ql_receive(total->channel, &value, sizeof value, NULL,
                            ql_after(round % 5 * (50 * QL_MICROSECOND)));
        total->value += status == QL_OK ? value : 0;
    }
    expect_status(status, QL_CLOSED);
}

static void both_ends_agree_on_what_met_its_deadline(void *kind) {
    wire link = unjoined(kind);
    join(&link);
    errand received = {.channel = link.in};
    ql_group *receiver = start("receiver", add_up, &received);
    int sent = 0, unconfirmed = 0; /* on a busy machine, the other end may not answer in time */
    for (int value = 1; value <= scaled(200, 50); value++) {
        ql_status status = send_int(link.out, value, ql_after(value % 11 * (20 * QL_MICROSECOND)));
        expect(status == QL_OK || status == QL_TIMEOUT ||
               (status == QL_UNCONFIRMED && !ql_clock_is_virtual()));
        unconfirmed += status == QL_UNCONFIRMED ? value : 0;
        sent += status == QL_OK ? value : 0;
    }
    ql_channel_close(link.out);
    finish(receiver);
    expect(received.value >= sent && received.value <= sent + unconfirmed);
    dispose(&link);
}

static void closing_either_end_releases_a_sender(void *kind) {
    wire link = unjoined(kind);
    join(&link);
    for (int pair = 0; pair < 2; pair++) {
        ql_channel *out = ql_link_output(link.a, pair), *in = ql_link_input(link.b, pair);
        ql_group *sender = start("sender", send_one, &(errand){out, 1, QL_CLOSED});
        await_waiters(in, 1);
        ql_channel_close(pair ? in : out);
        finish(sender);
        receive_one(&(errand){in, 0, QL_CLOSED});
    }
    dispose(&link);
}

/* In the rudest order: the connection closes first. */
static void leave(wire *link, bool is_b) {
    int hosts = link->kind->hosts;
    if (hosts > 1)
        ql_connection_close(is_b ? link->bed.accepted[hosts - 2] : link->bed.dialled[0]);
    ql_link_fail(is_b ? link->b : link->a);
}

static void what_happened_before_a_host_left_still_counts(void *kind) {
    wire link = unjoined(kind);
    join(&link);
    ql_group *sender = start("sender", send_one, &(errand){link.out, 1, QL_OK});
    await_waiters(link.in, 1);
    ql_channel_close(ql_link_output(link.b, QL_PAIR_FARM));
    ql_channel_close(ql_link_input(link.b, QL_PAIR_FARM));
    expect(receive_int(link.in) == 1);
    leave(&link, true);
    finish(sender);
    receive_one(&(errand){ql_link_input(link.a, QL_PAIR_USER), 0, QL_LINK_DOWN});
    receive_one(&(errand){ql_link_input(link.a, QL_PAIR_FARM), 0, QL_CLOSED});
    send_one(&(errand){ql_link_output(link.a, QL_PAIR_FARM), 0, QL_CLOSED});
    dispose(&link);
}

static void send_in_vain(void *out) {
    ql_message *message = patterned(8 << 20);
    expect_status(ql_send_message(out, message, QL_FOREVER), QL_LINK_DOWN);
    expect_patterned(message, 8 << 20);
}

static void a_message_that_fails_in_transit_is_still_its_senders(void *kind) {
    wire link = unjoined(kind);
    join(&link);
    ql_group *sender = start("sender", send_in_vain, link.out);
    ql_yield();
    leave(&link, false);
    finish(sender);
    dispose(&link);
}

static void misuse_is_refused(void *kind) {
    wire link = unjoined(kind);
    join(&link);
    ql_group *sender = start("sender", send_one, &(errand){link.out, 1, QL_OK});
    await_waiters(link.in, 1);
    expect_failure(send_int(link.out, 2, QL_FOREVER), QL_MISUSE, "second sender");
    expect(receive_int(link.in) == 1);
    finish(sender);
    expect_failure(ql_receive(link.out, NULL, 0, NULL, QL_FOREVER), QL_MISUSE, "only sends");
    expect_failure(ql_link_join_memory(link.a, link.b), QL_MISUSE, "joined already");
    expect_failure(ql_link_reset(link.a), QL_MISUSE, "not down");
    dispose(&link);
}

static void closing_reaches_the_other_end(void *kind) {
    wire link = unjoined(kind);
    join(&link);
    ql_group *receiver = start("receiver", receive_one, &(errand){link.in, 0, QL_CLOSED});
    ql_channel_close(link.out);
    finish(receiver);
    expect_status(send_int(link.out, 1, QL_FOREVER), QL_CLOSED);
    ql_channel_close(ql_link_input(link.a, QL_PAIR_USER));
    expect_status(send_int(ql_link_output(link.b, QL_PAIR_USER), 1, QL_FOREVER), QL_CLOSED);
    check_delivery(ql_link_output(link.a, QL_PAIR_FARM), ql_link_input(link.b, QL_PAIR_FARM), 4);
    ql_link_fail(link.a);
    receive_one(&(errand){link.in, 0, QL_CLOSED});
    dispose(&link);
}

static void an_unjoined_end_waits_for_its_peer(void *kind) {
    wire link = unjoined(kind);
    expect_status(send_int(link.out, 1, ql_after(QL_MILLISECOND)), QL_TIMEOUT);
    ql_group *group = start("sender", send_one, &(errand){link.out, 2, QL_OK});
    expect_ok(ql_spawn(group, "receiver", receive_one, &(errand){link.in, 2, QL_OK}));
    await_waiters(link.out, 1);
    await_waiters(link.in, 1);
    expect_failure(send_int(link.out, 3, QL_FOREVER), QL_MISUSE, "second sender");
    ql_channel_close(ql_link_output(link.a, QL_PAIR_FARM));
    join(&link);
    finish(group);
    receive_one(&(errand){ql_link_input(link.b, QL_PAIR_FARM), 0, QL_CLOSED});
    dispose(&link);
}

static void a_failure_wakes_both_ends_until_a_new_peer_comes(void *kind) {
    wire link = unjoined(kind);
    join(&link);
    void (*const waits[])(void *) = {send_one, receive_one, alt_one};
    errand errands[] = {{link.out, 1, QL_LINK_DOWN},
                        {ql_link_input(link.a, QL_PAIR_USER), 0, QL_LINK_DOWN},
                        {ql_link_input(link.b, QL_PAIR_FARM), 0, QL_LINK_DOWN}};
    ql_group *group = ql_group_new();
    for (size_t i = 0; i < 3; i++) {
        expect_ok(ql_spawn(group, "waiter", waits[i], &errands[i]));
        await_waiters(i == 0 ? link.in : errands[i].channel, 1);
    }
    ql_link_fail(link.a);
    finish(group);
    for (size_t i = 0; i < 3; i++)
        waits[i](&errands[i]);

    part(&link);
    ql_link_free(link.b);
    link.b = ql_link_new();
    expect_failure(ql_link_join_memory(link.a, link.b), QL_MISUSE, "reset it first");
    expect_ok(ql_link_reset(link.a));
    join(&link);
    check_delivery(link.out, ql_link_input(link.b, QL_PAIR_USER), 5);
    check_delivery(ql_link_output(link.b, QL_PAIR_USER), errands[1].channel, 6);
    dispose(&link);
}

/* ---- Buffered outputs ---- */

static void a_buffer_takes_exactly_its_capacity_and_outlasts_a_close(void *kind) {
    wire link = unjoined(kind);
    expect_ok(ql_link_buffer_output(link.a, QL_PAIR_USER, 3));
    expect_failure(ql_link_buffer_output(link.a, QL_PAIR_USER, 65537), QL_TOO_BIG, "at most 65536");
    join(&link);
    for (int value = 1; value <= 3; value++)
        expect_ok(send_int(link.out, value, 0));
    expect_status(send_int(link.out, 0, 0), QL_TIMEOUT);
    expect(receive_int(link.in) == 1);
    expect_ok(send_int(link.out, 4, 0));
    expect_status(send_int(link.out, 0, ql_after(QL_MILLISECOND)), QL_TIMEOUT);
    expect_ok(ql_link_buffer_output(link.a, QL_PAIR_USER, 5));
    expect_ok(send_int(link.out, 5, 0));
    expect_ok(send_int(link.out, 6, 0));
    ql_channel_close(link.out);
    for (int value = 2; value <= 6; value++)
        expect(receive_int(link.in) == value);
    receive_one(&(errand){.channel = link.in, .outcome = QL_CLOSED});
    expect_status(send_int(ql_link_output(link.b, QL_PAIR_USER), 0, 0), QL_TIMEOUT);
    dispose(&link);
}

static size_t size_in_stream(int index) {
    return index % 50 == 49 ? 100000 : (size_t)(index * 37 % 200);
}

static void send_stream(void *out) {
    for (int index = 0; index < 100; index++)
        expect_ok(ql_send_message(out, patterned(size_in_stream(index)), QL_FOREVER));
}

static void a_stream_keeps_its_order_at_any_capacity(void *kind) {
    wire link = unjoined(kind);
    join(&link);
    for (size_t capacity = 1; capacity <= 64; capacity *= 8) {
        expect_ok(ql_link_buffer_output(link.a, QL_PAIR_USER, capacity));
        ql_group *sender = start("sender", send_stream, link.out);
        for (int index = 0; index < 100; index++) {
            ql_message *message;
            if (index % 30 == 0)
                ql_sleep(300 * QL_MICROSECOND);
            expect_ok(ql_receive_message(link.in, &message, QL_FOREVER));
            expect_patterned(message, size_in_stream(index));
        }
        finish(sender);
    }
    ql_channel_close(link.in);
    ql_status status;
    while ((status = send_int(link.out, 0, QL_FOREVER)) == QL_OK)
        continue;
    expect_status(status, QL_CLOSED);
    dispose(&link);
}

static void what_had_arrived_is_received_before_a_loss(void *kind) {
    wire link = unjoined(kind);
    join(&link);
    expect_ok(ql_link_buffer_output(link.a, QL_PAIR_USER, 2));
    for (int value = 1; value <= 2; value++)
        expect_ok(send_int(link.out, value, QL_FOREVER));
    expect_status(send_int(link.out, 3, 0), QL_TIMEOUT); /* its answer shows that the others have arrived */
    leave(&link, false);
    expect_status(send_int(link.out, 4, QL_FOREVER), QL_LINK_DOWN);
    for (int value = 1; value <= 2; value++)
        expect(receive_int(link.in) == value);
    receive_one(&(errand){.channel = link.in, .outcome = QL_LINK_DOWN});
    dispose(&link);
}

enum { STEPS = 50 };

static void exchange_in_step(void *end) {
    expect_ok(ql_link_buffer_output(end, QL_PAIR_USER, 4));
    for (int step = 0; step < STEPS; step++) {
        expect_ok(send_int(ql_link_output(end, QL_PAIR_USER), step, 0));
        expect(receive_int(ql_link_input(end, QL_PAIR_USER)) == step);
    }
}

static void an_exchange_costs_one_journey(void *kind) {
    wire link = unjoined(kind);
    join(&link);
    ql_time began_at = ql_now();
    ql_group *other = start("other", exchange_in_step, link.b);
    exchange_in_step(link.a);
    finish(other);
    ql_time hop = typical_costs.latency_ns + typical_costs.jitter_ns, hops = link.kind->hosts == 3 ? 2 : 1;
    expect(!ql_clock_is_virtual() || ql_now() - began_at < STEPS * hops * hop);
    dispose(&link);
}

/* ---- A frozen host ---- */

static void freeze(const wire *link, ql_fault fault) {
    ql_network_model_fault(link->bed.model, ql_exchange_id(link->bed.hosts[link->kind->hosts - 1]), 0, fault);
}

static void a_deadline_holds_when_the_other_host_is_frozen(void *kind) {
    wire link = unjoined(kind);
    join(&link);
    for (int is_awaited = 0; is_awaited < 2; is_awaited++) {
        freeze(&link, QL_FAULT_SILENT);
        errand first = {.channel = link.in, .value = 1};
        ql_group *receiver = is_awaited ? start("receiver", receive_one, &first) : NULL;
        ql_time deadline = ql_after(QL_SECOND);
        expect_failure(send_int(link.out, 1, deadline), QL_UNCONFIRMED, "does not answer");
        expect(ql_now() < deadline + 260 * QL_MILLISECOND);
        deadline = ql_after(QL_SECOND);
        expect_status(send_int(link.out, 2, deadline), QL_TIMEOUT);
        expect(ql_now() == deadline);
        freeze(&link, QL_FAULT_NONE);
        if (receiver)
            finish(receiver);
        ql_sleep(QL_MILLISECOND);
        check_delivery(link.out, link.in, 3);
    }
    freeze(&link, QL_FAULT_SILENT);
    ql_group *sender = start("sender", send_one, &(errand){.channel = link.out, .outcome = QL_UNCONFIRMED});
    ql_sleep(QL_SECOND);
    ql_group_free(sender);
    dispose(&link);
}

static void keep_sending(void *out) {
    while (send_int(out, 1, QL_FOREVER) != QL_CANCELLED)
        ql_yield();
}

static void a_memory_end_outlives_many_peers(void *unused) {
    (void)unused;
    ql_link *end = ql_link_new();
    ql_group *sender = start("sender", keep_sending, ql_link_output(end, QL_PAIR_USER));
    for (int round = 0; round < 500; round++) {
        ql_link *peer = ql_link_new();
        expect_ok(ql_link_join_memory(end, peer));
        expect(receive_int(ql_link_input(peer, QL_PAIR_USER)) == 1);
        expect_failure(send_int(ql_link_input(peer, QL_PAIR_USER), 1, 0), QL_MISUSE, "only receives");
        ql_offer_work();
        ql_link_free(peer);
        expect_ok(ql_link_reset(end));
    }
    ql_group_free(sender);
    ql_link_free(end);
}

#define over(body) on_network(kind->hosts > 1 && !kind->modelled, body, kind)

static int test_kind(link_kind *kind) {
    const struct CMUnitTest tests[] = {
        over(pairs_and_directions_are_independent),
        over(messages_arrive_whole_and_in_order),
        over(a_timeout_or_cancellation_delivers_nothing),
        over(a_passed_deadline_meets_only_a_receiver_that_waits),
        over(both_ends_agree_on_what_met_its_deadline),
        over(closing_either_end_releases_a_sender),
        over(what_happened_before_a_host_left_still_counts),
        over(a_message_that_fails_in_transit_is_still_its_senders),
        over(misuse_is_refused),
        over(closing_reaches_the_other_end),
        over(an_unjoined_end_waits_for_its_peer),
        over(a_failure_wakes_both_ends_until_a_new_peer_comes),
        over(a_buffer_takes_exactly_its_capacity_and_outlasts_a_close),
        over(a_stream_keeps_its_order_at_any_capacity),
        over(what_had_arrived_is_received_before_a_loss),
        over(an_exchange_costs_one_journey),
    };
    printf("Links of kind %s\n", kind->name);
    return cmocka_run_group_tests_name(kind->name, tests, NULL, NULL);
}

#define simulated(body, kind) scenario_of(#body, body, kind, &(ql_settings){.virtual_clock = true})

int main(void) {
    link_kind bare = {.name = "wire", .hosts = 1, .modelled = true};
    const struct CMUnitTest of_one_kind[] = {
        everywhere(a_memory_end_outlives_many_peers),
        simulated(a_buffer_takes_exactly_its_capacity_and_outlasts_a_close, &bare),
        simulated(a_stream_keeps_its_order_at_any_capacity, &bare),
        simulated(what_had_arrived_is_received_before_a_loss, &bare),
        simulated(an_exchange_costs_one_journey, &bare),
        simulated(a_deadline_holds_when_the_other_host_is_frozen, &kinds[2]),
        simulated(a_deadline_holds_when_the_other_host_is_frozen, &kinds[4])};
    int failed = cmocka_run_group_tests(of_one_kind, NULL, NULL);
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        failed += test_kind(&kinds[i]);
    return failed;
}
