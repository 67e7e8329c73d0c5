/* Waking a process signals nobody: it would cost more than the message, and the waker usually parks a moment
 * later and runs the process itself. Idle workers look for themselves instead.
 *
 * When to steal. Moving a process costs some hundreds of nanoseconds in cache misses, which short turns never
 * repay. So each worker keeps a credit: the time that its recent turns took, less that cost for each. With
 * credit it spins and takes whatever it sees. Without, it takes only a backlog that the owner is seen not to
 * clear, and naps between looks, for longer as its last credit recedes. Talkers thus stay on one thread, and
 * computing spreads.
 *
 * How long to spin. Between two parallel steps there is often a short serial one, and a sleeper would miss
 * much of the second. So a worker may spin for as long as it has lately computed, up to a limit.
 *
 * When to listen. Waking a thread takes longer than a message takes between hosts. So while the network's
 * news comes briskly, the worker that had the last of it stays awake for the next.
 *
 * Who looks. One idle worker is the watcher, and the others sleep until they are woken. The watcher wakes
 * for the earliest timer and, while any other worker is awake, patrols: it naps for a millisecond at most. A
 * worker that has slept makes sure of a patrol before it runs a process. When all sleep, nobody patrols. */
#include "scheduler/idle.h"

#include <time.h>

#define COST_OF_MOVING INT64_C(400)
#define CREDIT_LIMIT (20 * QL_MICROSECOND)
#define BACKLOG_AGE (2 * QL_MICROSECOND)
#define SHORTEST_SPIN (50 * QL_MICROSECOND)
#define LONGEST_SPIN (300 * QL_MICROSECOND)
#define LISTENING_TIME QL_MILLISECOND
#define CROWDED_TIME (100 * QL_MILLISECOND)
#define BULK_TIME (2 * QL_MILLISECOND)
#define SHORTEST_NAP (20 * QL_MICROSECOND)
#define LONGEST_NAP QL_MILLISECOND

static ql_time clamp(ql_time value, ql_time low, ql_time high) {
    return value < low ? low : value > high ? high : value;
}

/* ---- Searching ---- */

static bool others_are_awake(ql_runtime *runtime) {
    return ql_peek(&runtime->sleepers) < runtime->worker_count - 1;
}

/* Whether some process that is in the queue now is still there a little later. */
static bool has_backlog(ql_run_queue *queue) {
    unsigned length = ql_peek(&queue->length), turns = ql_peek(&queue->turns);
    for (ql_time until = ql_real_now() + BACKLOG_AGE; ql_real_now() < until;)
        ql_relax();
    return ql_peek(&queue->turns) - turns < length;
}

static bool steal(ql_worker *thief) {
    ql_runtime *runtime = thief->runtime;
    int own = (int)(thief - runtime->workers);
    for (int step = 1; step < runtime->worker_count; step++) {
        ql_run_queue *victim = &runtime->workers[(own + step) % runtime->worker_count].queue;
        if (ql_peek(&victim->length) && (thief->credit > 0 || has_backlog(victim)) &&
            ql_run_queue_steal(&thief->queue, victim))
            return true;
    }
    return false;
}

void ql_note_network_wait(ql_worker *worker, ql_time began_at) {
    ql_time now = ql_real_now();
    if (now - began_at < LISTENING_TIME && now >= worker->crowded_until)
        worker->listens_until = now + LISTENING_TIME;
}

void ql_note_bulk_wait(ql_worker *worker) {
    worker->listens_until = 0;
    worker->crowded_until = ql_real_now() + BULK_TIME;
}

static const ql_network_poller *_Atomic network_poller;

void ql_set_network_poller(const ql_network_poller *poller) {
    network_poller = poller;
}

/* The network's own threads may need this core. If another keeps it for long, the core is crowded, and a
 * sleeper would be let back on sooner. */
static void listen_once(ql_worker *worker, ql_time *now) {
    if ((worker->poller = network_poller))
        worker->poller->poll();
    if (ql_peek(&worker->queue.length))
        return;
    ql_time before = ql_real_now();
    sched_yield();
    *now = ql_real_now();
    if (*now - before > LISTENING_TIME)
        worker->crowded_until = *now + CROWDED_TIME;
}

/* False if the worker should doze instead of looking again. */
static bool spin(ql_worker *worker, ql_time until, ql_time *now) {
    if (ql_peek(&worker->runtime->never_spins))
        return false;
    bool awaits_mail = ql_peek(&worker->runtime->holds);
    if (awaits_mail && *now < worker->listens_until) {
        listen_once(worker, now);
        return true;
    }
    /* On a crowded core, spinning would keep out the very threads that bring the mail. */
    awaits_mail &= *now >= worker->crowded_until;
    return worker->credit > 0 && *now < until && (awaits_mail || others_are_awake(worker->runtime));
}

static bool search(ql_worker *worker, ql_time *now) {
    ql_time began_at = *now, until = *now + clamp(worker->patience, SHORTEST_SPIN, LONGEST_SPIN);
    bool found;
    ql_poke(&worker->searching, true);
    do {
        ql_worker_collect(worker, *now);
        found = ql_peek(&worker->queue.length) || steal(worker);
        *now = ql_real_now();
    } while (!found && spin(worker, until, now));
    if (worker->poller)
        worker->poller->leave();
    worker->poller = NULL;
    ql_poke(&worker->searching, false);
    worker->patience = clamp(worker->patience - (*now - began_at), 0, LONGEST_SPIN);
    return found;
}

