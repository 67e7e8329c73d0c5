#include "process/warden.h"

#include "process/helper.h"

#include <quadlink/internal/descriptor_limit.h>
#include <quadlink/internal/tree.h>

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_rwlock_t starting = PTHREAD_RWLOCK_INITIALIZER;

void ql_wardens_hold(void) {
    pthread_rwlock_rdlock(&starting);
}

void ql_wardens_allow(void) {
    pthread_rwlock_unlock(&starting);
}

static ql_status create(ql_warden *warden) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return ql_fail(QL_SYSTEM, "cannot start a process for the fitness: %m");
    ql_status status = ql_helper_start_warden(ends[1], &warden->pid);
    close(ends[1]);
    if (status != QL_OK) {
        close(ends[0]);
        return status;
    }
    ql_descriptors_restore_limit(warden->pid);
    warden->socket = ends[0];
    return QL_OK;
}

/* Waits for the warden to end, and gives its wait status. */
static int reap(ql_warden *warden) {
    shutdown(warden->socket, SHUT_WR);
    int wait_status = 0;
    TEMP_FAILURE_RETRY(waitpid(warden->pid, &wait_status, 0));
    if (WIFSIGNALED(wait_status) && warden->home[0])
        ql_tree_remove(warden->home);
    close(warden->socket);
    *warden = (ql_warden){0};
    return wait_status;
}

static ql_status refuse_early_end(int wait_status) {
    bool killed = WIFSIGNALED(wait_status);
    return ql_fail(QL_SYSTEM,
                   "the process " QL_WARDEN_NAME
                   ", which starts the fitness, ended at once with %s %d; see that "
                   "LD_PRELOAD and LD_LIBRARY_PATH let ordinary programs start",
                   killed ? "signal" : "status", killed ? WTERMSIG(wait_status) : WEXITSTATUS(wait_status));
}

ql_status ql_warden_open(ql_warden *warden) {
    *warden = (ql_warden){0};
    pthread_rwlock_wrlock(&starting);
    ql_status status = create(warden);
    pthread_rwlock_unlock(&starting);
    QL_TRY(status);
    ql_warden_news news;
    char home[PATH_MAX];
    if (!ql_read_whole(warden->socket, &news, sizeof news) ||
        !ql_read_whole(warden->socket, home, sizeof home))
        return refuse_early_end(reap(warden));
    if (news.error) {
        reap(warden);
        return ql_fail(QL_SYSTEM, "cannot make a private folder in %s: %s; set TMPDIR to a better place",
                       home, strerror(news.error));
    }
    memcpy(warden->home, home, sizeof home);
    return QL_OK;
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
    if (warden->pid)
        reap(warden);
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
        return ql_fail(QL_SYSTEM, "cannot start the fitness: the process " QL_WARDEN_NAME " was killed");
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
