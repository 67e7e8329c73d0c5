#include "goals.h"

#include <quadlink/internal/users_fitness.h>

#include <stdlib.h>

enum { MOST_VALUES = 4096 };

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

/* The values before `place` have their names already. */
static ql_status check_name(const ql_problem *problem, size_t place, const ql_yaml *node) {
    const char *name = node->text;
    if (!*name || strpbrk(name, "= \t\r\n\""))
        return ql_yaml_fail(node,
                            "\"%.60s\" cannot be written in a RESULT line; choose a name "
                            "without spaces, quotes or =",
                            name);
    if (problem->expensive && ql_is_evaluation_column(name))
        return ql_yaml_fail(node,
                            "evaluations.csv has a column \"%s\" of its own; choose another name, "
                            "such as my_%s",
                            name, name);
    for (size_t i = 0; i < place; i++)
        if (strcmp(name, ql_value_name(problem, i)) == 0)
            return ql_yaml_fail(node, "two objectives or constraints are named \"%.60s\"; rename one", name);
    for (size_t i = 0; i < ql_space_parameter_count(problem->space); i++)
        if (strcmp(name, ql_space_parameter_name(problem->space, i)) == 0)
            return ql_yaml_fail(node,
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
        QL_TRY(check_name(problem, i, map->keys[i]));
        QL_TRY(ql_yaml_choice(map->items[i], "direction", directions, &direction));
        objectives[i] = (ql_objective){map->keys[i]->text, direction == 1};
    }
    return QL_OK;
}

static ql_status read_constraints(ql_yaml *list, ql_problem *problem) {
    size_t count = ql_listed_count(list);
    const char **names = (const char **)calloc(count + 1, sizeof *names);
    if (!names)
        return ql_out_of_memory();
    problem->constraints = names;
    for (size_t i = 0; i < count; i++) {
        const ql_yaml *item = ql_listed_item(list, i);
        if (item->kind != QL_YAML_SCALAR)
            return ql_yaml_fail(item, "constraints must be a list of names, as in [stress]; "
                                      "each is met where its value is at most 0");
        QL_TRY(check_name(problem, problem->value_count++, item));
        names[i] = item->text;
    }
    return QL_OK;
}

ql_status ql_goals_read(const ql_goal_keys *keys, ql_problem *problem) {
    problem->genome_size = ql_space_genome_size(problem->space);
    problem->noisy = keys->noisy;
    problem->cost_ns = keys->cost_ns;
    if (keys->objectives->count + ql_listed_count(keys->constraints) > MOST_VALUES)
        return ql_yaml_fail(keys->objectives, "the objectives and constraints pass the limit of %d in all",
                            MOST_VALUES);
    QL_TRY(read_objectives(keys->objectives, problem));
    return read_constraints(keys->constraints, problem);
}

void ql_goals_clear(ql_problem *problem) {
    free((void *)problem->objectives);
    free((void *)problem->constraints);
}
