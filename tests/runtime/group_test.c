/* Groups, cancellation, and how a run ends. */
#include "scenario.h"

#include <pthread.h>
#include <string.h>

static void count_after_a_sleep(void *counter) {
    expect_ok(ql_sleep(100 * QL_MICROSECOND));
    ++*(atomic_int *)counter;
}

static void join_waits_for_every_member(void *unused) {
    (void)unused;
    atomic_int ended = 0;
    ql_group *group = ql_group_new();
    for (int round = 1; round <= 2; round++) {
        for (int i = 0; i < 20; i++)
            expect_ok(ql_spawn(group, "member", count_after_a_sleep, &ended));
        expect_ok(ql_group_join(group));
        expect(ended == 20 * round);
    }
    finish(group);
}

static void sleep_until_cancelled(void *counter) {
    expect_failure(ql_sleep(QL_FOREVER), QL_CANCELLED, "cancelled");
    expect(ql_cancelled());
    expect_status(ql_sleep(3600 * QL_SECOND), QL_CANCELLED);
    expect_status(ql_yield(), QL_CANCELLED);
    ++*(atomic_int *)counter;
}

static void cancelling_interrupts_every_kind_of_wait(void *unused) {
    (void)unused;
    atomic_int ended = 0;
    void (*const waits[])(void *) = {send_one, receive_one, alt_one};
    errand errands[3];
    ql_group *group = start("sleeper", sleep_until_cancelled, &ended);
    for (size_t i = 0; i < 3; i++) {
        errands[i] = (errand){ql_channel_new(), 1, QL_CANCELLED};
        expect_ok(ql_spawn(group, "waiter", waits[i], &errands[i]));
        await_waiters(errands[i].channel, 1);
    }
    ql_group_cancel(group);
    expect_status(ql_spawn(group, "late", sleep_until_cancelled, &ended), QL_CANCELLED);
    finish(group);
    expect(ended == 1 && !ql_cancelled());
    for (size_t i = 0; i < 3; i++) {
        expect_status(send_int(errands[i].channel, 1, 0), QL_TIMEOUT);
        ql_channel_free(errands[i].channel);
    }
}

typedef struct {
    ql_channel *channel;
    int depth;
} nest;

static void nest_deeper(void *arg) {
    const nest *outer = arg;
    if (outer->depth == 0) {
        receive_one(&(errand){outer->channel, 0, QL_CANCELLED});
        return;
    }
    ql_group *inner = start("inner", nest_deeper, &(nest){outer->channel, outer->depth - 1});
    /* Not a join, which would pass the cancellation down by itself. */
    expect_status(ql_sleep(QL_FOREVER), QL_CANCELLED);
    expect_status(ql_spawn(inner, "late", nest_deeper, arg), QL_CANCELLED);
    expect_status(ql_group_join(inner), QL_CANCELLED);
    ql_group_free(inner);
}

static void freeing_cancels_nested_groups(void *unused) {
    (void)unused;
    ql_channel *channel = ql_channel_new();
    ql_group *group = start("outer", nest_deeper, &(nest){channel, 5});
    await_waiters(channel, 1);
    ql_group_free(group);
    ql_channel_free(channel);
}

static void join_cancelled(void *group) {
    expect_status(ql_group_join(group), QL_CANCELLED);
}

static void a_cancelled_joiner_cancels_and_awaits_the_group(void *unused) {
    (void)unused;
    atomic_int ended = 0;
    ql_group *sleepers = start("sleeper", sleep_until_cancelled, &ended);
    ql_group_free(start("joiner", join_cancelled, sleepers));
    expect(ended == 1);
    ql_group_free(sleepers);
}

static void join_own_group(void *group) {
    expect_failure(ql_group_join(group), QL_MISUSE, "own group");
}

static void misuse_is_refused_and_each_process_keeps_its_error(void *unused) {
    (void)unused;
    ql_group *group = ql_group_new();
    expect_failure(ql_run(join_own_group, NULL, NULL), QL_MISUSE, "inside a runtime");
    expect_failure(ql_group_set_stack_size(group, 100), QL_INVALID, "16 KiB");
    expect_ok(ql_spawn(group, "member", join_own_group, group));
    finish(group);
    expect_ok(ql_sleep(QL_MICROSECOND));
    expect(strstr(ql_error_text(), "16 KiB"));
}

typedef struct {
    ql_group *group;
    atomic_int ended;
} stragglers;

static void leave_stragglers(void *arg) {
    stragglers *left = arg;
    for (int i = 0; i < 3; i++)
        expect_ok(ql_spawn(left->group, "straggler", sleep_until_cancelled, &left->ended));
}

