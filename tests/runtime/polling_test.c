/* A loop of calls whose deadlines have passed starves nobody. Each of these would otherwise never end. */
#include "scenario.h"

#include <quadlink/internal/processor.h>
#include <quadlink/objects.h>

#include <sys/eventfd.h>
#include <unistd.h>

typedef enum { RECEIVE, SEND, ALT, TAKE, DESCRIPTOR, SLEEP, WAYS } way;

static void sleep_then_finish(void *done) {
    expect_ok(ql_sleep(ql_clock_is_virtual() ? QL_SECOND / 100 : 100 * QL_MICROSECOND));
    *(atomic_bool *)done = true;
}

static void polling_lets_a_sleeper_wake(void *unused) {
    (void)unused;
    ql_channel *channel = ql_channel_new();
    ql_object_space *space = ql_object_space_new();
    int descriptor = eventfd(0, 0);
    for (way each = RECEIVE; each < WAYS; each++) {
        atomic_bool done = false;
        ql_group *group = start("sleeper", sleep_then_finish, &done);
        for (ql_time past = each % 2 ? 0 : ql_now(); !atomic_load(&done);) {
            ql_status status =
                each == RECEIVE ? ql_receive(channel, NULL, 0, NULL, past)
                : each == SEND  ? ql_send(channel, NULL, 0, past)
                : each == ALT   ? ql_alt(&(ql_guard){.channel = channel}, 1, NULL, past)
                : each == TAKE  ? ql_object_take(space, &(ql_template){.kind = "none"}, NULL, 0, NULL, past)
                : each == DESCRIPTOR ? ql_wait_descriptor(descriptor, QL_READABLE, past)
                                     : ql_sleep(0);
            expect_status(status, each == SLEEP ? QL_OK : QL_TIMEOUT);
        }
        finish(group);
    }
    close(descriptor);
    ql_object_space_free(space);
    ql_channel_free(channel);
}

static void a_few_polls_take_no_time_and_many_do_not_overshoot(void *unused) {
    (void)unused;
    for (int i = 0; i < 1000; i++)
        expect_ok(ql_sleep(0));
    expect(ql_now() == 0);
    while (ql_now() < QL_SECOND)
        expect_ok(ql_sleep(0));
    expect(ql_now() < QL_SECOND + 50 * QL_MICROSECOND);
    expect_ok(ql_sleep_until(2 * QL_SECOND));
    expect_ok(ql_sleep(0));
    expect(ql_now() == 2 * QL_SECOND);
}

enum { ITEMS = 3000 };

static void produce(void *channel) {
    for (int i = 0; i < ITEMS; i++)
        expect_ok(ql_send(channel, NULL, 0, QL_FOREVER));
}

static void polls_between_messages_take_no_time(void *unused) {
    (void)unused;
    ql_channel *channel = ql_channel_new();
    ql_group *group = start("producer", produce, channel);
    for (int i = 0; i < ITEMS; i++) {
        expect_ok(ql_receive(channel, NULL, 0, NULL, QL_FOREVER));
        expect_ok(ql_sleep(0));
    }
    expect(ql_now() == 0);
    finish(group);
    ql_channel_free(channel);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        everywhere(polling_lets_a_sleeper_wake),
        on_virtual_clock(a_few_polls_take_no_time_and_many_do_not_overshoot),
        on_virtual_clock(polls_between_messages_take_no_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
