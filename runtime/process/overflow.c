#include "process/overflow.h"

#include "scheduler/worker.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int watchers;
static struct sigaction earlier;

static void report(const ql_stack *stack) {
    char line[256];
    char *end = stpcpy(line, "quadlink: process \"");
    end = stpcpy(end, ql_process_on(stack)->name);
    end =
        stpcpy(end, "\" overflowed its stack; raise stack_size in ql_settings, call ql_group_set_stack_size, "
                    "or move the work into ql_blocking\n");
    ssize_t written = write(STDERR_FILENO, line, (size_t)(end - line));
    (void)written;
}

static void on_fault(int number, siginfo_t *fault, void *machine_state) {
    ql_worker *worker = ql_this_worker();
    ql_stack *stack = worker ? ql_stack_guarded_at(&worker->runtime->stacks, fault->si_addr) : NULL;
    if (stack)
        report(stack);
    if (stack || earlier.sa_handler == SIG_DFL || earlier.sa_handler == SIG_IGN) {
        signal(number, SIG_DFL);
        raise(number);
        return;
    }
    /* Such a handler counts on the fault's return to end the program. */
    if ((unsigned)earlier.sa_flags & SA_RESETHAND)
        signal(number, SIG_DFL);
    if (earlier.sa_flags & SA_SIGINFO)
        earlier.sa_sigaction(number, fault, machine_state);
    else
        earlier.sa_handler(number);
}

void ql_overflow_watch(void) {
    pthread_mutex_lock(&mutex);
    if (watchers++ == 0)
        sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK},
                  &earlier);
    pthread_mutex_unlock(&mutex);
}

void ql_overflow_unwatch(void) {
    struct sigaction current;
    pthread_mutex_lock(&mutex);
    if (--watchers == 0 && sigaction(SIGSEGV, NULL, &current) == 0 && current.sa_sigaction == on_fault)
        sigaction(SIGSEGV, &earlier, NULL);
    pthread_mutex_unlock(&mutex);
}
