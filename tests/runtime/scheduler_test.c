/* That everybody gets to run. Most of these would never end if the scheduler broke its promise. */
#include "scenario.h"

#include <quadlink/internal/pace.h>

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

static void raise_flag(void *flag) {
    *(atomic_bool *)flag = true;
}

static void sleep_then_raise_flag(void *flag) {
    expect_ok(ql_sleep(2 * QL_MILLISECOND));
    raise_flag(flag);
}

static void compute_until(atomic_bool *flag) {
    while (!*flag)
        sched_yield();
}

static void computing_strands_no_process(void *unused) {
    (void)unused;
    for (int round = 0; round < 20; round++) {
        atomic_bool flag = false;
        /* Lets the other threads fall fully asleep. */
        expect_ok(ql_sleep(round % 4 * QL_MILLISECOND));
        ql_group *group = start("woken", raise_flag, &flag);
        if (round % 5 == 0)
            ql_offer_work();
        compute_until(&flag);
        finish(group);
    }
}

static void computing_strands_no_timer(void *unused) {
    (void)unused;
    for (int round = 0; round < 10; round++) {
        atomic_bool flag = false;
        ql_group *group = start("sleeper", sleep_then_raise_flag, &flag);
        expect_ok(ql_yield());
        compute_until(&flag);
        finish(group);
    }
}

static void pace_until_cancelled(void *unused) {
    (void)unused;
    while (ql_pace())
        continue;
}

static void echo(void *channel) {
    for (int value; ql_receive(channel, &value, sizeof value, NULL, QL_FOREVER) == QL_OK;)
        continue;
}

static void chatter(void *channel) {
    while (send_int(channel, 1, QL_FOREVER) == QL_OK)
        continue;
}

static void talkers_and_computers_starve_nobody(void *unused) {
    ql_channel *channel = ql_channel_new();
    ql_group *noise = start("echo", echo, channel);
    expect_ok(ql_spawn(noise, "chatter", chatter, channel));
    expect_ok(ql_spawn(noise, "computer", pace_until_cancelled, unused));
    atomic_bool flag = false;
    ql_group *sleeper = start("sleeper", sleep_then_raise_flag, &flag);
    while (!flag)
        expect(ql_pace());
    finish(sleeper);
    ql_group_free(noise);
    ql_channel_free(channel);
}

static void work_five_slices(void *unused) {
    (void)unused;
    for (ql_time until = ql_work_clock() + 5 * QL_MILLISECOND; ql_work_clock() < until;)
        expect(ql_pace());
}

static void the_work_clock_leaves_out_other_processes(void *unused) {
    ql_time before = ql_now();
    ql_group *group = ql_group_new();
    for (int i = 0; i < 4; i++)
        expect_ok(ql_spawn(group, "worker", work_five_slices, unused));
    finish(group);
    expect(ql_now() - before >= 20 * QL_MILLISECOND);
}

static long thread_switches(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_nvcsw;
}

/* A patrol that went on would wake a thread every millisecond. */
static void a_waiting_runtime_lets_its_threads_sleep(void *unused) {
    (void)unused;
    long before = thread_switches();
    expect_ok(ql_sleep(300 * QL_MILLISECOND));
    expect(thread_switches() - before < 100);
}

static void computing_calls_work_outside_a_runtime(void **state) {
    (void)state;
    assert_true(ql_pace());
    ql_time before = ql_now();
    assert_true(ql_work_clock() >= before);
    ql_offer_work();
}

/* The refusal lasts for the rest of the program. */
static void stealing_works_without_membarrier(void **state) {
    (void)state;
    struct sock_filter steps[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_membarrier, 0, 1),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, steps}) != 0)
        skip();
    run_with(computing_strands_no_process, NULL, (ql_settings){.threads = 2});
    run_with(talkers_and_computers_starve_nobody, NULL, (ql_settings){.threads = 2});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        on_threads(2, computing_strands_no_process),
        on_threads(8, computing_strands_no_process),
        on_threads(2, computing_strands_no_timer),
        on_threads(8, computing_strands_no_timer),
        on_threads(1, talkers_and_computers_starve_nobody),
        on_threads(2, talkers_and_computers_starve_nobody),
        on_threads(1, the_work_clock_leaves_out_other_processes),
        on_threads(4, a_waiting_runtime_lets_its_threads_sleep),
        cmocka_unit_test(computing_calls_work_outside_a_runtime),
        cmocka_unit_test(stealing_works_without_membarrier),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
