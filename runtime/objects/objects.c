/* The space's mutex guards every shelf, entry and request, and is never held across a wait. No entry on a
 * shelf matches a request on it.
 *
 * A request waits on a channel of its own. The writer fills its buffer and closes that channel, which never
 * waits. However the wait ends, the request then looks under the mutex whether it was answered, so a deadline
 * or a cancellation cannot lose an entry. A server process was rejected for that reason: it would have to
 * take back what it had offered to a caller that has left, and a cancelled caller could not reach it. */
#include <quadlink/objects.h>

#include "scheduler/wait.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

typedef struct entry {
    TAILQ_ENTRY(entry) link;
    size_t size;
    unsigned char data[];
} entry;

/* It lies on its caller's stack. */
typedef struct request {
    TAILQ_ENTRY(request) link;
    const ql_template *wanted;
    bool takes;
    void *buffer;
    size_t capacity, size;
    ql_channel *wakeup; /* NULL unless it had to wait */
    bool answered;
    ql_status answer;
} request;

/* All that is of one kind, oldest first. */
typedef struct shelf {
    struct shelf *next;
    TAILQ_HEAD(, entry) entries;
    TAILQ_HEAD(, request) requests;
    char kind[];
} shelf;

struct ql_object_space {
    pthread_mutex_t mutex;
    shelf *shelves;
    bool closed;
};

static bool is_bare(const shelf *place) {
    return TAILQ_EMPTY(&place->entries) && TAILQ_EMPTY(&place->requests);
}

static void remove_bare_shelves(ql_object_space *space) {
    for (shelf **link = &space->shelves, *place; (place = *link);) {
        if (is_bare(place)) {
            *link = place->next;
            free(place);
        } else {
            link = &place->next;
        }
    }
}

/* NULL if memory is short. A program may make a kind up for each reply, so bare shelves must not pile up. A
 * few stay, or kinds that are often empty would be made again and again. */
static shelf *shelf_for(ql_object_space *space, const char *kind) {
    enum { MOST_BARE = 64 };
    size_t bare = 0;
    for (shelf *known = space->shelves; known; known = known->next) {
        if (strcmp(known->kind, kind) == 0)
            return known;
        bare += is_bare(known);
    }
    if (bare > MOST_BARE)
        remove_bare_shelves(space);
    size_t size = strlen(kind) + 1;
    shelf *added = malloc(sizeof *added + size);
    if (!added)
        return NULL;
    TAILQ_INIT(&added->entries);
    TAILQ_INIT(&added->requests);
    memcpy(added->kind, kind, size);
    added->next = space->shelves;
    return space->shelves = added;
}

static bool matches(const ql_template *wanted, const entry *candidate) {
    for (const ql_field *field = wanted->fields; field < wanted->fields + QL_TEMPLATE_FIELDS; field++) {
        if (field->size == 0)
            continue;
        if (field->size > candidate->size || field->offset > candidate->size - field->size ||
            memcmp(candidate->data + field->offset, (const char *)wanted->example + field->offset,
                   field->size) != 0)
            return false;
    }
    return true;
}

/* True if the request has taken the entry. */
static bool answer_with(request *asking, const entry *match) {
    asking->answered = true;
    asking->size = match->size;
    asking->answer = match->size <= asking->capacity ? QL_OK : QL_TOO_BIG;
    if (asking->answer == QL_OK && match->size)
        memcpy(asking->buffer, match->data, match->size);
    return asking->answer == QL_OK && asking->takes;
}

static void dismiss(shelf *place, request *waiting) {
    TAILQ_REMOVE(&place->requests, waiting, link);
    ql_channel_close(waiting->wakeup);
}

/* ---- Lifetime ---- */

ql_object_space *ql_object_space_new(void) {
    ql_object_space *space = malloc(sizeof *space);
    if (space)
        *space = (ql_object_space){.mutex = PTHREAD_MUTEX_INITIALIZER};
    else
        (void)ql_out_of_memory();
    return space;
}

void ql_object_space_close(ql_object_space *space) {
    if (!space)
        return;
    pthread_mutex_lock(&space->mutex);
    space->closed = true;
    for (shelf *place = space->shelves; place; place = place->next)
        for (request *waiting; (waiting = TAILQ_FIRST(&place->requests));) {
            waiting->answered = true;
            waiting->answer = QL_CLOSED;
            dismiss(place, waiting);
        }
    pthread_mutex_unlock(&space->mutex);
}

void ql_object_space_free(ql_object_space *space) {
    if (!space)
        return;
    for (shelf *place; (place = space->shelves); free(place)) {
        space->shelves = place->next;
        for (entry *left = TAILQ_FIRST(&place->entries), *next; left; left = next) {
            next = TAILQ_NEXT(left, link);
            free(left);
        }
    }
    pthread_mutex_destroy(&space->mutex);
    free(space);
}

