#include "machine/stack.h"

#include <quadlink/internal/error.h>

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    SMALLEST_STACK = 16 << 10,
    LARGEST_STACK = 1 << 30,
    GUARD_SIZE = 64 << 10, /* wide, since a library's large frame could step over a single page */
    SLAB_SIZE = 32 << 20,
    CACHED_STACKS = 1024,
    WARM_STACKS = 4096, /* free stacks past this many give their memory back to the system */
    COLOURS = 32
};

/* One mapping. */
typedef struct slab slab;
struct slab {
    slab *next;
    char *start;
    atomic_size_t used;
    ql_stack stacks[];
};

struct ql_stack_pool {
    ql_stack_pool *next;
    size_t size, guard_size, stride, per_slab;
    slab *_Atomic slabs;
    ql_stack *warm, *cold; /* free stacks, with and without their memory */
    size_t warm_count;
};

ql_status ql_stack_check_size(size_t size) {
    if (size < SMALLEST_STACK || size > LARGEST_STACK)
        return ql_fail(QL_INVALID, "a stack of %zu bytes is outside the limits; choose 16 KiB to 1 GiB",
                       size);
    return QL_OK;
}

static ql_stack_pool *find_pool(ql_stack_store *store, size_t size) {
    ql_stack_pool *pool = store->pools;
    while (pool && pool->size != size)
        pool = pool->next;
    return pool;
}

static ql_stack_pool *add_pool(ql_stack_store *store, size_t size) {
    ql_stack_pool *pool = calloc(1, sizeof *pool);
    if (!pool)
        return NULL;
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    pool->size = size;
    pool->guard_size = (GUARD_SIZE + page - 1) / page * page;
    /* A further page pays for the staggered top, and an odd number of them spreads the tops over the TLB. */
    pool->stride = (((pool->guard_size + size + page - 1) / page + 1) | 1) * page;
    pool->per_slab = SLAB_SIZE / pool->stride + 1;
    pool->next = store->pools;
    store->pools = pool;
    return pool;
}

static slab *add_slab(ql_stack_pool *pool) {
    slab *added = calloc(1, sizeof *added + pool->per_slab * sizeof *added->stacks);
    if (!added)
        return NULL;
    size_t size = pool->per_slab * pool->stride;
    added->start = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (added->start == MAP_FAILED) {
        free(added);
        return NULL;
    }
    madvise(added->start, size, MADV_NOHUGEPAGE);
    added->next = pool->slabs;
    pool->slabs = added;
    return added;
}

static ql_stack *cut_stack(ql_stack_pool *pool) {
    slab *source = pool->slabs;
    if (!source || source->used == pool->per_slab)
        source = add_slab(pool);
    if (!source)
        return NULL;
    size_t index = source->used;
    char *start = source->start + index * pool->stride;
    /* Tops at the same place in their pages would all compete for the same few sets of the cache. */
    source->stacks[index] = (ql_stack){.top = start + pool->stride - index * 5 % COLOURS * QL_CACHE_LINE,
                                       .size = pool->size,
                                       .guard = ql_guard_install(start, pool->guard_size)};
    source->used = index + 1;
    return &source->stacks[index];
}

static ql_stack *pop(ql_stack **list) {
    ql_stack *stack = *list;
    *list = stack->next;
    return stack;
}

static void push(ql_stack **list, ql_stack *stack) {
    stack->next = *list;
    *list = stack;
}

static ql_stack *take_from_pool(ql_stack_pool *pool) {
    if (!pool->warm)
        return pool->cold ? pop(&pool->cold) : cut_stack(pool);
    pool->warm_count--;
    return pop(&pool->warm);
}

ql_stack *ql_stack_take(ql_stack_cache *cache, size_t size) {
    if (cache->first && cache->first->size == size) {
        cache->count--;
        return pop(&cache->first);
    }
    ql_lock_take(&cache->store->lock);
    ql_stack_pool *pool = find_pool(cache->store, size);
    if (!pool)
        pool = add_pool(cache->store, size);
    ql_stack *stack = pool ? take_from_pool(pool) : NULL;
    ql_poke(&cache->store->taken, ql_peek(&cache->store->taken) + (stack != NULL));
    ql_lock_release(&cache->store->lock);
    return stack;
}

static void return_to_pool(ql_stack_store *store, ql_stack *stack) {
    ql_stack_pool *pool = find_pool(store, stack->size);
    ql_lock_take(&store->lock);
    ql_poke(&store->taken, ql_peek(&store->taken) - 1);
    if (pool->warm_count < WARM_STACKS) {
        pool->warm_count++;
        push(&pool->warm, stack);
    } else {
        ql_lock_release(&store->lock);
        madvise(ql_stack_bottom(stack), pool->stride - pool->guard_size, MADV_DONTNEED);
        ql_lock_take(&store->lock);
        push(&pool->cold, stack);
    }
    ql_lock_release(&store->lock);
}

void ql_stack_give_back(ql_stack_cache *cache, ql_stack *stack) {
    while (cache->first && (cache->count == CACHED_STACKS || cache->first->size != stack->size)) {
        cache->count--;
        return_to_pool(cache->store, pop(&cache->first));
    }
    cache->count++;
    push(&cache->first, stack);
}

ql_stack *ql_stack_guarded_at(ql_stack_store *store, const void *address) {
    for (ql_stack_pool *pool = store->pools; pool; pool = pool->next) {
        for (slab *each = pool->slabs; each; each = each->next) {
            size_t offset = (uintptr_t)address - (uintptr_t)each->start;
            if (offset / pool->stride < each->used && offset % pool->stride < pool->guard_size)
                return &each->stacks[offset / pool->stride];
        }
    }
    return NULL;
}

void ql_stack_store_empty(ql_stack_store *store) {
    for (ql_stack_pool *pool = store->pools, *next_pool; pool; pool = next_pool) {
        for (slab *each = pool->slabs, *next; each; each = next) {
            for (size_t i = 0; i < each->used; i++)
                ql_guard_forget(&each->stacks[i].guard);
            munmap(each->start, pool->per_slab * pool->stride);
            next = each->next;
            free(each);
        }
        next_pool = pool->next;
        free(pool);
    }
    store->pools = NULL;
}
