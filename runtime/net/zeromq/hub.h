/* An exchange over ZeroMQ. One thread owns its sockets: a ROUTER for the hosts that dial in, and a DEALER for
 * each that it dials. Processes leave their requests under the mutex of condition.h, and wake that thread.
 * While it sleeps, a scheduler thread may take a turn at the open lines in its place.
 *
 *     calls.c    what processes do
 *     hub.c      the thread's loop
 *     direct.c   the turns of scheduler threads
 *     traffic.c  frames, pings and timeouts on a line
 *     greeting.c how a line begins, at each end
 *     line.c     making and ending a line, and sending on it
 *
 * Each of them calls only those below it. */
#ifndef RUNTIME_NET_ZEROMQ_HUB_H
#define RUNTIME_NET_ZEROMQ_HUB_H

#include "net/exchange.h"
#include "net/frame.h"
#include "net/zeromq/life.h"
#include "net/zeromq/sockets.h"

#include <quadlink/internal/codec.h>

#include <sys/queue.h>

typedef struct ql_hub ql_hub;

/* A ROUTER names each peer by a zero byte and a 32-bit count. */
enum { QL_ROUTE_SIZE = 5 };
enum { QL_DESCRIPTOR_BUCKETS = 1024 };

/* One call of ql_exchange_dial, which tries each address on a line of its own. Under the mutex. */
typedef struct ql_dial {
    struct ql_dial *next; /* among those that the thread has not begun */
    ql_writer addresses;  /* as ql_addresses_resolve gives them */
    uint64_t expected;
    size_t attempts; /* that may still succeed; 1 until they have begun */
    bool abandoned;  /* by its caller; the last attempt frees it */
    ql_connection *connection;
    ql_status failure; /* the most telling so far, or QL_OK */
    char text[QL_REFUSAL_SIZE];
    ql_condition changed;
} ql_dial;

typedef enum {
    QL_LINE_DIALLING,
    QL_LINE_GREETED, /* the dialler may yet prefer another address; its first frame says that it does not */
    QL_LINE_OPEN,
    QL_LINE_LEAVING, /* we have said farewell, and wait to hear that all before it has arrived */
    QL_LINE_GONE
} ql_line_state;

/* One life of one TCP connection. It belongs to the turn, except for its place among the alerted. */
typedef struct ql_line {
    uint64_t route; /* the ROUTER's name for it; first, as the key of the hub's tree */
    ql_hub *hub;
    LIST_ENTRY(ql_line) among_all, among_alerted, in_bucket;
    struct ql_line *next_active;
    bool active, alerted;
    ql_line_state state;
    ql_monitored_socket port;  /* if we dialled */
    ql_connection *connection; /* while it is open */
    bool has_news;             /* there may be something to send */
    ql_framing framing;
    ql_time heard_at, spoke_at;
    int descriptor; /* libzmq's, once the peer has greeted */
    ql_whereabouts peer;
    int reprieves; /* since it was last heard, because it was runnable */
    bool severed;  /* TCP has closed, but what arrived before may still be unread */

    ql_dial *dial; /* these three while it is dialling */
    const char *address;
    int failed_handshakes;

    ql_time probe_at, probe_gap; /* if it dialled us, while it is suspected of having closed */
} ql_line;

struct ql_hub {
    ql_exchange exchange;
    ql_key key;
    void *context;
    pthread_t thread;
    int alarm;    /* an eventfd */
    int arrivals; /* an epoll descriptor, by which the thread watches the sockets that it shares */
    void (*send_directly)(void *line, bool is_receipt); /* for its connections */
    pthread_mutex_t turn;          /* whoever holds the mutex of condition.h may only try it */
    atomic_bool thread_wants_turn; /* so that a worker that spins cannot keep it out */
    LIST_ENTRY(ql_hub) among_hubs; /* under the lock in direct.c */

    /* Under the mutex. */
    bool woken, asleep, ended;
    ql_dial *new_dials;
    LIST_HEAD(, ql_line) alerted; /* their connections have something to send */
    int new_listener;             /* a descriptor for the thread to take over, or -1 */
    int listen_failure;           /* an errno, or 0 */
    ql_condition progress;        /* the listener is taken, or the thread has ended */