/* On the virtual clock, time passes only here. */
static bool skip_to_next_timer(ql_worker *worker, ql_time *now) {
    ql_runtime *runtime = worker->runtime;
    ql_worker_collect(worker, *now);
    while (!ql_peek(&worker->queue.length) && ql_peek(&runtime->timers.earliest) != QL_FOREVER) {
        *now = runtime->virtual_now = ql_peek(&runtime->timers.earliest);
        ql_worker_collect(worker, *now);
    }
    return ql_peek(&worker->queue.length) > 0;
}

/* ---- Sleeping ---- */

/* Takes up the watch if it is not well kept, and says when to wake. The caller holds the mutex. */
static ql_time plan_sleep(ql_worker *worker, ql_time nap_ends_at) {
    ql_runtime *runtime = worker->runtime;
    ql_time timer = ql_peek(&runtime->timers.earliest);
    bool needs_patrol = others_are_awake(runtime);
    if (runtime->watcher && runtime->watcher != worker && runtime->watcher_wakes_at <= timer &&
        (runtime->patrolling || !needs_patrol))
        return QL_FOREVER;
    runtime->watcher = worker;
    runtime->patrolling = needs_patrol;
    runtime->watcher_wakes_at = needs_patrol && nap_ends_at < timer ? nap_ends_at : timer;
    return runtime->watcher_wakes_at;
}

static void await_alarm(ql_worker *worker, ql_time until) {
    ql_runtime *runtime = worker->runtime;
    struct timespec limit = {until / QL_SECOND, until % QL_SECOND};
    worker->asleep = true;
    ql_poke(&runtime->sleepers, ql_peek(&runtime->sleepers) + 1);
    while (worker->asleep) {
        if (until == QL_FOREVER)
            pthread_cond_wait(&worker->alarm, &runtime->mutex);
        else if (pthread_cond_timedwait(&worker->alarm, &runtime->mutex, &limit) != 0 && worker->asleep)
            ql_worker_mark_awake(worker);
    }
    worker->credit = worker->invited ? CREDIT_LIMIT : 0;
    worker->invited = false;
}

/* False once the runtime stops. */
static bool doze(ql_worker *worker, ql_time nap_ends_at) {
    ql_runtime *runtime = worker->runtime;
    pthread_mutex_lock(&runtime->mutex);
    bool stopping = runtime->stopping, may_sleep = !stopping && !runtime->inbox.length;
    bool standstill = may_sleep && !others_are_awake(runtime) && !ql_peek(&runtime->holds) &&
                      ql_peek(&runtime->timers.earliest) == QL_FOREVER;
    if (may_sleep && !standstill)
        await_alarm(worker, plan_sleep(worker, nap_ends_at));
    pthread_mutex_unlock(&runtime->mutex);
    if (standstill && !runtime->at_standstill(runtime))
        ql_runtime_stop(runtime);
    return !stopping;
}

static void ensure_patrol(ql_worker *worker) {
    ql_runtime *runtime = worker->runtime;
    pthread_mutex_lock(&runtime->mutex);
    if (runtime->watcher == worker || !runtime->patrolling) {
        runtime->watcher = ql_wake_one_worker(runtime);
        runtime->patrolling = runtime->watcher != NULL;
        runtime->watcher_wakes_at = 0;
    }
    pthread_mutex_unlock(&runtime->mutex);
}

static void settle_credit(ql_worker *worker, ql_time now) {
    unsigned turns = ql_peek(&worker->queue.turns);
    ql_time gain = now - worker->busy_since - COST_OF_MOVING * (turns - worker->turns_when_idle);
    worker->credit = clamp(worker->credit + gain, -CREDIT_LIMIT, CREDIT_LIMIT);
    worker->patience = clamp(worker->patience + gain, 0, LONGEST_SPIN);
    worker->turns_when_idle = turns;
    if (worker->credit > 0)
        worker->in_credit_at = now;
}

static bool look_for_work(ql_worker *worker, ql_time *now) {
    return worker->runtime->virtual_clock ? skip_to_next_timer(worker, now) : search(worker, now);
}

/* The worker is absent meanwhile, so that a patrol disturbs no solo. False once the runtime stops. */
static bool doze_until_work(ql_worker *worker, ql_time *now) {
    ql_runtime *runtime = worker->runtime;
    bool running;
    ql_solo_end(&worker->solo);
    ql_thread_depart();
    do {
        ql_time nap = clamp((*now - worker->in_credit_at) / 8, SHORTEST_NAP, LONGEST_NAP);
        running = doze(worker, runtime->virtual_clock ? QL_FOREVER : *now + nap);
        *now = ql_runtime_now(runtime);
    } while (running && !look_for_work(worker, now));
    ql_thread_arrive();
    return running;
}

bool ql_find_work(ql_worker *worker, ql_time *now) {
    settle_credit(worker, *now);
    if (!look_for_work(worker, now)) {
        if (!doze_until_work(worker, now))
            return false;
        ensure_patrol(worker);
        *now = ql_runtime_now(worker->runtime);
    }
    worker->busy_since = *now;
    return true;
}
