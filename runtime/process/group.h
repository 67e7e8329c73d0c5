/* Groups form a tree under each runtime's root, which holds "main". Every live process is a member of one. */
#ifndef RUNTIME_PROCESS_GROUP_H
#define RUNTIME_PROCESS_GROUP_H

#include "scheduler/wait.h"

struct ql_group {
    ql_wait_point point; /* joiners wait here; its lock guards `members` */
    ql_process *members;
    atomic_size_t stack_size;
    /* Written under ql_interrupt_lock. */
    atomic_bool cancelled;
    ql_runtime *_Atomic runtime; /* NULL while the group is in no tree */
    ql_group *parent, *first_child, *next_sibling, *previous_sibling;
};

/* Nests a group that was made outside any runtime in `parent`. QL_MISUSE if it belongs to another runtime. */
ql_status ql_group_adopt(ql_group *parent, ql_group *group);

/* Calls `visit` for each member of the group and of those nested in it. None can end meanwhile. */
void ql_group_visit(ql_group *group, void (*visit)(ql_process *, void *), void *arg);

/* Frees a runtime's root once its workers have stopped. Groups that their owners have not freed become as
 * new. */
void ql_group_dismantle(ql_group *root);

/* Starts a process on the worker's queue. The group belongs to the worker's runtime, and the caller is
 * the worker's thread, and present. */
ql_status ql_process_start(ql_worker *worker, ql_group *group, const char *name, void (*body)(void *),
                           void *arg);
/* Frees what the process has allocated, apart from its stack. */
void ql_process_clear(ql_process *process);

#endif
