/* Making a message from bytes that are already in memory. */
#ifndef QUADLINK_INTERNAL_MESSAGE_H
#define QUADLINK_INTERNAL_MESSAGE_H

#include <quadlink/runtime.h>

/* Wraps a buffer from malloc, such as a ql_writer's, without a copy; it may be NULL if `size` is 0. The
 * buffer is no longer the caller's in any case: if the result is NULL, for the reasons of ql_message_new, it
 * has been freed. */
ql_message *ql_message_adopt(void *malloced, size_t size);

/* A new message that holds a copy of the bytes. NULL as for ql_message_new. */
ql_message *ql_message_copy(const void *data, size_t size);

#endif
