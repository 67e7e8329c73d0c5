#include "channel/poller.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { READING, WRITING, EVENTS_AT_ONCE = 64 };

ql_status ql_descriptor_poll(int descriptor, ql_readiness readiness) {
    struct pollfd asked = {.fd = descriptor, .events = readiness == QL_READABLE ? POLLIN : POLLOUT};
    int earlier = errno;
    while (poll(&asked, 1, 0) < 0)
        if (errno != EINTR)
            return ql_fail(QL_SYSTEM, "cannot poll descriptor %d: %s", descriptor, strerror(errno));
    errno = earlier;
    if (descriptor < 0 || asked.revents & POLLNVAL)
        return ql_fail(QL_MISUSE, "cannot wait for descriptor %d, which is not open", descriptor);
    return asked.revents ? QL_OK : QL_TIMEOUT;
}

/* ---- The caller of these holds the mutex ---- */

static ql_descriptor_point *pair_for(ql_poller *poller, int descriptor) {
    size_t index = (size_t)descriptor;
    if (index >= poller->count) {
        if (fcntl(descriptor, F_GETFD) < 0) /* a wild number must not size the table */
            return NULL;
        size_t count = 2 * index + 1;
        ql_descriptor_point **points = reallocarray(poller->points, count, sizeof(ql_descriptor_point *));
        if (!points)
            return NULL;
        poller->points = points;
        while (poller->count < count)
            points[poller->count++] = NULL;
    }
    if (!poller->points[index])
        poller->points[index] = calloc(2, sizeof(ql_descriptor_point));
    return poller->points[index];
}

/* 0, or the system's error. */
static int arm(ql_poller *poller, int descriptor) {
    ql_descriptor_point *pair = poller->points[descriptor];
    uint32_t wanted = (ql_peek(&pair[READING].point.first) ? EPOLLIN : 0) |
                      (ql_peek(&pair[WRITING].point.first) ? EPOLLOUT : 0);
    struct epoll_event event = {.events = wanted | EPOLLONESHOT, .data.fd = descriptor};
    bool armed = !wanted || epoll_ctl(poller->epoll, EPOLL_CTL_MOD, descriptor, &event) == 0 ||
                 (errno == ENOENT && epoll_ctl(poller->epoll, EPOLL_CTL_ADD, descriptor, &event) == 0);
    return armed ? 0 : errno;
}

/* ---- The thread ---- */

static void wake_all(ql_descriptor_point *at) {
    ql_lock_take(&at->point.lock);
    ql_point_release_all(&at->point, QL_OK);
}

static void report(ql_poller *poller, int descriptor, uint32_t events) {
    pthread_mutex_lock(&poller->mutex);
    ql_descriptor_point *pair = poller->points[descriptor];
    pthread_mutex_unlock(&poller->mutex);
    if (events & ~(uint32_t)EPOLLOUT)
        wake_all(&pair[READING]);
    if (events & ~(uint32_t)EPOLLIN)
        wake_all(&pair[WRITING]);
    /* One event ends the watch for both directions. If it cannot be renewed, the waiters find out why. */
    pthread_mutex_lock(&poller->mutex);
    int failure = arm(poller, descriptor);
    pthread_mutex_unlock(&poller->mutex);
    if (failure) {
        wake_all(&pair[READING]);
        wake_all(&pair[WRITING]);
    }
}

static void *watch(void *arg) {
    ql_poller *poller = arg;
    for (;;) {
        struct epoll_event events[EVENTS_AT_ONCE];
        int count = epoll_wait(poller->epoll, events, EVENTS_AT_ONCE, -1);
        for (int i = 0; i < count; i++) {
            if (events[i].data.fd < 0)
                return NULL;
            report(poller, events[i].data.fd, events[i].events);
        }
    }
}

/* The caller holds the mutex. 0, or the system's error. */
static int start(ql_poller *poller) {
    struct epoll_event stopping = {.events = EPOLLIN, .data.fd = -1};
    poller->epoll = epoll_create1(EPOLL_CLOEXEC);
    if (poller->epoll < 0)
        return errno;
    poller->stop = eventfd(0, EFD_CLOEXEC);
    int failure = poller->stop < 0 || epoll_ctl(poller->epoll, EPOLL_CTL_ADD, poller->stop, &stopping) != 0
                      ? errno
                      : pthread_create(&poller->thread, NULL, watch, poller);
    poller->started = !failure;
    if (failure && poller->stop >= 0)
        close(poller->stop);
    if (failure)
        close(poller->epoll);
    return failure;
}

/* ---- Calls ---- */

ql_descriptor_point *ql_poller_point(ql_poller *poller, int descriptor, ql_readiness readiness) {
    pthread_mutex_lock(&poller->mutex);
    ql_descriptor_point *pair = pair_for(poller, descriptor);
    pthread_mutex_unlock(&poller->mutex);
    return pair ? &pair[readiness == QL_READABLE ? READING : WRITING] : NULL;
}

ql_status ql_poller_watch(ql_poller *poller, int descriptor) {
    int earlier = errno;
    pthread_mutex_lock(&poller->mutex);
    int failure = poller->started ? 0 : start(poller);
    if (!failure)
        failure = arm(poller, descriptor);
    pthread_mutex_unlock(&poller->mutex);
    errno = earlier;
    return failure ? ql_fail(QL_SYSTEM, "cannot wait for descriptor %d: %s", descriptor, strerror(failure))
                   : QL_OK;
}

void ql_poller_close(ql_poller *poller) {
    if (poller->started) {
        eventfd_write(poller->stop, 1);
        pthread_join(poller->thread, NULL);
        close(poller->stop);
        close(poller->epoll);
    }
    for (size_t i = 0; i < poller->count; i++) {
        for (int way = READING; poller->points[i] && way <= WRITING; way++)
            ql_point_retire(&poller->points[i][way].point);
        free(poller->points[i]);
    }
    free(poller->points);
    pthread_mutex_destroy(&poller->mutex);
}
