/* The entries of a space, and the requests that wait for one. Nothing here waits or locks, and a failure has
 * a status but no text. */
#ifndef RUNTIME_OBJECTS_STORE_H
#define RUNTIME_OBJECTS_STORE_H

#include "objects/hash_table.h"

#include <quadlink/objects.h>

#include <sys/queue.h>

typedef enum { QL_OBJECT_READ, QL_OBJECT_TAKE, QL_OBJECT_HOLD } ql_object_mode;

/* Some fields, and the bytes of each. An unused field is all zero. */
typedef struct {
    ql_field fields[QL_TEMPLATE_FIELDS];
    const void *values[QL_TEMPLATE_FIELDS];
} ql_object_key;

typedef struct {
    ql_object_mode mode;
    const char *kind;
    ql_object_key key;
    size_t capacity;
} ql_object_query;

/* The first member of whatever stands for a held entry. */
struct ql_hold {
    ql_object_space *space;
};

typedef struct ql_object_request {
    /* Called once, unless the request is withdrawn, and must not use the store. `data` is for QL_OK, and
     * `size` for QL_TOO_BIG too. `hold` is NULL unless the entry is now held. */
    void (*answer)(struct ql_object_request *request, ql_status status, const void *data, size_t size,
                   ql_hold *hold);

    /* The store's own. */
    ql_object_mode mode;
    size_t capacity;
    uint64_t arrival;
    struct ql_object_bucket *bucket; /* NULL unless it waits */
    TAILQ_ENTRY(ql_object_request) in_bucket, in_store;
} ql_object_request;

typedef struct {
    ql_hash_table shelves, buckets;
    TAILQ_HEAD(, ql_object_request) waiting;
    uint64_t count; /* of entries and requests so far, which gives their order */
    bool closed;
} ql_object_store;

void ql_object_store_init(ql_object_store *store);
/* Answers every request with QL_CLOSED, now and later. */
void ql_object_store_close(ql_object_store *store);
/* Frees all its entries, held or not. */
void ql_object_store_clear(ql_object_store *store);

/* Answers the request now, also after a failure, or leaves it waiting. The query is not kept. */
void ql_object_store_ask(ql_object_store *store, const ql_object_query *query, ql_object_request *request);
/* False if the request was not waiting. */
bool ql_object_store_withdraw(ql_object_store *store, ql_object_request *request);
/* Removes the held entry, which may be NULL, and adds the others. After a failure none was added, and the
 * held one is released. */
ql_status ql_object_store_commit(ql_object_store *store, ql_hold *hold, const ql_object_entry *entries,
                                 size_t count);
void ql_object_store_release(ql_object_store *store, ql_hold *hold);

#endif
