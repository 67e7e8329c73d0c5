/* Walking through arrays of one shape together, in rows that are as long as their strides allow. */
#ifndef RUNTIME_ARRAY_ROWS_H
#define RUNTIME_ARRAY_ROWS_H

#include <quadlink/internal/array.h>
#include <quadlink/internal/simd.h>

enum {
    QL_PARALLEL_SIZE = 1 << 15, /* fewer elements than this are not worth waking a thread */
    QL_PARALLEL_GRAIN = 1 << 13,
    QL_WALK_ARRAYS = 3
};

/* Rows are limited by memory, so AVX2 serves wider processors too. It is without FMA, so nothing can fuse. */
#if QL_SIMD_X86
#define QL_ROWS_WIDE __attribute__((target("avx2")))
#else
#define QL_ROWS_WIDE
#endif
#define QL_ROWS_INLINE static inline __attribute__((always_inline))

typedef struct {
    ptrdiff_t length;
    void *data[QL_WALK_ARRAYS];
    ptrdiff_t stride[QL_WALK_ARRAYS]; /* in elements */
} ql_row;

typedef struct {
    const ql_array *arrays[QL_WALK_ARRAYS];
    size_t size;
    int rank;
    struct {
        ptrdiff_t length, stride[QL_WALK_ARRAYS];
    } axes[QL_RANK_LIMIT]; /* the first is the row's */
} ql_walk;

/* For checked arrays of the same lengths, which may repeat. The order is that of the first one's storage. */
void ql_walk_start(ql_walk *walk, const ql_array *first, const ql_array *second, const ql_array *third);
/* Visits the elements from `begin` up to `end` in that order, of walk->size in all. */
void ql_walk_rows(const ql_walk *walk, size_t begin, size_t end, void (*visit)(const ql_row *, void *),
                  void *arg);
/* Calls `part` for stretches of at most 2^24 elements, on all threads if that is worth while. */
ql_status ql_walk_share(const ql_walk *walk, void (*part)(size_t begin, size_t end, void *arg), void *arg);

#endif
