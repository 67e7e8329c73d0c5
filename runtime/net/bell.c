#include "net/bell.h"

#include "scheduler/idle.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

void ql_net_lock(void) {
    pthread_mutex_lock(&mutex);
}

void ql_net_unlock(void) {
    pthread_mutex_unlock(&mutex);
}

void ql_bell_ring(ql_bell *bell) {
    ql_lock_take(&bell->point.lock);
    bell->rings++;
    ql_point_release_all(&bell->point, QL_OK);
}

typedef struct {
    ql_bell *bell;
    unsigned heard;
    const char *awaits;
} listening;

/* The caller has locked the point. */
static ql_status park_unless_rung(ql_process *self, const listening *ear) {
    if (ear->bell->rings == ear->heard)
        return ql_point_wait(self, &ear->bell->point, ear->awaits);
    ql_point_leave(self, &ear->bell->point);
    return QL_OK;
}

static ql_status attempt_wait(ql_process *self, void *object) {
    const listening *ear = object;
    return ql_point_enter(self, &ear->bell->point) ? park_unless_rung(self, ear)
                                                   : ql_wait_failure(QL_CANCELLED);
}

ql_status ql_bell_wait(ql_bell *bell, const char *awaits, ql_time deadline) {
    listening ear = {bell, bell->rings, awaits};
    ql_runtime *held = bell->foreign ? ql_runtime_hold() : NULL;
    ql_net_unlock();
    ql_process *self = ql_this_process();
    ql_time began_at = held ? ql_real_now() : 0;
    ql_status status = ql_attempt_until(self, attempt_wait, &ear, deadline);
    if (held && status == QL_OK)
        ql_note_network_wait(self->worker, began_at);
    ql_runtime_release(held);
    ql_net_lock();
    return status;
}

void ql_bell_insist(ql_bell *bell, const char *awaits) {
    listening ear = {bell, bell->rings, awaits};
    ql_runtime *held = bell->foreign ? ql_runtime_hold() : NULL;
    ql_net_unlock();
    ql_lock_take(&bell->point.lock);
    park_unless_rung(ql_this_process(), &ear);
    ql_runtime_release(held);
    ql_net_lock();
}

ql_status ql_check_may_wait(void) {
    if (!ql_this_process())
        return ql_not_a_process();
    return ql_cancelled() ? ql_wait_failure(QL_CANCELLED) : QL_OK;
}
