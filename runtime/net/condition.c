#include "net/condition.h"

#include "scheduler/idle.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

void ql_net_lock(void) {
    pthread_mutex_lock(&mutex);
}

void ql_net_unlock(void) {
    pthread_mutex_unlock(&mutex);
}

void ql_condition_broadcast(ql_condition *changed) {
    ql_lock_take(&changed->point.lock);
    changed->broadcasts++;
    ql_point_release_all(&changed->point, QL_OK);
}

typedef struct {
    ql_condition *changed;
    unsigned heard;
    const char *awaits;
} listening;

/* The caller has locked the point. */
static ql_status park_unless_rung(ql_process *self, const listening *ear) {
    if (ear->changed->broadcasts == ear->heard)
        return ql_point_wait(self, &ear->changed->point, ear->awaits);
    ql_point_leave(self, &ear->changed->point);
    return QL_OK;
}

static ql_status attempt_wait(ql_process *self, void *object) {
    const listening *ear = object;
    return ql_point_enter(self, &ear->changed->point) ? park_unless_rung(self, ear)
                                                      : ql_wait_failure(QL_CANCELLED);
}

/* Frees the mutex, and holds the runtime if a thread outside it may end the wait. */
static ql_runtime *begin_wait(const ql_condition *changed) {
    ql_runtime *held = changed->foreign ? ql_runtime_hold() : NULL;
    if (held)
        held->overlooked_holds++;
    ql_net_unlock();
    return held;
}

static void end_wait(ql_runtime *held) {
    ql_runtime_release(held);
    ql_net_lock();
    if (held)
        held->overlooked_holds--;
}

ql_status ql_condition_wait(ql_condition *changed, const char *awaits, ql_time deadline) {
    listening ear = {changed, changed->broadcasts, awaits};
    bool bulky = changed->bulky;
    ql_runtime *held = begin_wait(changed);
    ql_process *self = ql_this_process();
    ql_time began_at = held ? ql_real_now() : 0;
    ql_status status = ql_attempt_until(self, attempt_wait, &ear, deadline);
    if (held && bulky)
        ql_note_bulk_wait(self->worker);
    else if (held && status == QL_OK)
        ql_note_network_wait(self->worker, began_at);
    end_wait(held);
    return status;
}

/* A deadline finds a process only at a point that it has said it approaches. */
static ql_status attempt_wait_regardless(ql_process *self, void *object) {
    const listening *ear = object;
    atomic_store(&self->approaching, &ear->changed->point);
    ql_lock_take(&ear->changed->point.lock);
    return park_unless_rung(self, ear);
}

void ql_condition_wait_regardless(ql_condition *changed, const char *awaits, ql_time deadline) {
    listening ear = {changed, changed->broadcasts, awaits};
    ql_runtime *held = begin_wait(changed);
    (void)ql_attempt_until(ql_this_process(), attempt_wait_regardless, &ear, deadline);
    end_wait(held);
}

void ql_condition_wait_uncancellable(ql_condition *changed, const char *awaits) {
    listening ear = {changed, changed->broadcasts, awaits};
    ql_runtime *held = begin_wait(changed);
    ql_lock_take(&changed->point.lock);
    park_unless_rung(ql_this_process(), &ear);
    end_wait(held);
}

ql_status ql_check_may_wait(void) {
    if (!ql_this_process())
        return ql_not_a_process();
    return ql_cancelled() ? ql_wait_failure(QL_CANCELLED) : QL_OK;
}
