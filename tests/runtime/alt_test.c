#include "scenario.h"

#include "channel/channel.h"

#include <unistd.h>

enum { SOURCES = 4 };

typedef struct {
    ql_guard guards[SOURCES];
    ql_group *senders;
    int value;
} fan_in;

static void send_for_ever(void *channel) {
    while (send_int(channel, 1, QL_FOREVER) == QL_OK)
        continue;
}

static void open_fan(fan_in *fan) {
    fan->senders = ql_group_new();
    for (size_t i = 0; i < SOURCES; i++) {
        fan->guards[i] =
            (ql_guard){.channel = ql_channel_new(), .buffer = &fan->value, .capacity = sizeof(int)};
        expect_ok(ql_spawn(fan->senders, "sender", send_for_ever, fan->guards[i].channel));
    }
}

static void await_all_ready(fan_in *fan) {
    for (size_t i = 0; i < SOURCES; i++)
        await_waiters(fan->guards[i].channel, 1);
}

static void close_fan(fan_in *fan) {
    ql_group_free(fan->senders);
    for (size_t i = 0; i < SOURCES; i++)
        ql_channel_free(fan->guards[i].channel);
}

static void priority_takes_the_first_ready_guard(void *unused) {
    (void)unused;
    fan_in fan;
    open_fan(&fan);
    for (int round = 0; round < 8; round++) {
        size_t chosen;
        await_all_ready(&fan);
        ql_guard guards[] = {{0}, fan.guards[2], fan.guards[0]};
        expect_ok(ql_pri_alt(guards, 3, &chosen, 0));
        expect(chosen == 1 && guards[1].size == sizeof(int));
    }
    close_fan(&fan);
}

static void two_fair_alts_in_turn_serve_all_equally(void *unused) {
    (void)unused;
    fan_in fan;
    open_fan(&fan);
    int served[SOURCES] = {0};
    for (size_t round = 0; round < 40; round++) {
        size_t chosen, first = round % 2 * 2;
        await_all_ready(&fan);
        expect_ok(ql_alt(fan.guards + first, 2, &chosen, QL_FOREVER));
        served[first + chosen]++;
    }
    for (size_t i = 0; i < SOURCES; i++)
        expect(served[i] == 10);
    close_fan(&fan);
}

static void a_closed_guard_starves_no_other(void *unused) {
    (void)unused;
    fan_in fan;
    open_fan(&fan);
    await_all_ready(&fan);
    ql_channel_close(fan.guards[0].channel);
    for (size_t round = 0; round < SOURCES; round++) {
        size_t chosen;
        expect_status(ql_alt(fan.guards, SOURCES, &chosen, QL_FOREVER), round == 0 ? QL_CLOSED : QL_OK);
        expect(chosen == round);
    }
    close_fan(&fan);
}

static void a_timeout_chooses_nothing_and_leaves_no_trace(void *unused) {
    (void)unused;
    int value = 0;
    size_t chosen;
    ql_guard guards[2] = {{.channel = ql_channel_new(), .buffer = &value, .capacity = sizeof value}};
    expect_status(ql_alt(guards, 2, &chosen, ql_after(QL_MILLISECOND)), QL_TIMEOUT);
    expect(chosen == 2);
    expect_status(send_int(guards[0].channel, 1, 0), QL_TIMEOUT);
    expect_status(ql_pri_alt(NULL, 0, &chosen, ql_after(QL_MILLISECOND)), QL_TIMEOUT);
    expect(chosen == 0 && value == 0);
    ql_channel_free(guards[0].channel);
}

static void send_once_awaited(void *channel) {
    await_waiters(channel, 2);
    expect_ok(send_int(channel, 5, QL_FOREVER));
}

static void a_channel_may_appear_twice_and_a_big_message_stays(void *unused) {
    (void)unused;
    char byte;
    size_t chosen;
    ql_guard guard = {.channel = ql_channel_new(), .buffer = &byte, .capacity = 1};
    ql_guard guards[] = {guard, guard};
    ql_group *sender = start("sender", send_once_awaited, guard.channel);
    expect_status(ql_alt(guards, 2, &chosen, QL_FOREVER), QL_TOO_BIG);
    expect(chosen == 0 && guards[0].size == sizeof(int));
    expect(receive_int(guard.channel) == 5);
    finish(sender);
    ql_channel_free(guard.channel);
}

