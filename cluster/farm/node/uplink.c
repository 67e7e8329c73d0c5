/* A node's side of its conversation with the master. */
#include "farm/node/station.h"

#include <quadlink/internal/error.h>
#include <quadlink/internal/message.h>
#include <quadlink/internal/node.h>
#include <stdlib.h>

void ql_uplink_forward(ql_station *station, ql_message *message) {
    int link = atomic_load_explicit(&station->parent_link, memory_order_relaxed);
    ql_mailbox *queue = station->id == 0 ? station->inbox : link < 0 ? NULL : station->gates[link].queue;
    ql_status status = queue ? ql_mailbox_post(queue, message) : QL_LINK_DOWN;
    if (status != QL_OK)
        ql_message_free(message);
    /* Healing repeats only what a broken link has lost, so the master would wait for this for ever. */
    if (status == QL_NO_MEMORY)
        ql_uplink_fail(station, status);
}

static ql_status send_record(ql_station *station, uint32_t kind, const void *record, size_t size) {
    ql_writer writer = {0};
    ql_put_upward_envelope(&writer, kind, station->id);
    ql_put_raw(&writer, record, size);
    ql_message *message;
    QL_TRY(ql_seal(&writer, &message));
    ql_uplink_forward(station, message);
    return QL_OK;
}

void ql_uplink_fail(ql_station *station, ql_status status) {
    if (!station->inbox) {
        char *text = strdup(ql_error_text());
        if (ql_mailbox_post(station->failures, text) != QL_OK)
            free(text);
        ql_mailbox_close(station->failures);
        return;
    }
    ql_writer writer = {0};
    ql_put_upward_envelope(&writer, QL_FARM_FAILURE, station->id);
    ql_put_u32(&writer, status);
    ql_put_text(&writer, ql_error_text());
    ql_post_to_master(station->inbox, &writer);
}

static int64_t communication_of(ql_station *station) {
    return station->communicate_ns + ql_node_wire_time(station->node);
}

void ql_uplink_discount_set_up(ql_station *station) {
    if (!station->at_work)
        station->set_up_ns = communication_of(station);
}

static ql_tally tally_of(ql_station *station) {
    int64_t set_up_ns = station->set_up_ns;
    return (ql_tally){station->compute_ns, communication_of(station) - set_up_ns, station->bytes_sent,
                      station->bytes_received};
}

/* ---- Reports are kept until the master has them, so losing a parent loses no finished work ---- */

static void forget_acknowledged(ql_station *station, uint32_t acknowledged) {
    size_t unacknowledged = station->last_report - acknowledged;
    if (unacknowledged >= station->kept.count)
        return;
    size_t count = station->kept.count - unacknowledged;
    for (size_t i = 0; i < count; i++)
        ql_message_free(station->kept.items[i]);
    ql_list_remove(&station->kept, 0, count);
}

void ql_uplink_forget_reports(ql_station *station) {
    forget_acknowledged(station, station->last_report);
    ql_list_free(&station->kept);
}

static ql_status send_copy(ql_station *station, const ql_message *report) {
    ql_message *copy = ql_message_copy(ql_message_data(report), ql_message_size(report));
    if (!copy)
        return ql_out_of_memory();
    ql_uplink_forward(station, copy);
    return QL_OK;
}

/* Takes the message over. The lock is held. */
static ql_status send_numbered(ql_station *station, ql_message *message) {
    if (!station->greeting.keep_reports) {
        ql_uplink_forward(station, message);
        return QL_OK;
    }
    if (ql_list_append(&station->kept, message) == QL_OK)
        return send_copy(station, message);
    ql_message_free(message);
    return QL_NO_MEMORY;
}

static void *head_of(ql_message *message) {
    ql_reader body;
    ql_unseal(message, &body);
    return (void *)body.at;
}

ql_status ql_uplink_report(ql_station *station, ql_writer *report, uint32_t count, uint64_t evaluations) {
    ql_message *message;
    QL_TRY(ql_seal(report, &message));
    ql_report_head *head = head_of(message);
    pthread_mutex_lock(&station->lock);
    *head = (ql_report_head){++station->last_report, count, evaluations, tally_of(station)};
    ql_status status = send_numbered(station, message);
    pthread_mutex_unlock(&station->lock);
    return status;
}

