/* What the two bridges of a link say to each other. Each note is one message of their stream. */
#ifndef RUNTIME_NET_NOTE_H
#define RUNTIME_NET_NOTE_H

#include <quadlink/internal/link.h>

typedef enum {
    /* From a pair's sending side. The message after an offer is what is offered. */
    QL_NOTE_OFFER = 1,
    QL_NOTE_BRIEF_OFFER, /* only for a receiver that waits already */
    QL_NOTE_WITHDRAW,    /* comes too late if the verdict is on its way */
    QL_NOTE_OUTPUT_CLOSED,
    /* From its receiving side: the verdict on an offer. The last may also come unasked. */
    QL_NOTE_DELIVERED,
    QL_NOTE_NOT_DELIVERED,
    QL_NOTE_INPUT_CLOSED,
    /* For a buffered output. */
    QL_NOTE_CAPACITY, /* the input is to hold this many messages */
    QL_NOTE_POST,     /* the next message goes into the input, which has room; it is also a credit */
    QL_NOTE_CREDIT,   /* this many messages have left the input in all */
    /* While a verdict is overdue: the question whether the peer's host runs at all, and its answer. */
    QL_NOTE_ENQUIRY,
    QL_NOTE_ALIVE
} ql_note_kind;

typedef struct {
    ql_note_kind kind;
    int pair;
    int64_t value; /* a count; in a verdict, the nanoseconds for which the offer lay at the receiving host */
} ql_note;

static inline bool ql_note_has_body(ql_note_kind kind) {
    return kind == QL_NOTE_OFFER || kind == QL_NOTE_BRIEF_OFFER || kind == QL_NOTE_POST;
}

static inline bool ql_note_is_verdict(ql_note_kind kind) {
    return kind >= QL_NOTE_DELIVERED && kind <= QL_NOTE_INPUT_CLOSED;
}

/* NULL if memory is short. */
ql_message *ql_note_encode(ql_note note);
/* False if the bytes are not a note. */
bool ql_note_decode(const void *data, size_t size, ql_note *note);

#endif
