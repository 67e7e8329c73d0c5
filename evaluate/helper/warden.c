/* The warden; see process/warden.h. It has one thread, every signal is blocked, and stdin is its socket. */
#include "helper/roles.h"

#include <quadlink/internal/exit_status.h>
#include <quadlink/internal/tree.h>

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { HOST = STDIN_FILENO };
enum { LEAVING_MS = 1000, GRACE_MS = 500, KILLING_MS = 20, KILLINGS = 250 };

typedef struct {
    /* A signalfd. It takes descriptor 3, so the descriptors that arrive for a program have higher numbers
     * than the ones that they are copied to. */
    int signals;
    pid_t program;  /* 0 once it has been reaped */
    bool owes_news; /* the host has not yet been told of the program's end */
    ql_warden_news news;
} warden;

static void tell(const void *data, size_t size) {
    (void)send(HOST, data, size, MSG_NOSIGNAL);
}

/* ---- Ending ---- */

/* Collects the signals that have come and the children that have ended. False once there are no children. */
static bool reap(warden *self) {
    for (struct signalfd_siginfo heard; read(self->signals, &heard, sizeof heard) > 0;)
        self->news.signalled |= heard.ssi_signo != SIGCHLD;
    for (;;) {
        int wait_status;
        pid_t child = waitpid(-1, &wait_status, WNOHANG);
        if (child <= 0)
            return child == 0;
        if (child == self->program) {
            self->program = 0;
            self->news.wait_status = wait_status;
        }
    }
}

/* Whether any child is left after this long. */
static bool outlasts(warden *self, int patience_ms) {
    int64_t deadline = ql_monotonic_ns() + patience_ms * INT64_C(1000000);
    while (reap(self)) {
        int64_t left = deadline - ql_monotonic_ns();
        if (left <= 0)
            return true;
        poll(&(struct pollfd){self->signals, POLLIN, 0}, 1, (int)(left / 1000000) + 1);
    }
    return false;
}

/* A child's number is safe to use until it is reaped, and its group can hold only our own descendants. */
static void signal_child(pid_t child, int number) {
    pid_t group = getpgid(child);
    kill(group > 1 && group != getpgrp() ? -group : child, number);
}

static void signal_children_among_all(int number) {
    DIR *processes = opendir("/proc");
    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);
        if (process > 0 && waitid(P_PID, (id_t)process, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0)
            signal_child(process, number);
    }
    if (processes)
        closedir(processes);
}

/* All of a machine's wardens may do this at once, so they search its processes only on a kernel that was
 * built without lists of children. */
static void signal_children(int number) {
    FILE *children = fopen("/proc/thread-self/children", "re");
    if (!children) {
        signal_children_among_all(number);
        return;
    }
    for (char word[16]; fscanf(children, "%15s", word) == 1;) {
        pid_t child = (pid_t)strtol(word, NULL, 10);
        if (child > 0)
            signal_child(child, number);
    }
    fclose(children);
}

/* The children of a killed process become ours, so it may take several rounds. A process that cannot be
 * killed is given up in the end. */
static void end_all(warden *self) {
    if (reap(self)) {
        signal_children(SIGTERM);
        outlasts(self, self->program ? GRACE_MS : KILLING_MS);
    }
    for (int round = 0; round < KILLINGS && reap(self); round++) {
        signal_children(SIGKILL);
        outlasts(self, KILLING_MS);
    }
    self->program = 0;
    if (self->owes_news)
        tell(&self->news, sizeof self->news);
    self->owes_news = false;
}

/* ---- Starting ---- */

/* When memory runs out, the kernel is to kill a program, which costs one evaluation, and not its host. */
static void volunteer_for_oom_killer(void) {
    static const char most[] = "1000";
    int file = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    if (file >= 0)
        (void)ql_write_whole(file, most, strlen(most));
    ql_close_descriptor(&file);
}

