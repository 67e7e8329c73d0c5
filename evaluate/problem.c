#include "kind.h"

#include <stdlib.h>

static const ql_fitness_kind *const kinds[] = {&ql_fitness_command, &ql_fitness_worker, &ql_fitness_library,
                                               &ql_fitness_builtin, &ql_fitness_by_callback};
enum { KIND_COUNT = sizeof kinds / sizeof kinds[0] };

static ql_status refuse_kind(const ql_yaml *fitness) {
    const char *known[KIND_COUNT];
    for (size_t i = 0; i < KIND_COUNT; i++)
        known[i] = kinds[i]->key;
    QL_TRY(ql_yaml_check_spelling(fitness, known, KIND_COUNT));
    return ql_yaml_fail(
        fitness,
        "fitness needs one of command, worker, library and builtin, as in {command: python3 wing.py}");
}

static ql_status read_fitness(ql_yaml *fitness, ql_space *space, ql_problem **problem) {
    const ql_fitness_kind *chosen = NULL;
    for (size_t i = 0; i < KIND_COUNT; i++) {
        if (!ql_yaml_get(fitness, kinds[i]->key))
            continue;
        if (chosen)
            return ql_yaml_fail(fitness, "fitness has both %s and %s; keep one", chosen->key, kinds[i]->key);
        chosen = kinds[i];
    }
    return chosen ? chosen->read(fitness, space, problem) : refuse_kind(fitness);
}

ql_status ql_problem_read(ql_yaml *parameters, ql_yaml *fitness, ql_problem **problem) {
    ql_space *space;
    *problem = NULL;
    QL_TRY(ql_space_read(parameters, &space));
    ql_status status = read_fitness(fitness, space, problem);
    if (status != QL_OK)
        ql_space_free(space);
    return status;
}

void ql_problem_free(ql_problem *problem) {
    if (problem)
        problem->type->destroy(problem);
}

ql_status ql_open_gene_scratch(const ql_problem *problem, int node, void **workspace) {
    (void)node;
    *workspace = calloc(ql_space_gene_count(problem->space), sizeof(double));
    return *workspace ? QL_OK : ql_out_of_memory();
}
