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
    QL_NOTE_INPUT_CLOSED
} ql_note_kind;

typedef struct {
    ql_note_kind kind;
    int pair;
    ql_time held_ns; /* in a verdict: how long the offer lay at the receiving host */
} ql_note;

/* NULL if memory is short. */
ql_message *ql_note_encode(ql_note note);
/* False if the bytes are not a note. */
bool ql_note_decode(const void *data, size_t size, ql_note *note);

#endif
