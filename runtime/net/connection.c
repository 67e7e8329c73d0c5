#include "net/connection.h"

#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int ql_compare_keys(const void *a, const void *b) {
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

/* ---- Lifetimes ---- */

ql_connection *ql_connection_new(void (*alert)(void *carrier), void *carrier) {
    ql_connection *connection = malloc(sizeof *connection);
    if (connection)
        *connection = (ql_connection){.alert = alert, .carrier = carrier, .references = 2};
    return connection;
}

static void destroy_stream(void *record) {
    ql_stream *stream = record;
    ql_message_queue_clear(&stream->inbox);
    ql_message_queue_clear(&stream->outbox);
    ql_point_retire(&stream->changed.point);
    free(stream->gathering);
    free(stream);
}

void ql_connection_let_go(ql_connection *connection) {
    if (--connection->references > 0)
        return;
    tdestroy(connection->streams, destroy_stream);
    free(connection);
}

ql_stream *ql_connection_stream(ql_connection *connection, uint64_t number) {
    ql_stream **found = tfind(&number, &connection->streams, ql_compare_keys);
    if (found)
        return *found;
    ql_stream *stream = malloc(sizeof *stream);
    if (!stream)
        return NULL;
    *stream = (ql_stream){.number = number, .connection = connection, .changed.foreign = connection->foreign};
    if (tsearch(stream, &connection->streams, ql_compare_keys))
        return stream;
    free(stream);
    return NULL;
}

static void forget_if_over(ql_stream *stream) {
    ql_connection *connection = stream->connection;
    if (stream->freed && (!connection->carrier || (stream->end_sent && stream->end_heard))) {
        tdelete(stream, &connection->streams, ql_compare_keys);
        destroy_stream(stream);
    }
}

/* ---- Going down ---- */

#define SILENCE "silent for "

static void wake_receiver(const void *node, VISIT visit, int depth) {
    (void)depth;
    if (visit == postorder || visit == leaf)
        ql_condition_broadcast(&(*(ql_stream *const *)node)->changed);
}

static bool seal_reason(ql_connection *connection, const char *reason) {
    if (connection->down_reason[0])
        return false;
    snprintf(connection->down_reason, sizeof connection->down_reason, "%s", reason);
    twalk(connection->streams, wake_receiver);
    if (connection->on_down)
        connection->on_down(connection->on_down_arg);
    return true;
}

static void close_here(ql_connection *connection) {
    if (seal_reason(connection, QL_CONNECTION_CLOSED))
        connection->alert(connection->carrier);
}

void ql_connection_disown(ql_connection *connection) {
    close_here(connection);
    ql_connection_let_go(connection);
}

void ql_connection_lose(ql_connection *connection, const char *reason) {
    seal_reason(connection, reason);
    for (ql_stream *stream; (stream = ql_connection_begin_turn(connection));)
        ql_message_queue_clear(&stream->outbox);
    connection->carrier = NULL;
    ql_connection_let_go(connection);
}

void ql_connection_lose_to_silence(ql_connection *connection, ql_time timeout) {
    char reason[sizeof connection->down_reason];
    snprintf(reason, sizeof reason, SILENCE "%gs", (double)timeout / QL_SECOND);
    ql_connection_lose(connection, reason);
}

bool ql_connection_is_spent(const ql_connection *connection) {
    return connection->down_reason[0] && !connection->first_turn && !connection->bridges;
}

/* ---- Sending ---- */

static void queue_for_turn(ql_stream *stream) {
    ql_connection *connection = stream->connection;
    if (stream->has_turn)
        return;
    stream->has_turn = true;
    stream->next_turn = NULL;
    *(connection->first_turn ? &connection->last_turn->next_turn : &connection->first_turn) = stream;
    connection->last_turn = stream;
}

ql_stream *ql_connection_begin_turn(ql_connection *connection) {
    ql_stream *stream = connection->first_turn;
    if (stream) {
        connection->first_turn = stream->next_turn;
        stream->has_turn = false;
    }
    return stream;
}

void ql_stream_end_turn(ql_stream *stream, bool sent_end) {
    stream->end_sent = sent_end;
    if (sent_end)
        forget_if_over(stream);
    else if (stream->outbox.first || stream->ending)
        queue_for_turn(stream);
}

static bool may_send(const ql_stream *stream) {
    const ql_connection *connection = stream->connection;
    return !stream->ending && connection->carrier && (!connection->down_reason[0] || stream->bridged);
}

static ql_status report_down(const ql_stream *stream) {
    const char *reason = stream->connection->down_reason;
    return ql_fail(QL_LINK_DOWN, "%s", reason[0] ? reason : "the stream has ended");
}

static ql_status enqueue(ql_stream *stream, ql_queued_message *chain) {
    if (!may_send(stream)) {
        ql_queued_free(chain);
        return report_down(stream);
    }
    ql_message_queue_append(&stream->outbox, chain);
    queue_for_turn(stream);
    return QL_OK;
}

ql_status ql_stream_post(ql_stream *stream, ql_queued_message *chain) {
    QL_TRY(enqueue(stream, chain));
    stream->connection->alert(stream->connection->carrier);
    return QL_OK;
}

