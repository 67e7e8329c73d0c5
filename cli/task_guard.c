#include "task_guard.h"

#include <quadlink/internal/exit_status.h>
#include <quadlink/internal/folder.h>
#include <quadlink/internal/launch.h>

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SAVING_S = 30, MOST_STANDBYS = 5 };
#define ROOT_LOST (SIGRTMIN + 1)

typedef struct {
    int rank;
    bool abrupt;
    sigset_t awaited, usual_mask;
    char name[16];       /* of the process, before it became a guard */
    pid_t host, standby; /* 0 unless it is running */
    int standbys;        /* that have been started */
    int wait_status;     /* of the child that speaks for the task */
    bool stopping, terminated, interrupted;
} task_guard;

/* Memory that a guard shares with its children, or NULL. */
static struct {
    char run_folder[PATH_MAX]; /* "" until the run can be taken over */
    atomic_bool was_replaced;  /* a child that was the root is about to exit, since another has taken over */
} * shared;
static pid_t own_guard;

/* ---- In a child ---- */

static void hear_as_host(const char *folder, bool has_root) {
    if (!has_root)
        kill(own_guard, ROOT_LOST);
    else if (!shared->run_folder[0])
        snprintf(shared->run_folder, PATH_MAX, "%s", folder);
}

static void hear_as_root(const char *folder, bool has_root) {
    if (has_root)
        hear_as_host(folder, true);
    else
        shared->was_replaced = true;
}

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

/* ---- In the guard ---- */

/* As fork. */
static pid_t start_child(const task_guard *guard) {
    pid_t child = fork();
    if (child != 0)
        return child;
    prctl(PR_SET_NAME, guard->name);
    if (guard->abrupt)
        setpgid(0, 0);
    depend_on(own_guard);
    sigprocmask(SIG_SETMASK, &guard->usual_mask, NULL);
    return 0;
}

/* Tasks 0, 1, 2, 4, 8 and so on are few, and unlikely to share one machine. */
static bool may_stand_by(const task_guard *guard) {
    return shared && shared->run_folder[0] && !guard->standby && !guard->stopping &&
           guard->standbys < MOST_STANDBYS && (guard->rank & (guard->rank - 1)) == 0 &&
           ql_folder_has(shared->run_folder, QL_CHECKPOINT_FILE);
}

/* Gives whether a child that may have been the root has crashed or has been replaced. */
static bool reap(task_guard *guard, pid_t *child) {
    int wait_status = 0;
    if (!*child || waitpid(*child, &wait_status, WNOHANG) == 0)
        return false;
    bool is_standby = child == &guard->standby, crashed = WIFSIGNALED(wait_status);
    *child = 0;
    if (is_standby || guard->standbys == 0)
        guard->wait_status = wait_status;
    if (crashed && !guard->stopping)
        fprintf(stderr, "quadlink: task %d was ended by signal %d (%s)\n", guard->rank, WTERMSIG(wait_status),
                strsignal(WTERMSIG(wait_status)));
    return (is_standby || guard->rank == 0) &&
           ((shared && atomic_exchange(&shared->was_replaced, false)) || crashed);
}

static void pass_on(task_guard *guard, int number) {
    const pid_t children[] = {guard->standby, guard->host};
    for (size_t i = 0; i < 2; i++) {
        /* The launcher's SIGKILL will go to our whole group. */
        if (children[i])
            setpgid(children[i], children[i]);
        if (children[i])
            kill(children[i], number);
    }
    guard->stopping = true;
    guard->terminated |= number == SIGTERM;
    guard->interrupted |= number == SIGINT;
}

static _Noreturn void leave(const task_guard *guard) {
    /* Open MPI's pause before SIGKILL, of a second at most, ends as soon as any task exits. */
    if (guard->terminated && guard->rank > 0)
        sleep(1);
    /* After Ctrl-C, MPICH often loses the status of the task that exits last, which is the root. */
    if (guard->abrupt && guard->interrupted && guard->rank > 0)
        _exit(QL_EXIT_SIGNALLED + SIGINT);
    if (WIFEXITED(guard->wait_status))
        _exit(guard->rank > 0 && guard->standbys > 0 && guard->stopping ? 0
                                                                        : WEXITSTATUS(guard->wait_status));
    _exit(guard->rank == 0 ? QL_EXIT_SIGNALLED + WTERMSIG(guard->wait_status) : 0);
}

/* It returns only in a second child. */
static void keep_guard(task_guard *guard) {
    prctl(PR_SET_NAME, "ql-task-guard");
    signal(SIGPIPE, SIG_IGN);
    for (bool root_is_lost = false;;) {
        root_is_lost |= reap(guard, &guard->host);
        root_is_lost |= reap(guard, &guard->standby);
        if (root_is_lost && may_stand_by(guard)) {
            pid_t child = start_child(guard);
            if (child == 0)
                return;
            guard->standby = child > 0 ? child : 0;
            guard->standbys += child > 0;
        }
        if (!guard->host && !guard->standby)
            leave(guard);
        int number = sigwaitinfo(&guard->awaited, NULL);
        root_is_lost = number == ROOT_LOST;
        if (ql_is_stop_signal(number))
            pass_on(guard, number);
    }
}

const char *ql_guard_task(int rank, bool abrupt) {
    task_guard guard = {.rank = rank, .abrupt = abrupt};
    sigemptyset(&guard.awaited);
    for (int number = 1; number < NSIG; number++)
        if (number == SIGCHLD || number == ROOT_LOST || ql_is_stop_signal(number))
            sigaddset(&guard.awaited, number);
    signal(SIGCHLD, SIG_DFL); /* if it is ignored, the child's status is discarded */
    sigprocmask(SIG_BLOCK, &guard.awaited, &guard.usual_mask);
    prctl(PR_GET_NAME, guard.name);
    void *memory = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    shared = memory == MAP_FAILED ? NULL : memory;
    own_guard = getpid();
    guard.host = start_child(&guard);
    if (guard.host > 0) {
        keep_guard(&guard);
        ql_launch_watch_root(hear_as_root);
        return shared->run_folder;
    }
    if (guard.host < 0)
        sigprocmask(SIG_SETMASK, &guard.usual_mask, NULL);
    else if (shared)
        ql_launch_watch_root(rank == 0 ? hear_as_root : hear_as_host);
    return NULL;
}
