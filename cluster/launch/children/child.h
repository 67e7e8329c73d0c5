/* One started program. Its fields belong to the children's thread; others read them under the children's
 * lock. */
#ifndef CLUSTER_LAUNCH_CHILDREN_CHILD_H
#define CLUSTER_LAUNCH_CHILDREN_CHILD_H

#include "launch/children/children.h"
#include "launch/children/records.h"

#include <quadlink/internal/descriptors.h>

#include <pthread.h>
#include <sys/types.h>

enum { QL_LABEL_SIZE = 32 };

typedef struct ql_child ql_child;

typedef struct {
    ql_child *child;
    int number;     /* 1 or 2 */
    int descriptor; /* -1 unless it is open */
    bool is_watched;
    char label[QL_LABEL_SIZE];
    ql_record_reader reader;
} ql_child_stream;

struct ql_child {
    const ql_children_settings *settings;
    const ql_listed_host *host;
    char name[128]; /* "host 2 (lab1)" */
    const char *program;
    ql_writer words, orders; /* kept, in case it must be started again */
    bool is_root;
    int dropped_logins;
    ql_time starts_at; /* at the earliest */
    atomic_bool seat_is_filled;
    ql_time pause;     /* before it was last started again; 0 if it never was */
    ql_time filled_at; /* when its seat was seen to be filled, or 0 once that has been acted on */
    ql_time cut_at;    /* when its login is to be ended, because its host is lost; or 0 */
    bool is_missed;    /* the user has been told why it cannot start again */

    pid_t pid;        /* 0 until it starts */
    int lifeline;     /* our end of its orders' pipe, or -1 */
    int kill_pipe[2]; /* a pipe whose closing kills its group, or -1 */
    ql_child_stream streams[2];
    bool entered, admitted, spare, done; /* as its records say */
    bool signalled, ended, crashed;
    bool dismissed; /* it has been told not to outlive us */
    bool detached;  /* what it started is left alone */
    bool is_down, login_refused;
    bool login_dropped;     /* it ended because a busy server hung up */
    ql_writer early_stderr; /* its plain stderr before it entered, a line to each zero byte */
    char *failure;          /* in its own words, or ours if it could not be started */
    int exit_status;        /* as a shell would give it */
};

/* process.c */
/* On failure the child has ended, and `failure` says why. */
void ql_child_start(ql_child *child);
/* If it has ended: kills what it left behind, and gives true. With `kill_if_stopped` a stopped one soon has.
 */
bool ql_child_reap(ql_child *child, bool kill_if_stopped, int *wait_status);
/* Makes one that has ended as it was before it started. */
void ql_child_reset(ql_child *child);
void ql_child_signal(ql_child *child, int number);

/* restart.c */
/* If the child's seat is vacant, ends its login or plans its next start. */
void ql_child_keep_seat_filled(ql_child *child);
/* Makes one that has ended wait for its next start, a little longer each time. */
void ql_child_plan_restart(ql_child *child);

/* output.c */
/* Reads what the stream holds now, and closes it at its end. Gives whether there may be more at once. */
bool ql_child_read(ql_child_stream *stream);
/* Reads the rest, and says how it ended, or keeps that in `failure` if it never had its seat. */
void ql_child_conclude(ql_child *child, int wait_status);

/* watch.c; `watch` is an epoll descriptor */
/* For one event. The stream is NULL for a descriptor that only wakes the watcher. */
bool ql_watch_arm(int watch, int descriptor, ql_child_stream *stream);
/* Watches its open streams. Any that cannot be watched is read now instead. */
void ql_watch_child(int watch, ql_child *child);
/* Frees the lock while it waits, and then reads the streams that have something. Gives whether the children
 * should be looked at soon: one has entered or closed a stream, or the watcher was woken. */
bool ql_watch_wait(int watch, pthread_mutex_t *lock, ql_time longest, ql_time *waited);

#endif
