#include "process/timekeeper.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

struct ql_timekeeper {
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t freed; /* by CLOCK_MONOTONIC */
    ql_stopwatch watch;
    size_t sleepers;
    pthread_t thread;
    enum { NO_THREAD, READING, ENDED } state;
};

ql_timekeeper *ql_timekeeper_new(void) {
    ql_timekeeper *keeper = calloc(1, sizeof *keeper);
    if (!keeper)
        return NULL;
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&keeper->freed, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&keeper->lock, NULL);
    return keeper;
}

void ql_timekeeper_free(ql_timekeeper *keeper) {
    if (!keeper)
        return;
    pthread_mutex_lock(&keeper->lock);
    bool has_thread = keeper->state != NO_THREAD;
    pthread_cond_signal(&keeper->freed);
    pthread_mutex_unlock(&keeper->lock);
    if (has_thread)
        pthread_join(keeper->thread, NULL);
    pthread_cond_destroy(&keeper->freed);
    pthread_mutex_destroy(&keeper->lock);
    free(keeper);
}

static struct timespec timespec_of(ql_time time) {
    return (struct timespec){time / QL_SECOND, time % QL_SECOND};
}

static void *keep_reading(void *argument) {
    ql_timekeeper *keeper = argument;
    pthread_mutex_lock(&keeper->lock);
    while (keeper->sleepers > 0) {
        ql_stopwatch_read(&keeper->watch);
        struct timespec next = timespec_of(keeper->watch.read_at + QL_STOPWATCH_STEP);
        pthread_cond_timedwait(&keeper->freed, &keeper->lock, &next);
    }
    keeper->state = ENDED;
    pthread_mutex_unlock(&keeper->lock);
    return NULL;
}

/* False if no thread can be had. Otherwise gives the shared watch as it is now. */
static bool begin_sleep(ql_timekeeper *keeper, ql_stopwatch *shared) {
    pthread_mutex_lock(&keeper->lock);
    if (keeper->state == ENDED)
        pthread_join(keeper->thread, NULL);
    if (keeper->state != READING)
        keeper->state =
            pthread_create(&keeper->thread, NULL, keep_reading, keeper) == 0 ? READING : NO_THREAD;
    bool is_kept = keeper->state == READING;
    keeper->sleepers += is_kept;
    ql_stopwatch_read(&keeper->watch);
    *shared = keeper->watch;
    pthread_mutex_unlock(&keeper->lock);
    return is_kept;
}

static ql_stopwatch end_sleep(ql_timekeeper *keeper) {
    pthread_mutex_lock(&keeper->lock);
    keeper->sleepers--;
    ql_stopwatch_read(&keeper->watch);
    ql_stopwatch shared = keeper->watch;
    pthread_mutex_unlock(&keeper->lock);
    return shared;
}

static int poll_for(struct pollfd *watched, size_t count, ql_time patience) {
    struct timespec time = timespec_of(patience > 0 ? patience : 0);
    return ppoll(watched, count, &time, NULL);
}

int ql_timekeeper_poll(ql_timekeeper *keeper, ql_stopwatch *watch, struct pollfd *watched, size_t count,
                       ql_time patience) {
    const ql_time longest = 3600 * QL_SECOND;
    ql_stopwatch before;
    if (patience <= QL_STOPWATCH_STEP || !begin_sleep(keeper, &before))
        return poll_for(watched, count, patience < QL_STOPWATCH_STEP ? patience : QL_STOPWATCH_STEP);
    int ready = poll_for(watched, count, patience < longest ? patience : longest), error = errno;
    ql_stopwatch after = end_sleep(keeper);
    /* The host may also have been stopped between the caller's reading and the first shared one. */
    ql_time unwatched = before.read_at - watch->read_at;
    watch->behind += after.behind - before.behind + (unwatched > QL_STOPWATCH_STEP ? unwatched : 0);
    watch->read_at = after.read_at;
    errno = error;
    return ready;
}
