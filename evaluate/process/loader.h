/* The loader is the process in which a node's library runs, so that a crash or a hang costs one candidate.
 *
 * It talks like a worker, in whole batches. It says RESULT once the library is loaded, or FAIL and the
 * reason. Then for each byte on stdin it scores the batch in the memory that descriptor 3 stands for, and
 * says RESULT. That memory outlives it, and tells the host how far it came. */
#ifndef EVALUATE_PROCESS_LOADER_H
#define EVALUATE_PROCESS_LOADER_H

#include <limits.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

enum { QL_LOADER_MEMORY = 3 };

typedef struct {
    char library[PATH_MAX];
    size_t gene_count, value_count, count;
    atomic_size_t next;       /* the candidate in hand */
    _Atomic int64_t begun_ns; /* when that was begun, by ql_real_now */
    double rows[];            /* for each candidate: its genes, its values, and what the library returned */
} ql_loader_batch;

static inline size_t ql_loader_row_length(size_t gene_count, size_t value_count) {
    return gene_count + value_count + 1;
}

#endif
