/* Locks without atomic instructions, for a thread that has the program's locks to itself.
 *
 * The two exchanges of a message cost as much as all the rest of it, and partners that only talk keep to one
 * thread. So a thread that finds itself alone may play solo: it takes a lock with a plain load and store.
 *
 * - A thread is present whenever it takes a lock. A worker stays so until it dozes; any other thread arrives
 *   and departs inside ql_lock_take.
 * - A solo begins only while nobody else is present, and whoever arrives ends it before going on.
 * - The soloist raises `taking` and then reads `alone`, with no fence between. The newcomer clears `alone`,
 *   fences every thread, and waits for `taking` to fall. It needs no help from a soloist that is computing.
 * - So to everyone who is present, a lock that was taken solo looks like any other, full barrier included. */
#ifndef RUNTIME_MACHINE_SOLO_H
#define RUNTIME_MACHINE_SOLO_H

#include "machine/lock.h"

/* One thread's. All zero is not alone. */
typedef struct {
    ql_lock taking; /* a lock in form only, so that a switch can lower it */
    atomic_bool alone;
} ql_solo;

/* These nest. A process must not wait between them. */
void ql_thread_arrive(void);
void ql_thread_depart(void);

/* For a thread that is present, once ql_fence_prepare has succeeded. It does nothing while another is
 * present. */
void ql_solo_begin(ql_solo *solo);
/* The thread calls it before it departs. */
void ql_solo_end(ql_solo *solo);

/* The rest are for the thread that owns `solo`. */

/* If this answers true, then until ql_solo_close, no other thread can become present. Close it in any case.
 */
QL_INLINE bool ql_solo_open(ql_solo *solo) {
    atomic_store_explicit(&solo->taking.held, 1, memory_order_release);
    atomic_signal_fence(memory_order_seq_cst);
    return ql_peek(&solo->alone);
}

QL_INLINE void ql_solo_close(ql_solo *solo) {
    ql_lock_release(&solo->taking);
}

/* The thread must be present. False if the lock is held. */
QL_INLINE bool ql_solo_try(ql_solo *solo, ql_lock *lock) {
    bool taken = ql_solo_open(solo) && !atomic_load_explicit(&lock->held, memory_order_acquire);
    if (!QL_RARELY(!taken))
        ql_poke(&lock->held, 1);
    ql_solo_close(solo);
    return taken || ql_lock_exchange(lock);
}

QL_INLINE void ql_solo_take(ql_solo *solo, ql_lock *lock) {
    if (QL_RARELY(!ql_solo_try(solo, lock)))
        ql_lock_take(lock);
}

#endif
