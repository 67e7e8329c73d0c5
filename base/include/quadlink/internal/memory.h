/* Refusing what cannot fit in memory before it is allocated. Linux grants almost any allocation, and kills
 * the program later, when the pages are touched. */
#ifndef QUADLINK_INTERNAL_MEMORY_H
#define QUADLINK_INTERNAL_MEMORY_H

#include <quadlink/internal/error.h>

#include <stddef.h>

/* The bytes that this process could ever hold: the least of the machine's memory, its control group's limit,
 * which containers and Slurm set, and its address space. */
size_t ql_memory_limit(void);

/* QL_INVALID, naming `what` and both sizes, if `bytes` is more than ql_memory_limit. A double lets
 * the caller multiply sizes without overflow. */
ql_status ql_memory_check(double bytes, const char *what);

#endif
