/* A space that stands for the root's. Its mutex guards the calls and holds, and is held while a message is
 * sent, so the root gets the messages in the order in which they were decided. A call's own point is locked
 * after that mutex, and `is_answered` changes only under both.
 *
 * A process that changes the space waits for the root's answer, even if it is cancelled. So it learns the
 * truth about a commit, and whatever it tells a neighbour afterwards finds the change made. */
#include "objects/protocol.h"
#include "objects/space.h"
#include "scheduler/wait.h"

#include <quadlink/internal/codec.h>
#include <quadlink/internal/shared_space.h>

#include <stdlib.h>

/* How long past a deadline the root has to answer. Without it no call with a past deadline could succeed. */
#define GRACE (250 * QL_MILLISECOND)

static const char awaits_root[] = "waits for the root's object space, in call";

/* It lies on its caller's stack. */
typedef struct {
    ql_hash_table_item item; /* its hash is its number */
    ql_wait_point point;
    ql_object_found *found;
    size_t capacity;
    bool is_answered;
    ql_status status;
} remote_call;

typedef struct remote_hold {
    ql_hold hold;
    uint64_t number; /* of the call that got it */
    LIST_ENTRY(remote_hold) in_space;
} remote_hold;

typedef struct {
    ql_object_space space;
    ql_space_send *send;
    void *context;
    ql_hash_table calls; /* those without an answer */
    LIST_HEAD(, remote_hold) holds;
    uint64_t last_number;
    bool is_cut;
} remote_space;

/* ---- Under the mutex ---- */

static void settle(remote_call *call, ql_status status) {
    call->status = status;
    ql_lock_take(&call->point.lock);
    call->is_answered = true;
    ql_point_release_all(&call->point, QL_OK);
}

static void tell(remote_space *remote, ql_space_verb verb, uint64_t subject) {
    ql_space_question question = {.verb = verb, .subject = subject};
    if (!remote->is_cut)
        remote->send(remote->context, &question, sizeof question, NULL, 0);
}

/* ---- Calls ---- */

/* Numbers the message, and sends it. With a NULL call, no answer is wanted. */
static ql_status begin(remote_space *remote, remote_call *call, void *message, size_t size) {
    pthread_mutex_lock(&remote->space.mutex);
    ql_status status = remote->is_cut ? QL_LINK_DOWN : QL_OK;
    if (status == QL_OK && call) {
        ql_hash_table_add(&remote->calls, &call->item, ++remote->last_number);
        ((ql_space_question *)message)->call = remote->last_number;
    }
    if (status == QL_OK)
        remote->send(remote->context, message, size, NULL, 0);
    pthread_mutex_unlock(&remote->space.mutex);
    return status;
}

static ql_status change(remote_space *remote, void *message, size_t size) {
    if (!ql_this_process())
        return begin(remote, NULL, message, size);
    remote_call call = {.found = &(ql_object_found){0}};
    QL_TRY(begin(remote, &call, message, size));
    for (ql_lock_take(&call.point.lock); !call.is_answered; ql_lock_take(&call.point.lock))
        ql_point_wait(ql_this_process(), &call.point, awaits_root);
    ql_lock_release(&call.point.lock);
    ql_point_retire(&call.point);
    return call.status;
}

static ql_status attempt_answer(ql_process *self, void *a_call) {
    remote_call *call = a_call;
    if (!ql_point_enter(self, &call->point))
        return QL_CANCELLED;
    if (!call->is_answered)
        return ql_point_wait(self, &call->point, awaits_root);
    ql_point_leave(self, &call->point);
    return QL_OK;
}

/* `hold` is NULL unless the mode is QL_OBJECT_HOLD, and is the space's after QL_OK. */
static ql_status await_entry(remote_space *remote, remote_call *call, ql_object_mode mode, remote_hold *hold,
                             ql_time deadline) {
    uint64_t number = call->item.hash;
    ql_status status = ql_attempt_until(ql_this_process(), attempt_answer, call, deadline);
    if (status == QL_TIMEOUT) {
        pthread_mutex_lock(&remote->space.mutex);
        tell(remote, QL_SPACE_WITHDRAW, number);
        pthread_mutex_unlock(&remote->space.mutex);
        status = ql_attempt_until(ql_this_process(), attempt_answer, call, ql_after(GRACE));
    }
    pthread_mutex_lock(&remote->space.mutex);
    if (call->is_answered) {
        status = call->status;
    } else {
        ql_hash_table_remove(&remote->calls, &call->item);
        tell(remote, QL_SPACE_RELEASE, number);
    }
    if (status == QL_OK && mode == QL_OBJECT_TAKE)
        tell(remote, QL_SPACE_COMMIT, number);
    if (status == QL_OK && hold) {
        hold->number = number;
        LIST_INSERT_HEAD(&remote->holds, hold, in_space);
        call->found->hold = &hold->hold;
    }
    pthread_mutex_unlock(&remote->space.mutex);
    ql_point_retire(&call->point);
    return status;
}

static ql_status check_message(const ql_writer *message) {
    return message->failed ? QL_NO_MEMORY : message->size > QL_SPACE_MESSAGE_LIMIT ? QL_TOO_BIG : QL_OK;
}

