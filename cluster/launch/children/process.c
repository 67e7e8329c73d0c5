/* A child as the kernel sees it. */
#include "launch/children/child.h"

#include <quadlink/internal/descriptor_limit.h>
#include <quadlink/internal/exit_status.h>

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { READ_END, WRITE_END };
enum { ERRNO_COUNT = ELIBBAD + 1 }; /* that is the highest with which exec fails */

/* All that the child needs is made before the fork, after which it may not allocate. */
typedef struct {
    int orders[2], output[2][2];
    char **arguments, **environment;
    char variable[48];
    pid_t parent;
    const char *reasons[ERRNO_COUNT]; /* strerror may take a lock, so the child cannot call it */
} birth;

static char **split_words(const ql_writer *words) {
    size_t count = 0;
    for (size_t i = 0; i < words->size; i++)
        count += words->data[i] == 0;
    char **list = (char **)calloc(count + 1, sizeof *list);
    char *word = (char *)ql_writer_text(words); /* exec takes them without const */
    for (size_t i = 0; list && i < count; i++, word += strlen(word) + 1)
        list[i] = word;
    return list;
}

static char **environment_with(char *variable) {
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **list = (char **)calloc(count + 2, sizeof *list);
    if (list) {
        list[0] = variable;
        for (size_t i = 0; i < count; i++)
            list[i + 1] = environ[i];
    }
    return list;
}

/* The orders wait whole in their pipe, so nothing that the child does or fails to do can block us. */
static bool post_orders(const ql_writer *orders, int pipe_end) {
    int size = (int)orders->size;
    if (fcntl(pipe_end, F_GETPIPE_SZ) < size && fcntl(pipe_end, F_SETPIPE_SZ, size) < 0) {
        errno = E2BIG;
        return false;
    }
    return write(pipe_end, orders->data, orders->size) == size;
}

static bool prepare(const ql_child *child, birth *plan) {
    if (pipe2(plan->orders, O_CLOEXEC) != 0 || pipe2(plan->output[0], O_CLOEXEC) != 0 ||
        pipe2(plan->output[1], O_CLOEXEC) != 0 || !post_orders(&child->orders, plan->orders[WRITE_END]))
        return false;
    snprintf(plan->variable, sizeof plan->variable, "%s=%d",
             child->is_root ? QL_ROOT_VARIABLE : QL_HOST_VARIABLE,
             child->is_root ? plan->orders[READ_END] : STDIN_FILENO);
    for (int cause = 0; cause < ERRNO_COUNT; cause++)
        plan->reasons[cause] = strerror(cause);
    plan->arguments = split_words(&child->words);
    plan->environment = environment_with(plan->variable);
    return plan->arguments && plan->environment;
}

static _Noreturn void become_child(const ql_child *child, const birth *plan) {
    setsid();
    /* A host over ssh outlives the login. */
    bool stays = child->settings->may_outlive && !child->host->ssh;
    if ((!stays && prctl(PR_SET_PDEATHSIG, SIGKILL) != 0) || getppid() != plan->parent)
        _exit(QL_EXIT_CANNOT_RUN);
    if (child->is_root)
        fcntl(plan->orders[READ_END], F_SETFD, 0);
    else
        dup2(plan->orders[READ_END], STDIN_FILENO);
    dup2(plan->output[0][WRITE_END], STDOUT_FILENO);
    dup2(plan->output[1][WRITE_END], STDERR_FILENO);
    ql_descriptors_restore_limit(0);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);

    execvpe(plan->arguments[0], plan->arguments, plan->environment);
    int cause = errno;
    const char *reason = plan->reasons[cause < ERRNO_COUNT ? cause : EIO];
    _exit(write(STDERR_FILENO, reason, strlen(reason)) >= 0 && cause == ENOENT ? QL_EXIT_NOT_FOUND
                                                                               : QL_EXIT_CANNOT_RUN);
}

/* PR_SET_PDEATHSIG reaches only the child, not what the child has started. But we hold both ends of this
 * pipe, and when our death closes one, the kernel sends the other's signal to the other's owner. */
static void lay_kill_pipe(ql_child *child) {
    if (pipe2(child->kill_pipe, O_CLOEXEC) != 0)
        return;
    for (int end = 0; end < 2; end++)
        if (fcntl(child->kill_pipe[end], F_SETOWN, -child->pid) == 0 &&
            fcntl(child->kill_pipe[end], F_SETSIG, SIGKILL) == 0)
            fcntl(child->kill_pipe[end], F_SETFL, O_ASYNC);
}

void ql_child_start(ql_child *child) {
    birth plan = {.orders = {-1, -1}, .output = {{-1, -1}, {-1, -1}}, .parent = getpid()};
    child->pid = prepare(child, &plan) ? fork() : -1;
    if (child->pid == 0)
        become_child(child, &plan);
    if (child->pid < 0) {
        if (asprintf(&child->failure, "%m") < 0)
            child->failure = NULL;
        child->ended = true;
        child->exit_status = EXIT_FAILURE;
    } else if (!child->settings->may_outlive) {
        lay_kill_pipe(child);
    }
    child->lifeline = plan.orders[WRITE_END];
    ql_close_descriptor(&plan.orders[READ_END]);
    for (int i = 0; i < 2; i++) {
        child->streams[i].descriptor = plan.output[i][READ_END];
        child->streams[i].is_watched = false;
        fcntl(plan.output[i][READ_END], F_SETFL, O_NONBLOCK);
        ql_close_descriptor(&plan.output[i][WRITE_END]);
    }
    free((void *)plan.arguments);
    free((void *)plan.environment);
}

void ql_child_reset(ql_child *child) {
    ql_close_descriptor(&child->lifeline);
    for (int i = 0; i < 2; i++) {
        ql_close_descriptor(&child->streams[i].descriptor);
        ql_close_descriptor(&child->kill_pipe[i]);
    }
    free(child->failure);
    child->failure = NULL;
    child->early_stderr.size = 0;
    child->pid = child->exit_status = 0;
    child->cut_at = 0;
    child->entered = child->admitted = child->spare = child->done = child->signalled = child->ended = false;
    child->crashed = child->dismissed = child->detached = child->is_down = child->login_dropped = false;
}

void ql_child_signal(ql_child *child, int number) {
    if (child->pid <= 0 || child->ended)
        return;
    child->signalled = true;
    /* It has no group of its own until it has called setsid. */
    if (child->detached || kill(-child->pid, number) != 0)
        kill(child->pid, number);
}

bool ql_child_reap(ql_child *child, bool kill_if_stopped, int *wait_status) {
    siginfo_t news = {0};
    *wait_status = 0;
    if (waitid(P_PID, (id_t)child->pid, &news,
               WEXITED | WNOHANG | WNOWAIT | (kill_if_stopped ? WSTOPPED : 0)))
        return errno == ECHILD; /* the program that we are part of reaps children itself */
    if (news.si_pid == 0)
        return false;
    if (news.si_code == CLD_STOPPED || news.si_code == CLD_TRAPPED) {
        if (kill_if_stopped)
            ql_child_signal(child, SIGKILL);
        return false;
    }
    /* Until it is reaped, its number cannot have passed to another group. */
    if (!child->detached)
        kill(-child->pid, SIGKILL);
    waitpid(child->pid, wait_status, 0);
    return true;
}
