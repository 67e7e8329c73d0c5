/* Everything that happens to a host arrives at its desk as a letter. One process, the desk's owner, reads the
 * letters in order, and it alone touches the host's state. Whatever must wait (accepting, dialling,
 * receiving) is left to helper processes, so that no peer can hold the owner up. */
#ifndef CLUSTER_DESK_H
#define CLUSTER_DESK_H

#include "memo.h"

#include <quadlink/internal/mailbox.h>
#include <quadlink/internal/net.h>
#include <sys/queue.h>

typedef struct ql_desk ql_desk;

/* A connection, with its stream of memos. It lasts until the letter after its QL_MEMO_CLOSED is taken. */
typedef struct ql_contact {
    ql_desk *desk;
    ql_connection *connection;
    ql_stream *memos;
    ql_time deadline;       /* for its first memo */
    bool dropped;           /* the owner hears no more of it */
    uint64_t pair;          /* a neighbour's; otherwise 0 */
    struct ql_host *member; /* on the root, once the host is admitted */
    LIST_ENTRY(ql_contact) entry;
} ql_contact;

typedef struct {
    ql_memo memo;
    ql_contact *from; /* NULL: this host */
    ql_message *message;
} ql_letter;

struct ql_desk {
    ql_exchange *exchange; /* NULL on a host that is alone */
    ql_time timeout;
    bool is_root;
    ql_mailbox *letters; /* closed when one was lost for want of memory */
    ql_group *helpers;
    LIST_HEAD(, ql_contact) contacts;
    ql_letter *current;
};

/* For a desk with its first three fields set. It accepts connections if the exchange listens. */
ql_status ql_desk_open(ql_desk *desk);
/* Stops the helpers, sends `farewell`, which may be NULL, to every contact, and closes their connections.
 * Others may still post and send. It may be repeated. */
void ql_desk_close(ql_desk *desk, const ql_memo *farewell);
/* Once it is closed, and nobody uses it. Accepts one that was never opened. */
void ql_desk_clear(ql_desk *desk);

/* The letter lasts until the next is taken. */
ql_status ql_desk_take(ql_desk *desk, ql_time deadline, const ql_letter **letter);

/* Any process may call these two, and any thread the first. They never wait; a failure reaches the owner as
 * the loss of the contact, or as its own failure. */
void ql_desk_post(ql_desk *desk, const ql_memo *memo);
/* With NULL it posts. */
void ql_desk_send(ql_desk *desk, ql_contact *contact, const ql_memo *memo);

/* Dials the root, and waits for it. */
ql_status ql_desk_dial_root(ql_desk *desk, const char *addresses, ql_time deadline, ql_contact **root);
/* Obeys QL_MEMO_DIAL without waiting. QL_MEMO_REACHED follows. */
ql_status ql_desk_dial_neighbour(ql_desk *desk, const ql_memo *order);

/* Closes the connection, after what has been sent. The caller forgets the contact. */
void ql_contact_drop(ql_contact *contact);

#endif
