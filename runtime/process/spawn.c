/* The beginning and the end of a process. */
#include "process/group.h"

#include <stdlib.h>

static bool enrol(ql_worker *worker, ql_group *group, ql_process *process) {
    ql_solo_take(&worker->solo, &group->point.lock);
    bool open = !ql_peek(&group->cancelled);
    if (open) {
        process->previous_member = NULL;
        process->next_member = group->members;
        if (group->members)
            group->members->previous_member = process;
        group->members = process;
    }
    ql_lock_release(&group->point.lock);
    return open;
}

/* The group may be freed as soon as this has released it. */
static void resign(ql_group *group, ql_process *process) {
    ql_lock_take_as(process, &group->point.lock);
    if (process->next_member)
        process->next_member->previous_member = process->previous_member;
    if (process->previous_member)
        process->previous_member->next_member = process->next_member;
    else
        group->members = process->next_member;
    if (group->members)
        ql_lock_release(&group->point.lock);
    else
        ql_point_release_all(&group->point, QL_OK);
}

void ql_process_clear(ql_process *process) {
    if (process->error.owned)
        ql_error_slot_clear(&process->error);
    if (process->choice_waiters)
        free(process->choice_waiters);
}

static void live(ql_context *context) {
    ql_process *self = (ql_process *)context;
    ql_context_arrive(context);
    self->body(self->arg);

    ql_process_clear(self);
    resign(self->group, self);
    ql_stack_give_back(&self->worker->stacks, self->stack);
    ql_context_end(context);
    ql_park(self, &self->worker->no_lock);
}

/* Field by field, since clearing the whole record would take as long as the rest of a spawn. */
static void initialise(ql_process *process, ql_stack *stack, const char *name) {
    process->stack = stack;
    process->place_on_trail = 0;
    process->borrows_guard = stack->guard.kind == QL_GUARD_BORROWED;
    atomic_init(&process->approaching, NULL);
    atomic_init(&process->parked_at, NULL);
    atomic_init(&process->cancelled, false);
    atomic_init(&process->expired, false);
    process->waiter.process = process;
    process->waiter.in_choice = false;
    process->heard_by = NULL;
    process->own_point = (ql_wait_point){0};
    process->choice_waiters = NULL;
    process->choice_capacity = 0;
    process->timer_index = 0;
    process->set_aside = process->polled_until = process->polls = 0;
    process->meetings_seen = 0;
    process->call = NULL;
    process->error = (ql_error_slot){0};

    size_t length = 0;
    for (; length < sizeof process->name - 1 && name[length]; length++)
        process->name[length] = name[length];
    process->name[length] = '\0';
}

ql_status ql_process_start(ql_worker *worker, ql_group *group, const char *name, void (*body)(void *),
                           void *arg) {
    size_t size = ql_peek(&group->stack_size);
    ql_stack *stack = ql_stack_take(&worker->stacks, size ? size : worker->runtime->stack_size);
    if (!stack)
        return ql_fail(QL_NO_MEMORY, "no memory for the stack of process \"%s\"; use fewer or smaller stacks",
                       name);
    ql_process *process = ql_process_on(stack);
    initialise(process, stack, name);
    process->runtime = worker->runtime;
    process->group = group;
    process->body = body;
    process->arg = arg;
    process->processor = worker->current ? worker->current->processor : NULL;
    if (!enrol(worker, group, process)) {
        ql_stack_give_back(&worker->stacks, stack);
        return ql_fail(QL_CANCELLED, "process \"%s\" was not started, since its group is cancelled", name);
    }
    ql_context_prepare(&process->context, ql_stack_bottom(stack), (char *)process, live);
    ql_wake(process, QL_OK);
    return QL_OK;
}

ql_status ql_spawn(ql_group *group, const char *name, void (*body)(void *), void *arg) {
    ql_process *self = ql_this_process();
    if (!self)
        return ql_not_a_process();
    if (!group || !body)
        return ql_fail(QL_MISUSE, "ql_spawn needs a group and a body, and was given NULL");
    if (atomic_load_explicit(&group->runtime, memory_order_acquire) != self->runtime)
        QL_TRY(ql_group_adopt(self->group, group));
    return ql_process_start(self->worker, group, name ? name : "unnamed", body, arg);
}
