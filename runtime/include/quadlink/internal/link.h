/* One end of a link between two nodes. It carries a few independent pairs of channels: what one end sends on
 * a pair's output, the other receives on that pair's input.
 *
 * An end is unjoined, joined or down. While it is unjoined its channels wait, as for a slow partner, and
 * carry on when it is joined. While it is down they answer QL_LINK_DOWN, and are ready guards in an ALT.
 * The channels belong to the end, and keep their addresses through every change of peer. Closing an output
 * closes the peer's input, and the reverse, until the end is reset; a channel that was closed before the link
 * went down still answers QL_CLOSED. */
#ifndef QUADLINK_INTERNAL_LINK_H
#define QUADLINK_INTERNAL_LINK_H

#include <quadlink/internal/wire_clock.h>

enum { QL_PAIR_USER, QL_PAIR_COLLECTIVES, QL_PAIR_FARM, QL_LINK_PAIRS };

typedef struct ql_link ql_link;

/* An unjoined end. NULL if memory is short. */
ql_link *ql_link_new(void);
/* Nobody may be using this end's channels. Its peer, if it has one, goes down. Accepts NULL. */
void ql_link_free(ql_link *end);

ql_channel *ql_link_input(ql_link *end, int pair);
ql_channel *ql_link_output(ql_link *end, int pair);

#define QL_LINK_CAPACITY_LIMIT 65536

/* Lets `capacity` messages be sent on the pair's output before any is received. It concerns this direction
 * alone, needs no call at the peer, and holds for later peers too. It may come at any time, and never lowers
 * the capacity. A send's QL_OK then means only that the message is on its way. What has reached the peer's
 * input is received before QL_CLOSED or QL_LINK_DOWN, and a close follows all that was sent.
 *
 * Between hosts such a send waits for no answer, as long as the peer is known to have room. A capacity of 4
 * is enough for that when both ends send and receive in step. */
ql_status ql_link_buffer_output(ql_link *end, int pair, size_t capacity);

/* Joins two unjoined ends on one host. Messages cross without a copy, as on a plain channel. */
ql_status ql_link_join_memory(ql_link *a, ql_link *b);

/* Takes the end and its peer down, and wakes whoever waits on them. It may be repeated, on any thread. */
void ql_link_fail(ql_link *end);
bool ql_link_is_down(const ql_link *end);
/* Makes an end that is down unjoined again, with open, empty channels. QL_MISUSE if it is not down. */
ql_status ql_link_reset(ql_link *end);

/* Before the end is joined: gives it a clock, which several ends may share, for the time that it spends on
 * copying messages and on putting them on the wire. Waiting for a partner is left out, and so is a link in
 * memory. */
void ql_link_set_wire_clock(ql_link *end, ql_wire_clock *clock);

/* How the outputs of an end reach a peer that is not in this host's memory. */
typedef struct {
    /* Runs in the sending process, one call at a time for each pair, and may wait. The bytes are lent until
     * it returns. QL_TIMEOUT and QL_CANCELLED must mean that nothing was delivered. `capacity` is the
     * output's, which the transport gives to the peer's input. */
    ql_status (*send)(void *context, const void *data, size_t size, size_t capacity, ql_time deadline);
    /* The output was closed. Called at most once, on any thread; it must not wait, call ql_link_* or close
     * another output, and must see that a `send` that is under way returns. */
    void (*close)(void *context);
    /* The end has gone down. Called once, with the first pair's context, under the rules of `close`. */
    void (*fail)(void *context);
} ql_transport;

/* Joins an unjoined end to a transport, with a context for each pair's output. The table and the contexts
 * must last until the end is down and its senders have returned. The inputs stay ordinary channels, on which
 * the transport's own processes send what arrives. */
ql_status ql_link_join_transport(ql_link *end, const ql_transport *transport,
                                 void *const contexts[QL_LINK_PAIRS]);
/* For an end that is down: waits, even in a cancelled process, until no sender is inside its transport. */
void ql_link_await_senders(ql_link *end);
/* NULL if it has none. */
ql_wire_clock *ql_link_wire_clock(const ql_link *end);

#endif
