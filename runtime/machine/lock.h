/* A lock for a few instructions' work. Unlike a mutex it is released by a plain store, which halves the cost
 * of a message, and by whoever likes, which lets a process hold it until its registers are saved. */
#ifndef RUNTIME_MACHINE_LOCK_H
#define RUNTIME_MACHINE_LOCK_H

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

#define QL_CACHE_LINE 64
#define QL_INLINE static inline __attribute__((always_inline))
#define QL_OUT_OF_LINE static __attribute__((noinline))
#define QL_RARELY(condition) __builtin_expect(!!(condition), 0)

/* For a value that one side writes under a lock, and that others read only as a hint. */
#define ql_peek(place) atomic_load_explicit(place, memory_order_relaxed)
#define ql_poke(place, value) atomic_store_explicit(place, value, memory_order_relaxed)

/* All zero is free. */
typedef struct {
    atomic_uint held;
} ql_lock;

QL_INLINE void ql_relax(void) {
#ifdef __x86_64__
    __builtin_ia32_pause();
#else
    __asm__ volatile("isb");
#endif
}

/* Starts to fetch a cache line that is about to be written. Any address is harmless. */
QL_INLINE void ql_prefetch(const void *address) {
#ifdef __x86_64__
    __asm__ volatile("prefetchw (%0)" ::"r"(address)); /* the built-in one only reads, without -mprfchw */
#else
    __builtin_prefetch(address, 1);
#endif
}

/* One step of a busy wait. In a long one, the thread that is awaited probably needs this core. */
static inline void ql_back_off(unsigned *steps) {
    if (++*steps < 200)
        ql_relax();
    else
        sched_yield();
}

/* False if the lock is held. The exchange is a full barrier on x86-64, but on AArch64 a relaxed load after it
 * could pass a store before it. */
QL_INLINE bool ql_lock_exchange(ql_lock *lock) {
    bool taken = !atomic_exchange(&lock->held, 1);
#ifndef __x86_64__
    __asm__ volatile("dmb ish" ::: "memory");
#endif
    return taken;
}

/* Returns once the lock has been seen free, without taking it. */
void ql_lock_await(ql_lock *lock);
/* On any thread. A full barrier too, which the waiting protocol relies on. solo.h has a quicker way. */
void ql_lock_take(ql_lock *lock);

QL_INLINE void ql_lock_release(ql_lock *lock) {
    atomic_store_explicit(&lock->held, 0, memory_order_release);
}

#endif
