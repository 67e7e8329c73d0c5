/* The exchange with all neighbours.
 *
 * Each link has two slots at its receiving end, which the sender fills in turn without asking. Two are
 * enough: a node begins exchange k + 2 only once it has its neighbour's message k + 1, and the neighbour sent
 * that after it had emptied the slot of message k. So beginning never waits, on any wiring.
 *
 * A slot has one writer, which is the neighbour itself if the link is in memory, and one reader. Its `number`
 * hands it over. The reader sets `parked` before its last look, and the writer reads that after its change,
 * so one of them sees the other. The same holds between a node's `returned` and a message for it. */
#include "messages/exchange.h"

#include <quadlink/internal/error.h>
#include <quadlink/internal/event_count.h>
#include <quadlink/internal/pace.h>
#include <stdlib.h>
#include <string.h>

/* A node that parks is woken on its neighbour's thread, and must be stolen back. That takes microseconds,
 * which matter only after a wait shorter than this. */
#define LONGEST_SPIN (200 * QL_MICROSECOND)
enum { CACHE_LINE = 64, LOOKS_PER_READING = 16 };

typedef struct {
    _Alignas(CACHE_LINE) atomic_uint_fast64_t number; /* of the message in it, counted from 1 */
    size_t size;
    ql_message *storage; /* kept for later messages */
} slot;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it keeps threads off each other's cache lines */
typedef struct {
    slot slots[QL_LINKS][2];

    _Alignas(CACHE_LINE) atomic_bool parked;
    _Atomic ql_status failures[QL_LINKS]; /* why no more will come over a link that is not in memory */
    ql_event_count *changes;
    uint64_t arrived[QL_LINKS]; /* over such a link; belongs to its receiver */

    _Alignas(CACHE_LINE) atomic_bool in_call; /* whoever sets it owns the rest */
    atomic_uint_fast64_t begun[QL_LINKS];
    bool open, awaited[QL_LINKS];
} exchanges;

void ql_exchanges_free(void *part) {
    exchanges *own = part;
    if (!own)
        return;
    for (int i = 0; i < 2 * QL_LINKS; i++)
        ql_message_free(own->slots[i / 2][i % 2].storage);
    ql_event_count_free(own->changes);
    free(own);
}

static void *make_exchanges(ql_node *node) {
    (void)node;
    exchanges *made = aligned_alloc(_Alignof(exchanges), sizeof *made);
    if (made && !(*made = (exchanges){.changes = ql_event_count_new()}).changes) {
        free(made);
        return NULL;
    }
    return made;
}

static exchanges *exchanges_of(ql_node *node) {
    return ql_node_on_demand(&node->exchanges, node, make_exchanges, ql_exchanges_free);
}

/* True if a process was parked. */
static bool wake(exchanges *own) {
    bool parked = own && atomic_load(&own->parked);
    if (parked)
        ql_event_count_advance(own->changes);
    return parked;
}

/* ---- News from a link that is not in memory ---- */

static ql_status decline(ql_node *node, int link) {
    return ql_transit_post(node, link,
                           ql_packet_new((ql_packet_label){.kind = QL_PACKET_NO_EXCHANGE}, NULL, 0));
}

static void note_failure(exchanges *own, int link, ql_status status) {
    ql_status none = QL_OK;
    atomic_compare_exchange_strong(&own->failures[link], &none, status);
    wake(own);
}

ql_status ql_exchanges_hear(ql_node *node, int link, ql_message *packet) {
    exchanges *own = exchanges_of(node);
    if (!own || ql_packet_label_of(packet).kind == QL_PACKET_NO_EXCHANGE) {
        ql_message_free(packet);
        if (own)
            note_failure(own, link, QL_CLOSED);
        return own ? QL_OK : QL_NO_MEMORY;
    }
    uint64_t number = ++own->arrived[link];
    if (number > atomic_load(&own->begun[link]) + 1) { /* it has been declined, or has lost its link */
        ql_message_free(packet);
        return QL_OK;
    }
    slot *place = &own->slots[link][number % 2];
    ql_message_free(place->storage);
    place->storage = packet;
    place->size = ql_packet_size(packet);
    atomic_store(&place->number, number);
    wake(own);
    return atomic_load(&node->returned) && number > atomic_load(&own->begun[link]) ? decline(node, link)
                                                                                   : QL_OK;
}

void ql_exchanges_lose_link(ql_node *node, int link) {
    exchanges *own = exchanges_of(node);
    if (own)
        note_failure(own, link, QL_LINK_DOWN);
}

