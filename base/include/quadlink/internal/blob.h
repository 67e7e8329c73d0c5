/* Immutable bytes shared by reference: a genome, a distribution, a table. Any thread may hold or release one.
 */
#ifndef QUADLINK_INTERNAL_BLOB_H
#define QUADLINK_INTERNAL_BLOB_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

/* Data that is long, or a whole number of cache lines, starts a line: kernels read it in place, and a vector
 * that straddles two lines costs two loads. */
enum { QL_BLOB_LINE = 64, QL_BLOB_LONG = 256 };

typedef struct {
    atomic_size_t references;
    size_t size;
    uint64_t id;  /* its name between hosts, which the farm gives it; 0 until it first travels */
    size_t shift; /* from the start of its allocation */
    _Alignas(16) unsigned char data[];
} ql_blob;

/* The creator fills `data` before sharing it. Both give NULL when out of memory. */
ql_blob *ql_blob_new(size_t size);
ql_blob *ql_blob_copy(const void *data, size_t size);

static inline ql_blob *ql_blob_hold(ql_blob *blob) {
    atomic_fetch_add_explicit(&blob->references, 1, memory_order_relaxed);
    return blob;
}

/* Whether the caller has the only reference to a blob that has never travelled, and so may fill it anew. */
static inline bool ql_blob_is_private(ql_blob *blob) {
    return atomic_load_explicit(&blob->references, memory_order_acquire) == 1 && blob->id == 0;
}

/* Accepts NULL. */
static inline void ql_blob_release(ql_blob *blob) {
    if (blob && atomic_fetch_sub_explicit(&blob->references, 1, memory_order_acq_rel) == 1)
        free((unsigned char *)blob - blob->shift);
}

/* An atomic count costs as much as choosing a parent. These two spare it where the caller knows that other
 * threads have no use for the blob just now, unless through the farm. */
static inline void ql_blob_hold_alone(ql_blob *blob) {
    if (blob->id)
        ql_blob_hold(blob);
    else
        atomic_store_explicit(&blob->references,
                              atomic_load_explicit(&blob->references, memory_order_relaxed) + 1,
                              memory_order_relaxed);
}

static inline void ql_blob_release_alone(ql_blob *blob) {
    size_t references = atomic_load_explicit(&blob->references, memory_order_relaxed);
    if (blob->id || references == 1)
        ql_blob_release(blob);
    else
        atomic_store_explicit(&blob->references, references - 1, memory_order_relaxed);
}

#endif
