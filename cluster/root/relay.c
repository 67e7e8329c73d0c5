#include "root/relay.h"

#include <quadlink/internal/error.h>
#include <stdlib.h>

typedef struct {
    ql_relay *relay;
    ql_stream *from, *to;
} direction;

struct ql_relay {
    ql_event_loop *loop;
    uint64_t wiring;
    ql_group *pumps;
    direction there, back;
};

static void pump(void *arg) {
    const direction *way = arg;
    ql_message *message;
    while (ql_stream_receive(way->from, &message, QL_FOREVER) == QL_OK &&
           ql_stream_send(way->to, message) == QL_OK)
        continue;
    ql_event_loop_post(way->relay->loop,
                       &(ql_control_message){.kind = QL_CONTROL_BROKEN, .number = way->relay->wiring});
}

ql_status ql_relay_open(ql_peer *a, ql_peer *b, uint64_t wiring, ql_relay **relay) {
    ql_relay *made = *relay = malloc(sizeof *made);
    if (!made)
        return ql_out_of_memory();
    *made = (ql_relay){.loop = a->loop, .wiring = wiring, .pumps = ql_group_new(), .there.relay = made};
    if (!made->pumps)
        return ql_out_of_memory();
    QL_TRY(ql_stream_open(a->connection, wiring, &made->there.from));
    QL_TRY(ql_stream_open(b->connection, wiring, &made->there.to));
    made->back = (direction){made, made->there.to, made->there.from};
    QL_TRY(ql_spawn(made->pumps, "cluster relay", pump, &made->there));
    return ql_spawn(made->pumps, "cluster relay", pump, &made->back);
}

void ql_relay_free(ql_relay *relay) {
    if (!relay)
        return;
    ql_group_free(relay->pumps);
    ql_stream_free(relay->there.from);
    ql_stream_free(relay->there.to);
    free(relay);
}