ql_status ql_stream_post_directly(ql_stream *stream, ql_queued_message *chain) {
    const ql_connection *connection = stream->connection;
    if (!connection->send_directly)
        return ql_stream_post(stream, chain);
    bool is_receipt = chain->role == QL_QUEUED_RECEIPT;
    QL_TRY(enqueue(stream, chain));
    connection->send_directly(connection->carrier, is_receipt);
    return QL_OK;
}

void ql_stream_end(ql_stream *stream) {
    if (stream->ending)
        return;
    ql_connection *connection = stream->connection;
    bool tell = may_send(stream);
    stream->ending = true;
    connection->bridges -= stream->bridged;
    ql_condition_broadcast(&stream->changed);
    if (tell) {
        queue_for_turn(stream);
        connection->alert(connection->carrier);
    }
}

/* What is queued behind lent bytes must still arrive in order, so they are copied and stay in the queue. */
void ql_stream_recall(ql_stream *stream, const void *lender) {
    ql_queued_message *queued = stream->outbox.first;
    while (queued && queued->lender != lender)
        queued = queued->next;
    if (queued && !ql_queued_own(queued)) {
        ql_message_queue_clear(&stream->outbox);
        ql_stream_end(stream);
    }
}

/* ---- Receiving ---- */

void ql_stream_deliver(ql_stream *stream, ql_queued_message *queued) {
    if (stream->ending || stream->connection->down_reason[0]) {
        ql_queued_free(queued);
        return;
    }
    queued->arrived_at = ql_now();
    ql_message_queue_append(&stream->inbox, queued);
    if (queued->role != QL_QUEUED_HEADING)
        ql_condition_broadcast(&stream->changed);
    if (stream->watcher)
        stream->watcher(stream->watcher_arg, queued->message);
}

void ql_stream_hear_end(ql_stream *stream) {
    ql_message_queue_clear(&stream->outbox);
    ql_stream_end(stream);
    stream->end_heard = true;
    forget_if_over(stream);
}

ql_status ql_stream_take(ql_stream *stream, ql_queued_message **queued, ql_time deadline) {
    QL_TRY(ql_check_may_wait());
    while (!(*queued = ql_message_queue_take(&stream->inbox))) {
        if (stream->ending || stream->connection->down_reason[0])
            return report_down(stream);
        QL_TRY(ql_condition_wait(&stream->changed, "waits to receive on stream", deadline));
    }
    return QL_OK;
}

/* ---- The calls of net.h, which take the mutex ---- */

void ql_connection_close(ql_connection *connection) {
    ql_net_lock();
    close_here(connection);
    ql_net_unlock();
}

const char *ql_connection_down_reason(const ql_connection *connection) {
    ql_net_lock();
    const char *reason = connection->down_reason[0] ? connection->down_reason : NULL;
    ql_net_unlock();
    return reason;
}

bool ql_connection_fell_silent(const ql_connection *connection) {
    const char *reason = ql_connection_down_reason(connection);
    return reason && strncmp(reason, SILENCE, strlen(SILENCE)) == 0;
}

void ql_connection_watch(ql_connection *connection, void (*on_down)(void *arg), void *arg) {
    ql_net_lock();
    connection->on_down = on_down;
    connection->on_down_arg = arg;
    if (on_down && connection->down_reason[0])
        on_down(arg);
    ql_net_unlock();
}

void ql_connection_free(ql_connection *connection) {
    if (!connection)
        return;
    ql_net_lock();
    ql_connection_disown(connection);
    ql_net_unlock();
}

ql_status ql_stream_open(ql_connection *connection, uint64_t number, ql_stream **stream) {
    ql_net_lock();
    ql_stream *found = ql_connection_stream(connection, number);
    *stream = found && !found->opened ? found : NULL;
    if (*stream) {
        found->opened = true;
        connection->references++;
    }
    ql_net_unlock();
    if (!found)
        return ql_out_of_memory();
    return *stream ? QL_OK : ql_fail(QL_MISUSE, "stream %" PRIu64 " was opened before", number);
}

ql_status ql_stream_send(ql_stream *stream, ql_message *message) {
    ql_queued_message *queued = ql_queued_of(message);
    ql_net_lock();
    ql_status status = queued ? ql_stream_post(stream, queued) : ql_out_of_memory();
    if (!queued) /* a stream has no gaps */
        ql_stream_end(stream);
    ql_net_unlock();
    return status;
}

ql_status ql_stream_receive(ql_stream *stream, ql_message **message, ql_time deadline) {
    ql_queued_message *queued;
    ql_net_lock();
    ql_status status = ql_stream_take(stream, &queued, deadline);
    ql_net_unlock();
    *message = status == QL_OK ? ql_queued_unwrap(queued) : NULL;
    return status;
}

void ql_stream_watch(ql_stream *stream, ql_arrival_watcher *watcher, void *arg) {
    ql_net_lock();
    stream->watcher = watcher;
    stream->watcher_arg = arg;
    for (const ql_queued_message *queued = stream->inbox.first; watcher && queued; queued = queued->next)
        watcher(arg, queued->message);
    ql_net_unlock();
}

void ql_stream_free(ql_stream *stream) {
    if (!stream)
        return;
    ql_net_lock();
    ql_connection *connection = stream->connection;
    ql_stream_end(stream);
    ql_message_queue_clear(&stream->inbox);
    stream->freed = true;
    forget_if_over(stream);
    ql_connection_let_go(connection);
    ql_net_unlock();
}
