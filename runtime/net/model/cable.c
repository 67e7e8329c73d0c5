/* What happens to messages between two modelled hosts. */
#include "net/model/model.h"
#include "scheduler/split_mix.h"

#include <stdlib.h>

static const char no_memory[] = "out of memory";

static void let_go(ql_cable *cable) {
    if (--cable->references == 0)
        free(cable);
}

void ql_network_event_free(ql_network_event *event) {
    ql_queued_free(event->queued);
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the event is one of the cable's references */
    let_go(event->to->cable);
    free(event);
}

/* Takes the message over in any case. False if memory is short. */
static bool book(ql_network_event plan) {
    ql_network_model *model = plan.to->cable->model;
    ql_network_event *event = malloc(sizeof *event);
    if (event)
        *event = plan;
    if (!event || !ql_event_queue_add(&model->queue, event)) {
        ql_queued_free(plan.queued);
        free(event);
        return false;
    }
    plan.to->cable->references++;
    if (model->queue.events.items[0] == event)
        ql_condition_broadcast(&model->queue_changed);
    return true;
}

static ql_network_event *take_held(ql_cable *cable) {
    ql_network_event *event = cable->first_held;
    if (event)
        cable->first_held = event->next_held;
    return event;
}

static void drop_held(ql_cable *cable) {
    for (ql_network_event *event = cable->first_held, *next; event; event = next) {
        next = event->next_held;
        ql_queued_free(event->queued);
        free(event);
        cable->references--;
    }
    cable->first_held = NULL;
}

static void unplug(ql_plug *plug) {
    plug->connection = NULL;
    *plug->place = plug->next;
    if (plug->next)
        plug->next->place = plug->place;
    if (!plug->other->connection)
        drop_held(plug->cable);
    let_go(plug->cable);
}

void ql_plug_pull(ql_plug *plug, const char *reason) {
    ql_connection_lose(plug->connection, reason);
    unplug(plug);
}

/* ---- Leaving ---- */

static ql_time flight_time(ql_network_model *model) {
    if (model->costs.jitter_ns <= 0)
        return model->costs.latency_ns;
    return model->costs.latency_ns +
           (ql_time)(ql_split_mix(&model->random_state) % ((uint64_t)model->costs.jitter_ns + 1));
}

/* When the message will arrive, or with NULL the stream's end. */
static ql_time plan_arrival(ql_plug *plug, ql_stream *stream, const ql_queued_message *queued) {
    ql_network_model *model = plug->cable->model;
    bool overtakes = queued && queued->role == QL_QUEUED_RECEIPT;
    ql_time leaves_at = ql_now();
    if (!overtakes) {
        double rate = model->costs.bytes_per_second;
        ql_time takes = queued && rate > 0 ? (ql_time)((double)queued->size * QL_SECOND / rate) : 0;
        leaves_at = stream->wire_free_at = ql_later(ql_later_of(leaves_at, stream->wire_free_at), takes);
    }
    ql_time due = ql_later(leaves_at, flight_time(model));
    stream->drained_at = ql_later_of(due, stream->drained_at);
    plug->drained_at = ql_later_of(due, plug->drained_at);
    return overtakes ? due : stream->drained_at;
}

/* A heading is free, and arrives with its body, so that no receipt can come between them. */
static bool send_queued(ql_plug *plug, ql_stream *stream) {
    const ql_queued_message *first = stream->outbox.first,
                            *last = first->role == QL_QUEUED_HEADING ? first->next : first;
    ql_network_event plan = {
        .due = plan_arrival(plug, stream, last), .to = plug->other, .stream = stream->number};
    for (int count = first == last ? 1 : 2; count > 0; count--) {
        if (!ql_queued_own(stream->outbox.first))
            return false;
        plan.queued = ql_message_queue_take(&stream->outbox);
        if (!book(plan))
            return false;
    }
    return true;
}

static void say_farewell(ql_plug *plug) {
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): every caller holds one of the cable's references */
    ql_time due = ql_later_of(plug->drained_at, ql_after(plug->cable->model->costs.latency_ns));
    if (plug->other->connection &&
        !book((ql_network_event){.due = due, .kind = QL_NETWORK_EVENT_FAREWELL, .to = plug->other}))
        ql_plug_pull(plug->other, no_memory);
}

static void transmit(void *carrier) {
    ql_plug *plug = carrier;
    bool sound = true;
    for (ql_stream *stream; sound && (stream = ql_connection_begin_turn(plug->connection));) {
        bool ends = !stream->outbox.first;
        sound = ends ? book((ql_network_event){.due = plan_arrival(plug, stream, NULL),
                                               .kind = QL_NETWORK_EVENT_STREAM_END,
                                               .to = plug->other,
                                               .stream = stream->number})
                     : send_queued(plug, stream);
        ql_stream_end_turn(stream, ends);
    }
    if (!sound || ql_connection_is_spent(plug->connection)) {
        say_farewell(plug);
        ql_plug_pull(plug, no_memory); /* one that has closed keeps its first reason */
    }
}

