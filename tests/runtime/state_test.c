/* errno and the floating-point environment belong to their process. */
#include "scenario.h"

#include <fenv.h>
#include <float.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

static const int roundings[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
static const int flags[] = {0, FE_OVERFLOW, FE_DIVBYZERO, FE_UNDERFLOW | FE_INVALID};

static void flush_to_zero(void) {
#ifdef __x86_64__
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8000);
#else
    uint64_t control;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    __asm__ volatile("msr fpcr, %0" ::"r"(control | 1 << 24));
#endif
}

/* What the arithmetic shows of the modes. It leaves the flags as they were. */
static int observe_modes(void) {
    volatile double one = 1, tiny = DBL_MIN, results[3];
    volatile long double long_one = 1, long_result;
    fenv_t kept;
    feholdexcept(&kept);
    results[0] = one + tiny;
    results[1] = one - tiny;
    results[2] = tiny / 4;
    long_result = long_one + tiny;
    fesetenv(&kept);
    return (results[0] > 1) | (results[1] < 1) << 1 | (results[2] > 0) << 2 | (long_result > 1) << 3;
}

static void keep_own_state(void *arg) {
    int id = *(int *)arg;
    expect(errno == 0 && fegetround() == FE_DOWNWARD);
    fesetround(roundings[id % 4]);
    feclearexcept(FE_ALL_EXCEPT);
    if (id % 2)
        flush_to_zero();
    if (id == 0)
        feenableexcept(FE_DIVBYZERO);
    feraiseexcept(flags[id / 2]);
    int modes = observe_modes(), traps = fegetexcept(), raised = fetestexcept(FE_ALL_EXCEPT);
    errno = 100 + id;
    for (int round = 0; round < 10; round++) {
        expect_ok(ql_sleep(round % 2));
        expect(errno == 100 + id && fegetround() == roundings[id % 4] && fegetexcept() == traps);
        expect(fetestexcept(FE_ALL_EXCEPT) == raised && observe_modes() == modes);
    }
}

static void each_process_keeps_its_own(void *unused) {
    (void)unused;
    int ids[] = {0, 1, 2, 3, 4, 5, 6, 7};
    fesetround(FE_DOWNWARD);
    feclearexcept(FE_ALL_EXCEPT);
    errno = EDOM;
    ql_group *group = ql_group_new();
    for (size_t i = 0; i < sizeof ids / sizeof *ids; i++)
        expect_ok(ql_spawn(group, "keeper", keep_own_state, &ids[i]));
    finish(group);
    expect(errno == EDOM && fegetround() == FE_DOWNWARD && !fetestexcept(FE_ALL_EXCEPT) && !fegetexcept());
}

static void hold_thread(void *released) {
    errno = EPERM;
    while (!*(atomic_bool *)released)
        sched_yield();
}

/* An optimiser would look errno's address up once in this function. */
static void state_follows_a_process_to_another_thread(void *unused) {
    (void)unused;
    fesetround(FE_UPWARD);
    errno = EDOM;
    for (bool moved = false; !moved;) {
        long before = syscall(SYS_gettid);
        atomic_bool released = false;
        ql_group *group = start("holder", hold_thread, &released);
        ql_yield();
        moved = syscall(SYS_gettid) != before;
        expect(errno == EDOM && fegetround() == FE_UPWARD);
        released = true;
        finish(group);
    }
    expect(close(-1) != 0 && errno == EBADF);
}

static void change_state(void *unused) {
    (void)unused;
    expect(errno == EDOM && fegetround() == FE_UPWARD && fetestexcept(FE_ALL_EXCEPT) == FE_INVALID);
    errno = ERANGE;
    fesetround(FE_TOWARDZERO);
    feraiseexcept(FE_OVERFLOW);
}

static void a_blocking_call_shares_its_callers(void *unused) {
    (void)unused;
    for (int round = 0; round < 2; round++) {
        fesetround(FE_UPWARD);
        feclearexcept(FE_ALL_EXCEPT);
        feraiseexcept(FE_INVALID);
        errno = EDOM;
        expect_ok(ql_blocking(change_state, NULL));
        expect(errno == ERANGE && fegetround() == FE_TOWARDZERO && fetestexcept(FE_OVERFLOW));
    }
}

/* The caller's own first chunk waits for another thread to take one, so that the flag is raised there. */
typedef struct {
    atomic_int begun;
    int modes;
} loop_state;

static void disturb(size_t begin, size_t end, void *arg) {
    (void)end;
    loop_state *loop = arg;
    expect(observe_modes() == loop->modes);
    if (begin == 1)
        feraiseexcept(FE_OVERFLOW);
    for (loop->begun++; ql_thread_count() > 1 && loop->begun < 2;)
        sched_yield();
    fesetround(FE_DOWNWARD);
    flush_to_zero();
}

static void chunks_take_the_callers_modes_and_give_back_flags(void *unused) {
    (void)unused;
    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
    loop_state loop = {.modes = observe_modes()};
    expect_ok(ql_parallel_for(20, 1, disturb, &loop));
    expect(observe_modes() == loop.modes && fetestexcept(FE_OVERFLOW | FE_INVALID) == FE_OVERFLOW);
}

static void the_caller_of_a_run_keeps_its_own(void **state) {
    (void)state;
    feclearexcept(FE_ALL_EXCEPT);
    run_everywhere(a_blocking_call_shares_its_callers, NULL);
    assert_int_equal(fegetround(), FE_TONEAREST);
    assert_int_equal(fetestexcept(FE_OVERFLOW | FE_INVALID), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        everywhere(each_process_keeps_its_own),
        on_threads(2, state_follows_a_process_to_another_thread),
        cmocka_unit_test(the_caller_of_a_run_keeps_its_own),
        everywhere(chunks_take_the_callers_modes_and_give_back_flags),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
