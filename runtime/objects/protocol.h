/* The messages between a remote space and its client on the root. Each begins with a heading.
 *
 * The root treats every take as a hold, which the host commits at once. So a host whose caller has stopped
 * waiting can still give the entry back, in its old place. */
#ifndef RUNTIME_OBJECTS_PROTOCOL_H
#define RUNTIME_OBJECTS_PROTOCOL_H

#include <quadlink/runtime.h>

/* For a heading and what follows it. The rest is left to whoever carries the message. */
#define QL_SPACE_MESSAGE_LIMIT (QL_MESSAGE_LIMIT - 256)

typedef enum {
    QL_SPACE_ASK,      /* then the mode, the capacity, the kind, and each field's offset and bytes */
    QL_SPACE_WITHDRAW, /* if `subject` still waits, it is answered with QL_TIMEOUT */
    QL_SPACE_RELEASE,  /* `subject` is over, whether it waits, holds an entry, or has ended already */
    QL_SPACE_COMMIT,   /* of what `subject` holds, unless that is 0; then each new entry's kind and bytes */
    QL_SPACE_CLOSE
} ql_space_verb;

typedef struct {
    uint64_t verb;
    uint64_t call;    /* a number that the host never uses again, or 0 if it wants no answer */
    uint64_t subject; /* the `call` of an earlier QL_SPACE_ASK */
} ql_space_question;

/* After QL_OK, `size` bytes follow. */
typedef struct {
    uint64_t call, status, size;
} ql_space_answer;

#endif
