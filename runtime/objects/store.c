/* A shelf has all that is of one kind, and an index for each list of fields that has been asked for since it
 * was last empty. A bucket has the entries and the waiting requests with one value of one index's fields, so
 * no call looks at an entry or a request that does not match.
 *
 * An entry has a listing in each index that it is long enough for. While it is hidden, because it is held or
 * its commit is still being prepared, it keeps its listings but is in no bucket's heap. So showing it needs
 * no memory, and its age puts it in its old place. No bucket has both a shown entry and a request. */
#include "objects/store.h"

#include "objects/heap.h"

#include <stdlib.h>
#include <string.h>

typedef struct listing {
    ql_heap_item in_heap; /* its rank is the entry's age */
    struct entry *entry;
    struct ql_object_bucket *bucket;
    struct listing *next; /* of the same entry */
} listing;

typedef struct entry {
    ql_hold hold;
    struct shelf *shelf;
    LIST_ENTRY(entry) on_shelf;
    struct entry *next_prepared;
    listing *listings;
    uint64_t age;
    bool is_shown;
    size_t size;
    unsigned char data[];
} entry;

typedef struct field_index {
    struct field_index *next;
    struct shelf *shelf;
    ql_field fields[QL_TEMPLATE_FIELDS];
} field_index;

typedef struct ql_object_bucket {
    ql_hash_table_item item;
    field_index *index;
    size_t users; /* listings and requests */
    ql_heap_item *oldest;
    TAILQ_HEAD(, ql_object_request) requests;
    unsigned char values[]; /* one after another */
} bucket;

typedef struct shelf {
    ql_hash_table_item item;
    size_t users; /* entries, buckets, and the call under way */
    LIST_HEAD(, entry) entries;
    field_index *indexes;
    char kind[];
} shelf;

/* ---- Shelves and buckets. Each lasts as long as it has users; NULL means that memory is short. ---- */

static shelf *use_shelf(ql_object_store *store, const char *kind) {
    size_t size = strlen(kind) + 1;
    uint64_t hash = ql_hash_bytes(1, kind, size);
    shelf *place = NULL;
    do
        place = (shelf *)ql_hash_table_find(&store->shelves, hash, (ql_hash_table_item *)place);
    while (place && strcmp(place->kind, kind) != 0);
    if (!place) {
        if (!(place = malloc(sizeof *place + size)))
            return NULL;
        *place = (shelf){.users = 0};
        memcpy(place->kind, kind, size);
        ql_hash_table_add(&store->shelves, &place->item, hash);
    }
    place->users++;
    return place;
}

/* Leaves any buckets as they are. */
static void free_shelf(void *a_shelf) {
    shelf *place = a_shelf;
    for (entry *left = LIST_FIRST(&place->entries), *next; left; left = next) {
        next = LIST_NEXT(left, on_shelf);
        for (listing *listed; (listed = left->listings); free(listed))
            left->listings = listed->next;
        free(left);
    }
    for (field_index *index; (index = place->indexes); free(index))
        place->indexes = index->next;
    free(place);
}

static void leave_shelf(ql_object_store *store, shelf *place) {
    if (--place->users > 0)
        return;
    ql_hash_table_remove(&store->shelves, &place->item);
    free_shelf(place);
}

static bool has_values(const bucket *candidate, const ql_object_key *key) {
    for (size_t i = 0, at = 0; i < QL_TEMPLATE_FIELDS; at += key->fields[i++].size)
        if (key->fields[i].size && memcmp(candidate->values + at, key->values[i], key->fields[i].size) != 0)
            return false;
    return true;
}

static bucket *use_bucket(ql_object_store *store, field_index *index, const ql_object_key *key) {
    uint64_t hash = ql_hash_bytes(1, &(uintptr_t){(uintptr_t)index}, sizeof(uintptr_t));
    size_t size = 0;
    for (size_t i = 0; i < QL_TEMPLATE_FIELDS; size += key->fields[i++].size)
        hash = ql_hash_bytes(hash, key->values[i], key->fields[i].size);
    bucket *found = NULL;
    do
        found = (bucket *)ql_hash_table_find(&store->buckets, hash, (ql_hash_table_item *)found);
    while (found && (found->index != index || !has_values(found, key)));
    if (!found) {
        if (!(found = malloc(sizeof *found + size)))
            return NULL;
        *found = (bucket){.index = index};
        TAILQ_INIT(&found->requests);
        for (size_t i = 0, at = 0; i < QL_TEMPLATE_FIELDS; at += key->fields[i++].size)
            if (key->fields[i].size)
                memcpy(found->values + at, key->values[i], key->fields[i].size);
        ql_hash_table_add(&store->buckets, &found->item, hash);
        index->shelf->users++;
    }
    found->users++;
    return found;
}

