#include "machine/solo.h"

#include "machine/fence.h"

#include <errno.h>
#include <pthread.h>
#include <time.h>

/* A soloist names itself and then counts those present; a newcomer counts itself and then looks for a
 * soloist. One of them sees the other. The mutex guards changes to `soloist`, and to its `alone`. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static ql_solo *_Atomic soloist;
static atomic_int present;
static atomic_bool fence_failed; /* there are no more solos */
static _Thread_local int arrivals;

/* A forked child has only the thread that forked. */
static void forget_other_threads(void) {
    ql_solo *solo = ql_peek(&soloist);
    if (solo)
        *solo = (ql_solo){0};
    pthread_mutex_init(&mutex, NULL);
    ql_poke(&soloist, NULL);
    ql_poke(&present, arrivals > 0);
}

__attribute__((constructor)) static void watch_for_forks(void) {
    ql_poke(&fence_failed, pthread_atfork(NULL, NULL, forget_other_threads) != 0);
}

static void interrupt_solo(void) {
    pthread_mutex_lock(&mutex);
    ql_solo *solo = ql_peek(&soloist);
    if (solo) {
        atomic_store(&solo->alone, false);
        /* If a sandbox has forbidden the fence meanwhile, a pause takes its place: no store stays unseen for
         * this long. */
        if (!ql_fence_threads()) {
            ql_poke(&fence_failed, true);
            for (struct timespec left = {.tv_nsec = 10000000};
                 nanosleep(&left, &left) != 0 && errno == EINTR;)
                continue;
        }
        for (unsigned steps = 0; atomic_load_explicit(&solo->taking.held, memory_order_acquire);)
            ql_back_off(&steps);
        atomic_store(&soloist, NULL);
    }
    pthread_mutex_unlock(&mutex);
}

/* Never inlined, since they use a thread-local and their callers change threads. */
__attribute__((noinline)) void ql_thread_arrive(void) {
    if (arrivals++)
        return;
    atomic_fetch_add(&present, 1);
    if (atomic_load(&soloist))
        interrupt_solo();
}

__attribute__((noinline)) void ql_thread_depart(void) {
    if (!--arrivals)
        atomic_fetch_sub(&present, 1);
}

void ql_solo_begin(ql_solo *solo) {
    if (ql_peek(&present) != 1 || ql_peek(&fence_failed))
        return;
    pthread_mutex_lock(&mutex);
    atomic_store(&soloist, solo);
    if (atomic_load(&present) == 1)
        ql_poke(&solo->alone, true);
    else if (!ql_peek(&solo->alone))
        atomic_store(&soloist, NULL);
    pthread_mutex_unlock(&mutex);
}

void ql_solo_end(ql_solo *solo) {
    if (atomic_load(&soloist) != solo)
        return;
    pthread_mutex_lock(&mutex);
    ql_poke(&solo->alone, false);
    atomic_store(&soloist, NULL);
    pthread_mutex_unlock(&mutex);
}
