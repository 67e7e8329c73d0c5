/* Guarded stacks, cut from large mappings and used again. They stay mapped until their store is emptied. */
#ifndef RUNTIME_MACHINE_STACK_H
#define RUNTIME_MACHINE_STACK_H

#include "machine/guard.h"
#include "machine/lock.h"

#include <quadlink/status.h>

typedef struct ql_stack ql_stack;
typedef struct ql_stack_pool ql_stack_pool;

/* The usable bytes run from the end of the guard up to `top`. */
struct ql_stack {
    ql_stack *next; /* while it is free */
    char *top;
    size_t size; /* as it was asked for */
    ql_stack_guard guard;
};

/* A runtime's stacks, in a pool for each size. All zero is empty. */
typedef struct {
    ql_lock lock;
    ql_stack_pool *_Atomic pools;
    atomic_size_t taken; /* out of the pools: in use, or in some thread's cache */
} ql_stack_store;

/* One thread's free stacks, all of one size, which it reaches without a lock. */
typedef struct {
    ql_stack_store *store;
    ql_stack *first;
    int count;
} ql_stack_cache;

static inline char *ql_stack_bottom(const ql_stack *stack) {
    return stack->guard.start + stack->guard.size;
}

/* QL_INVALID unless the size is within the limits that runtime.h states. */
ql_status ql_stack_check_size(size_t size);
/* NULL if memory is short. */
ql_stack *ql_stack_take(ql_stack_cache *cache, size_t size);
/* The caller may still be running on the stack: it stays untouched until this cache's next call. */
void ql_stack_give_back(ql_stack_cache *cache, ql_stack *stack);
/* The stack whose guard holds the address, or NULL. Safe in a signal handler. */
ql_stack *ql_stack_guarded_at(ql_stack_store *store, const void *address);
void ql_stack_store_empty(ql_stack_store *store);

#endif
