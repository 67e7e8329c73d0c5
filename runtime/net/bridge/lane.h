/* A bridge makes a stream behave as a link in memory does. It has a lane for each pair of channels.
 *
 * A sender offers its message and waits for the verdict. At the other host a courier process offers it on the
 * link's input in the sender's stead, so the rendezvous is a real one, and only that host decides whether it
 * took place. One reader process hands out what arrives, and never waits for a partner.
 *
 * A buffered output has its buffer in the peer's input. A sender that knows of room there posts its message,
 * and waits for nothing. One that knows of none makes an offer, which the input accepts once it has room. So
 * credit only saves time, and may come late: it never decides whether a send succeeds.
 *
 * Each pair has at most one offer open in each direction, and nothing is posted while it is. With the
 * capacity, that bounds what a bridge holds.
 *
 *     bridge.c     the reader, and a bridge's beginning and end
 *     sending.c    offers and posts, and the wait for a verdict
 *     receiving.c  the courier, verdicts and credit
 *     lane.c       what both sides need */
#ifndef RUNTIME_NET_BRIDGE_LANE_H
#define RUNTIME_NET_BRIDGE_LANE_H

#include "channel/channel.h"
#include "net/connection.h"
#include "net/note.h"

/* The mutex of condition.h guards all that changes, except `couriers`, which is the reader's. */
typedef struct {
    ql_bridge *bridge;
    int pair;

    bool undecided; /* our offer is open, though its sender may have given up */
    ql_status verdict;
    ql_time offered_at;
    size_t offered_size;
    ql_condition decided;
    bool closed;               /* our output is, and the peer has been told */
    size_t capacity;           /* of the peer's input, as we have told it */
    int64_t accepted, cleared; /* our messages that it holds or will, and those known to have left it */

    ql_queued_message *offer; /* the peer's, until its verdict; the courier may have given its message away */
    bool brief;
    bool paid; /* belongs to whoever presents the offer */
    ql_condition offered;
    ql_group *couriers;          /* of one, made when it is needed, and cancelled to withdraw */
    size_t input_capacity;       /* as the peer has told us */
    int64_t deposited, credited; /* its messages that went into our input, and those we said have left it */
} ql_bridge_lane;

struct ql_bridge {
    ql_link *end;
    ql_stream *stream;
    ql_processor *processor;
    ql_group *group; /* the reader's */
    void (*on_down)(void *arg);
    void *arg;
    atomic_bool failed_here, freeing;

    /* The mutex guards the rest, and the wire clock. */
    double best_crossing_ns, best_byte_ns; /* the quickest crossing, and for each byte; 0 before the first */
    uint64_t arrivals;
    bool body_is_next; /* to arrive */
    bool is_counted;   /* in the host's ql_link_traffic */
    int64_t balance;   /* notes sent, less notes heard */
    ql_bridge_lane lanes[QL_LINK_PAIRS];
};

/* ---- lane.c; the caller of all but the first holds the mutex ---- */

/* A modelled processor's part in moving a message. */
ql_status ql_bridge_pay(const ql_bridge *bridge, size_t size);
/* Takes `body` over, if there is one. For a note that a process awaits it may free the mutex meanwhile, as
 * ql_stream_post_directly does. */
ql_status ql_lane_say(ql_bridge_lane *way, ql_note_kind kind, int64_t value, ql_queued_message *body);
/* How many of the peer's messages are known to have left our input. */
int64_t ql_lane_cleared_here(const ql_bridge_lane *way);
/* For each message that is sent or arrives, other than a note. */
void ql_bridge_note_size(ql_bridge *bridge, size_t size);
/* For a lane that begins to stream. */
void ql_keep_freed_memory(void);
/* Enters the bridge in the host's traffic, or takes it out. */
void ql_bridge_set_counted(ql_bridge *bridge, bool is_counted);
/* With 1 for a note that is sent, and -1 for one that is heard. A body counts as a note of its own,
 * or hosts that wait for a long one would seem deadlocked. */
void ql_bridge_count_note(ql_bridge *bridge, int change);
ql_link_traffic ql_link_traffic_so_far(void);

/* ---- sending.c ---- */

/* As in ql_transport, with a lane for the context. */
ql_status ql_lane_send(void *context, const void *data, size_t size, size_t capacity, ql_time deadline);
void ql_lane_hear_verdict(ql_bridge_lane *way, const ql_note *note, ql_time arrived_at);
/* The caller of these two holds the mutex. */
void ql_lane_hear_credit(ql_bridge_lane *way, int64_t cleared);
void ql_lane_decide(ql_bridge_lane *way, ql_status verdict);

/* ---- receiving.c; these are the reader's ---- */

ql_status ql_lane_hear_offer(ql_bridge_lane *way, bool brief);
ql_status ql_lane_hear_post(ql_bridge_lane *way);
ql_status ql_lane_hear_capacity(ql_bridge_lane *way, int64_t capacity);
void ql_lane_hear_withdrawal(ql_bridge_lane *way);
void ql_lane_dismiss_courier(ql_bridge_lane *way);

#endif
