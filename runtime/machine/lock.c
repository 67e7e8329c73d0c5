#include "machine/lock.h"

void ql_lock_await(ql_lock *lock) {
    for (unsigned steps = 0; atomic_load_explicit(&lock->held, memory_order_acquire);)
        ql_back_off(&steps);
}

void ql_lock_contend(ql_lock *lock) {
    do
        ql_lock_await(lock);
    while (atomic_exchange(&lock->held, 1));
}
