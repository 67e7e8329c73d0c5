/* What two hosts send each other, apart from any socket. docs/formats.md has the layout. */
#ifndef RUNTIME_NET_FRAME_H
#define RUNTIME_NET_FRAME_H

#include "net/connection.h"

enum { QL_FRAME_LIMIT = 64 << 10, QL_WIRE_GREETING_SIZE = 20 };

#define QL_FAREWELL "FAREWELL"
#define QL_FAREWELL_SIZE (sizeof QL_FAREWELL - 1)

/* Every version begins its greeting like this. */
typedef struct {
    uint32_t version;
    uint64_t id;
} ql_wire_greeting;

void ql_wire_greeting_write(ql_wire_greeting greeting, unsigned char bytes[QL_WIRE_GREETING_SIZE]);
/* False if the bytes are not a greeting. */
bool ql_wire_greeting_read(const void *data, size_t size, ql_wire_greeting *greeting);
bool ql_is_farewell(const void *data, size_t size);

/* The count of one connection's frames. All zero is a new connection's. */
typedef struct {
    uint64_t sent, acknowledged; /* ours, and how many of them the peer says it has had */
    uint64_t received, reported; /* the peer's, and how many of them we have acknowledged */
    ql_time peer_timeout;        /* 0 until it has said */
} ql_framing;

/* The caller of these two holds the mutex of condition.h. */

/* Fills a frame from the outboxes as far as credit allows, and gives its size. That is 0 if there is nothing
 * to say, unless `ping` asks for a frame in any case. */
size_t ql_frame_write(ql_framing *framing, ql_connection *connection, ql_time timeout, bool ping,
                      unsigned char frame[QL_FRAME_LIMIT]);
/* Hands a frame's contents to the streams. Gives NULL, or why the connection cannot go on. */
const char *ql_frame_parse(ql_framing *framing, ql_connection *connection, const void *frame, size_t size);

#endif
