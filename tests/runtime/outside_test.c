/* Blocking calls and mailboxes: where processes meet ordinary threads. */
#include "scenario.h"

#include <quadlink/internal/error.h>
#include <quadlink/internal/mailbox.h>
#include <quadlink/internal/pace.h>

#include <poll.h>
#include <pthread.h>
#include <unistd.h>

static void fail_on_a_large_stack(void *unused) {
    (void)unused;
    volatile char large[1 << 20];
    large[0] = 1;
    expect_status(ql_sleep(large[0]), QL_MISUSE);
    expect(ql_pace());
    ql_error_format("the call failed");
}

static void a_blocking_call_has_a_large_stack_and_the_callers_error(void *unused) {
    expect_failure(ql_blocking(fail_on_a_large_stack, unused), QL_OK, "the call failed");
    expect(ql_cancel_descriptor() == -1);
}

static void meet_at(void *barrier) {
    pthread_barrier_wait(barrier);
}

static void block_at(void *barrier) {
    expect_ok(ql_blocking(meet_at, barrier));
}

static void blocking_calls_run_side_by_side(void *unused) {
    (void)unused;
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, 10);
    ql_group *group = ql_group_new();
    for (int i = 0; i < 50; i++)
        expect_ok(ql_spawn(group, "blocker", block_at, &barrier));
    finish(group);
    pthread_barrier_destroy(&barrier);
}

static void poll_for_cancellation(void *started) {
    expect_ok(ql_mailbox_post(started, NULL));
    expect(poll(&(struct pollfd){ql_cancel_descriptor(), POLLIN, 0}, 1, -1) == 1);
    expect(ql_cancelled() && !ql_pace());
}

static void block_until_cancelled(void *started) {
    expect_ok(ql_blocking(poll_for_cancellation, started));
    expect_status(ql_blocking(poll_for_cancellation, NULL), QL_CANCELLED);
}

static void a_blocking_call_learns_of_cancellation(void *unused) {
    ql_mailbox *started = ql_mailbox_new();
    for (int round = 0; round < 50; round++) {
        ql_group *group = start("blocker", block_until_cancelled, started);
        expect_ok(ql_mailbox_take(started, &unused, QL_FOREVER));
        ql_group_free(group);
    }
    ql_mailbox_free(started);
}

static char items[2000];

static void a_mailbox_keeps_order_as_it_grows(void *unused) {
    (void)unused;
    ql_mailbox *mailbox = ql_mailbox_new();
    void *item;
    size_t taken = 0;
    expect(!ql_mailbox_try_take(mailbox, &item));
    expect_status(ql_mailbox_take(mailbox, &item, ql_after(QL_MILLISECOND)), QL_TIMEOUT);
    for (size_t i = 0; i < sizeof items; i++) {
        expect_ok(ql_mailbox_post(mailbox, &items[i]));
        if (i % 3 == 0)
            expect(ql_mailbox_try_take(mailbox, &item) && item == &items[taken++]);
    }
    ql_mailbox_close(mailbox);
    expect_status(ql_mailbox_post(mailbox, NULL), QL_CLOSED);
    while (ql_mailbox_take(mailbox, &item, QL_FOREVER) == QL_OK)
        expect(item == &items[taken++]);
    expect(taken == sizeof items);
    ql_mailbox_free(mailbox);
}

typedef struct {
    ql_mailbox *mailbox;
    ql_runtime *hold;
    pthread_t thread;
} poster;

static void *post_all(void *arg) {
    poster *sender = arg;
    for (size_t i = 0; i < sizeof items; i++) {
        expect_ok(ql_mailbox_post(sender->mailbox, &items[i]));
        if (i % 200 == 0)
            usleep(200); /* long enough for the runtime to fall idle */
    }
    ql_runtime_release(sender->hold);
    return NULL;
}

static void take_one_too_many(void *arg) {
    poster *sender = arg;
    sender->hold = ql_runtime_hold();
    if (pthread_create(&sender->thread, NULL, post_all, sender) != 0)
        return;
    size_t taken = 0;
    for (void *item; ql_mailbox_take(sender->mailbox, &item, QL_FOREVER) == QL_OK && item == &items[taken];)
        taken++;
    items[0] = (char)(taken == sizeof items);
}

static void a_hold_puts_off_the_deadlock_report(void **state) {
    (void)state;
    const ql_settings settings[] = {{.threads = 1}, {.threads = 4}, {.virtual_clock = true}};
    for (size_t i = 0; i < 3; i++) {
        poster sender = {.mailbox = ql_mailbox_new()};
        items[0] = 0;
        assert_fails(ql_run(take_one_too_many, &sender, &settings[i]), QL_DEADLOCK, "mailbox");
        assert_true(items[0]);
        pthread_join(sender.thread, NULL);
        ql_mailbox_free(sender.mailbox);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        everywhere(a_blocking_call_has_a_large_stack_and_the_callers_error),
        on_threads(1, blocking_calls_run_side_by_side),
        on_threads(1, a_blocking_call_learns_of_cancellation),
        on_threads(4, a_blocking_call_learns_of_cancellation),
        everywhere(a_mailbox_keeps_order_as_it_grows),
        cmocka_unit_test(a_hold_puts_off_the_deadlock_report),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
