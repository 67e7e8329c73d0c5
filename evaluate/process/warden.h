/* A warden is a small process that starts one node's programs, one at a time, and answers for all that they
 * leave. Whatever a program starts falls to the warden once its parent dies, even from another session. When
 * the host goes, however it goes, the warden ends them all and removes the node's private folder.
 *
 *     warden.c       the host's side
 *     warden_main.c  the warden's */
#ifndef EVALUATE_PROCESS_WARDEN_H
#define EVALUATE_PROCESS_WARDEN_H

#include "process/helper.h"

#include <quadlink/internal/codec.h>
#include <quadlink/internal/error.h>

#include <limits.h>
#include <sys/types.h>

typedef struct {
    pid_t pid;           /* 0 if there is no warden */
    pid_t program;       /* 0 unless one is running */
    int socket;          /* readable once that has ended */
    char home[PATH_MAX]; /* a private folder */
} ql_warden;

/* What the warden tells: first of its folder, and then of each program's start and end. */
typedef struct {
    int error; /* an errno, or 0 */
    pid_t program;
    int wait_status;
    bool signalled; /* since the start, the warden itself has been asked to stop, as the host then is too */
} ql_warden_news;

ql_status ql_warden_open(ql_warden *warden);
/* Tells it that there is no more work, and does not wait. A program that is running gets a second to leave.
 */
void ql_warden_dismiss(const ql_warden *warden);
/* Waits until it has cleaned up. Accepts a warden that is all zero. */
void ql_warden_close(ql_warden *warden);

enum { QL_WARDEN_DESCRIPTORS = 4 };

/* `plan` holds texts that each end with a zero byte: the working folder, the executable, its arguments, an
 * empty text, and its environment. The program gets `descriptors` as its 0, 1, 2 and 3; the last may be -1.
 */
ql_status ql_warden_start(ql_warden *warden, const ql_writer *plan,
                          const int descriptors[QL_WARDEN_DESCRIPTORS]);
/* The program and all that it started get SIGTERM, and half a second later SIGKILL. */
void ql_warden_stop(const ql_warden *warden);
/* Waits until they have all ended. If the warden itself was killed, it is closed and must be opened again. */
ql_warden_news ql_warden_await_end(ql_warden *warden);

/* No warden starts between these two. One that is starting holds a copy of each of the host's descriptors,
 * and a file that is open for writing anywhere cannot be executed. */
void ql_wardens_hold(void);
void ql_wardens_allow(void);

/* ---- Between the two sides ---- */

typedef enum { QL_ORDER_START, QL_ORDER_STOP, QL_ORDER_LEAVE } ql_order_kind;

/* A start carries the descriptors, and its plan follows. */
typedef struct {
    uint32_t kind, plan_size;
} ql_warden_order;

#endif
