#include "desk.h"

#include <quadlink/internal/error.h>
#include <stdlib.h>

/* How long a neighbour may take to answer before the root relays instead. */
#define DIAL_PATIENCE (2 * QL_SECOND)

/* ---- Letters ---- */

static void free_letter(ql_letter *letter) {
    if (letter)
        ql_message_free(letter->message);
    free(letter);
}

/* Takes over the message, into which the memo points. */
static bool deliver(ql_desk *desk, ql_contact *from, const ql_memo *memo, ql_message *message) {
    ql_letter *letter = message ? malloc(sizeof *letter) : NULL;
    if (letter) {
        *letter = (ql_letter){*memo, from, message};
        if (ql_mailbox_post(desk->letters, letter) == QL_OK)
            return true;
    }
    free(letter);
    ql_message_free(message);
    ql_mailbox_close(desk->letters);
    return false;
}

static bool post_about(ql_desk *desk, ql_contact *contact, const ql_memo *memo) {
    ql_message *message = ql_memo_encode(memo);
    ql_memo copy = {0};
    if (message)
        ql_memo_decode(message, &copy);
    return deliver(desk, contact, &copy, message);
}

void ql_desk_post(ql_desk *desk, const ql_memo *memo) {
    post_about(desk, NULL, memo);
}

void ql_desk_send(ql_desk *desk, ql_contact *contact, const ql_memo *memo) {
    if (!contact) {
        ql_desk_post(desk, memo);
        return;
    }
    ql_message *message = ql_memo_encode(memo);
    if (!message || ql_stream_send(contact->memos, message) != QL_OK)
        ql_connection_close(contact->connection);
}

/* ---- Contacts ---- */

static void free_contact(ql_contact *contact) {
    ql_stream_free(contact->memos);
    ql_connection_free(contact->connection);
    free(contact);
}

/* Takes the connection over. NULL if memory is short. */
static ql_contact *new_contact(ql_desk *desk, ql_connection *connection) {
    ql_stream *memos = NULL;
    ql_contact *contact = malloc(sizeof *contact);
    if (contact && ql_stream_open(connection, 0, &memos) == QL_OK) {
        *contact =
            (ql_contact){.desk = desk, .connection = connection, .memos = memos, .deadline = QL_FOREVER};
        return contact;
    }
    free(contact);
    ql_connection_free(connection);
    return NULL;
}

void ql_contact_drop(ql_contact *contact) {
    contact->dropped = true;
    ql_connection_close(contact->connection);
}

static ql_status receive_memo(ql_contact *contact, ql_time deadline, ql_memo *memo, ql_message **message) {
    QL_TRY(ql_stream_receive(contact->memos, message, deadline));
    if (ql_memo_decode(*message, memo) && memo->kind < QL_MEMO_ACCEPTED)
        return QL_OK;
    ql_message_free(*message);
    return QL_INVALID;
}

static void read_memos(void *arg) {
    ql_contact *contact = arg;
    ql_memo memo;
    ql_message *message;
    ql_status status;
    for (ql_time deadline = contact->deadline;
         (status = receive_memo(contact, deadline, &memo, &message)) == QL_OK; deadline = QL_FOREVER)
        deliver(contact->desk, contact, &memo, message);
    if (status == QL_CANCELLED)
        return;
    const char *fate =
        status == QL_INVALID ? "it sent a damaged message" : ql_connection_fate(contact->connection);
    post_about(contact->desk, contact,
               &(ql_memo){.kind = QL_MEMO_CLOSED, .text = fate ? fate : "the connection closed"});
}

static ql_status start_reading(ql_desk *desk, ql_contact *contact) {
    return ql_spawn(desk->helpers, "cluster reader", read_memos, contact);
}

/* ---- Accepting and dialling ---- */

static void accept_hosts(void *arg) {
    ql_desk *desk = arg;
    ql_connection *connection;
    while (ql_exchange_accept(desk->exchange, QL_FOREVER, &connection) == QL_OK) {
        ql_contact *contact = new_contact(desk, connection);
        /* The host must keep to the timeout from now on, even if the root is too busy to admit it. */
        if (contact && desk->is_root)
            ql_desk_send(desk, contact,
                         &(ql_memo){.kind = QL_MEMO_TERMS,
                                    .number = (uint64_t)desk->timeout,
                                    .other = ql_exchange_id(desk->exchange)});
        if (contact && !post_about(desk, contact, &(ql_memo){.kind = QL_MEMO_ACCEPTED}))
            free_contact(contact);
    }
}

ql_status ql_desk_dial_root(ql_desk *desk, const char *addresses, ql_time deadline, ql_contact **root) {
    ql_connection *connection;
    QL_TRY(ql_exchange_dial(desk->exchange, addresses, 0, deadline, &connection));
    if (!(*root = new_contact(desk, connection)))
        return ql_out_of_memory();
    LIST_INSERT_HEAD(&desk->contacts, *root, entry);
    return start_reading(desk, *root);
}

typedef struct {
    ql_desk *desk;
    uint64_t pair, exchange;
    ql_time patience;
    char addresses[];
} dialling;