static void the_end_of_main_cancels_the_rest(void **state) {
    (void)state;
    stragglers left = {ql_group_new(), 0};
    run_with(leave_stragglers, &left, (ql_settings){.threads = 3});
    assert_int_equal(left.ended, 3);
    run_with(leave_stragglers, &left, (ql_settings){.virtual_clock = true});
    assert_int_equal(left.ended, 6);
    ql_group_free(left.group);
}

static void wait_for_each_other(void *cleaned_up) {
    atomic_int ended = 0;
    errand errands[] = {{ql_channel_new(), 0, QL_CANCELLED},
                        {ql_channel_new(), 0, QL_CANCELLED},
                        {ql_channel_new(), 0, QL_CANCELLED}};
    ql_group *group = start("dreamer", sleep_until_cancelled, &ended);
    ql_spawn(group, "talker", send_one, &errands[0]);
    ql_spawn(group, "listener", receive_one, &errands[1]);
    ql_spawn(group, "chooser", alt_one, &errands[2]);
    *(bool *)cleaned_up = ql_group_join(group) == QL_CANCELLED && ended == 1;
    ql_group_free(group);
    for (size_t i = 0; i < 3; i++)
        ql_channel_free(errands[i].channel);
}

static void a_deadlock_names_each_process(void **state) {
    (void)state;
    const ql_settings settings[] = {{.threads = 1}, {.threads = 4}, {.virtual_clock = true}};
    for (size_t i = 0; i < 3; i++) {
        bool cleaned_up = false;
        assert_fails(ql_run(wait_for_each_other, &cleaned_up, &settings[i]), QL_DEADLOCK, "5 processes");
        assert_contains(ql_error_text(), "\"main\" waits for the members of group");
        assert_contains(ql_error_text(), "\"talker\" waits to send on channel 0x");
        assert_contains(ql_error_text(), "\"listener\" waits to receive on channel 0x");
        assert_contains(ql_error_text(), "\"chooser\" waits in an ALT");
        assert_contains(ql_error_text(), "\"dreamer\" sleeps");
        assert_true(cleaned_up);
    }
}

static void join_group(void *group) {
    ql_group_join(group);
}

static void join_crosswise(void *arg) {
    ql_group **groups = arg;
    ql_spawn(groups[0], "left", join_group, groups[1]);
    ql_spawn(groups[1], "right", join_group, groups[0]);
}

static void a_deadlock_that_outlasts_cancellation_still_ends(void **state) {
    (void)state;
    ql_group *groups[] = {ql_group_new(), ql_group_new()};
    assert_fails(ql_run(join_crosswise, groups, &(ql_settings){.threads = 1}), QL_DEADLOCK, "\"left\"");
    ql_group_free(groups[0]);
    ql_group_free(groups[1]);
}

static void *run_on_own_thread(void *status) {
    *(ql_status *)status = ql_run(join_waits_for_every_member, NULL, NULL);
    return NULL;
}

static void beside_another_runtime(void *unused) {
    pthread_t thread;
    ql_status status = QL_FAILED;
    expect(pthread_create(&thread, NULL, run_on_own_thread, &status) == 0);
    join_waits_for_every_member(unused);
    pthread_join(thread, NULL);
    expect_ok(status);
}

static void bad_settings_are_refused(void **state) {
    (void)state;
    assert_fails(ql_run(join_group, NULL, &(ql_settings){.threads = -1}), QL_INVALID, "threads");
    assert_fails(ql_run(join_group, NULL, &(ql_settings){.threads = 1025}), QL_INVALID, "1024");
    assert_fails(ql_run(join_group, NULL, &(ql_settings){.stack_size = 1}), QL_INVALID, "16 KiB");
    assert_fails(ql_run(join_group, NULL, &(ql_settings){.reserved[7] = 1}), QL_INVALID, "setting");
    assert_fails(ql_run(NULL, NULL, NULL), QL_MISUSE, "body");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        everywhere(join_waits_for_every_member),
        everywhere(cancelling_interrupts_every_kind_of_wait),
        everywhere(freeing_cancels_nested_groups),
        everywhere(a_cancelled_joiner_cancels_and_awaits_the_group),
        everywhere(misuse_is_refused_and_each_process_keeps_its_error),
        cmocka_unit_test(the_end_of_main_cancels_the_rest),
        cmocka_unit_test(a_deadlock_names_each_process),
        cmocka_unit_test(a_deadlock_that_outlasts_cancellation_still_ends),
        on_threads(2, beside_another_runtime),
        cmocka_unit_test(bad_settings_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
