/* One suite for every kind of link. A new kind is one more row in `kinds`. */
#include "testbed.h"

#include <quadlink/internal/link.h>
#include <quadlink/internal/message.h>
#include <quadlink/internal/pace.h>

#include <stdio.h>
#include <string.h>

typedef struct {
    const char *name;
    int hosts; /* 1: in memory; 3: the middle one relays */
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
    int sent = 0;
    for (int value = 1; value <= scaled(200, 50); value++) {
        ql_status status = send_int(link.out, value, ql_after(value % 11 * (20 * QL_MICROSECOND)));
        expect(status == QL_OK || status == QL_TIMEOUT);
        sent += status == QL_OK ? value : 0;
    }
    ql_channel_close(link.out);
    finish(receiver);
    expect(received.value == sent);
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
    };
    printf("Links of kind %s\n", kind->name);
    return cmocka_run_group_tests_name(kind->name, tests, NULL, NULL);
}

int main(void) {
    const struct CMUnitTest memory_only[] = {everywhere(a_memory_end_outlives_many_peers)};
    int failed = cmocka_run_group_tests(memory_only, NULL, NULL);
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        failed += test_kind(&kinds[i]);
    return failed;
}
