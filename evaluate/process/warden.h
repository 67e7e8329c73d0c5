/* A warden is a small process that starts one node's programs, one at a time, and ends whatever they leave
 * running. A process that a program started becomes the warden's child once its parent dies, even in another
 * session. When the host ends, for whatever reason, the warden ends them all and removes the node's private
 * folder. This is the host's side, and helper/warden.c is the warden's. */
#ifndef EVALUATE_PROCESS_WARDEN_H
#define EVALUATE_PROCESS_WARDEN_H

#include "process/protocol.h"

#include <quadlink/internal/codec.h>
#include <quadlink/internal/descriptors.h>
#include <quadlink/internal/error.h>

typedef struct {
    pid_t pid;           /* 0 if there is no warden */
    pid_t program;       /* 0 unless one is running */
    int socket;          /* readable once that has ended */
    char home[PATH_MAX]; /* a private folder */
} ql_warden;

ql_status ql_warden_open(ql_warden *warden);
/* Tells it that there is no more work, and does not wait. A program that is running gets a second to leave.
 * The private folder stays until the warden is closed.
 */
void ql_warden_dismiss(const ql_warden *warden);
/* Waits until it has cleaned up. Accepts a warden that is all zero. */
void ql_warden_close(ql_warden *warden);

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

#endif
