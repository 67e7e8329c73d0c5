/* Waiting for the output of many children, at a cost that does not grow with those that say nothing.
 *
 * Each stream is armed for one event at a time. A closed descriptor stays in the set for as long as a fork of
 * this program has a copy, and would otherwise be reported without end. */
#include "launch/children/child.h"

#include <errno.h>
#include <sys/epoll.h>

bool ql_watch_arm(int watch, int descriptor, ql_child_stream *stream) {
    struct epoll_event event = {EPOLLIN | EPOLLONESHOT, {.ptr = stream}};
    return descriptor < 0 || epoll_ctl(watch, EPOLL_CTL_MOD, descriptor, &event) == 0 ||
           (errno == ENOENT && epoll_ctl(watch, EPOLL_CTL_ADD, descriptor, &event) == 0);
}

void ql_watch_child(int watch, ql_child *child) {
    for (ql_child_stream *stream = child->streams; stream < child->streams + 2; stream++) {
        if (stream->is_watched)
            continue;
        stream->is_watched = stream->descriptor >= 0 && ql_watch_arm(watch, stream->descriptor, stream);
        if (!stream->is_watched)
            ql_child_read(stream);
    }
}

bool ql_watch_wait(int watch, pthread_mutex_t *lock, ql_time longest, ql_time *waited) {
    enum { MOST_EVENTS = 64 };
    struct epoll_event events[MOST_EVENTS];
    pthread_mutex_unlock(lock);
    ql_time before = ql_now();
    int count =
        epoll_wait(watch, events, MOST_EVENTS, (int)((longest + QL_MILLISECOND - 1) / QL_MILLISECOND));
    pthread_mutex_lock(lock);
    *waited = ql_now() - before;
    bool has_news = false;
    for (int i = 0; i < count; i++) {
        ql_child_stream *stream = events[i].data.ptr;
        if (!stream) {
            has_news = true;
            continue;
        }
        bool had_entered = stream->child->entered;
        ql_child_read(stream);
        stream->is_watched = stream->descriptor >= 0 && ql_watch_arm(watch, stream->descriptor, stream);
        has_news |= !stream->is_watched || stream->child->entered != had_entered;
    }
    return has_news;
}
