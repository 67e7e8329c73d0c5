/* Connections between hosts, and links over them. The same calls serve ZeroMQ and a modelled network, so all
 * that stands on them runs unchanged in a simulation.
 *
 *     exchange    a host's one place on the network: it listens, dials and accepts
 *     connection  a session with another host; once down, it is down for good
 *     stream      one of a connection's numbered two-way pipes of messages, reliable and in order
 *
 * Unless it says otherwise a call is for processes, and several may use one exchange or connection at once.
 */
#ifndef QUADLINK_INTERNAL_NET_H
#define QUADLINK_INTERNAL_NET_H

#include <quadlink/internal/link.h>

#include <stdio.h>

/* Of everything that hosts say to each other, at any layer. Hosts of different versions refuse each other. */
#define QL_WIRE_VERSION 2

/* ---- Keys; these work on any thread ---- */

/* One CURVE key pair for the whole cluster, as Z85 text. Whoever holds it is trusted. */
typedef struct {
    char public_key[41], secret_key[41];
} ql_key;

ql_status ql_key_generate(ql_key *key);
/* Creates a file that only its owner can read, and never overwrites one. */
ql_status ql_key_write(const ql_key *key, const char *path);
ql_status ql_key_read(const char *path, ql_key *key);

/* ---- Exchanges ---- */

typedef struct ql_exchange ql_exchange;
typedef struct ql_connection ql_connection;
typedef struct ql_stream ql_stream;

/* Over ZeroMQ. A connection that has been silent for `timeout` is down; pings go on while the host computes.
 */
ql_status ql_exchange_open(const ql_key *key, ql_time timeout, ql_exchange **exchange);
/* For connections old and new. A host learns the run's timeout only once it has reached the root. */
void ql_exchange_set_timeout(ql_exchange *exchange, ql_time timeout);
/* Once its connections are freed. It gives what they have queued a moment to leave, also in a cancelled
 * process. Accepts NULL. */
void ql_exchange_close(ql_exchange *exchange);

/* At most once. `address` is tcp://HOST:PORT, where HOST may be a name, or * for every interface, and PORT
 * may be * for any free one. A modelled exchange ignores it. */
ql_status ql_exchange_listen(ql_exchange *exchange, const char *address);
/* Every address at which it may be reached, separated by spaces; "" if it does not listen. */
const char *ql_exchange_addresses(const ql_exchange *exchange);
/* Tries such a list until the deadline, and takes the first that answers. `expected` is the ql_exchange_id of
 * the host that is wanted, or 0 for any: a private address may lead to another host of the same cluster.
 * QL_TIMEOUT: nothing answered. QL_INVALID: a bad address, a wrong key or another version; the text says
 * which. QL_SYSTEM: among other things, a name that does not resolve, as may happen while a network is down.
 */
ql_status ql_exchange_dial(ql_exchange *exchange, const char *addresses, uint64_t expected, ql_time deadline,
                           ql_connection **connection);
/* The next host that has dialled with the right key and version. One process at a time. */
ql_status ql_exchange_accept(ql_exchange *exchange, ql_time deadline, ql_connection **connection);
/* Never 0, and different for every exchange. */
uint64_t ql_exchange_id(const ql_exchange *exchange);

/* Has `on_refusal` told of each host that dials in with another version; the text names both. It runs on any
 * thread, and must not wait or make any call of this header or of link.h. */
void ql_exchange_watch_refusals(ql_exchange *exchange, void (*on_refusal)(void *arg, const char *text),
                                void *arg);
/* For tests: greets as that version in place of QL_WIRE_VERSION. */
void ql_exchange_pose_as(ql_exchange *exchange, uint32_t version);

/* ---- Connections and streams ---- */

/* Takes it down at both ends, after what is already queued. It never waits, and may be repeated. */
void ql_connection_close(ql_connection *connection);
/* Why it is down, as in "the connection closed" or "silent for 30s"; NULL while it is up. */
const char *ql_connection_down_reason(const ql_connection *connection);
/* Whether it went down by the timeout, so that the peer may be alive and only out of reach. */
bool ql_connection_fell_silent(const ql_connection *connection);
/* Has `on_down` called once, as soon as it is down, from any thread and even while no process can run. That
 * must not wait, nor call anything here. */
void ql_connection_watch(ql_connection *connection, void (*on_down)(void *arg), void *arg);
/* Closes it. Streams that remain stay usable, as streams that are down. Accepts NULL. */
void ql_connection_free(ql_connection *connection);

/* Both ends open the same number, in either order: what arrives early waits. A number is never used twice. On
 * a connection that is down, it gives a stream that is down. */
