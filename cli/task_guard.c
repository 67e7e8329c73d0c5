#include "task_guard.h"

#include <quadlink/internal/exit_status.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SAVING_S = 30 };

/* Only a child that is to outlive its guard leads a process group. */
static void on_guard_killed(int number) {
    (void)number;
    if (getpgrp() != getpid())
        raise(SIGKILL);
    alarm(SAVING_S);
    raise(SIGUSR1);
}

/* A child that is exiting has nothing left to save, and may be unable to finish without the rest of the
 * guard's group: LeakSanitizer, for one, spins until a process that it has started there answers. */
static void die_with_guard(void) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static void depend_on(pid_t guard) {
    sigaction(SIGRTMIN,
              &(struct sigaction){.sa_handler = on_guard_killed, .sa_flags = SA_RESTART | SA_ONSTACK}, NULL);
    prctl(PR_SET_PDEATHSIG, SIGRTMIN);
    atexit(die_with_guard);
    if (getppid() != guard)
        raise(SIGRTMIN);
}

static int exit_status_for(int rank, int wait_status, bool stopping) {
    if (WIFEXITED(wait_status))
        return WEXITSTATUS(wait_status);
    int number = WTERMSIG(wait_status);
    if (!stopping)
        fprintf(stderr, "quadlink: task %d was ended by signal %d (%s)\n", rank, number, strsignal(number));
    return rank == 0 ? QL_EXIT_SIGNALLED + number : 0;
}

static _Noreturn void guard(int rank, bool abrupt, pid_t child, const sigset_t *awaited) {
    prctl(PR_SET_NAME, "ql-task-guard");
    signal(SIGPIPE, SIG_IGN);
    bool stopping = false, terminated = false, interrupted = false;
    int wait_status = 0;
    while (waitpid(child, &wait_status, WNOHANG) == 0) {
        int number = sigwaitinfo(awaited, NULL);
        if (!ql_is_stop_signal(number))
            continue;
        /* The launcher's SIGKILL will go to our whole group. */
        setpgid(child, child);
        kill(child, number);
        stopping = true;
        terminated |= number == SIGTERM;
        interrupted |= number == SIGINT;
    }
    /* Open MPI's pause before SIGKILL, of a second at most, ends as soon as any task exits. */
    if (terminated && rank > 0)
        sleep(1);
    /* After Ctrl-C, MPICH often loses the status of the task that exits last, which is the root. */
    if (abrupt && interrupted && rank > 0)
        _exit(QL_EXIT_SIGNALLED + SIGINT);
    _exit(exit_status_for(rank, wait_status, stopping));
}

void ql_guard_task(int rank, bool abrupt) {
    sigset_t awaited, before;
    sigemptyset(&awaited);
    for (int number = 1; number < NSIG; number++)
        if (number == SIGCHLD || ql_is_stop_signal(number))
            sigaddset(&awaited, number);
    signal(SIGCHLD, SIG_DFL); /* if it is ignored, the child's status is discarded */
    sigprocmask(SIG_BLOCK, &awaited, &before);
    pid_t parent = getpid(), child = fork();
    if (child > 0)
        guard(rank, abrupt, child, &awaited);
    if (child == 0 && abrupt)
        setpgid(0, 0);
    if (child == 0)
        depend_on(parent);
    sigprocmask(SIG_SETMASK, &before, NULL);
}
