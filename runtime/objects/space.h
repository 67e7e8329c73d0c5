/* What the forms of a space have in common. One keeps its entries here (local.c), and the others stand for
 * the root's on another host (remote.c) or on a simulated node (delayed.c). objects.c checks the arguments,
 * and gives each failure its text. */
#ifndef RUNTIME_OBJECTS_SPACE_H
#define RUNTIME_OBJECTS_SPACE_H

#include "objects/store.h"

#include <pthread.h>

/* Where a call wants its answer. */
typedef struct {
    void *buffer;
    size_t size;
    ql_hold *hold;
} ql_object_found;

typedef struct {
    /* In a process that is not cancelled. */
    ql_status (*ask)(ql_object_space *space, const ql_object_query *query, ql_object_found *found,
                     ql_time deadline);
    /* As ql_object_store_commit. */
    ql_status (*commit)(ql_object_space *space, ql_hold *hold, const ql_object_entry *entries, size_t count);
    void (*release)(ql_object_space *space, ql_hold *hold);
    void (*close)(ql_object_space *space);
    void (*free)(ql_object_space *space);
} ql_object_space_calls;

struct ql_object_space {
    const ql_object_space_calls *calls;
    pthread_mutex_t mutex; /* never held across a wait */
    bool is_borrowed;      /* it belongs to a run's nodes, so ql_object_space_free leaves it alone */
};

typedef struct {
    ql_object_space space;
    ql_object_store store;
} ql_local_space;

#endif
