// A process keeps its caught exceptions, and those in flight, while others throw and while it changes
// threads.
#include <quadlink/runtime.h>

#include <atomic>
#include <cstdio>
#include <exception>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

static std::atomic<int> failures, finished;
static void (*interlude)();

static void expect(bool holds, const char *what) {
    if (!holds && failures++ < 10)
        std::fprintf(stderr, "expected %s\n", what);
}

static std::atomic<uintptr_t> holders_released;
static ql_group *holders;

static void hold_thread(void *number) {
    expect(!std::current_exception() && !std::uncaught_exceptions(), "a new process to have no exception");
    while (holders_released <= reinterpret_cast<uintptr_t>(number))
        sched_yield();
}

// Waiting for the holder here would bring the caller back to its old thread.
static void change_thread() {
    for (long before = syscall(SYS_gettid); syscall(SYS_gettid) == before; holders_released++) {
        ql_spawn(holders, "holder", hold_thread, reinterpret_cast<void *>(holders_released.load()));
        ql_yield();
    }
}

struct waits_while_unwinding {
    ~waits_while_unwinding() {
        interlude();
        expect(std::uncaught_exceptions() == 1, "one exception in flight");
    }
};

static void throw_and_wait(void *mine) {
    try {
        try {
            waits_while_unwinding guard;
            throw mine;
        } catch (void *&caught) {
            interlude();
            expect(caught == mine && !std::uncaught_exceptions(), "to hold its own exception");
            throw;
        }
    } catch (void *caught) {
        interlude();
        expect(caught == mine, "to rethrow its own exception");
    }
    expect(!std::current_exception(), "no exception to be left");
    finished++;
}

static void several(void *) {
    char marks[4];
    ql_group *group = ql_group_new();
    for (char &mark : marks)
        ql_spawn(group, "thrower", throw_and_wait, &mark);
    ql_group_join(group);
    ql_group_free(group);
}

static void run(void (*body)(void *), int threads, uint64_t seed) {
    ql_settings settings{};
    settings.threads = threads;
    settings.virtual_clock = seed != 0;
    settings.seed = seed;
    try {
        throw 7;
    } catch (int) {
        std::exception_ptr outer = std::current_exception();
        expect(ql_run(body, &settings, &settings) == QL_OK, "the run to end well");
        expect(std::current_exception() == outer, "the caller of ql_run to keep its exception");
    }
}

int main() {
    interlude = [] { ql_sleep(QL_MICROSECOND); };
    for (uint64_t seed = 0; seed < 20; seed++)
        run(several, 1, seed);
    interlude = change_thread;
    holders = ql_group_new();
    run(throw_and_wait, 2, 0);
    ql_group_free(holders);
    expect(finished == 81, "every process to finish");
    return failures != 0;
}
