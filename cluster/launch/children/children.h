/* The programs that this one has started, and one thread that starts them, reads their output and reaps them.
 *
 * Each has a session of its own, so the terminal's Ctrl-C does not reach it, and unless it may outlive
 * this program, the kernel kills its whole group if this program dies. */
#ifndef CLUSTER_LAUNCH_CHILDREN_CHILDREN_H
#define CLUSTER_LAUNCH_CHILDREN_CHILDREN_H

#include "launch/orders.h"

typedef struct ql_children ql_children;

typedef struct {
    /* Takes each whole line, with its label, for descriptor 1 or 2. With NULL, plain lines are said instead.
     */
    void (*print)(int stream, const char *line, size_t size, void *context);
    void *context;
    const ql_launch_callbacks *callbacks; /* hears of crashes */
    bool may_outlive;                     /* they end by themselves once this program has died */
} ql_children_settings;

/* With room for `capacity` of them. */
ql_status ql_children_new(const ql_children_settings *settings, int capacity, ql_children **children);
/* Before ql_children_start. Orders for seat 0 make the root of `quadlink launch`, which keeps this program's
 * stdin. `number` names the host in labels. `host` must outlast the children. */
ql_status ql_children_add(ql_children *children, int number, const ql_listed_host *host,
                          const char *const *command, const ql_orders *orders);
ql_status ql_children_start(ql_children *children);

typedef struct {
    bool entered, ended;
    bool is_down;    /* it ended because its machine is out of reach */
    int exit_status; /* as a shell would give it */
} ql_child_state;

/* By the order in which they were added. */
ql_child_state ql_children_state(ql_children *children, int index);
/* QL_FAILED, with the likely cause, if it has ended. */
ql_status ql_children_check(ql_children *children, int index);
/* Whether some host fills that child's seat: the child itself, or one that has outlived it. It never waits.
 */
void ql_children_note_seat(ql_children *children, int index, bool filled);
/* From now on a child whose seat is vacant is started again, at growing intervals. */
void ql_children_keep_seats_filled(ql_children *children);
/* Sends the signal to those that run. Their deaths are then no crash. */
void ql_children_signal(ql_children *children, int number);

/* Gives them `patience` to end by themselves, then ends their stdin, and soon after kills them; one that is
 * stopped is killed at once. Gives the exit status of the first that crashed, or 0. Accepts NULL. */
int ql_children_free(ql_children *children, ql_time patience);
/* Before that: if they may outlive this program, they are left running, as if it had died. Accepts NULL. */
void ql_children_abandon(ql_children *children);

#endif
