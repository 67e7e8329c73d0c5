/* Calls made with missing arguments, or from where they cannot work. */
#include "scenario.h"

#include <pthread.h>
#include <unistd.h>

static void null_arguments_are_refused(void *unused) {
    expect_failure(ql_group_join(NULL), QL_MISUSE, "NULL");
    expect_failure(ql_group_set_stack_size(NULL, 0), QL_MISUSE, "NULL");
    ql_group_cancel(NULL);
    expect_failure(ql_blocking(NULL, unused), QL_MISUSE, "NULL");
    expect_failure(ql_parallel_for(9, 1, NULL, unused), QL_MISUSE, "NULL");
    ql_channel *channel = ql_channel_new();
    expect_failure(ql_send(channel, NULL, 4, 0), QL_MISUSE, "the data is NULL");
    expect_failure(ql_receive(channel, NULL, 4, NULL, 0), QL_MISUSE, "the buffer is NULL");
    expect_failure(ql_send_message(channel, NULL, 0), QL_MISUSE, "the message is NULL");
    expect_failure(ql_receive_message(channel, NULL, 0), QL_MISUSE, "the place for the message is NULL");
    expect_failure(ql_send(NULL, "", 1, 0), QL_MISUSE, "the channel is NULL; a link that is not wired");
    expect_failure(ql_receive(NULL, NULL, 0, NULL, 0), QL_MISUSE, "the channel is NULL");
    expect_status(ql_send(channel, NULL, 0, 0), QL_TIMEOUT);
    ql_channel_free(channel);
    size_t chosen = 0;
    expect_failure(ql_alt(NULL, 2, &chosen, 0), QL_MISUSE, "NULL");
    expect(chosen == 2);
    expect_status(ql_alt(NULL, 0, &chosen, 0), QL_TIMEOUT);
}

static void sleep_for_ever(void *unused) {
    (void)unused;
    expect_status(ql_sleep(QL_FOREVER), QL_CANCELLED);
}

static void free_group(void *group) {
    ql_group_free(group);
}

static void a_simulated_blocking_call_cannot_await_a_group(void *unused) {
    ql_group *group = start("sleeper", sleep_for_ever, unused);
    expect_failure(ql_blocking(free_group, group), QL_OK, "outside ql_blocking");
    ql_group_free(group);
}

typedef struct {
    ql_group *group;
    void (*await)(void *group);
    ql_status outcome;
} visitor;

static void *visit_from_another_runtime(void *arg) {
    visitor *guest = arg;
    guest->outcome = ql_run(guest->await, guest->group, &(ql_settings){.threads = 1});
    return NULL;
}

/* Its member is slow to end, so that the visiting runtime falls idle first. */
static void outlast_the_visitors_patience(void *unused) {
    (void)unused;
    usleep(20000);
}

static void host_a_visitor(void *arg) {
    visitor *guest = arg;
    guest->group = start("member", outlast_the_visitors_patience, NULL);
    pthread_t thread;
    expect(pthread_create(&thread, NULL, visit_from_another_runtime, guest) == 0);
    ql_yield();
    pthread_join(thread, NULL);
    expect(guest->outcome == QL_OK);
}

static void join_and_free(void *group) {
    finish(group);
}

static void awaiting_another_runtimes_group_is_no_deadlock(void **state) {
    (void)state;
    run_with(host_a_visitor, &(visitor){.await = join_and_free}, (ql_settings){.threads = 1});
    run_with(host_a_visitor, &(visitor){.await = free_group}, (ql_settings){.threads = 1});
}

static void the_virtual_clock_runs_to_its_end(void *unused) {
    (void)unused;
    expect_ok(ql_sleep_until(QL_FOREVER - 1));
    expect(ql_now() == QL_FOREVER - 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(awaiting_another_runtimes_group_is_no_deadlock),
        on_virtual_clock(the_virtual_clock_runs_to_its_end),
        on_virtual_clock(a_simulated_blocking_call_cannot_await_a_group),
        on_threads(1, null_arguments_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
