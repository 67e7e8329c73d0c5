#include "scenario.h"

#include <string.h>

static void sends_wait_only_while_the_buffer_is_full(void *unused) {
    (void)unused;
    ql_channel *channel = ql_channel_new_buffered(3, QL_SHARED_SENDERS);
    for (int i = 0; i < 3; i++)
        expect_ok(send_int(channel, i, 0));
    expect_status(send_int(channel, 9, 0), QL_TIMEOUT);
    expect_status(send_int(channel, 9, ql_after(QL_MICROSECOND)), QL_TIMEOUT);
    errand first = {.channel = channel, .value = 3}, second = {.channel = channel, .value = 4};
    ql_group *group = start("first", send_one, &first);
    await_waiters(channel, 1);
    expect_ok(ql_spawn(group, "second", send_one, &second));
    await_waiters(channel, 2);
    expect(receive_int(channel) == 0);
    expect_status(send_int(channel, 9, 0), QL_TIMEOUT); /* the room went to the one that waited */
    for (int i = 1; i < 5; i++)
        expect(receive_int(channel) == i);
    finish(group);
    ql_channel_free(channel);
}

static void what_is_buffered_outlasts_a_close(void *unused) {
    (void)unused;
    ql_channel *channel = ql_channel_new_buffered(2, QL_UNSHARED);
    expect_ok(send_int(channel, 1, 0));
    expect_ok(send_int(channel, 2, 0));
    errand late = {.channel = channel, .value = 3, .outcome = QL_CLOSED};
    ql_group *group = start("late", send_one, &late);
    await_waiters(channel, 1);
    expect_failure(send_int(channel, 4, 0), QL_MISUSE, "second sender");
    ql_channel_close(channel);
    finish(group);
    expect(receive_int(channel) == 1);
    expect_status(send_int(channel, 5, 0), QL_CLOSED);
    alt_one(&(errand){.channel = channel, .value = 2});
    receive_one(&(errand){.channel = channel, .outcome = QL_CLOSED});
    ql_channel_free(channel);
}

static void every_size_and_form_crosses_whole(void *unused) {
    (void)unused;
    ql_channel *channel = ql_channel_new_buffered(3, QL_UNSHARED);
    char sent[100], got[100];
    for (size_t size = 0, seen; size < sizeof sent; size++) {
        memset(sent, (int)size, size);
        ql_message *whole = ql_message_new(size), *received;
        memcpy(ql_message_data(whole), sent, size);
        expect_ok(ql_send(channel, sent, size, 0));
        expect_ok(ql_send(channel, sent, size, 0));
        expect_ok(ql_send_message(channel, whole, 0));
        if (size) {
            expect_status(ql_receive(channel, got, size - 1, &seen, 0), QL_TOO_BIG);
            expect(seen == size);
        }
        expect_ok(ql_receive(channel, got, size, &seen, 0));
        expect(seen == size && memcmp(got, sent, size) == 0);
        expect_ok(ql_receive_message(channel, &received, 0));
        expect(ql_message_size(received) == size && memcmp(ql_message_data(received), sent, size) == 0);
        ql_message_free(received);
        expect_ok(ql_receive_message(channel, &received, 0));
        expect(received == whole);
        ql_message_free(received);
    }
    expect_ok(ql_send(channel, sent, sizeof sent, 0)); /* it is freed with the channel */
    ql_channel_free(channel);
    expect(!ql_channel_new_buffered(SIZE_MAX, QL_UNSHARED) && strstr(ql_error_text(), "buffer"));
}

static void a_waiting_receiver_with_too_little_room_loses_nothing(void *unused) {
    (void)unused;
    ql_channel *channel = ql_channel_new_buffered(1, QL_UNSHARED);
    errand short_of_room = {.channel = channel, .outcome = QL_TOO_BIG};
    ql_group *group = start("receiver", receive_one, &short_of_room);
    await_waiters(channel, 1);
    int64_t wide = 7;
    expect_ok(ql_send(channel, &wide, sizeof wide, 0));
    finish(group);
    wide = 0;
    expect_ok(ql_receive(channel, &wide, sizeof wide, NULL, 0));
    expect(wide == 7);
    ql_channel_free(channel);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        everywhere(sends_wait_only_while_the_buffer_is_full),
        everywhere(what_is_buffered_outlasts_a_close),
        everywhere(every_size_and_form_crosses_whole),
        everywhere(a_waiting_receiver_with_too_little_room_loses_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