ql_status ql_stream_open(ql_connection *connection, uint64_t number, ql_stream **stream);
/* Queues the message, which it takes over in any case, and never waits. Streams take turns on the wire, so a
 * large message does not hold the others up. QL_LINK_DOWN once the stream is known to be down. */
ql_status ql_stream_send(ql_stream *stream, ql_message *message);
/* One process at a time. QL_LINK_DOWN once the stream is down and all that had arrived has been received. */
ql_status ql_stream_receive(ql_stream *stream, ql_message **message, ql_time deadline);
/* Has the watcher shown each message that awaits a receive, now or later, under the rules of
 * ql_connection_watch. NULL ends that. */
typedef void ql_arrival_watcher(void *arg, const ql_message *message);
void ql_stream_watch(ql_stream *stream, ql_arrival_watcher *watcher, void *arg);
/* Takes it down at both ends, after what is already queued. Nobody may be using it. Accepts NULL. */
void ql_stream_free(ql_stream *stream);

/* ---- Links over streams ---- */

/* The processes that make a stream behave as a link in memory does. Whole messages of a stream are all that
 * it relies on, so a third host may relay them from one stream to another. */
typedef struct ql_bridge ql_bridge;

/* Joins an unjoined end to the stream, which it takes over in any case. When the stream goes down, so does
 * the end, and then `on_down`, which may be NULL and must not wait, is called once. So it is after
 * ql_link_fail. The bridge's processes are nested in the caller's group: cancelling that takes the end and
 * the stream down without calling `on_down`. */
ql_status ql_bridge_open(ql_link *end, ql_stream *stream, void (*on_down)(void *arg), void *arg,
                         ql_bridge **bridge);
/* Takes the end and the stream down if they are not, without calling `on_down`, and waits for the bridge's
 * processes and for senders that are inside it. Afterwards the end may be reset or freed. Accepts NULL. */
void ql_bridge_free(ql_bridge *bridge);

/* ---- For finding a deadlock across hosts ---- */

/* Of all this program's bridges. Over all the hosts of a run, nothing is under way on any link if the
 * balances add up to 0 and the `ends` cancel by exclusive or, provided that no count moved meanwhile. */
typedef struct {
    uint64_t events; /* rises with each note that is sent or heard, and each bridge that begins or ends */
    int64_t balance; /* notes sent, less notes heard, by the bridges that are up */
    uint64_t ends;   /* a hash of their streams' numbers */
} ql_link_traffic;

/* Whether only another host could wake any process but the caller: none runs, and none awaits a deadline, a
 * blocking call or a descriptor. If so it gives the traffic at that moment. It may take some milliseconds,
 * and may miss a host that is still. */
bool ql_host_is_still(ql_link_traffic *traffic);
/* Between true and false, the calling process waits only in blocking calls, and for nothing that would let
 * the host's work go on. Those calls then leave the host still. */
void ql_host_overlook_blocking(bool overlooks);
/* Writes a line, after a line break, for each process in or under the group, as a deadlock's report has. It
 * gives their number, and is for a host that is still. */
size_t ql_group_describe_waits(ql_group *group, FILE *report);

/* ---- A modelled network, for the virtual clock ---- */

typedef struct ql_network_model ql_network_model;

/* What it costs to use one stream in one direction. The processor's part is charged, at both ends, to the
 * processor of the process that opened the bridge. Acknowledgements cost only latency. */
typedef struct {
    ql_time latency_ns;
    double bytes_per_second; /* 0: unlimited */
    ql_time message_cpu_ns;
    double byte_cpu_ns;
    ql_time jitter_ns; /* up to this much is added to each message's latency, without changing their order */
} ql_link_costs;

typedef enum {
    QL_FAULT_NONE,
    QL_FAULT_CLOSED, /* as when a program is killed: its peers learn of it after the latency */
    QL_FAULT_SILENT  /* as when it is frozen or cut off: nothing passes, and each end gives up after its
                        timeout */
} ql_fault;

/* The seed decides the jitter. NULL if memory is short. */
ql_network_model *ql_network_model_new(const ql_link_costs *costs, uint64_t seed);
/* Once its exchanges are closed. Accepts NULL. */
void ql_network_model_free(ql_network_model *model);
ql_status ql_exchange_open_modelled(ql_network_model *model, ql_time timeout, ql_exchange **exchange);
/* Sets the fault between two exchanges, by their ids, or with `b` 0 between `a` and all others. It strikes
 * dialling too. What was under way is lost, unless a silence ends before the timeout: then it was only
 * delayed. */
void ql_network_model_fault(ql_network_model *model, uint64_t a, uint64_t b, ql_fault fault);

#endif