void ql_exchanges_end(ql_node *node) {
    exchanges *own = atomic_load(&node->exchanges);
    for (int link = 0; link < QL_LINKS; link++) {
        ql_node *neighbour = ql_neighbour_in_memory(node, link);
        uint64_t next = own ? atomic_load(&own->begun[link]) + 1 : 0;
        if (neighbour)
            wake(atomic_load(&neighbour->exchanges));
        else if (own && atomic_load(&own->slots[link][next % 2].number) == next)
            (void)decline(node, link);
    }
}

/* ---- Beginning ---- */

static ql_status failure_of(const ql_node *node, exchanges *own, int link) {
    const ql_node *neighbour = ql_neighbour_in_memory(node, link);
    if (neighbour)
        return atomic_load(&neighbour->returned) ? QL_CLOSED : QL_OK;
    return atomic_load(&own->failures[link]);
}

static bool takes_part(const ql_node *node, const ql_transfer *transfers, int link) {
    return (transfers[link].data || transfers[link].buffer) && ql_link_peer(node, link) >= 0;
}

static ql_status check_transfers(const ql_node *node, const ql_transfer *transfers) {
    if (!transfers)
        return ql_fail(QL_MISUSE, "an exchange on node %d was given NULL for its transfers", node->id);
    for (int link = 0; link < QL_LINKS; link++) {
        const ql_transfer *each = &transfers[link];
        if (ql_link_peer(node, link) < 0)
            continue;
        if ((each->size && !each->data) || (each->capacity && !each->buffer))
            return ql_fail(QL_MISUSE, "an exchange on node %d was given NULL for the %s of link %d", node->id,
                           each->size && !each->data ? "data" : "buffer", link);
        if (each->size > QL_COLLECTIVE_LIMIT)
            return ql_fail(QL_TOO_BIG,
                           "an exchange on node %d has %zu bytes for link %d, past the limit of %zu",
                           node->id, each->size, link, QL_COLLECTIVE_LIMIT);
    }
    return QL_OK;
}

static ql_status fill_slot(ql_node *neighbour, int link, uint64_t number, const ql_transfer *transfer) {
    exchanges *theirs = exchanges_of(neighbour);
    if (!theirs)
        return QL_NO_MEMORY;
    slot *place = &theirs->slots[link][number % 2];
    if (!place->storage || ql_message_size(place->storage) < transfer->size) {
        ql_message_free(place->storage);
        if (!(place->storage = ql_message_new(transfer->size)))
            return QL_NO_MEMORY;
    }
    if (transfer->size)
        memcpy(ql_message_data(place->storage), transfer->data, transfer->size);
    place->size = transfer->size;
    atomic_store(&place->number, number);
    if (wake(theirs) && neighbour->has_own_thread)
        ql_offer_work();
    return QL_OK;
}

static ql_status send_on(ql_node *node, exchanges *own, int link, const ql_transfer *transfer) {
    uint64_t number = atomic_load(&own->begun[link]) + 1;
    ql_node *neighbour = ql_neighbour_in_memory(node, link);
    atomic_store_explicit(&own->begun[link], number, memory_order_release);
    own->awaited[link] = true;
    if (failure_of(node, own, link) != QL_OK)
        return QL_OK;
    if (neighbour)
        return fill_slot(neighbour, ql_link_peer_link(node, link), number, transfer);
    ql_packet_label label = {.kind = QL_PACKET_EXCHANGE};
    return ql_transit_post(node, link, ql_packet_new(label, transfer->data, transfer->size));
}

static ql_status begin(ql_node *node, exchanges *own, ql_transfer *transfers) {
    if (own->open)
        return ql_fail(QL_MISUSE,
                       "node %d began an exchange before its last had ended; call ql_node_exchange_end",
                       node->id);
    own->open = true;
    for (int link = 0; link < QL_LINKS; link++) {
        transfers[link].received = 0;
        if (takes_part(node, transfers, link))
            QL_TRY(send_on(node, own, link, &transfers[link]));
    }
    return QL_OK;
}

/* ---- Ending ---- */

static slot *awaited_slot(exchanges *own, int link) {
    return &own->slots[link][atomic_load(&own->begun[link]) % 2];
}

static bool has_arrived(exchanges *own, int link) {
    return atomic_load(&awaited_slot(own, link)->number) == atomic_load(&own->begun[link]);
}

/* The neighbour may be on this core's other hardware thread. */
static void relax(void) {
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
}

/* Pacing lets whatever else is ready on this thread go to another. */
static bool spin_for(exchanges *own, int link, ql_time deadline) {
    ql_time until = ql_after(LONGEST_SPIN);
    until = deadline < until ? deadline : until;
    while (ql_now() < until && ql_pace())
        for (int look = 0; look < LOOKS_PER_READING; look++, relax())
            if (has_arrived(own, link))
                return true;
    return false;
}

