#include "scenario.h"

#include <quadlink/internal/message.h>

#include <stdlib.h>
#include <string.h>

static void either_side_may_arrive_first(void *unused) {
    (void)unused;
    ql_channel *channel = ql_channel_new();
    ql_group *sender = start("sender", send_one, &(errand){channel, 7, QL_OK});
    await_waiters(channel, 1);
    expect(receive_int(channel) == 7);
    finish(sender);

    ql_group *receiver = start("receiver", receive_one, &(errand){channel, 8, QL_OK});
    await_waiters(channel, 1);
    expect_ok(send_int(channel, 8, 0));
    finish(receiver);
    ql_channel_free(channel);
}

static void a_deadline_delivers_nothing(void *unused) {
    (void)unused;
    ql_channel *channel = ql_channel_new();
    ql_time deadline = ql_after(2 * QL_MILLISECOND);
    int value = 0;
    expect_failure(send_int(channel, 1, deadline), QL_TIMEOUT, "deadline");
    expect(ql_now() >= deadline);
    expect_status(ql_receive(channel, &value, sizeof value, NULL, ql_after(QL_MILLISECOND)), QL_TIMEOUT);
    expect_status(ql_receive(channel, &value, sizeof value, NULL, 0), QL_TIMEOUT);
    expect_status(send_int(channel, 1, -5), QL_TIMEOUT);
    expect(value == 0);

    ql_group *receiver = start("receiver", receive_one, &(errand){channel, 2, QL_OK});
    expect_ok(send_int(channel, 2, ql_after(3600 * QL_SECOND)));
    finish(receiver);
    ql_channel_free(channel);
}

static void closing_wakes_either_end(void *unused) {
    (void)unused;
    void (*const ends[])(void *) = {send_one, receive_one, alt_one};
    for (size_t i = 0; i < 3; i++) {
        ql_channel *channel = ql_channel_new();
        ql_group *group = start("end", ends[i], &(errand){channel, 1, QL_CLOSED});
        await_waiters(channel, 1);
        ql_channel_close(channel);
        ql_channel_close(channel);
        finish(group);
        ends[i](&(errand){channel, 1, QL_CLOSED});
        expect(strstr(ql_error_text(), "closed"));
        ql_channel_free(channel);
    }
}

static void receive_short_then_whole(void *channel) {
    char byte = 0;
    size_t size;
    expect_failure(ql_receive(channel, &byte, 1, &size, QL_FOREVER), QL_TOO_BIG, "too big");
    expect(size == sizeof(int) && byte == 0);
    expect(receive_int(channel) == 0x01010101);
}

static void a_message_that_is_too_big_stays(void *unused) {
    (void)unused;
    ql_channel *channel = ql_channel_new();
    ql_group *sender = start("sender", send_one, &(errand){channel, 0x01010101, QL_OK});
    await_waiters(channel, 1);
    receive_short_then_whole(channel);
    finish(sender);

    ql_group *receiver = start("receiver", receive_short_then_whole, channel);
    await_waiters(channel, 1);
    expect_ok(send_int(channel, 0x01010101, QL_FOREVER));
    finish(receiver);
    expect_failure(ql_send(channel, "", QL_MESSAGE_LIMIT + 1, QL_FOREVER), QL_TOO_BIG, "1 GiB");
    ql_channel_free(channel);
}

static void a_second_user_of_a_plain_end_is_refused(void *unused) {
    (void)unused;
    ql_channel *channel = ql_channel_new_shared(QL_SHARED_RECEIVERS);
    ql_group *first = start("first", send_one, &(errand){channel, 1, QL_OK});
    await_waiters(channel, 1);
    expect_failure(send_int(channel, 2, QL_FOREVER), QL_MISUSE, "\"main\" is a second sender");
    expect(receive_int(channel) == 1);
    finish(first);
    ql_channel_free(channel);

    channel = ql_channel_new();
    for (int in_alt = 0; in_alt < 2; in_alt++) {
        first = start("first", in_alt ? alt_one : receive_one, &(errand){channel, 3, QL_OK});
        await_waiters(channel, 1);
        receive_one(&(errand){channel, 0, QL_MISUSE});
        alt_one(&(errand){channel, 0, QL_MISUSE});
        expect_ok(send_int(channel, 3, QL_FOREVER));
        finish(first);
    }
    expect_status(send_int(NULL, 1, 0), QL_MISUSE);
    ql_channel_free(channel);
}

