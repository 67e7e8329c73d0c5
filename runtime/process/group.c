#include "process/group.h"

#include <stdlib.h>
#include <time.h>

/* ---- The tree; the caller holds ql_interrupt_lock ---- */

static void attach(ql_group *parent, ql_group *group) {
    group->parent = parent;
    group->previous_sibling = NULL;
    group->next_sibling = parent->first_child;
    if (parent->first_child)
        parent->first_child->previous_sibling = group;
    parent->first_child = group;
    if (ql_peek(&parent->cancelled))
        ql_poke(&group->cancelled, true);
    atomic_store_explicit(&group->runtime, ql_peek(&parent->runtime), memory_order_release);
}

static void detach(ql_group *group) {
    if (group->next_sibling)
        group->next_sibling->previous_sibling = group->previous_sibling;
    if (group->previous_sibling)
        group->previous_sibling->next_sibling = group->next_sibling;
    else
        group->parent->first_child = group->next_sibling;
    group->parent = NULL;
}

/* The groups nested in this one move up to `heir`. */
static void bequeath_children(ql_group *group, ql_group *heir) {
    for (ql_group *child; (child = group->first_child);) {
        detach(child);
        attach(heir, child);
    }
}

/* The group after this one in a walk of the tree under `top`, or NULL. */
static ql_group *next_under(const ql_group *top, ql_group *group) {
    if (group->first_child)
        return group->first_child;
    while (group != top && !group->next_sibling)
        group = group->parent;
    return group == top ? NULL : group->next_sibling;
}

static void visit_members(ql_group *group, void (*visit)(ql_process *, void *), void *arg) {
    ql_lock_take(&group->point.lock);
    for (ql_process *member = group->members; member; member = member->next_member)
        visit(member, arg);
    ql_lock_release(&group->point.lock);
}

/* ---- Calls ---- */

ql_group *ql_group_new(void) {
    ql_group *group = malloc(sizeof *group);
    if (!group) {
        (void)ql_out_of_memory();
        return NULL;
    }
    *group = (ql_group){0};
    ql_process *maker = ql_acting_process();
    if (maker)
        ql_group_adopt(maker->group, group);
    return group;
}

ql_status ql_group_adopt(ql_group *parent, ql_group *group) {
    ql_lock_take(&ql_interrupt_lock);
    if (!ql_peek(&group->runtime))
        attach(parent, group);
    bool same_runtime = ql_peek(&group->runtime) == ql_peek(&parent->runtime);
    ql_lock_release(&ql_interrupt_lock);
    return same_runtime ? QL_OK : ql_fail(QL_MISUSE, "the group belongs to another runtime; make a new one");
}

ql_status ql_group_set_stack_size(ql_group *group, size_t size) {
    if (!group)
        return ql_refuse_null("group");
    if (size)
        QL_TRY(ql_stack_check_size(size));
    ql_poke(&group->stack_size, size);
    return QL_OK;
}

void ql_group_visit(ql_group *group, void (*visit)(ql_process *, void *), void *arg) {
    ql_lock_take(&ql_interrupt_lock);
    for (ql_group *each = group; each; each = next_under(group, each))
        visit_members(each, visit, arg);
    ql_lock_release(&ql_interrupt_lock);
}

static void cancel_member(ql_process *member, void *unused) {
    (void)unused;
    ql_interrupt(member, QL_CANCELLED);
}

void ql_group_cancel(ql_group *group) {
    if (!group)
        return;
    ql_lock_take(&ql_interrupt_lock);
    /* What is nested in a cancelled group is always cancelled too. */
    if (!ql_peek(&group->cancelled)) {
        for (ql_group *each = group; each; each = next_under(group, each)) {
            ql_poke(&each->cancelled, true);
            visit_members(each, cancel_member, NULL);
        }
    }
    ql_lock_release(&ql_interrupt_lock);
}

bool ql_cancelled(void) {
    ql_process *process = ql_acting_process();
    return process && atomic_load(&process->cancelled);
}

static const char joining[] = "waits for the members of group";

/* The caller holds the group's lock. Members in another runtime are no sign of deadlock in this one. */
static void await_members(ql_process *self, ql_group *group) {
    ql_runtime *hold = ql_peek(&group->runtime) == self->runtime ? NULL : ql_runtime_hold();
    ql_point_wait(self, &group->point, joining);
    ql_runtime_release(hold);
}

/* `self` is NULL on a thread that cannot park. */
static void cancel_and_await(ql_process *self, ql_group *group) {
    ql_group_cancel(group);
    for (ql_lock_take(&group->point.lock); group->members; ql_lock_take(&group->point.lock)) {
        if (self) {
            await_members(self, group);
        } else {
            ql_lock_release(&group->point.lock);
            nanosleep(&(struct timespec){.tv_nsec = 100 * QL_MICROSECOND}, NULL);
        }
    }
    ql_lock_release(&group->point.lock);
}

static ql_status refuse_own_group(const ql_process *member) {
    return ql_fail(QL_MISUSE, "process \"%s\" cannot await its own group; leave that to the group's maker",
                   member->name);
}

ql_status ql_group_join(ql_group *group) {
    ql_process *self = ql_this_process();
    if (!self)
        return ql_not_a_process();
    if (!group)
        return ql_refuse_null("group");
    if (self->group == group)
        return refuse_own_group(self);
    if (ql_point_enter(self, &group->point)) {
        if (group->members)
            await_members(self, group);
        else
            ql_point_leave(self, &group->point);
        if (!atomic_load(&self->cancelled))
            return QL_OK;
    }
    cancel_and_await(self, group);
    return ql_wait_failure(QL_CANCELLED);
}

void ql_group_free(ql_group *group) {
    if (!group)
        return;
    ql_process *acting = ql_acting_process();
    if (acting && acting->group == group) {
        refuse_own_group(acting);
        return;
    }
    ql_lock_take(&group->point.lock);
    bool has_members = group->members != NULL;
    ql_lock_release(&group->point.lock);
    /* Such a call has the only thread, so the members could never end. */
    if (has_members && acting && acting->call && acting->runtime->virtual_clock) {
        ql_group_cancel(group);
        ql_error_constant(
            "a blocking call on the virtual clock cannot await a group; free it outside ql_blocking");
        return;
    }
    if (has_members)
        cancel_and_await(ql_this_process(), group);

    /* Passing through this lock also retires the point. */
    ql_lock_take(&ql_interrupt_lock);
    if (group->parent) {
        bequeath_children(group, group->parent);
        detach(group);
    }
    ql_lock_release(&ql_interrupt_lock);
    free(group);
}

void ql_group_dismantle(ql_group *root) {
    ql_lock_take(&ql_interrupt_lock);
    for (ql_group *group; (group = root->first_child);) {
        bequeath_children(group, root);
        detach(group);
        *group = (ql_group){.stack_size = ql_peek(&group->stack_size)};
    }
    ql_lock_release(&ql_interrupt_lock);
    free(root);
}