static void leave_bucket(ql_object_store *store, bucket *left) {
    if (--left->users > 0)
        return;
    ql_hash_table_remove(&store->buckets, &left->item);
    leave_shelf(store, left->index->shelf);
    free(left);
}

/* ---- Listings and indexes ---- */

/* False if memory is short. */
static bool list_in(ql_object_store *store, field_index *index, entry *stored) {
    ql_object_key key;
    for (size_t i = 0; i < QL_TEMPLATE_FIELDS; i++) {
        ql_field field = key.fields[i] = index->fields[i];
        if (field.size > stored->size || field.offset > stored->size - field.size)
            return true;
        key.values[i] = stored->data + field.offset;
    }
    listing *added = malloc(sizeof *added);
    bucket *home = added ? use_bucket(store, index, &key) : NULL;
    if (!home) {
        free(added);
        return false;
    }
    *added =
        (listing){.in_heap.rank = stored->age, .entry = stored, .bucket = home, .next = stored->listings};
    stored->listings = added;
    if (stored->is_shown)
        ql_heap_add(&home->oldest, &added->in_heap);
    return true;
}

static void drop_latest_listing(ql_object_store *store, entry *stored) {
    listing *listed = stored->listings;
    stored->listings = listed->next;
    if (stored->is_shown)
        ql_heap_remove(&listed->bucket->oldest, &listed->in_heap);
    leave_bucket(store, listed->bucket);
    free(listed);
}

static field_index *index_for(ql_object_store *store, shelf *place, const ql_object_key *key) {
    field_index *index = place->indexes;
    while (index && memcmp(index->fields, key->fields, sizeof index->fields) != 0)
        index = index->next;
    if (index || !(index = malloc(sizeof *index)))
        return index;
    *index = (field_index){.next = place->indexes, .shelf = place};
    memcpy(index->fields, key->fields, sizeof index->fields);
    entry *stored = LIST_FIRST(&place->entries);
    while (stored && list_in(store, index, stored))
        stored = LIST_NEXT(stored, on_shelf);
    if (!stored)
        return place->indexes = index;
    for (stored = LIST_FIRST(&place->entries); stored; stored = LIST_NEXT(stored, on_shelf))
        if (stored->listings && stored->listings->bucket->index == index)
            drop_latest_listing(store, stored);
    free(index);
    return NULL;
}

/* ---- Entries ---- */

static void discard(ql_object_store *store, entry *stored) {
    while (stored->listings)
        drop_latest_listing(store, stored);
    LIST_REMOVE(stored, on_shelf);
    leave_shelf(store, stored->shelf);
    free(stored);
}

/* It is hidden. NULL if memory is short. */
static entry *prepare(ql_object_store *store, const ql_object_entry *given) {
    entry *made = malloc(sizeof *made + given->size);
    shelf *place = made ? use_shelf(store, given->kind) : NULL;
    if (!place) {
        free(made);
        return NULL;
    }
    *made = (entry){.shelf = place, .age = store->count++, .size = given->size};
    if (given->size)
        memcpy(made->data, given->data, given->size);
    LIST_INSERT_HEAD(&place->entries, made, on_shelf);
    for (field_index *index = place->indexes; index; index = index->next)
        if (!list_in(store, index, made)) {
            discard(store, made);
            return NULL;
        }
    return made;
}

static void set_shown(entry *stored, bool is_shown) {
    for (listing *listed = stored->listings; listed && stored->is_shown != is_shown; listed = listed->next)
        (is_shown ? ql_heap_add : ql_heap_remove)(&listed->bucket->oldest, &listed->in_heap);
    stored->is_shown = is_shown;
}

