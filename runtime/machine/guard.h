/* Guards: stretches of address space that fault when touched.
 *
 * Linux 6.13 marks them in the page tables, in any number. Before that each needs mprotect, which splits a
 * mapping in three, and a program may have only vm.max_map_count mappings. So on older kernels the first
 * stacks get a lasting guard, and the rest borrow one whenever they run: slower, and just as safe. */
#ifndef RUNTIME_MACHINE_GUARD_H
#define RUNTIME_MACHINE_GUARD_H

#include <stddef.h>

typedef enum { QL_GUARD_MARKED, QL_GUARD_PROTECTED, QL_GUARD_BORROWED } ql_guard_kind;

typedef struct {
    char *start;
    unsigned size;
    unsigned short borrowers;
    unsigned char kind; /* a ql_guard_kind */
} ql_stack_guard;

/* Guards [start, start + size), which is whole pages of an anonymous mapping, as well as the kernel allows.
 */
ql_stack_guard ql_guard_install(char *start, size_t size);
/* The guard's mapping is about to be removed. */
void ql_guard_forget(const ql_stack_guard *guard);

/* Puts a QL_GUARD_BORROWED guard in force, and gives back the one in *held. `wanted` may be NULL. */
void ql_guard_borrow(ql_stack_guard **held, ql_stack_guard *wanted);

#endif