/* ---- Arriving ---- */

static ql_time gives_up_at(const ql_plug *plug) {
    return ql_later(plug->cable->silent_since, plug->host->exchange.timeout);
}

/* The silence that was booked may have ended since, or the timeout may have grown. */
static void judge_silence(ql_plug *plug) {
    if (plug->cable->fault != QL_FAULT_SILENT || ql_now() < gives_up_at(plug))
        return;
    say_farewell(plug);
    ql_connection_lose_to_silence(plug->connection, plug->host->exchange.timeout);
    unplug(plug);
}

static void arrive(ql_network_event *event) {
    ql_plug *plug = event->to;
    ql_stream *stream = ql_connection_stream(plug->connection, event->stream);
    if (!stream) {
        say_farewell(plug);
        ql_plug_pull(plug, no_memory);
    } else if (event->kind == QL_NETWORK_EVENT_STREAM_END) {
        ql_connection *connection = plug->connection;
        connection->references++; /* our answer may be the last thing that a closed connection has to send */
        ql_stream_hear_end(stream);
        ql_connection_let_go(connection);
    } else {
        ql_stream_deliver(stream, event->queued);
        event->queued = NULL;
    }
}

void ql_network_event_happen(ql_network_event *event) {
    ql_plug *plug = event->to;
    ql_cable *cable = plug->cable;
    if (!plug->connection) {
        /* Nobody is there any more. */
    } else if (event->kind == QL_NETWORK_EVENT_SILENCE) {
        judge_silence(plug);
    } else if (cable->fault == QL_FAULT_SILENT) {
        event->next_held = NULL;
        *(cable->first_held ? &cable->last_held->next_held : &cable->first_held) = event;
        cable->last_held = event;
        return;
    } else if (event->kind == QL_NETWORK_EVENT_FAREWELL) {
        ql_plug_pull(plug, QL_CONNECTION_CLOSED);
    } else if (cable->fault == QL_FAULT_NONE) {
        arrive(event);
    }
    ql_network_event_free(event);
}

/* ---- Faults ---- */

void ql_plug_watch_silence(ql_plug *plug) {
    if (plug->connection && plug->cable->fault == QL_FAULT_SILENT && gives_up_at(plug) != QL_FOREVER &&
        !book((ql_network_event){.due = gives_up_at(plug), .kind = QL_NETWORK_EVENT_SILENCE, .to = plug}))
        ql_plug_pull(plug, no_memory);
}

void ql_cable_set_fault(ql_cable *cable, ql_fault fault) {
    if (cable->fault == fault || cable->fault == QL_FAULT_CLOSED)
        return;
    cable->fault = fault;
    cable->silent_since = ql_now();
    cable->references++;
    if (fault == QL_FAULT_CLOSED)
        drop_held(cable);
    for (ql_network_event *event; fault == QL_FAULT_NONE && (event = take_held(cable));)
        ql_network_event_happen(event);
    for (ql_plug *plug = cable->plugs; plug < cable->plugs + 2; plug++) {
        ql_plug_watch_silence(plug);
        if (fault == QL_FAULT_CLOSED) {
            plug->drained_at = 0;
            say_farewell(plug);
        }
    }
    let_go(cable);
}

static void plug_in(ql_plug *plug, ql_modelled_host *host, ql_connection *connection) {
    plug->host = host;
    plug->connection = connection;
    connection->costs = host->model->costs;
    plug->place = &host->plugs;
    plug->next = host->plugs;
    if (plug->next)
        plug->next->place = &plug->next;
    host->plugs = plug;
}

ql_status ql_cable_lay(ql_modelled_host *from, ql_modelled_host *to, ql_connection **near,
                       ql_connection **far) {
    ql_cable *cable = malloc(sizeof *cable);
    if (!cable)
        return ql_out_of_memory();
    *cable = (ql_cable){
        .model = from->model,
        .plugs = {{.cable = cable, .other = &cable->plugs[1]}, {.cable = cable, .other = &cable->plugs[0]}},
        .references = 2};
    *near = ql_connection_new(transmit, &cable->plugs[0]);
    *far = *near ? ql_connection_new(transmit, &cable->plugs[1]) : NULL;
    if (!*far) {
        free(*near);
        *near = NULL;
        free(cable);
        return ql_out_of_memory();
    }
    plug_in(&cable->plugs[0], from, *near);
    plug_in(&cable->plugs[1], to, *far);
    return QL_OK;
}