/* For a question, `epoch` is not NULL, and gets that of the greeting under which it was put. */
static ql_status send_progress(ql_station *station, uint32_t position, const void *data, size_t size,
                               uint32_t *epoch) {
    ql_writer writer = {0};
    ql_put_upward_envelope(&writer, QL_FARM_PROGRESS, station->id);
    ql_put_space(&writer, sizeof(ql_progress_head));
    ql_put_raw(&writer, data, size);
    ql_message *message;
    QL_TRY(ql_seal(&writer, &message));
    ql_progress_head *head = head_of(message);
    pthread_mutex_lock(&station->lock);
    *head = (ql_progress_head){++station->last_report, position};
    station->progress_sent += ql_progress_cost(size);
    if (epoch) {
        *epoch = station->greeting.epoch;
        station->question = head->number;
        ql_message_free(station->reply);
        station->reply = NULL;
    }
    ql_status status = send_numbered(station, message);
    pthread_mutex_unlock(&station->lock);
    return status;
}

ql_status ql_uplink_progress(ql_station *station, uint32_t position, const void *data, size_t size) {
    return station->holder.is_orphan ? QL_OK : send_progress(station, position, data, size, NULL);
}

/* A new greeting means that a link has failed, which may have taken the reply with it. */
ql_status ql_uplink_ask(ql_station *station, uint32_t position, const void *data, size_t size,
                        ql_reader *answer) {
    uint32_t epoch = 0;
    ql_message *reply = NULL;
    for (bool asks = true; !reply;) {
        if (station->holder.is_orphan)
            return QL_CANCELLED;
        QL_TRY(asks ? send_progress(station, position, data, size, &epoch) : QL_OK);
        pthread_mutex_lock(&station->lock);
        reply = station->reply;
        asks = epoch != station->greeting.epoch;
        bool waits = station->awaits_master = !reply && !asks;
        pthread_mutex_unlock(&station->lock);
        QL_TRY(waits ? ql_mailbox_take(station->credits, &(void *){NULL}, QL_FOREVER) : QL_OK);
    }
    ql_reader body;
    ql_unseal(reply, &body);
    ql_get_raw(&body, sizeof(ql_reply_head));
    const void *bytes = ql_get_bytes(&body, &size);
    *answer = ql_reader_of(bytes, size);
    return ql_reader_status(&body, "a reply");
}

ql_status ql_uplink_await_credit(ql_station *station) {
    for (void *token;;) {
        pthread_mutex_lock(&station->lock);
        bool waits = station->awaits_master = station->progress_sent > station->progress_limit;
        pthread_mutex_unlock(&station->lock);
        if (!waits || station->holder.is_orphan)
            return QL_OK;
        QL_TRY(ql_mailbox_take(station->credits, &token, QL_FOREVER));
    }
}

/* ---- What the master says; the lock is held ---- */

static ql_status wake_task(ql_station *station) {
    bool wakes = station->awaits_master;
    station->awaits_master = false;
    return wakes ? ql_mailbox_post(station->credits, station) : QL_OK;
}

/* The kept reports go first, so the master has them all by the time that it reads the welcome. */
static ql_status send_welcome(ql_station *station) {
    for (size_t i = 0; i < station->kept.count; i++)
        QL_TRY(send_copy(station, station->kept.items[i]));
    ql_uplink_discount_set_up(station);
    struct {
        ql_welcome welcome;
        ql_needs offer;
    } record = {{station->greeting.epoch, station->last_batch}, station->offer};
    bool offers = record.offer.cores || record.offer.gpus;
    return send_record(station, QL_FARM_WELCOME, &record, offers ? sizeof record : sizeof record.welcome);
}

void ql_uplink_announce_open(ql_station *station, ql_needs offer) {
    pthread_mutex_lock(&station->lock);
    station->open = true;
    station->offer = offer;
    ql_status status = send_welcome(station);
    pthread_mutex_unlock(&station->lock);
    if (status != QL_OK)
        ql_uplink_fail(station, status);
}

/* A greeting names the node's parent by the link that it comes in on. It is answered here and not by the
 * worker, which may be an hour into a task. */