static _Noreturn void become_program(char *plan, size_t size, const int *descriptors, pid_t parent,
                                     int gate[2]) {
    setpgid(0, 0);
    volunteer_for_oom_killer();
    /* The host must have heard of the program before that can do anything, such as kill its warden. */
    close(gate[1]);
    ql_read_whole(gate[0], &(char){0}, 1);
    size_t count = 0;
    for (size_t i = 0; i < size; i++)
        count += plan[i] == '\0';
    char **texts = (char **)calloc(count + 1, sizeof *texts), **environment = NULL;
    if (!texts || prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
        _exit(QL_EXIT_CANNOT_RUN);
    for (size_t i = 0; i < count; i++, plan += strlen(plan) + 1) {
        if (*plan)
            texts[i] = plan;
        else
            environment = &texts[i + 1];
    }
    for (int i = 0; i < QL_WARDEN_DESCRIPTORS && descriptors[i] >= 0; i++)
        dup2(descriptors[i], i);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (count > 2 && texts[1] && environment)
        execve(texts[1], &texts[2], environment);
    perror("cannot start the program");
    _exit(QL_EXIT_CANNOT_RUN);
}

/* False if the host has gone. */
static bool start(warden *self, size_t plan_size, const int *descriptors) {
    char *plan = calloc(plan_size + 1, 1);
    bool heard = plan && ql_read_whole(HOST, plan, plan_size);
    int gate[2] = {-1, -1};
    pid_t parent = getpid(), child = heard && chdir(plan) == 0 && pipe2(gate, O_CLOEXEC) == 0 ? fork() : -1;
    if (child == 0)
        become_program(plan, plan_size, descriptors, parent, gate);
    self->news = (ql_warden_news){
        .error = child < 0 ? errno : 0, .program = child, .wait_status = W_EXITCODE(0, SIGKILL)};
    self->owes_news = child > 0;
    self->program = child > 0 ? child : 0;
    tell(&self->news, sizeof self->news);
    ql_close_descriptor(&gate[0]);
    ql_close_descriptor(&gate[1]);
    free(plan);
    return heard;
}

/* False if it is time to leave. */
static bool obey(warden *self) {
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(QL_WARDEN_DESCRIPTORS * sizeof(int))];
    ql_warden_order order;
    struct msghdr message = {.msg_iov = &(struct iovec){&order, sizeof order},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    if (recvmsg(HOST, &message, MSG_WAITALL | MSG_CMSG_CLOEXEC) != sizeof order)
        return false;
    if (order.kind == QL_ORDER_LEAVE)
        outlasts(self, LEAVING_MS);
    if (order.kind != QL_ORDER_START) {
        end_all(self);
        return true;
    }
    int descriptors[QL_WARDEN_DESCRIPTORS] = {-1, -1, -1, -1};
    const struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    if (rights)
        memcpy(descriptors, CMSG_DATA(rights), rights->cmsg_len - CMSG_LEN(0));
    bool started = rights && start(self, order.plan_size, descriptors);
    for (int i = 0; i < QL_WARDEN_DESCRIPTORS; i++)
        ql_close_descriptor(&descriptors[i]);
    return started;
}

static void serve(warden *self) {
    for (;;) {
        struct pollfd watched[] = {{HOST, POLLIN, 0}, {self->signals, POLLIN, 0}};
        poll(watched, 2, -1);
        reap(self);
        if (self->owes_news && !self->program)
            end_all(self);
        if (watched[0].revents && !obey(self))
            return;
    }
}

/* Gives an errno, or 0. On failure `home` is the place that was tried. */
static int make_home(char home[PATH_MAX]) {
    const char *place = getenv("TMPDIR");
    place = place && *place ? place : "/tmp";
    char real[PATH_MAX];
    if (realpath(place, real) && ql_path_join(home, real, "quadlink-XXXXXX") == QL_OK && mkdtemp(home))
        return 0;
    int error = errno ? errno : ENAMETOOLONG;
    snprintf(home, PATH_MAX, "%s", place);
    return error;
}

_Noreturn void ql_warden_main(void) {
    if (!ql_close_descriptors_from(QL_WARDEN_IMAGE))
        _exit(EXIT_FAILURE);
    sigset_t heeded;
    sigemptyset(&heeded);
    for (int number = 1; number < NSIG; number++)
        if (number == SIGCHLD || ql_is_stop_signal(number))
            sigaddset(&heeded, number);
    warden self = {.signals = signalfd(-1, &heeded, SFD_CLOEXEC | SFD_NONBLOCK)};
    if (self.signals < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) != 0)
        _exit(EXIT_FAILURE);
    char home[PATH_MAX] = "";
    self.news.error = make_home(home);
    tell(&self.news, sizeof self.news);
    tell(home, sizeof home);
    if (self.news.error)
        _exit(EXIT_FAILURE);
    serve(&self);
    end_all(&self);
    ql_tree_remove(home);
    _exit(EXIT_SUCCESS);
}
