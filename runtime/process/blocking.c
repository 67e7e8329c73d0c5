#include "process/blocking.h"

#include "scheduler/wait.h"

#include <errno.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct ql_helper {
    ql_helper *next;
    ql_helper_pool *pool;
    pthread_t thread;
    sem_t has_orders;
    ql_blocking_call *call; /* NULL tells it to end */
};

static void change_floating(ql_floating from, ql_floating to) {
    if (from != to)
        ql_floating_set(to);
}

static void make_call(ql_blocking_call *call) {
    ql_floating own = ql_floating_get();
    ql_act_for(call->process);
    change_floating(own, call->floating);
    errno = call->error_number;
    call->function(call->arg);
    call->error_number = errno;
    call->floating = ql_floating_get();
    change_floating(call->floating, own);
    ql_act_for(NULL);
}

static void *serve(void *arg) {
    ql_helper *helper = arg;
    for (;;) {
        while (sem_wait(&helper->has_orders) != 0)
            continue;
        ql_blocking_call *call = helper->call;
        if (!call)
            return NULL;
        make_call(call);

        /* Idle before the process wakes, so that its next call finds this thread. */
        ql_lock_take(&helper->pool->lock);
        helper->next = helper->pool->idle;
        helper->pool->idle = helper;
        ql_lock_release(&helper->pool->lock);

        ql_lock_take(&call->point.lock);
        call->done = true;
        ql_point_release_all(&call->point, QL_OK);
    }
}

static ql_helper *take_idle(ql_helper_pool *pool) {
    ql_lock_take(&pool->lock);
    ql_helper *helper = pool->idle;
    if (helper)
        pool->idle = helper->next;
    ql_lock_release(&pool->lock);
    return helper;
}

static void give_orders(ql_helper *helper, ql_blocking_call *call) {
    helper->call = call;
    sem_post(&helper->has_orders);
}

static ql_status dispatch(ql_helper_pool *pool, ql_blocking_call *call) {
    ql_helper *helper = take_idle(pool);
    if (!helper) {
        if (!(helper = calloc(1, sizeof *helper)))
            return ql_out_of_memory();
        helper->pool = pool;
        sem_init(&helper->has_orders, 0, 0);
        int failure = pthread_create(&helper->thread, NULL, serve, helper);
        if (failure) {
            free(helper);
            return ql_fail(QL_SYSTEM, "cannot start a thread for a blocking call: %s", strerror(failure));
        }
    }
    give_orders(helper, call);
    return QL_OK;
}

void ql_helper_pool_drain(ql_helper_pool *pool) {
    for (ql_helper *helper; (helper = take_idle(pool));) {
        give_orders(helper, NULL);
        pthread_join(helper->thread, NULL);
        sem_destroy(&helper->has_orders);
        free(helper);
    }
}

static void await_call(ql_process *self, ql_blocking_call *call) {
    static const char awaits[] = "waits for blocking call";
    if (ql_point_enter(self, &call->point)) {
        if (call->done)
            ql_point_leave(self, &call->point);
        else
            ql_point_wait(self, &call->point, awaits);
    }
    /* If it is not done now, the process was cancelled. */
    for (ql_lock_take(&call->point.lock); !call->done; ql_lock_take(&call->point.lock)) {
        if (call->cancel_descriptor >= 0)
            eventfd_write(call->cancel_descriptor, 1);
        ql_point_wait(self, &call->point, awaits);
    }
    ql_lock_release(&call->point.lock);
    ql_point_retire(&call->point);
}

static ql_status call_on_helper(ql_process *self, ql_blocking_call *call) {
    ql_runtime *runtime = ql_runtime_hold();
    ql_status status = dispatch(runtime->helpers, call);
    if (status == QL_OK)
        await_call(self, call);
    ql_runtime_release(runtime);
    return status;
}

/* On the virtual clock nothing else may run meanwhile, but the call still gets an ordinary stack. */
static void call_at_home(ql_worker *worker, ql_process *process) {
    make_call(process->call);
    worker->runs_next = process;
}

ql_status ql_blocking(void (*call)(void *), void *arg) {
    if (!call)
        return ql_refuse_null("function to call");
    ql_process *self = ql_this_process();
    if (!self) {
        call(arg);
        return QL_OK;
    }
    if (atomic_load(&self->cancelled))
        return ql_wait_failure(QL_CANCELLED);
    ql_blocking_call request = {.cancel_descriptor = -1,
                                .floating = ql_floating_get(),
                                .error_number = errno,
                                .process = self,
                                .function = call,
                                .arg = arg};
    ql_status status = QL_OK;
    self->call = &request;
    if (self->runtime->virtual_clock)
        ql_go_home(self, call_at_home);
    else
        status = call_on_helper(self, &request);
    self->call = NULL;
    if (request.cancel_descriptor >= 0)
        close(request.cancel_descriptor);
    if (request.owed)
        ql_charge(request.owed);
    change_floating(ql_floating_get(), request.floating);
    errno = request.error_number;
    return status;
}

int ql_cancel_descriptor(void) {
    ql_process *process = ql_acting_process();
    if (!process || !process->call)
        return -1;
    ql_blocking_call *call = process->call;
    ql_lock_take(&call->point.lock);
    if (call->cancel_descriptor < 0)
        call->cancel_descriptor = eventfd(atomic_load(&process->cancelled), EFD_CLOEXEC | EFD_NONBLOCK);
    int descriptor = call->cancel_descriptor;
    ql_lock_release(&call->point.lock);
    return descriptor;
}
