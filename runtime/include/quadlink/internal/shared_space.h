/* An object space that the hosts of a run share. The root keeps it. Every other host has a remote space,
 * whose calls travel as messages to that host's client on the root. The caller carries the messages, each way
 * in order, and loses none until it gives the host up for good. */
#ifndef QUADLINK_INTERNAL_SHARED_SPACE_H
#define QUADLINK_INTERNAL_SHARED_SPACE_H

#include <quadlink/objects.h>

/* Copies a message, which is given in two parts, and sends it on. It is called on any thread, and must not
 * wait or use the space. */
typedef void ql_space_send(void *context, const void *start, size_t start_size, const void *rest,
                           size_t rest_size);

/* ql_object_space_free leaves the spaces of this header alone, since nodes only borrow them. Each call that
 * makes something gives NULL if memory is short, and each that frees accepts NULL. */
ql_object_space *ql_shared_space_new(void);
void ql_shared_space_free(ql_object_space *space);

/* ---- On the root ---- */

typedef struct ql_space_client ql_space_client;

/* For a space from ql_shared_space_new, which must outlast it. */
ql_space_client *ql_space_client_new(ql_object_space *space, ql_space_send *send, void *context);
/* Acts on a message from the host, and never waits. QL_INVALID if it is damaged. */
ql_status ql_space_client_hear(ql_space_client *client, const void *message, size_t size);
/* Drops the host's waiting calls, and releases the entries that it holds. */
void ql_space_client_free(ql_space_client *client);

/* ---- On the other hosts ---- */

ql_object_space *ql_remote_space_new(ql_space_send *send, void *context);
/* Acts on a message from the root, and never waits. QL_INVALID if it is damaged. */
ql_status ql_remote_space_hear(ql_object_space *space, const void *message, size_t size);
/* From now on nothing is sent, and every call, waiting or later, fails. It may be repeated. */
void ql_remote_space_cut(ql_object_space *space);

/* ---- On a simulated machine ---- */

/* Stands for `space` on a node from which a message of n bytes takes `latency_ns` + n * `byte_ns`, either
 * way. */
ql_object_space *ql_delayed_space_new(ql_object_space *space, ql_time latency_ns, double byte_ns);

#endif