static void new_channels_starve_no_old_one(void *unused) {
    (void)unused;
    ql_guard guards[2] = {{0}, {.channel = ql_channel_new()}};
    ql_channel_close(guards[1].channel);
    size_t old_turns = 0;
    for (int round = 0; round < 20; round++) {
        guards[0].channel = ql_channel_new();
        ql_channel_close(guards[0].channel);
        size_t chosen;
        expect_status(ql_alt(guards, 2, &chosen, QL_FOREVER), QL_CLOSED);
        old_turns += chosen;
        ql_channel_free(guards[0].channel);
    }
    expect(old_turns >= 9);
    ql_channel_free(guards[1].channel);
}

typedef struct {
    ql_guard guards[2];
    atomic_bool returned;
} last_choice;

static void choose_once(void *arg) {
    last_choice *choice = arg;
    expect_ok(ql_alt(choice->guards, 2, NULL, QL_FOREVER));
    choice->returned = true;
}

static bool returns_within(const last_choice *choice, ql_time duration) {
    for (ql_time until = ql_after(duration); !choice->returned && ql_now() < until;)
        sched_yield();
    return choice->returned;
}

/* The steps of ql_channel_free, slowed so that the ALT is just about to clear up. A lock that stays held
 * stands for the memory's next use. */
static void a_sender_may_free_the_other_guards_at_once(void *unused) {
    (void)unused;
    for (int round = 0; round < 10; round++) {
        ql_channel *winner = ql_channel_new(), *loser = ql_channel_new();
        last_choice choice = {.guards = {{.channel = winner}, {.channel = loser}}};
        ql_group *group = start("chooser", choose_once, &choice);
        await_waiters(loser, 1);
        ql_lock_take(&loser->point.lock);
        expect_ok(ql_send(winner, NULL, 0, QL_FOREVER));
        expect(!returns_within(&choice, 5 * QL_MILLISECOND));
        ql_channel_shut(loser, QL_CLOSED);
        ql_point_retire(&loser->point);
        ql_lock_take(&loser->point.lock);
        expect(returns_within(&choice, 10 * QL_SECOND));
        ql_lock_release(&loser->point.lock);
        finish(group);
        ql_channel_free(winner);
        ql_channel_free(loser);
    }
}

static void retry_without_waiting(void *channel) {
    int value = 0;
    ql_guard guard = {.channel = channel, .buffer = &value, .capacity = 1};
    expect_status(ql_alt(&guard, 1, NULL, QL_FOREVER), QL_TOO_BIG);
    guard.capacity = guard.size;
    expect_ok(ql_alt(&guard, 1, NULL, 0));
    ql_channel_close(channel);
}

/* The two locks hold the sender up just after it has found the buffer too short. */
static void a_message_that_is_too_big_is_there_at_once(void *unused) {
    (void)unused;
    ql_channel *channel = ql_channel_new();
    ql_group *group = start("receiver", retry_without_waiting, channel);
    await_waiters(channel, 1);
    ql_lock *receivers = &channel->point.first->process->own_point.lock;
    ql_lock_take(receivers);
    errand offer = {channel, 7, QL_OK};
    expect_ok(ql_spawn(group, "sender", send_one, &offer));
    while (channel->point.first)
        sched_yield();
    ql_lock_take(&channel->point.lock);
    ql_lock_release(receivers);
    usleep(20000);
    ql_lock_release(&channel->point.lock);
    finish(group);
    ql_channel_free(channel);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        everywhere(new_channels_starve_no_old_one),
        on_threads(2, a_sender_may_free_the_other_guards_at_once),
        everywhere(priority_takes_the_first_ready_guard),
        everywhere(two_fair_alts_in_turn_serve_all_equally),
        everywhere(a_closed_guard_starves_no_other),
        everywhere(a_timeout_chooses_nothing_and_leaves_no_trace),
        everywhere(a_channel_may_appear_twice_and_a_big_message_stays),
        on_threads(3, a_message_that_is_too_big_is_there_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
