#include "scheduler/wakeup.h"

#include "scheduler/split_mix.h"

void ql_worker_mark_awake(ql_worker *worker) {
    worker->asleep = false;
    ql_poke(&worker->runtime->sleepers, ql_peek(&worker->runtime->sleepers) - 1);
}

/* It spares a watcher if it can, who would only have to wake a successor. */
ql_worker *ql_wake_one_worker(ql_runtime *runtime) {
    ql_worker *sleeper = NULL;
    for (int i = 0; i < runtime->worker_count && (!sleeper || sleeper == runtime->watcher); i++)
        if (runtime->workers[i].asleep)
            sleeper = &runtime->workers[i];
    if (sleeper) {
        ql_worker_mark_awake(sleeper);
        pthread_cond_signal(&sleeper->alarm);
    }
    return sleeper;
}

static unsigned count_searchers(ql_runtime *runtime) {
    unsigned count = 0;
    for (int i = 0; i < runtime->worker_count; i++)
        count += ql_peek(&runtime->workers[i].searching);
    return count;
}

void ql_invite_thieves(ql_worker *worker) {
    ql_runtime *runtime = worker->runtime;
    unsigned waiting = ql_peek(&worker->queue.length);
    if (!waiting || !ql_peek(&runtime->sleepers))
        return;
    ql_run_queue_share(&worker->queue);
    pthread_mutex_lock(&runtime->mutex);
    ql_worker *guest;
    for (unsigned takers = count_searchers(runtime);
         takers < waiting && (guest = ql_wake_one_worker(runtime)); takers++)
        guest->invited = true;
    pthread_mutex_unlock(&runtime->mutex);
}

/* Hands a woken process to the runtime from a thread that is not one of its workers. */
static void post_to_inbox(ql_runtime *runtime, ql_process *process) {
    pthread_mutex_lock(&runtime->mutex);
    ql_process_list_append(&runtime->inbox, process);
    ql_poke(&runtime->has_mail, true);
    if (runtime->inbox.length == 1 && !count_searchers(runtime))
        ql_wake_one_worker(runtime);
    pthread_mutex_unlock(&runtime->mutex);
}

void ql_wake_indirectly(ql_process *process) {
    ql_worker *worker = ql_this_worker();
    ql_runtime *runtime = process->runtime;
    if (!worker || worker->runtime != runtime) {
        post_to_inbox(runtime, process);
        return;
    }
    runtime->meetings += process->wake_status == QL_OK;
    ql_run_queue_shuffle_in(&worker->queue, process, ql_split_mix(&runtime->random_state));
}

ql_process_list ql_inbox_take(ql_runtime *runtime) {
    pthread_mutex_lock(&runtime->mutex);
    ql_process_list mail = runtime->inbox;
    runtime->inbox = (ql_process_list){0};
    ql_poke(&runtime->has_mail, false);
    pthread_mutex_unlock(&runtime->mutex);
    return mail;
}

void ql_runtime_stop(ql_runtime *runtime) {
    pthread_mutex_lock(&runtime->mutex);
    runtime->stopping = true;
    while (ql_wake_one_worker(runtime))
        continue;
    pthread_mutex_unlock(&runtime->mutex);
}

ql_runtime *ql_runtime_hold(void) {
    ql_process *process = ql_acting_process();
    if (!process)
        return NULL;
    atomic_fetch_add(&process->runtime->holds, 1);
    return process->runtime;
}

void ql_runtime_release(ql_runtime *runtime) {
    if (!runtime)
        return;
    pthread_mutex_lock(&runtime->mutex);
    /* Somebody must be awake to notice that nothing outside the runtime can wake a process any more. */
    if (atomic_fetch_sub(&runtime->holds, 1) == 1 && ql_peek(&runtime->sleepers) == runtime->worker_count)
        ql_wake_one_worker(runtime);
    pthread_mutex_unlock(&runtime->mutex);
}
