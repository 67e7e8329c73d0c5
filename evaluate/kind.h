/* The kinds of fitness that a job's `fitness` map can name. */
#ifndef EVALUATE_KIND_H
#define EVALUATE_KIND_H

#include <quadlink/internal/evaluation.h>

typedef struct {
    const char *key; /* that selects it */
    /* Reads the whole map. The problem takes the space over, but only on success. */
    ql_status (*read)(ql_yaml *fitness, ql_space *space, ql_problem **problem);
} ql_fitness_kind;

extern const ql_fitness_kind ql_fitness_command, ql_fitness_worker, ql_fitness_library, ql_fitness_builtin,
    ql_fitness_by_callback;

/* A problem's `open` where a node needs only the scratch of ql_space_genes. Its `close` is free. */
ql_status ql_open_gene_scratch(const ql_problem *problem, int node, void **workspace);

#endif