static ql_status ask(ql_object_space *space, const ql_object_query *query, ql_object_found *found,
                     ql_time deadline) {
    remote_space *remote = (remote_space *)space;
    ql_writer message = {0};
    ql_put_raw(&message, &(ql_space_question){.verb = QL_SPACE_ASK}, sizeof(ql_space_question));
    ql_put_u8(&message, (uint8_t)query->mode);
    ql_put_u64(&message, query->capacity);
    ql_put_text(&message, query->kind);
    for (size_t i = 0; i < QL_TEMPLATE_FIELDS; i++) {
        ql_put_u64(&message, query->key.fields[i].offset);
        ql_put_bytes(&message, query->key.values[i], query->key.fields[i].size);
    }
    remote_hold *hold = query->mode == QL_OBJECT_HOLD ? malloc(sizeof *hold) : NULL;
    remote_call call = {.found = found, .capacity = query->capacity};
    ql_status status = !hold && query->mode == QL_OBJECT_HOLD ? QL_NO_MEMORY : check_message(&message);
    if (status == QL_OK)
        status = begin(remote, &call, message.data, message.size);
    ql_writer_free(&message);
    if (status == QL_OK)
        status = await_entry(remote, &call, query->mode, hold, deadline);
    if (status != QL_OK)
        free(hold);
    return status == QL_LINK_DOWN && ql_cancelled() ? QL_CANCELLED : status;
}

static void forget(ql_object_space *space, remote_hold *hold) {
    pthread_mutex_lock(&space->mutex);
    LIST_REMOVE(hold, in_space);
    pthread_mutex_unlock(&space->mutex);
    free(hold);
}

static void release(ql_object_space *space, ql_hold *hold) {
    ql_space_question question = {.verb = QL_SPACE_RELEASE, .subject = ((remote_hold *)hold)->number};
    forget(space, (remote_hold *)hold);
    (void)change((remote_space *)space, &question, sizeof question); /* if this host is lost, it is done */
}

static ql_status commit(ql_object_space *space, ql_hold *hold, const ql_object_entry *entries, size_t count) {
    ql_space_question question = {.verb = QL_SPACE_COMMIT,
                                  .subject = hold ? ((remote_hold *)hold)->number : 0};
    ql_writer message = {0};
    ql_put_raw(&message, &question, sizeof question);
    for (size_t i = 0; i < count && check_message(&message) == QL_OK; i++) {
        ql_put_text(&message, entries[i].kind);
        ql_put_bytes(&message, entries[i].data, entries[i].size);
    }
    ql_status status = check_message(&message);
    if (hold && status == QL_OK)
        forget(space, (remote_hold *)hold);
    else if (hold)
        release(space, hold);
    if (status == QL_OK)
        status = change((remote_space *)space, message.data, message.size);
    ql_writer_free(&message);
    return status;
}

static void close_space(ql_object_space *space) {
    (void)change((remote_space *)space, &(ql_space_question){.verb = QL_SPACE_CLOSE},
                 sizeof(ql_space_question));
}

static void free_space(ql_object_space *space) {
    remote_space *remote = (remote_space *)space;
    for (remote_hold *hold = LIST_FIRST(&remote->holds), *next; hold; hold = next) {
        next = LIST_NEXT(hold, in_space);
        free(hold);
    }
    ql_hash_table_clear(&remote->calls, NULL);
    pthread_mutex_destroy(&space->mutex);
    free(remote);
}

/* ---- For the owner ---- */

ql_object_space *ql_remote_space_new(ql_space_send *send, void *context) {
    static const ql_object_space_calls calls = {
        .ask = ask, .commit = commit, .release = release, .close = close_space, .free = free_space};
    remote_space *made = malloc(sizeof *made);
    if (made)
        *made = (remote_space){
            .space = {.calls = &calls, .mutex = PTHREAD_MUTEX_INITIALIZER, .is_borrowed = true},
            .send = send,
            .context = context};
    return (ql_object_space *)made;
}

ql_status ql_remote_space_hear(ql_object_space *space, const void *message, size_t size) {
    remote_space *remote = (remote_space *)space;
    ql_reader in = ql_reader_of(message, size);
    ql_space_answer answer;
    ql_get_into(&in, &answer, sizeof answer);
    size_t length = answer.status == QL_OK ? answer.size : 0;
    const void *data = ql_get_raw(&in, length);
    pthread_mutex_lock(&space->mutex);
    remote_call *call = (remote_call *)ql_hash_table_find(&remote->calls, answer.call, NULL);
    in.failed |= answer.status > QL_FAILED || (call && length > call->capacity);
    if (call && !in.failed) {
        if (length)
            memcpy(call->found->buffer, data, length);
        call->found->size = answer.size;
        ql_hash_table_remove(&remote->calls, &call->item);
        settle(call, (ql_status)answer.status);
    }
    pthread_mutex_unlock(&space->mutex);
    return ql_reader_status(&in, "an answer of the object space");
}

static void fail_call(void *call) {
    settle(call, QL_LINK_DOWN);
}

void ql_remote_space_cut(ql_object_space *space) {
    remote_space *remote = (remote_space *)space;
    pthread_mutex_lock(&space->mutex);
    remote->is_cut = true;
    ql_hash_table_clear(&remote->calls, fail_call);
    pthread_mutex_unlock(&space->mutex);
}