/* True if the request has taken the entry, or holds it. */
static bool answer_with(ql_object_store *store, ql_object_request *request, entry *match) {
    bool fits = match->size <= request->capacity;
    ql_object_mode mode = fits ? request->mode : QL_OBJECT_READ;
    request->answer(request, fits ? QL_OK : QL_TOO_BIG, match->data, match->size,
                    mode == QL_OBJECT_HOLD ? &match->hold : NULL);
    if (mode == QL_OBJECT_TAKE)
        discard(store, match);
    else if (mode == QL_OBJECT_HOLD)
        set_shown(match, false);
    return mode != QL_OBJECT_READ;
}

static ql_object_request *earliest_request_for(const entry *stored) {
    ql_object_request *earliest = NULL;
    for (const listing *listed = stored->listings; listed; listed = listed->next) {
        ql_object_request *first = TAILQ_FIRST(&listed->bucket->requests);
        if (first && (!earliest || first->arrival < earliest->arrival))
            earliest = first;
    }
    return earliest;
}

static void offer(ql_object_store *store, entry *hidden) {
    for (ql_object_request *request; (request = earliest_request_for(hidden));) {
        ql_object_store_withdraw(store, request);
        if (answer_with(store, request, hidden))
            return;
    }
    set_shown(hidden, true);
}

/* ---- The calls ---- */

void ql_object_store_init(ql_object_store *store) {
    *store = (ql_object_store){.closed = false};
    TAILQ_INIT(&store->waiting);
}

void ql_object_store_close(ql_object_store *store) {
    store->closed = true;
    for (ql_object_request *request; (request = TAILQ_FIRST(&store->waiting));) {
        ql_object_store_withdraw(store, request);
        request->answer(request, QL_CLOSED, NULL, 0, NULL);
    }
}

void ql_object_store_clear(ql_object_store *store) {
    ql_hash_table_clear(&store->buckets, free);
    ql_hash_table_clear(&store->shelves, free_shelf);
}

void ql_object_store_ask(ql_object_store *store, const ql_object_query *query, ql_object_request *request) {
    *request = (ql_object_request){.answer = request->answer,
                                   .mode = query->mode,
                                   .capacity = query->capacity,
                                   .arrival = store->count++};
    shelf *place = store->closed ? NULL : use_shelf(store, query->kind);
    field_index *index = place ? index_for(store, place, &query->key) : NULL;
    bucket *found = index ? use_bucket(store, index, &query->key) : NULL;
    if (!found) {
        request->answer(request, store->closed ? QL_CLOSED : QL_NO_MEMORY, NULL, 0, NULL);
    } else if (found->oldest) {
        answer_with(store, request, ((listing *)found->oldest)->entry);
        leave_bucket(store, found);
    } else {
        request->bucket = found;
        TAILQ_INSERT_TAIL(&found->requests, request, in_bucket);
        TAILQ_INSERT_TAIL(&store->waiting, request, in_store);
    }
    if (place)
        leave_shelf(store, place);
}

bool ql_object_store_withdraw(ql_object_store *store, ql_object_request *request) {
    if (!request->bucket)
        return false;
    TAILQ_REMOVE(&request->bucket->requests, request, in_bucket);
    TAILQ_REMOVE(&store->waiting, request, in_store);
    leave_bucket(store, request->bucket);
    request->bucket = NULL;
    return true;
}

ql_status ql_object_store_commit(ql_object_store *store, ql_hold *hold, const ql_object_entry *entries,
                                 size_t count) {
    ql_status status = store->closed ? QL_CLOSED : QL_OK;
    entry *prepared = NULL, **end = &prepared;
    for (size_t i = 0; i < count && status == QL_OK; i++)
        if ((*end = prepare(store, &entries[i])))
            end = &(*end)->next_prepared;
        else
            status = QL_NO_MEMORY;
    for (entry *next; prepared; prepared = next) {
        next = prepared->next_prepared;
        (status == QL_OK ? offer : discard)(store, prepared);
    }
    if (hold)
        (status == QL_OK ? discard : offer)(store, (entry *)hold);
    return status;
}

void ql_object_store_release(ql_object_store *store, ql_hold *hold) {
    offer(store, (entry *)hold);
}
