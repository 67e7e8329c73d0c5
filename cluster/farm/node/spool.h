/* One file in which a host holds the progress of all its tasks. It has no name, so it goes with the host. */
#ifndef CLUSTER_FARM_NODE_SPOOL_H
#define CLUSTER_FARM_NODE_SPOOL_H

#include <quadlink/internal/codec.h>

#include <pthread.h>

/* Any thread may use it. */
typedef struct {
    pthread_mutex_t lock;
    int descriptor; /* -1 until it is needed */
    uint64_t size;
    size_t extents; /* that have not been dropped */
} ql_spool;

#define QL_EMPTY_SPOOL                                                                                       \
    { PTHREAD_MUTEX_INITIALIZER, -1, 0, 0 }

typedef struct {
    uint64_t offset, size;
} ql_extent;

/* These two record no error, since a task that cannot be held is simply run again if need be. */
bool ql_spool_add(ql_spool *spool, const void *data, size_t size, ql_extent *extent);
bool ql_spool_read(const ql_spool *spool, ql_extent extent, ql_writer *out);
void ql_spool_drop(ql_spool *spool, ql_extent extent);
void ql_spool_clear(ql_spool *spool);

#endif