    /* Under `turn`. */
    int shared_count;
    bool muted;           /* a worker reads the shared sockets, so they do not wake the thread */
    bool has_heard;       /* something, since a worker's turn began */
    bool timing_changed;  /* a peer has another timeout */
    bool naps;            /* the thread will soon send what is left for it, without being woken */
    int prompt_sequels;   /* receipts in a row that were soon followed by another send, or by idleness */
    ql_time receipt_at;   /* of the last, until its sequel; or 0 */
    ql_time held_back_at; /* when a receipt last was, or would have been */
    ql_socket gate;
    ql_monitored_socket router;
    LIST_HEAD(, ql_line) lines;
    /* The lines that the next turn services: those that we dialled, and the others while they have news. */
    ql_line *active;
    ql_time sweeps_at;                                         /* when it services them all */
    LIST_HEAD(, ql_line) by_descriptor[QL_DESCRIPTOR_BUCKETS]; /* the lines that dialled us */
    void *routes; /* a tree of tsearch: the lines that dialled us */
    ql_wire_greeting greeting;
    ql_whereabouts whereabouts;
    ql_time now, wakes_at, timeout;
    ql_time closing_since; /* or 0 */
    unsigned char frame[QL_FRAME_LIMIT];
};

/* The caller of these holds the mutex. */
void ql_hub_wake(ql_hub *hub);
/* Lists it as having something to send, and wakes nobody. */
void ql_line_begin_alert(ql_line *line);
/* Gives the alerted lines their news. The caller has the turn too. */
void ql_hub_take_alerts(ql_hub *hub);
/* As in ql_connection. */
void ql_line_send_directly(void *carrier, bool is_receipt);
void ql_dial_free(ql_dial *dial);

/* These are the thread's. It does not have the turn for the first three. */
void *ql_hub_run(void *arg); /* the hub */
/* Between these two, idle workers take turns. */
void ql_hub_admit_workers(ql_hub *hub);
void ql_hub_exclude_workers(ql_hub *hub);
/* Lets workers read the socket, if not too many are shared. False if the thread must poll it itself. */
bool ql_hub_share(ql_hub *hub, ql_socket *socket);
void ql_hub_unshare(ql_hub *hub, ql_socket *socket);
/* Before it sleeps: brings `wakes_at` forward while receipts are being held back. */
void ql_hub_plan_nap(ql_hub *hub);
/* After it has slept: stirs the shared sockets that may have news. */
void ql_hub_stir_shared(ql_hub *hub, bool any_is_readable);

/* The rest are for whoever has the turn. */
void ql_hub_empty_router(ql_hub *hub);
void ql_line_empty_port(ql_line *line);
/* For an open line: sends what is queued, in at most this many frames. */
void ql_line_speak(ql_line *line, bool ping, int most_frames);

/* NULL if memory is short. */
ql_line *ql_line_new(ql_hub *hub, ql_line_state state);
/* Has it serviced in this turn. While lines are being serviced, it is only for the one whose turn it is. */
void ql_line_activate(ql_line *line);
/* Takes it off the list of the alerted, if it is there. The caller holds the mutex. */
void ql_line_end_alert(ql_line *line);
/* Gives it a connection; the caller holds the mutex. False if memory is short. */
bool ql_line_open(ql_line *line);
/* Sends on the ROUTER. False if that peer has gone. */
bool ql_hub_send(ql_hub *hub, uint64_t route, const void *data, size_t size);
void ql_line_send(ql_line *line, const void *data, size_t size);
/* The same as ql_socket_give does. */
void ql_line_give(ql_line *line, void *data, size_t size);
void ql_line_hear(ql_line *line, zmq_msg_t *message);
/* Reads a dialled line's socket, sends what is due, and checks its timeout. Brings the hub's `wakes_at`
 * and `sweeps_at` forward. */
void ql_line_service(ql_line *line);
/* Takes its connection down, if it has one. A NULL reason means that the peer fell silent. */
void ql_line_lose_connection(ql_line *line, const char *reason);
/* The same, and ends the line at once without telling the peer. */
void ql_line_drop(ql_line *line, const char *reason);

void ql_dial_begin(ql_hub *hub, ql_dial *dial);
/* For a line that is dialling. */
void ql_attempt_notice(ql_line *line, int event);
void ql_attempt_hear(ql_line *line, zmq_msg_t *message);
void ql_attempt_service(ql_line *line);
/* For what comes to the ROUTER from a peer that has no line. */
void ql_hub_hear_newcomer(ql_hub *hub, uint64_t route, zmq_msg_t *message);

#endif