static void shared_ends_serve_in_order_of_arrival(void *unused) {
    (void)unused;
    ql_channel *channel = ql_channel_new_shared(QL_SHARED_BOTH);
    for (int sending = 0; sending < 2; sending++) {
        ql_group *group = ql_group_new();
        errand errands[5];
        for (int i = 0; i < 5; i++) {
            errands[i] = (errand){channel, i, QL_OK};
            expect_ok(ql_spawn(group, "user",
                               sending ? send_one
                               : i % 2 ? alt_one
                                       : receive_one,
                               &errands[i]));
            await_waiters(channel, (size_t)i + 1);
        }
        for (int i = 0; i < 5; i++)
            expect(sending ? receive_int(channel) == i : send_int(channel, i, 0) == QL_OK);
        finish(group);
    }
    ql_channel_free(channel);
}

static void *sent_bytes;

static void send_in_every_form(void *channel) {
    sent_bytes = strdup("moved");
    expect_ok(ql_send_message(channel, ql_message_adopt(sent_bytes, 6), QL_FOREVER));
    expect_ok(ql_send_message(channel, ql_message_copy("whole", 6), QL_FOREVER));
    expect_ok(ql_send(channel, "plain", 6, QL_FOREVER));
    expect_ok(ql_send(channel, NULL, 0, QL_FOREVER));
    expect_ok(ql_send_message(channel, ql_message_adopt(NULL, 0), QL_FOREVER));
}

static void messages_meet_plain_calls(void *unused) {
    (void)unused;
    ql_channel *channel = ql_channel_new();
    ql_group *sender = start("sender", send_in_every_form, channel);
    ql_message *message;
    char text[6];
    size_t size;
    expect_ok(ql_receive_message(channel, &message, QL_FOREVER));
    expect(ql_message_data(message) == sent_bytes && ql_message_size(message) == 6);
    ql_message_free(message);
    expect_status(ql_receive(channel, text, 5, &size, QL_FOREVER), QL_TOO_BIG);
    expect_ok(ql_receive(channel, text, 6, &size, QL_FOREVER));
    expect(size == 6 && strcmp(text, "whole") == 0);
    ql_guard guard = {.channel = channel, .message = &message};
    expect_ok(ql_alt(&guard, 1, &size, QL_FOREVER));
    expect(guard.size == 6 && strcmp(ql_message_data(message), "plain") == 0);
    expect((uintptr_t)ql_message_data(message) % 16 == 0);
    for (int i = 0; i < 2; i++) {
        expect_ok(ql_receive(channel, NULL, 0, &size, QL_FOREVER));
        expect(size == 0);
    }
    finish(sender);

    expect_status(ql_send_message(channel, message, 0), QL_TIMEOUT);
    ql_message_free(message);
    expect_status(ql_receive_message(channel, &message, 0), QL_TIMEOUT);
    expect(message == NULL);
    ql_channel_free(channel);
}

static void calls_outside_a_runtime_are_refused(void **state) {
    (void)state;
    ql_channel *channel = ql_channel_new();
    assert_fails(send_int(channel, 1, 0), QL_MISUSE, "ql_run");
    assert_fails(ql_receive(channel, NULL, 0, NULL, 0), QL_MISUSE, "ql_run");
    assert_fails(ql_alt(NULL, 0, NULL, 0), QL_MISUSE, "ql_run");
    assert_fails(ql_sleep(1), QL_MISUSE, "ql_run");
    ql_channel_free(channel);
    assert_null(ql_message_new(QL_MESSAGE_LIMIT + 1));
    assert_contains(ql_error_text(), "1 GiB");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        everywhere(either_side_may_arrive_first),
        everywhere(a_deadline_delivers_nothing),
        everywhere(closing_wakes_either_end),
        everywhere(a_message_that_is_too_big_stays),
        everywhere(a_second_user_of_a_plain_end_is_refused),
        everywhere(shared_ends_serve_in_order_of_arrival),
        everywhere(messages_meet_plain_calls),
        cmocka_unit_test(calls_outside_a_runtime_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
