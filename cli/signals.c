#include "signals.h"

#include <quadlink/internal/exit_status.h>
#include <quadlink/internal/launch.h>

#include <signal.h>
#include <stdatomic.h>
#include <time.h>

/* Atomic, because a handler may run on any thread. */
static ql_job *_Atomic watched_job;
static atomic_bool is_host;
static atomic_int first_signal;
static atomic_bool was_signalled;
static atomic_llong first_demand_ms; /* when the first came that was no mere warning */

static void on_signal(int number) {
    /* `timeout` and batch systems signal a program and then its group, which must count as once. */
    enum { REPEAT_AFTER_MS = 1000 };
    ql_job *job = atomic_load(&watched_job);
    if (atomic_compare_exchange_strong(&first_signal, &(int){0}, number) && job)
        ql_job_interrupt(job);
    if (is_host)
        ql_launch_interrupt();
    was_signalled = true;
    /* A warning shows no impatience, and the kernel repeats SIGXCPU every second. */
    if (ql_is_warning_signal(number))
        return;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    long long now_ms = (long long)now.tv_sec * 1000 + now.tv_nsec / 1000000, before_ms = 0;
    if (!atomic_compare_exchange_strong(&first_demand_ms, &before_ms, now_ms) &&
        now_ms - before_ms >= REPEAT_AFTER_MS) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

void ql_signals_watch(ql_job *job) {
    atomic_store(&watched_job, job);
    if (job && was_signalled)
        ql_job_interrupt(job);
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART | SA_ONSTACK}, hangup;
    /* Under nohup a hang-up is meant to pass unnoticed. */
    bool nohup = sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler == SIG_IGN;
    for (int number = 1; number < NSIG; number++)
        if (ql_is_stop_signal(number) && !(number == SIGHUP && nohup))
            sigaction(number, &action, NULL);
    /* A reader of the progress that goes away must not take the run with it. */
    signal(SIGPIPE, SIG_IGN);
}

void ql_signals_watch_as_host(void) {
    is_host = true;
    ql_signals_watch(NULL);
    if (atomic_load(&first_signal))
        ql_launch_interrupt();
}

int ql_signal_received(void *unused) {
    (void)unused;
    return atomic_load(&first_signal);
}

bool ql_was_signalled(void *unused) {
    return ql_signal_received(unused) != 0;
}

const atomic_bool *ql_signal_flag(void) {
    return &was_signalled;
}

int ql_signals_release(void) {
    atomic_store(&watched_job, NULL);
    return atomic_load(&first_signal);
}
