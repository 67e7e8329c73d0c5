/* What a host and its helper processes say to each other. Both sides always come from the same build. */
#ifndef EVALUATE_PROCESS_PROTOCOL_H
#define EVALUATE_PROCESS_PROTOCOL_H

#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* Neither holds "quadlink", so that killing the hosts by name leaves the wardens to clean up. */
#define QL_WARDEN_NAME "ql-warden"
#define QL_LOADER_NAME "ql-library"

/* ---- The warden; see warden.h ---- */

enum {
    QL_WARDEN_IMAGE = 3,      /* the descriptor that it is executed from, which it closes at once */
    QL_WARDEN_DESCRIPTORS = 4 /* the most that a program is given */
};

typedef enum { QL_ORDER_START, QL_ORDER_STOP, QL_ORDER_LEAVE } ql_order_kind;

/* From the host. A start carries the program's descriptors, and its plan follows. */
typedef struct {
    uint32_t kind, plan_size;
} ql_warden_order;

/* To the host: first about the warden's private folder, whose path follows in PATH_MAX bytes, and then about
 * each program's start and end. */
typedef struct {
    int error; /* an errno, or 0 */
    pid_t program;
    int wait_status;
    bool signalled; /* the warden got a signal that stops a run meanwhile, so the host probably did too */
} ql_warden_news;

/* ---- The loader ----
 *
 * It is the process in which a node's library runs, so that a crash or a hang costs one candidate. It prints
 * RESULT once the library is loaded, or FAIL and the reason. Then for each byte on stdin it scores the batch
 * in shared memory, and prints RESULT. After a crash that memory tells the host how far it came. */

/* A warden starts it like any other program, and is the same executable. */
#define QL_LOADER_PROGRAM "/proc/self/exe"

enum { QL_LOADER_MEMORY = 3 }; /* the descriptor of the shared memory */

typedef struct {
    char library[PATH_MAX];
    size_t gene_count, value_count, count;
    atomic_size_t next;       /* the candidate that is being scored */
    _Atomic int64_t begun_ns; /* when that was begun, by CLOCK_MONOTONIC */
    double rows[];            /* for each candidate: its genes, its values, and what the library returned */
} ql_loader_batch;

static inline size_t ql_loader_row_length(size_t gene_count, size_t value_count) {
    return gene_count + value_count + 1;
}

#endif