/* ---- Writing ---- */

/* True if a waiting request has taken it. */
static bool offer(shelf *place, const entry *written) {
    for (request *waiting = TAILQ_FIRST(&place->requests), *next; waiting; waiting = next) {
        next = TAILQ_NEXT(waiting, link);
        if (!matches(waiting->wanted, written))
            continue;
        bool taken = answer_with(waiting, written);
        dismiss(place, waiting);
        if (taken)
            return true;
    }
    return false;
}

static ql_status explain(ql_status status) {
    return status == QL_OK          ? QL_OK
           : status == QL_NO_MEMORY ? ql_out_of_memory()
           : status == QL_CLOSED    ? ql_fail(QL_CLOSED, "the object space is closed")
                                    : ql_wait_failure(status);
}

ql_status ql_object_write(ql_object_space *space, const char *kind, const void *data, size_t size) {
    if (!space || !kind || (!data && size))
        return ql_refuse_null("space, kind or data");
    if (size > QL_MESSAGE_LIMIT)
        return ql_fail(QL_TOO_BIG, "an entry of %zu bytes is past the limit of 1 GiB", size);
    entry *written = malloc(sizeof *written + size);
    if (!written)
        return ql_out_of_memory();
    written->size = size;
    if (size)
        memcpy(written->data, data, size);

    pthread_mutex_lock(&space->mutex);
    shelf *place = space->closed ? NULL : shelf_for(space, kind);
    ql_status status = place ? QL_OK : space->closed ? QL_CLOSED : QL_NO_MEMORY;
    bool stays = place && !offer(place, written);
    if (stays)
        TAILQ_INSERT_TAIL(&place->entries, written, link);
    pthread_mutex_unlock(&space->mutex);
    if (!stays)
        free(written);
    return explain(status);
}

/* ---- Reading and taking ---- */

/* Answers the request, or else queues it and gives it a channel to wait on. */
static ql_status look(shelf *place, request *asking) {
    entry *candidate;
    TAILQ_FOREACH(candidate, &place->entries, link) {
        if (!matches(asking->wanted, candidate))
            continue;
        if (answer_with(asking, candidate)) {
            TAILQ_REMOVE(&place->entries, candidate, link);
            free(candidate);
        }
        return asking->answer;
    }
    asking->wakeup = ql_channel_new();
    if (!asking->wakeup)
        return QL_NO_MEMORY;
    TAILQ_INSERT_TAIL(&place->requests, asking, link);
    return QL_OK;
}

static ql_status await_answer(ql_object_space *space, shelf *place, request *asking, ql_time deadline) {
    ql_status woken_by = ql_receive(asking->wakeup, NULL, 0, NULL, deadline);
    pthread_mutex_lock(&space->mutex);
    if (!asking->answered)
        TAILQ_REMOVE(&place->requests, asking, link);
    pthread_mutex_unlock(&space->mutex);
    ql_channel_free(asking->wakeup);
    return asking->answered ? asking->answer : woken_by;
}

static bool lacks_example(const ql_template *wanted) {
    for (size_t i = 0; i < QL_TEMPLATE_FIELDS; i++)
        if (wanted->fields[i].size && !wanted->example)
            return true;
    return false;
}

static ql_status ask(ql_object_space *space, request asking, size_t *size, ql_time deadline) {
    if (size)
        *size = 0;
    if (!ql_this_process())
        return ql_not_a_process();
    if (!space || !asking.wanted || !asking.wanted->kind || lacks_example(asking.wanted) ||
        (!asking.buffer && asking.capacity))
        return ql_refuse_null("space, template, kind, example or buffer");
    if (ql_cancelled())
        return ql_wait_failure(QL_CANCELLED);

    pthread_mutex_lock(&space->mutex);
    shelf *place = space->closed ? NULL : shelf_for(space, asking.wanted->kind);
    ql_status status = place ? look(place, &asking) : space->closed ? QL_CLOSED : QL_NO_MEMORY;
    pthread_mutex_unlock(&space->mutex);
    if (asking.wakeup)
        status = await_answer(space, place, &asking, deadline);
    if (size)
        *size = asking.size;
    return explain(status);
}

ql_status ql_object_read(ql_object_space *space, const ql_template *wanted, void *buffer, size_t capacity,
                         size_t *size, ql_time deadline) {
    return ask(space, (request){.wanted = wanted, .buffer = buffer, .capacity = capacity}, size, deadline);
}

ql_status ql_object_take(ql_object_space *space, const ql_template *wanted, void *buffer, size_t capacity,
                         size_t *size, ql_time deadline) {
    return ask(space, (request){.wanted = wanted, .takes = true, .buffer = buffer, .capacity = capacity},
               size, deadline);
}
