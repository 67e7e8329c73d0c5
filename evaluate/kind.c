#include "kind.h"

#include <quadlink/internal/trace.h>

#include <stdlib.h>

bool ql_is_evaluation_column(const char *name) {
    size_t length = strlen(name);
    for (const char *column = QL_EVALUATION_COLUMNS; *column; column += *column == ',') {
        size_t column_length = strcspn(column, ",");
        if (column_length == length && memcmp(column, name, length) == 0)
            return true;
        column += column_length;
    }
    return false;
}

static ql_status check_name(const ql_problem *problem, const char *name) {
    if (!*name || strpbrk(name, "= \t\r\n\""))
        return ql_fail(
            QL_INVALID,
            "\"%.60s\" cannot be written in a RESULT line; choose a name without spaces, quotes or =", name);
    if (problem->expensive && ql_is_evaluation_column(name))
        return ql_fail(QL_INVALID,
                       "evaluations.csv has a column \"%s\" of its own; choose another name, such as my_%s",
                       name, name);
    for (size_t i = 0; i < ql_space_parameter_count(problem->space); i++)
        if (strcmp(name, ql_space_parameter_name(problem->space, i)) == 0)
            return ql_fail(QL_INVALID,
                           "\"%.60s\" names both a parameter and a value of the fitness, "
                           "and each needs a column of its own; rename one",
                           name);
    return QL_OK;
}

static ql_status read_objectives(const ql_yaml *map, ql_problem *problem) {
    static const char *const directions[] = {"minimize", "maximize", NULL};
    if (map->kind != QL_YAML_MAP || map->count == 0)
        return ql_yaml_fail(map, "objectives must give each a name and a direction, as in "
                                 "{drag: minimize, lift: maximize}");
    ql_objective *objectives = calloc(map->count, sizeof *objectives);
    if (!objectives)
        return ql_out_of_memory();
    problem->objectives = objectives;
    problem->value_count = problem->objective_count = map->count;
    for (size_t i = 0; i < map->count; i++) {
        int direction = 0;
        if (check_name(problem, map->keys[i]->text) != QL_OK)
            return ql_yaml_fail(map->keys[i], "%s", ql_error_text());
        QL_TRY(ql_yaml_choice(map->items[i], "direction", directions, &direction));
        objectives[i] = (ql_objective){map->keys[i]->text, direction == 1};
    }
    return QL_OK;
}

static ql_status read_residuals(const ql_goal_keys *keys, ql_problem *problem) {
    enum { MOST_RESIDUALS = 1 << 20 };
    const ql_yaml *node = keys->residuals;
    int64_t count = 0;
    if (node->text && *node->text >= '0' && *node->text <= '9')
        QL_TRY(ql_yaml_integer(node, "residuals", 1, MOST_RESIDUALS, &count));
    else
        QL_TRY(ql_yaml_flag(node, "residuals", &problem->residuals));
    problem->residual_count = (size_t)count;
    if (!(problem->residuals |= count > 0))
        return QL_OK;
    if (count == 0 && !keys->printed)
        return ql_yaml_fail(node,
                            "residuals that are given in an array need their count, as in residuals: 14");
    if (problem->objective_count > 1 || problem->objectives->maximize)
        return ql_yaml_fail(node, "the sum of the residuals' squares is the one objective, and is minimized; "
                                  "remove objectives");
    return problem->expensive
               ? QL_OK
               : ql_yaml_fail(node, "residuals are kept in the journal; remove expensive: false");
}

ql_status ql_goals_read(const ql_goal_keys *keys, ql_problem *problem) {
    if (keys->objectives->count + ql_listed_count(keys->constraints) > QL_MOST_VALUES)
        return ql_yaml_fail(keys->objectives, "the objectives and constraints pass the limit of %d in all",
                            QL_MOST_VALUES);
    QL_TRY(read_objectives(keys->objectives, problem));
    QL_TRY(keys->residuals ? read_residuals(keys, problem) : QL_OK);
    return ql_constraints_read(keys->constraints, check_name, problem);
}

void ql_destroy_with_goals(ql_problem *problem) {
    free((void *)problem->objectives);
    ql_constraints_free(problem);
    ql_space_free(problem->space);
    free(problem);
}

ql_status ql_open_gene_scratch(const ql_problem *problem, int node, void **workspace) {
    (void)node;
    *workspace = calloc(ql_space_gene_count(problem->space) + ql_answer_length(problem), sizeof(double));
    return *workspace ? QL_OK : ql_out_of_memory();
}

ql_status ql_check_finite(const ql_problem *problem, const double *values, const char *who) {
    for (size_t i = 0; i < problem->value_count; i++)
        if (!isfinite(values[i]))
            return ql_fail(QL_FAILED, "%s gave %s as %g", who, ql_value_name(problem, i),
                           isnan(values[i]) ? NAN : values[i]); /* a NaN's sign depends on the processor */
    return QL_OK;
}

ql_status ql_record_failure(ql_evaluation *evaluation) {
    QL_TRY(ql_error_text_status());
    evaluation->failed = true;
    evaluation->trace = ql_trace_blob(&(ql_trace){.status = QL_TRACE_DECLINED, .cause = ql_error_text()});
    return evaluation->trace ? QL_OK : ql_out_of_memory();
}
