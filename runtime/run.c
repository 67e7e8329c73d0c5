/* ql_run: builds a runtime, lends it the calling thread as its first worker, and takes it apart. */
#include "channel/poller.h"
#include "machine/fence.h"
#include "process/blocking.h"
#include "process/group.h"
#include "process/overflow.h"
#include "process/standstill.h"
#include "scheduler/idle.h"

#include <quadlink/internal/compute.h>
#include <quadlink/internal/pace.h>
#include <quadlink/internal/threads.h>

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_THREADS = 1024, DEFAULT_STACK_SIZE = 256 << 10 };

typedef struct {
    void (*body)(void *);
    void *arg;
} program;

static ql_status apply_settings(ql_runtime *runtime, const ql_settings *settings) {
    for (size_t i = 0; i < sizeof settings->reserved / sizeof *settings->reserved; i++)
        if (settings->reserved[i])
            return ql_fail(QL_INVALID, "ql_settings holds a setting that this version lacks; start from {0}");
    if (settings->threads < 0 || settings->threads > MOST_THREADS)
        return ql_fail(QL_INVALID, "cannot run on %d threads; choose 1 to %d, or 0 for one on each core",
                       settings->threads, MOST_THREADS);
    runtime->worker_count = settings->virtual_clock ? 1
                            : settings->threads     ? settings->threads
                                                    : ql_usable_cores();
    runtime->stack_size = settings->stack_size ? settings->stack_size : DEFAULT_STACK_SIZE;
    runtime->virtual_clock = settings->virtual_clock;
    runtime->random_state = settings->seed;
    return ql_stack_check_size(runtime->stack_size);
}

/* Once a program has a second thread, its first such call takes tens of milliseconds. */
__attribute__((constructor)) static void prepare_fence_early(void) {
    (void)ql_fence_prepare();
}

static void prepare_workers(ql_runtime *runtime, char *signal_stacks) {
    runtime->can_fence = ql_fence_prepare();
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    for (int i = 0; i < runtime->worker_count; i++) {
        ql_worker *worker = &runtime->workers[i];
        *worker = (ql_worker){.runtime = runtime,
                              .direct_runtime = runtime->virtual_clock ? NULL : runtime,
                              .stacks.store = &runtime->stacks,
                              .busy_since = ql_runtime_now(runtime),
                              .signal_stack = signal_stacks + (size_t)i * QL_SIGNAL_STACK_SIZE};
        ql_run_queue_init(&worker->queue, runtime->can_fence || runtime->worker_count == 1);
        pthread_cond_init(&worker->alarm, &monotonic);
    }
    pthread_condattr_destroy(&monotonic);
}

static void *work(void *arg) {
    ql_worker *worker = arg;
    stack_t earlier;
    bool replaced = sigaltstack(&(stack_t){.ss_sp = worker->signal_stack, .ss_size = QL_SIGNAL_STACK_SIZE},
                                &earlier) == 0;
    ql_worker_run(worker);
    if (replaced)
        sigaltstack(&earlier, NULL);
    return NULL;
}

static void run_main(void *arg) {
    const program *main_program = arg;
    main_program->body(main_program->arg);
    ql_group_cancel(ql_this_process()->group);
}

/* The other workers cannot come to a standstill before this one has run, since it counts as awake. */
static ql_status run_workers(ql_runtime *runtime, program *main_program) {
    ql_status status = QL_OK;
    int started = 1;
    while (status == QL_OK && started < runtime->worker_count) {
        int failure =
            pthread_create(&runtime->workers[started].thread, NULL, work, &runtime->workers[started]);
        if (failure)
            status = ql_fail(QL_SYSTEM, "cannot start thread %d of %d: %s; ask for fewer", started + 1,
                             runtime->worker_count, strerror(failure));
        else
            started++;
    }
    ql_thread_arrive();
    if (status == QL_OK)
        status = ql_process_start(runtime->workers, runtime->root, "main", run_main, main_program);
    ql_thread_depart();
    if (status == QL_OK)
        work(runtime->workers);
    ql_runtime_stop(runtime);
    for (int i = 1; i < started; i++)
        pthread_join(runtime->workers[i].thread, NULL);
    return status;
}

static ql_error_slot *locate_error_slot(void) {
    ql_process *process = ql_acting_process();
    return process ? &process->error : NULL;
}

static ql_status run_prepared(ql_runtime *runtime, program *main_program) {
    static const ql_compute_calls computing = {ql_pace, ql_parallel_for, ql_blocking};
    ql_compute_use(&computing);
    ql_error_use_slots(locate_error_slot);
    ql_poke(&runtime->root->runtime, runtime);
    ql_overflow_watch();
    ql_status status = run_workers(runtime, main_program);
    ql_overflow_unwatch();

    ql_helper_pool_drain(runtime->helpers);
    ql_poller_close(runtime->poller);
    for (int i = 0; i < runtime->worker_count; i++)
        pthread_cond_destroy(&runtime->workers[i].alarm);
    if (runtime->deadlocked)
        return ql_fail(QL_DEADLOCK, "%s", runtime->deadlock_report ? runtime->deadlock_report : "deadlock");
    return status;
}

ql_status ql_run(void (*body)(void *), void *arg, const ql_settings *settings) {
    if (ql_acting_process())
        return ql_fail(QL_MISUSE, "ql_run was called inside a runtime; use ql_spawn there");
    if (!body)
        return ql_fail(QL_MISUSE, "ql_run needs a body, and was given NULL");
    ql_helper_pool helpers = {0};
    ql_poller poller = {.mutex = PTHREAD_MUTEX_INITIALIZER};
    ql_runtime runtime = {.helpers = &helpers,
                          .poller = &poller,
                          .at_standstill = ql_resolve_standstill,
                          .timers.earliest = QL_FOREVER,
                          .mutex = PTHREAD_MUTEX_INITIALIZER};
    QL_TRY(apply_settings(&runtime, settings ? settings : &(ql_settings){0}));

    size_t count = (size_t)runtime.worker_count;
    char *signal_stacks = malloc(count * QL_SIGNAL_STACK_SIZE);
    runtime.workers = aligned_alloc(_Alignof(ql_worker), count * sizeof *runtime.workers);
    runtime.root = ql_group_new();
    ql_status status;
    if (signal_stacks && runtime.workers && runtime.root) {
        prepare_workers(&runtime, signal_stacks);
        status = run_prepared(&runtime, &(program){body, arg});
    } else {
        status = ql_out_of_memory();
    }

    if (runtime.root)
        ql_group_dismantle(runtime.root);
    ql_stack_store_empty(&runtime.stacks);
    pthread_mutex_destroy(&runtime.mutex);
    free(runtime.deadlock_report);
    free(runtime.timers.heap);
    free(runtime.workers);
    free(signal_stacks);
    return status;
}

int ql_thread_count(void) {
    ql_process *process = ql_acting_process();
    return process ? process->runtime->worker_count : 1;
}