/* The answer shows that the neighbour knows the pair, so the root may name it in orders to both. */
static bool introduce(ql_contact *contact, const dialling *call) {
    ql_memo memo = {.kind = QL_MEMO_INTRODUCTION, .number = call->pair};
    ql_desk_send(call->desk, contact, &memo);
    ql_message *answer;
    if (receive_memo(contact, ql_after(call->patience), &memo, &answer) != QL_OK)
        return false;
    ql_message_free(answer);
    contact->pair = call->pair;
    return memo.kind == QL_MEMO_INTRODUCTION;
}

static void dial_neighbour(void *arg) {
    dialling *call = arg;
    ql_connection *connection;
    ql_contact *contact = NULL;
    if (ql_exchange_dial(call->desk->exchange, call->addresses, call->exchange, ql_after(call->patience),
                         &connection) == QL_OK)
        contact = new_contact(call->desk, connection);
    if (contact && !introduce(contact, call)) {
        free_contact(contact);
        contact = NULL;
    }
    if (!post_about(call->desk, contact, &(ql_memo){.kind = QL_MEMO_REACHED, .number = call->pair}) &&
        contact)
        free_contact(contact);
    free(call);
}

ql_status ql_desk_dial_neighbour(ql_desk *desk, const ql_memo *order) {
    size_t size = strlen(order->text) + 1;
    dialling *call = malloc(sizeof *call + size);
    if (!call)
        return ql_out_of_memory();
    *call = (dialling){desk, order->number, order->other,
                       desk->timeout < DIAL_PATIENCE ? desk->timeout : DIAL_PATIENCE};
    memcpy(call->addresses, order->text, size);
    ql_status status = ql_spawn(desk->helpers, "cluster dialler", dial_neighbour, call);
    if (status != QL_OK)
        free(call);
    return status;
}

/* ---- The desk ---- */

static void post_stranger(void *desk, const char *reason) {
    ql_desk_post(desk, &(ql_memo){.kind = QL_MEMO_STRANGER, .text = reason});
}

ql_status ql_desk_open(ql_desk *desk) {
    if (!(desk->letters = ql_mailbox_new()))
        return ql_out_of_memory();
    if (!desk->exchange)
        return QL_OK;
    if (!(desk->helpers = ql_group_new()))
        return ql_out_of_memory();
    if (desk->is_root)
        ql_exchange_watch_refusals(desk->exchange, post_stranger, desk);
    return ql_exchange_addresses(desk->exchange)[0]
               ? ql_spawn(desk->helpers, "cluster acceptor", accept_hosts, desk)
               : QL_OK;
}

/* Lists the contact, if the letter brings a new one. */
static bool adopt(ql_desk *desk, const ql_letter *letter) {
    if (!letter->from || (letter->memo.kind != QL_MEMO_ACCEPTED && letter->memo.kind != QL_MEMO_REACHED))
        return false;
    LIST_INSERT_HEAD(&desk->contacts, letter->from, entry);
    if (letter->memo.kind == QL_MEMO_ACCEPTED)
        letter->from->deadline = ql_after(desk->timeout);
    return true;
}

static void discard_current(ql_desk *desk) {
    if (desk->current && desk->current->memo.kind == QL_MEMO_CLOSED) {
        LIST_REMOVE(desk->current->from, entry);
        free_contact(desk->current->from);
    }
    free_letter(desk->current);
    desk->current = NULL;
}

ql_status ql_desk_take(ql_desk *desk, ql_time deadline, const ql_letter **letter) {
    do {
        discard_current(desk);
        void *item;
        ql_status status = ql_mailbox_take(desk->letters, &item, deadline);
        if (status != QL_OK)
            return status == QL_CLOSED ? ql_out_of_memory() : status;
        *letter = desk->current = item;
        if (adopt(desk, *letter))
            QL_TRY(start_reading(desk, (*letter)->from));
    } while ((*letter)->from && (*letter)->from->dropped);
    return QL_OK;
}

static void discard_unread(ql_desk *desk) {
    for (void *letter; desk->letters && ql_mailbox_try_take(desk->letters, &letter); free_letter(letter))
        adopt(desk, letter);
}

void ql_desk_close(ql_desk *desk, const ql_memo *farewell) {
    if (desk->is_root && desk->helpers)
        ql_exchange_watch_refusals(desk->exchange, NULL, NULL);
    ql_group_free(desk->helpers);
    desk->helpers = NULL;
    discard_unread(desk);
    ql_contact *contact;
    LIST_FOREACH(contact, &desk->contacts, entry) {
        if (farewell && !contact->dropped)
            ql_desk_send(desk, contact, farewell);
        ql_contact_drop(contact);
    }
}

void ql_desk_clear(ql_desk *desk) {
    discard_current(desk);
    discard_unread(desk);
    for (ql_contact *contact = LIST_FIRST(&desk->contacts), *next; contact; contact = next) {
        next = LIST_NEXT(contact, entry);
        free_contact(contact);
    }
    ql_mailbox_free(desk->letters);
    *desk = (ql_desk){0};
}
