#include "net/bridge/lane.h"

#include <time.h>

/* An idle worker is awake now and then, to look for work, so one glance is not enough. */
#define GLANCE_GAP (100 * QL_MICROSECOND)
enum { GLANCES = 200 };

typedef enum { ACTIVE, OTHERS_AWAKE, STILL } host_state;

/* While both mutexes are held no sleeping worker can wake, and the network can wake no process. */
static host_state glance(const ql_process *self, ql_link_traffic *traffic) {
    ql_runtime *runtime = self->runtime;
    ql_net_lock();
    pthread_mutex_lock(&runtime->mutex);
    bool others_sleep = ql_peek(&runtime->sleepers) == runtime->worker_count - 1;
    bool is_active = runtime->inbox.length || ql_peek(&self->worker->queue.length) ||
                     ql_peek(&runtime->timers.earliest) != QL_FOREVER ||
                     ql_peek(&runtime->holds) != runtime->overlooked_holds;
    pthread_mutex_unlock(&runtime->mutex);
    *traffic = ql_link_traffic_so_far();
    ql_net_unlock();
    return is_active ? ACTIVE : others_sleep ? STILL : OTHERS_AWAKE;
}

void ql_host_overlook_blocking(bool overlooks) {
    ql_net_lock();
    ql_this_process()->runtime->overlooked_holds += overlooks ? 1 : -1;
    ql_net_unlock();
}

bool ql_host_is_still(ql_link_traffic *traffic) {
    (void)ql_yield(); /* whoever woke the caller may be about to wait */
    const ql_process *self = ql_this_process();
    host_state state = glance(self, traffic);
    for (int count = 1; state == OTHERS_AWAKE && count < GLANCES; count++) {
        nanosleep(&(struct timespec){.tv_nsec = GLANCE_GAP}, NULL);
        state = glance(self, traffic);
    }
    return state == STILL;
}
