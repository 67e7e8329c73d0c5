/* Stacks: many at once, their sizes, and their guards on new and old kernels. */
#include "scenario.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* What the kernel refuses, in a child that sets it. */
typedef enum { NOTHING, GUARD_MARKS, LASTING_GUARDS } refusal;
static refusal refused;

/* These two replace libc's in this program. */
#ifndef QL_SANITIZED
int choosy_madvise(void *start, size_t size, int advice) __asm__("madvise");
int choosy_mprotect(void *start, size_t size, int access) __asm__("mprotect");

int choosy_madvise(void *start, size_t size, int advice) {
    if (refused == NOTHING || advice != 102)
        return (int)syscall(SYS_madvise, start, size, advice);
    errno = EINVAL;
    return -1;
}

int choosy_mprotect(void *start, size_t size, int access) {
    static int calls; /* the first two would guard "main" and the process that it starts */
    if (refused != LASTING_GUARDS || ++calls > 2)
        return (int)syscall(SYS_mprotect, start, size, access);
    errno = ENOMEM;
    return -1;
}
#endif

static size_t descend(size_t kibibytes) {
    volatile char frame[1024];
    frame[0] = 1;
    return kibibytes ? descend(kibibytes - 1) + (size_t)frame[0] : 0;
}

static void use_stack(void *kibibytes) {
    expect(descend(*(size_t *)kibibytes) == *(size_t *)kibibytes);
}

static void a_group_chooses_its_stack_size(void *unused) {
    (void)unused;
    ql_group *group = ql_group_new();
    size_t sizes[] = {16 << 10, 0, 8 << 20}, depths[] = {4, 160, 5000};
    for (size_t i = 0; i < 9; i++) {
        expect_ok(ql_group_set_stack_size(group, sizes[i % 3]));
        expect_ok(ql_spawn(group, "diver", use_stack, &depths[i % 3]));
        expect_ok(ql_group_join(group));
    }
    ql_group_free(group);
}

static void send_own_number(void *channel) {
    static atomic_int next;
    expect_ok(send_int(channel, next++ % 2, QL_FOREVER));
}

static void park_a_crowd(void *count) {
    size_t processes = *(size_t *)count, sum = 0;
    ql_channel *channel = ql_channel_new_shared(QL_SHARED_SENDERS);
    ql_group *group = ql_group_new();
    for (size_t i = 0; i < processes; i++)
        expect_ok(ql_spawn(group, "one of many", send_own_number, channel));
    for (size_t i = 0; i < processes; i++)
        sum += (size_t)receive_int(channel);
    expect(sum == processes / 2);
    finish(group);
    ql_channel_free(channel);
}

static void two_hundred_thousand_processes_live_at_once(void **state) {
    (void)state;
    run_with(park_a_crowd, &(size_t){scaled(200000, 500)}, (ql_settings){.threads = 2});
}

static void overflow(void *unused) {
    (void)unused;
    finish(start("bottomless", use_stack, &(size_t){1 << 20}));
}

static void overflow_behind_a_crowd(void *unused) {
    ql_group *crowd = ql_group_new();
    errand wait = {ql_channel_new_shared(QL_SHARED_SENDERS), 0, QL_CANCELLED};
    for (int i = 0; i < 40000; i++)
        if (ql_spawn(crowd, "one of many", send_one, &wait) != QL_OK)
            _exit(1);
    await_waiters(wait.channel, 40000);
    overflow(unused);
}

static void fault_elsewhere(void *unused) {
    (void)unused;
    *(volatile char *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
}

static void exit_with_seven(int number) {
    (void)number;
    _exit(7);
}

static void say_farewell(int number) {
    static atomic_int calls;
    (void)number;
    if (calls++)
        _exit(8);
}

static void fault_with_a_one_shot_handler(void) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = say_farewell, .sa_flags = (int)SA_RESETHAND}, NULL);
    _exit((int)ql_run(fault_elsewhere, NULL, NULL));
}

static void a_one_shot_handler_runs_once(void **state) {
    (void)state;
    int status = 0;
    pid_t child = fork();
    if (child == 0)
        fault_with_a_one_shot_handler();
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV);
}

/* Gives the child's status, and what it printed. */
static int crash(void (*body)(void *), refusal kernel_refuses, char (*printed)[512]) {
    int ends[2], status = 0;
    assert_int_equal(pipe(ends), 0);
    pid_t child = fork();
    if (child == 0) {
        dup2(ends[1], STDERR_FILENO);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        signal(SIGSEGV, exit_with_seven);
        refused = kernel_refuses;
        _exit((int)ql_run(body, NULL, &(ql_settings){.threads = 2}));
    }
    close(ends[1]);
    memset(*printed, 0, sizeof *printed);
    assert_true(read(ends[0], *printed, sizeof *printed - 1) >= 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    close(ends[0]);
    return status;
}

static void check_overflow(void (*body)(void *), refusal kernel_refuses) {
    char printed[512];
    int status = crash(body, kernel_refuses, &printed);
    assert_contains(printed, "process \"bottomless\" overflowed its stack");
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV);
}

static void an_overflow_names_the_process(void **state) {
    (void)state;
    check_overflow(overflow, NOTHING);
}

static void an_old_kernel_guards_every_stack_too(void **state) {
    (void)state;
    if (scaled(false, true))
        skip(); /* the sanitizers have their own madvise and mprotect */
    check_overflow(overflow, GUARD_MARKS);
    check_overflow(overflow, LASTING_GUARDS);
    check_overflow(overflow_behind_a_crowd, GUARD_MARKS);
}

static void another_fault_goes_to_the_programs_handler(void **state) {
    (void)state;
    char printed[512];
    int status = crash(fault_elsewhere, NOTHING, &printed);
    assert_string_equal(printed, "");
    assert_true(WIFEXITED(status) && WEXITSTATUS(status) == 7);
}

int main(void) {
    /* The children come first, so that each surveys its kernel afresh. */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_overflow_names_the_process),
        cmocka_unit_test(an_old_kernel_guards_every_stack_too),
        cmocka_unit_test(another_fault_goes_to_the_programs_handler),
        cmocka_unit_test(a_one_shot_handler_runs_once),
        everywhere(a_group_chooses_its_stack_size),
        cmocka_unit_test(two_hundred_thousand_processes_live_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