static ql_status await_arrival(ql_node *node, exchanges *own, int link, ql_time deadline) {
    if (has_arrived(own, link) ||
        (node->has_own_thread && ql_neighbour_in_memory(node, link) && spin_for(own, link, deadline)))
        return QL_OK;
    static const char *const awaits[QL_LINKS] = {"waits for its neighbour on link 0 to begin exchange",
                                                 "waits for its neighbour on link 1 to begin exchange",
                                                 "waits for its neighbour on link 2 to begin exchange",
                                                 "waits for its neighbour on link 3 to begin exchange"};
    ql_status status = QL_OK;
    atomic_store(&own->parked, true);
    while (status == QL_OK) {
        unsigned seen = ql_event_count_read(own->changes);
        status = failure_of(node, own, link); /* first, since a message may come just before the failure */
        if (has_arrived(own, link))
            break;
        if (status == QL_OK)
            status = ql_event_count_await(own->changes, seen, awaits[link], deadline);
    }
    atomic_store_explicit(&own->parked, false, memory_order_relaxed);
    return has_arrived(own, link) ? QL_OK : status;
}

static ql_status receive_on(ql_node *node, exchanges *own, int link, ql_transfer *transfer,
                            ql_time deadline) {
    QL_TRY(await_arrival(node, own, link, deadline));
    const slot *place = awaited_slot(own, link);
    transfer->received = place->size;
    if (place->size > transfer->capacity)
        return QL_TOO_BIG;
    if (place->size)
        memcpy(transfer->buffer, ql_message_data(place->storage), place->size);
    return QL_OK;
}

static ql_status explain(const ql_node *node, int link, const ql_transfer *transfer, ql_status status) {
    int peer = ql_link_peer(node, link);
    if (status == QL_TOO_BIG)
        return ql_fail(
            status,
            "an exchange on node %d has room for %zu bytes on link %d, but node %d sent %zu; end it "
            "with a larger buffer",
            node->id, transfer->capacity, link, peer, transfer->received);
    return ql_fail(status, "an exchange on node %d, waiting for node %d on link %d: %s", node->id, peer, link,
                   status == QL_CLOSED      ? "that node's program has returned"
                   : status == QL_LINK_DOWN ? "the link is down"
                   : status == QL_TIMEOUT   ? "the deadline passed"
                                            : "the process was cancelled");
}

/* A neighbour that is gone is reported last, so that the call which reports it has ended the exchange. */
static ql_status end(ql_node *node, exchanges *own, ql_transfer *transfers, ql_time deadline) {
    if (!own->open)
        return ql_fail(QL_MISUSE, "node %d called ql_node_exchange_end, but has begun no exchange", node->id);
    for (int link = 0; link < QL_LINKS; link++) {
        if (!own->awaited[link])
            continue;
        ql_status status = receive_on(node, own, link, &transfers[link], deadline);
        if (status == QL_OK)
            own->awaited[link] = false;
        else if (status != QL_CLOSED && status != QL_LINK_DOWN)
            return explain(node, link, &transfers[link], status);
    }
    own->open = false;
    ql_status status = QL_OK;
    for (int link = 0; link < QL_LINKS; link++) {
        if (own->awaited[link] && status == QL_OK)
            status = explain(node, link, &transfers[link], failure_of(node, own, link));
        own->awaited[link] = false;
    }
    return status;
}

/* ---- Calls ---- */

typedef enum { BEGIN = 1, END = 2 } steps;

static ql_status take_steps(ql_node *node, ql_transfer *transfers, steps wanted, ql_time deadline) {
    QL_TRY(ql_transit_admit(node, "an exchange"));
    QL_TRY(check_transfers(node, transfers));
    exchanges *own = exchanges_of(node);
    if (!own)
        return QL_NO_MEMORY;
    if (atomic_exchange(&own->in_call, true))
        return ql_fail(QL_MISUSE, "two processes of node %d are in an exchange at once", node->id);
    ql_status status = wanted & BEGIN ? begin(node, own, transfers) : QL_OK;
    if (status == QL_OK && wanted & END)
        status = end(node, own, transfers, deadline);
    atomic_store_explicit(&own->in_call, false, memory_order_release);
    return status;
}

ql_status ql_node_exchange(ql_node *node, ql_transfer transfers[QL_LINKS], ql_time deadline) {
    return take_steps(node, transfers, BEGIN | END, deadline);
}

ql_status ql_node_exchange_begin(ql_node *node, ql_transfer transfers[QL_LINKS]) {
    return take_steps(node, transfers, BEGIN, QL_FOREVER);
}

ql_status ql_node_exchange_end(ql_node *node, ql_transfer transfers[QL_LINKS], ql_time deadline) {
    return take_steps(node, transfers, END, deadline);
}
