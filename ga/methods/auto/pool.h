/* Working memory that is taken once and freed together, so that a model's steps cannot fail. */
#ifndef GA_METHODS_AUTO_POOL_H
#define GA_METHODS_AUTO_POOL_H

#include <quadlink/internal/list.h>

/* All zero is an empty pool. */
typedef struct {
    QL_LIST(void *) blocks;
    bool failed;
} ql_pool;

/* Zeros, or NULL after any failure. Check ql_pool_status before using any of them. */
static inline void *ql_pool_take(ql_pool *pool, size_t count, size_t size) {
    void *block =
        pool->failed || ql_list_reserve(&pool->blocks, 1) != QL_OK ? NULL : calloc(count ? count : 1, size);
    if (block)
        pool->blocks.items[pool->blocks.count++] = block;
    pool->failed = !block;
    return block;
}

static inline double *ql_pool_doubles(ql_pool *pool, size_t count) {
    return ql_pool_take(pool, count, sizeof(double));
}

static inline ql_status ql_pool_status(const ql_pool *pool) {
    return pool->failed ? ql_out_of_memory() : QL_OK;
}

static inline void ql_pool_clear(ql_pool *pool) {
    for (size_t i = 0; i < pool->blocks.count; i++)
        free(pool->blocks.items[i]);
    ql_list_free(&pool->blocks);
    pool->failed = false;
}

static inline void ql_copy(double *to, const double *from, size_t count) {
    memmove(to, from, count * sizeof *to);
}

static inline void ql_zero(double *numbers, size_t count) {
    memset(numbers, 0, count * sizeof *numbers);
}

#endif
