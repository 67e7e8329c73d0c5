/* The root's side of a shared space: it makes another host's calls for it. The space's mutex guards all of a
 * client, so that freeing one is a single step, after which nothing that the host says can count. */
#include "objects/protocol.h"
#include "objects/space.h"

#include <quadlink/internal/codec.h>
#include <quadlink/internal/list.h>
#include <quadlink/internal/shared_space.h>

/* A QL_SPACE_ASK that waits, or holds an entry. */
typedef struct client_call {
    ql_hash_table_item item; /* its hash is its number */
    ql_object_request request;
    ql_space_client *client;
    bool is_take;
    ql_hold *hold;
    TAILQ_ENTRY(client_call) in_order;
} client_call;

struct ql_space_client {
    ql_local_space *local;
    ql_space_send *send;
    void *context;
    ql_hash_table by_number;
    TAILQ_HEAD(, client_call) calls;
};

static void reply(const ql_space_client *client, ql_space_answer answer, const void *data) {
    if (answer.call)
        client->send(client->context, &answer, sizeof answer, data, answer.status == QL_OK ? answer.size : 0);
}

/* Gives what it held, or NULL. */
static ql_hold *end_call(client_call *call) {
    ql_space_client *client = call->client;
    ql_hold *hold = call->hold;
    ql_object_store_withdraw(&client->local->store, &call->request);
    ql_hash_table_remove(&client->by_number, &call->item);
    TAILQ_REMOVE(&client->calls, call, in_order);
    free(call);
    return hold;
}

static void answer(ql_object_request *request, ql_status status, const void *data, size_t size,
                   ql_hold *hold) {
    client_call *call = (client_call *)((char *)request - offsetof(client_call, request));
    reply(call->client, (ql_space_answer){.call = call->item.hash, .status = status, .size = size}, data);
    if (!(call->hold = hold))
        end_call(call);
}

static ql_status ask(ql_space_client *client, uint64_t number, ql_reader *in) {
    const size_t largest = QL_SPACE_MESSAGE_LIMIT - sizeof(ql_space_answer);
    uint8_t mode = ql_get_u8(in);
    size_t capacity = ql_get_u64(in);
    ql_object_query query = {.mode = mode == QL_OBJECT_READ ? QL_OBJECT_READ : QL_OBJECT_HOLD,
                             .kind = ql_get_text(in),
                             .capacity = capacity < largest ? capacity : largest};
    for (size_t i = 0; i < QL_TEMPLATE_FIELDS; i++) {
        query.key.fields[i].offset = ql_get_u64(in);
        query.key.values[i] = ql_get_bytes(in, &query.key.fields[i].size);
    }
    if (in->failed)
        return QL_INVALID;
    client_call *call = malloc(sizeof *call);
    if (!call)
        return QL_NO_MEMORY;
    *call = (client_call){.request.answer = answer, .client = client, .is_take = mode == QL_OBJECT_TAKE};
    ql_hash_table_add(&client->by_number, &call->item, number);
    TAILQ_INSERT_TAIL(&client->calls, call, in_order);
    ql_object_store_ask(&client->local->store, &query, &call->request);
    return QL_OK;
}

static ql_status commit(ql_object_store *store, ql_hold *hold, ql_reader *in) {
    QL_LIST(ql_object_entry) entries = {0};
    ql_status status = QL_OK;
    while (status == QL_OK && ql_reader_left(in) > 0) {
        ql_object_entry entry = {.kind = ql_get_text(in)};
        entry.data = ql_get_bytes(in, &entry.size);
        status = in->failed ? QL_INVALID : ql_list_append(&entries, entry);
    }
    if (status == QL_OK)
        status = ql_object_store_commit(store, hold, entries.items, entries.count);
    else if (hold)
        ql_object_store_release(store, hold);
    ql_list_free(&entries);
    return status;
}

/* Gives the status to answer with, or QL_INVALID. */
static ql_status obey(ql_space_client *client, const ql_space_question *question, ql_reader *in) {
    ql_object_store *store = &client->local->store;
    client_call *subject =
        question->subject ? (client_call *)ql_hash_table_find(&client->by_number, question->subject, NULL)
                          : NULL;
    ql_hold *hold = subject ? subject->hold : NULL;
    switch (question->verb) {
    case QL_SPACE_ASK:
        return ask(client, question->call, in);
    case QL_SPACE_WITHDRAW:
        if (subject && !hold)
            answer(&subject->request, QL_TIMEOUT, NULL, 0, NULL);
        return QL_OK;
    case QL_SPACE_RELEASE:
        if (subject && end_call(subject))
            ql_object_store_release(store, hold);
        return QL_OK;
    case QL_SPACE_COMMIT:
        return question->subject && !hold ? QL_INVALID : commit(store, hold ? end_call(subject) : NULL, in);
    case QL_SPACE_CLOSE:
        ql_object_store_close(store);
        return QL_OK;
    default:
        return QL_INVALID;
    }
}

ql_space_client *ql_space_client_new(ql_object_space *space, ql_space_send *send, void *context) {
    ql_space_client *made = malloc(sizeof *made);
    if (made) {
        *made = (ql_space_client){.local = (ql_local_space *)space, .send = send, .context = context};
        TAILQ_INIT(&made->calls);
    }
    return made;
}

ql_status ql_space_client_hear(ql_space_client *client, const void *message, size_t size) {
    ql_reader in = ql_reader_of(message, size);
    ql_space_question question;
    ql_get_into(&in, &question, sizeof question);
    pthread_mutex_lock(&client->local->space.mutex);
    ql_status status = in.failed ? QL_INVALID : obey(client, &question, &in);
    if (status != QL_INVALID && (status != QL_OK || question.verb != QL_SPACE_ASK))
        reply(client, (ql_space_answer){.call = question.call, .status = status}, NULL);
    pthread_mutex_unlock(&client->local->space.mutex);
    if (status == QL_INVALID)
        return ql_fail(status, "a call of the object space is damaged");
    /* Nobody else will hear of an entry that was written without waiting, and is now lost. */
    return status == QL_NO_MEMORY && !question.call ? ql_out_of_memory() : QL_OK;
}

void ql_space_client_free(ql_space_client *client) {
    if (!client)
        return;
    ql_object_store *store = &client->local->store;
    pthread_mutex_lock(&client->local->space.mutex);
    client_call *call;
    TAILQ_FOREACH(call, &client->calls, in_order)
    ql_object_store_withdraw(store, &call->request);
    for (client_call *next = TAILQ_FIRST(&client->calls); (call = next);) {
        next = TAILQ_NEXT(call, in_order);
        /* The host may have got what it took, and no entry is taken twice. */
        if (call->hold && call->is_take)
            (void)ql_object_store_commit(store, call->hold, NULL, 0);
        else if (call->hold)
            ql_object_store_release(store, call->hold);
        free(call);
    }
    pthread_mutex_unlock(&client->local->space.mutex);
    ql_hash_table_clear(&client->by_number, NULL);
    free(client);
}
