#include "fitness/kind.h"

static const ql_fitness_kind *const kinds[] = {&ql_fitness_builtin};

static ql_status read_fitness(ql_yaml *fitness, ql_space *space, ql_problem **problem) {
    for (size_t i = 0; i < sizeof kinds / sizeof kinds[0]; i++)
        if (ql_yaml_get(fitness, kinds[i]->key))
            return kinds[i]->read(fitness, space, problem);
    bool has_keys = fitness->kind == QL_YAML_MAP && fitness->count > 0;
    return ql_yaml_fail(
        has_keys ? fitness->keys[0] : fitness,
        "fitness is of no kind that this version has; name a function, as in builtin: sphere");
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

bool ql_better(const ql_problem *problem, const ql_scored *a, const ql_scored *b) {
    if (a->failed || b->failed)
        return !a->failed;
    double violation_a = ql_violation(problem, a->values), violation_b = ql_violation(problem, b->values);
    if (violation_a != violation_b)
        return violation_a < violation_b;
    if (a->solved != b->solved)
        return a->solved;
    return problem->objectives[0].maximize ? a->values[0] > b->values[0] : a->values[0] < b->values[0];
}
