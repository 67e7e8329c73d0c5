/* How Quadlink's calls report failure. They never exit, abort or print. */
#ifndef QUADLINK_STATUS_H
#define QUADLINK_STATUS_H

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    QL_OK,
    QL_TIMEOUT,   /* the deadline passed; a message was not delivered */
    QL_CLOSED,    /* the channel is closed */
    QL_CANCELLED, /* the caller's group was cancelled; a message was not delivered */
    QL_LINK_DOWN, /* the link's peer is lost; whether a message arrived is unknown */
    QL_DEADLOCK,  /* nothing can ever run again */
    QL_TOO_BIG,   /* a message does not fit its buffer, or passes the limit on size */
    QL_MISUSE,    /* the call breaks its contract, as a second sender on a plain channel does */
    QL_NO_MEMORY,
    QL_INVALID,    /* bad input: a file, a setting or a message */
    QL_SYSTEM,     /* the operating system refused */
    QL_FAILED,     /* the work itself failed */
    QL_UNCONFIRMED /* a send gave up on a host that does not answer; the message arrives once or not at all */
} ql_status;

/* The constant's name, such as "QL_TIMEOUT". */
const char *ql_status_name(ql_status status);

/* The place and cause of this process's last failure, or this thread's outside a runtime. After ql_run
 * returns QL_DEADLOCK it is the deadlock report. Never NULL; valid until the caller's next failure. */
const char *ql_error_text(void);

#ifdef __cplusplus
}
#endif

#endif