static ql_status accept_greeting(ql_station *station, ql_reader *body, int link, bool *for_worker) {
    ql_node_greeting greeting;
    ql_get_into(body, &greeting, sizeof greeting);
    QL_TRY(ql_reader_status(body, "a greeting"));
    if (greeting.epoch <= station->greeting.epoch)
        return QL_OK;
    *for_worker = station->greeting.epoch == 0;
    station->greeting = greeting;
    station->parent_link = link;
    forget_acknowledged(station, greeting.acknowledged);
    QL_TRY(station->open ? send_welcome(station) : QL_OK);
    return wake_task(station);
}

static ql_status accept_batch(ql_station *station, ql_reader *body, bool *for_worker) {
    ql_batch_head head;
    ql_get_into(body, &head, sizeof head);
    body->failed |= head.count > ql_reader_left(body) / sizeof(ql_task_head);
    QL_TRY(ql_reader_status(body, "a batch"));
    /* A batch from before the latest greeting, or one that follows a lost batch, is dropped. The master
     * queues its tasks again when it reads the welcome. */
    *for_worker =
        station->open && head.epoch == station->greeting.epoch && head.number == station->last_batch + 1;
    if (*for_worker) {
        station->last_batch = head.number;
        forget_acknowledged(station, head.acknowledged);
        ql_cancellation_open_batch(&station->cancellation, head.number, head.count);
    }
    return QL_OK;
}

/* An order from before the latest greeting is dropped, because the number of a lost batch is used again. The
 * master repeats its orders when it reads the welcome. */
static ql_status accept_cancel(ql_station *station, ql_reader *body) {
    ql_batch_head head;
    ql_get_into(body, &head, sizeof head);
    ql_reader positions = *body;
    ql_get_raw(body, head.count * sizeof(uint32_t));
    QL_TRY(ql_reader_status(body, "an order to cancel"));
    if (head.epoch != station->greeting.epoch)
        return QL_OK;
    forget_acknowledged(station, head.acknowledged);
    return ql_cancellation_mark(&station->cancellation, head.number, &positions, head.count);
}

/* Credit may be lost with a link, so the master repeats it when it reads the welcome. */
static ql_status accept_credit(ql_station *station, ql_reader *body) {
    ql_credit credit;
    ql_get_into(body, &credit, sizeof credit);
    QL_TRY(ql_reader_status(body, "a credit"));
    if (credit.epoch != station->greeting.epoch)
        return QL_OK;
    forget_acknowledged(station, credit.acknowledged);
    station->progress_limit = credit.limit;
    return wake_task(station);
}

/* It may take the message, and then makes it NULL. */
static ql_status accept_reply(ql_station *station, ql_reader *body, ql_message **message) {
    ql_reply_head head;
    ql_get_into(body, &head, sizeof head);
    QL_TRY(ql_reader_status(body, "a reply"));
    if (head.question != station->question || station->reply)
        return QL_OK;
    station->reply = *message;
    *message = NULL;
    return wake_task(station);
}

ql_status ql_uplink_receive(ql_station *station, ql_message *message, int link) {
    ql_reader body;
    uint32_t kind = ql_unseal(message, &body)->kind;
    bool for_worker = false;
    ql_status status;
    pthread_mutex_lock(&station->lock);
    if (kind == QL_FARM_GREETING) {
        status = accept_greeting(station, &body, link, &for_worker);
    } else if (kind == QL_FARM_BATCH) {
        status = accept_batch(station, &body, &for_worker);
    } else if (kind == QL_FARM_CANCEL) {
        status = accept_cancel(station, &body);
    } else if (kind == QL_FARM_CREDIT) {
        status = accept_credit(station, &body);
    } else if (kind == QL_FARM_REPLY) {
        status = accept_reply(station, &body, &message);
    } else {
        ql_tally tally = tally_of(station);
        status = send_record(station, QL_FARM_ACCOUNT, &tally, sizeof tally);
    }
    if (status == QL_OK && for_worker && station->diverts_batch)
        station->diverted = message;
    else if (status == QL_OK && for_worker)
        status = ql_mailbox_post(station->work, message);
    pthread_mutex_unlock(&station->lock);
    if (status != QL_OK || !for_worker)
        ql_message_free(message);
    return status;
}
