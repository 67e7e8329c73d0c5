/* The public calls, for every form of space. */
#include "objects/space.h"
#include "scheduler/wait.h"

#include <quadlink/internal/shared_space.h>

static ql_status explain(ql_status status) {
    switch (status) {
    case QL_OK:
        return QL_OK;
    case QL_NO_MEMORY:
        return ql_out_of_memory();
    case QL_CLOSED:
        return ql_fail(status, "the object space is closed");
    case QL_LINK_DOWN:
        return ql_fail(status, "this host has lost the root, which keeps the object space");
    default:
        return ql_wait_failure(status);
    }
}

void ql_object_space_close(ql_object_space *space) {
    if (space)
        space->calls->close(space);
}

void ql_object_space_free(ql_object_space *space) {
    if (space && !space->is_borrowed)
        space->calls->free(space);
}

void ql_shared_space_free(ql_object_space *space) {
    if (space)
        space->calls->free(space);
}

/* ---- Writing ---- */

static ql_status check_entries(const ql_object_entry *entries, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!entries || !entries[i].kind || (!entries[i].data && entries[i].size))
            return ql_refuse_null("entry, kind or data");
        if (entries[i].size > QL_MESSAGE_LIMIT)
            return ql_fail(QL_TOO_BIG, "an entry of %zu bytes is past the limit of 1 GiB", entries[i].size);
    }
    return QL_OK;
}

static ql_status publish(ql_object_space *space, ql_hold *hold, const ql_object_entry *entries,
                         size_t count) {
    ql_status status = check_entries(entries, count);
    if (status != QL_OK) {
        ql_object_release(hold);
        return status;
    }
    status = space->calls->commit(space, hold, entries, count);
    return status == QL_TOO_BIG ? ql_fail(status, "what one call sends to another host must be under 1 GiB")
                                : explain(status);
}

ql_status ql_object_write(ql_object_space *space, const char *kind, const void *data, size_t size) {
    return space ? publish(space, NULL, &(ql_object_entry){.kind = kind, .data = data, .size = size}, 1)
                 : ql_refuse_null("space");
}

ql_status ql_object_commit(ql_hold *hold, const ql_object_entry *results, size_t count) {
    return hold ? publish(hold->space, hold, results, count) : ql_refuse_null("hold");
}

void ql_object_release(ql_hold *hold) {
    if (hold)
        hold->space->calls->release(hold->space, hold);
}

/* ---- Reading and taking ---- */

static bool lacks_example(const ql_template *wanted) {
    for (size_t i = 0; i < QL_TEMPLATE_FIELDS; i++)
        if (wanted->fields[i].size && !wanted->example)
            return true;
    return false;
}

static ql_object_key key_of(const ql_template *wanted) {
    ql_object_key key = {0};
    for (size_t i = 0, used = 0; i < QL_TEMPLATE_FIELDS; i++) {
        ql_field field = wanted->fields[i];
        if (field.size == 0)
            continue;
        /* No entry is long enough for such a field, and the example cannot be either. */
        if (field.size > QL_MESSAGE_LIMIT || field.offset > QL_MESSAGE_LIMIT - field.size)
            return (ql_object_key){.fields = {{.offset = SIZE_MAX}}};
        key.fields[used] = field;
        key.values[used++] = (const char *)wanted->example + field.offset;
    }
    return key;
}

static ql_status ask(ql_object_space *space, ql_object_mode mode, const ql_template *wanted,
                     ql_object_found *found, size_t capacity, size_t *size, ql_time deadline) {
    if (size)
        *size = 0;
    if (!ql_this_process())
        return ql_not_a_process();
    if (!space || !wanted || !wanted->kind || lacks_example(wanted) || (!found->buffer && capacity))
        return ql_refuse_null("space, template, kind, example or buffer");
    if (ql_cancelled())
        return ql_wait_failure(QL_CANCELLED);
    ql_object_query query = {.mode = mode, .kind = wanted->kind, .key = key_of(wanted), .capacity = capacity};
    ql_status status = space->calls->ask(space, &query, found, deadline);
    if (size)
        *size = found->size;
    return explain(status);
}

ql_status ql_object_read(ql_object_space *space, const ql_template *wanted, void *buffer, size_t capacity,
                         size_t *size, ql_time deadline) {
    return ask(space, QL_OBJECT_READ, wanted, &(ql_object_found){.buffer = buffer}, capacity, size, deadline);
}

ql_status ql_object_take(ql_object_space *space, const ql_template *wanted, void *buffer, size_t capacity,
                         size_t *size, ql_time deadline) {
    return ask(space, QL_OBJECT_TAKE, wanted, &(ql_object_found){.buffer = buffer}, capacity, size, deadline);
}

ql_status ql_object_hold(ql_object_space *space, const ql_template *wanted, void *buffer, size_t capacity,
                         size_t *size, ql_hold **hold, ql_time deadline) {
    if (!hold)
        return ql_refuse_null("hold");
    ql_object_found found = {.buffer = buffer};
    ql_status status = ask(space, QL_OBJECT_HOLD, wanted, &found, capacity, size, deadline);
    if ((*hold = found.hold))
        found.hold->space = space;
    return status;
}
