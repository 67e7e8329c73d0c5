#include "machine/lock.h"

#include "machine/solo.h"

void ql_lock_await(ql_lock *lock) {
    for (unsigned steps = 0; atomic_load_explicit(&lock->held, memory_order_acquire);)
        ql_back_off(&steps);
}

void ql_lock_take(ql_lock *lock) {
    ql_thread_arrive();
    while (!ql_lock_exchange(lock))
        ql_lock_await(lock);
    ql_thread_depart();
}
