#include "process/warden.h"

#include "files/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_rwlock_t starting = PTHREAD_RWLOCK_INITIALIZER;
static atomic_uint living;

void ql_wardens_hold(void) {
    pthread_rwlock_rdlock(&starting);
}

void ql_wardens_allow(void) {
    pthread_rwlock_unlock(&starting);
}

/* The usual limit of 1,024 would stop a large machine at about a hundred nodes. */
static void allow_descriptors(unsigned wardens) {
    enum { FOR_EACH_NODE = 12, FOR_THE_REST = 512 };
    ql_allow_descriptors(FOR_THE_REST + (size_t)wardens * FOR_EACH_NODE);
}

/* In a session of its own, it is spared the terminal's Ctrl-C and a kill of the host's process group. It
 * gives an errno, or 0. */
static int spawn(int socket, pid_t *pid) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t all;
    sigfillset(&all);
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    posix_spawnattr_setsigmask(&attributes, &all);
    posix_spawnattr_setsigdefault(&attributes, &all);
    bool planned = posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO) == 0 &&
                   posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0) == 0 &&
                   posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO) == 0 &&
                   posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1) == 0;
    int error = planned ? posix_spawn(pid, QL_OWN_PROGRAM, &actions, &attributes,
                                      (char *[]){(char *)ql_warden_name, NULL}, environ)
                        : ENOMEM;
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error;
}

static int create(ql_warden *warden) {
    int ends[2];
    allow_descriptors(living + 1);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return errno;
    int error = spawn(ends[1], &warden->pid);
    close(ends[1]);
    if (error) {
        close(ends[0]);
        return error;
    }
    warden->socket = ends[0];
    living++;
    return 0;
}

ql_status ql_warden_open(ql_warden *warden) {
    *warden = (ql_warden){0};
    QL_TRY(ql_helper_check_possible());
    pthread_rwlock_wrlock(&starting);
    int error = create(warden);
    pthread_rwlock_unlock(&starting);
    if (error)
        return ql_fail(QL_SYSTEM, "cannot start a process for the fitness: %s", strerror(error));
    ql_warden_news news;
    char home[PATH_MAX];
    ql_status status = QL_OK;
    if (!ql_read_whole(warden->socket, &news, sizeof news) ||
        !ql_read_whole(warden->socket, home, sizeof home))
        status = ql_fail(QL_SYSTEM, "the process that was to start the fitness ended at once");
    else if (news.error)
        status = ql_fail(QL_SYSTEM, "cannot make a private folder in %s: %s; set TMPDIR to a better place",
                         home, strerror(news.error));
    if (status == QL_OK)
        memcpy(warden->home, home, sizeof home);
    else
        ql_warden_close(warden);
    return status;
}

static bool send_whole(int socket, const void *data, size_t size) {
    for (const char *at = data, *end = at + size; at < end;) {
        ssize_t sent = TEMP_FAILURE_RETRY(send(socket, at, (size_t)(end - at), MSG_NOSIGNAL));
        if (sent < 0)
            return false;
        at += sent;
    }
    return true;
}

void ql_warden_stop(const ql_warden *warden) {
    send_whole(warden->socket, &(ql_warden_order){QL_ORDER_STOP, 0}, sizeof(ql_warden_order));
}

void ql_warden_dismiss(const ql_warden *warden) {
    if (warden->pid)
        send_whole(warden->socket, &(ql_warden_order){QL_ORDER_LEAVE, 0}, sizeof(ql_warden_order));
}

void ql_warden_close(ql_warden *warden) {
    if (!warden->pid)
        return;
    shutdown(warden->socket, SHUT_WR);
    int wait_status = 0;
    TEMP_FAILURE_RETRY(waitpid(warden->pid, &wait_status, 0));
    if (WIFSIGNALED(wait_status) && warden->home[0])
        ql_tree_remove(warden->home);
    close(warden->socket);
    living--;
    *warden = (ql_warden){0};
}

static bool send_start(int socket, const ql_writer *plan, const int *descriptors) {
    size_t size =
        (size_t)(QL_WARDEN_DESCRIPTORS - (descriptors[QL_WARDEN_DESCRIPTORS - 1] < 0)) * sizeof(int);
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(QL_WARDEN_DESCRIPTORS * sizeof(int))] = {0};
    ql_warden_order order = {QL_ORDER_START, (uint32_t)plan->size};
    struct msghdr message = {.msg_iov = &(struct iovec){&order, sizeof order},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = CMSG_SPACE(size)};
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    *rights = (struct cmsghdr){.cmsg_len = CMSG_LEN(size), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), descriptors, size);
    return TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL)) == sizeof order &&
           send_whole(socket, plan->data, plan->size);
}

ql_status ql_warden_start(ql_warden *warden, const ql_writer *plan,
                          const int descriptors[QL_WARDEN_DESCRIPTORS]) {
    QL_TRY(ql_writer_status(plan));
    ql_warden_news news;
    if (!send_start(warden->socket, plan, descriptors) || !ql_read_whole(warden->socket, &news, sizeof news))
        return ql_fail(QL_SYSTEM, "cannot start the fitness: the process %s was killed", ql_warden_name);
    if (news.error)
        return ql_fail(QL_SYSTEM, "cannot start the fitness in %s: %s", ql_writer_text(plan),
                       strerror(news.error));
    warden->program = news.program;
    return QL_OK;
}

ql_warden_news ql_warden_await_end(ql_warden *warden) {
    ql_warden_news news;
    if (!ql_read_whole(warden->socket, &news, sizeof news)) {
        /* The program has died with its warden, but the rest of its group has not. */
        kill(-warden->program, SIGKILL);
        ql_warden_close(warden);
        news = (ql_warden_news){.wait_status = W_EXITCODE(0, SIGKILL)};
    }
    warden->program = 0;
    return news;
}
