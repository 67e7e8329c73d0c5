#include "front/archive.h"

#include <float.h>
#include <stdlib.h>

static ql_status refuse_name(const ql_problem *problem, const ql_yaml *key) {
    const char **names = calloc(problem->objective_count, sizeof *names);
    if (!names)
        return ql_out_of_memory();
    for (size_t i = 0; i < problem->objective_count; i++)
        names[i] = problem->objectives[i].name;
    ql_yaml_error(key, "\"%s\" is not an objective", key->text);
    ql_status status = ql_suggest(key->text, names, problem->objective_count);
    free(names);
    return status;
}

static bool is_objective(const ql_problem *problem, const char *name) {
    for (size_t i = 0; i < problem->objective_count; i++)
        if (strcmp(problem->objectives[i].name, name) == 0)
            return true;
    return false;
}

static ql_status read_point(const ql_problem *problem, const ql_yaml *node, double *point) {
    bool named = node->kind == QL_YAML_MAP;
    for (size_t i = 0; named && i < node->count; i++)
        if (!is_objective(problem, node->keys[i]->text))
            return refuse_name(problem, node->keys[i]);
    if (node->kind == QL_YAML_SCALAR || node->count != problem->objective_count)
        return ql_yaml_fail(node,
                            "reference needs the worst value of interest for each of the %zu objectives; "
                            "give a list, or a map by their names",
                            problem->objective_count);
    for (size_t i = 0; i < node->count; i++)
        QL_TRY(ql_yaml_real(named ? ql_yaml_get(node, problem->objectives[i].name) : node->items[i],
                            "reference", &point[i]));
    return QL_OK;
}

ql_status ql_reference_start(ql_front *front) {
    if (!front->method->reference)
        return QL_OK;
    QL_TRY(read_point(front->problem, front->method->reference, front->reference));
    ql_costs_of(front->problem, front->reference, front->limit);
    front->has_reference = true;
    return QL_OK;
}

/* Half of the front's extent, so that its ends count for something and a spreading front seldom moves the
 * point. A front with no extent has only its own size to go by. */
static double beyond(double least, double most) {
    double margin = most > least ? most / 2 - least / 2 : most != 0 ? fabs(most) / 10 : 1;
    return fmin(fmax(most + margin, nextafter(most, INFINITY)), DBL_MAX);
}

/* A point that was placed while every member had a penalty would hide all later gains in that objective. */
static bool is_left_behind(double limit, double least, double most) {
    return limit / 1e5 > fmax(fmax(fabs(least), fabs(most)), 1);
}

void ql_reference_follow(ql_front *front) {
    if (front->method->reference)
        return;
    for (size_t i = 0; i < front->width; i++) {
        double least, most;
        ql_front_extent(front, i, &least, &most);
        if (front->has_reference && is_left_behind(front->limit[i], least, most)) {
            front->hypervolume = 0;
            front->advanced = true;
        } else if (front->has_reference && (most < front->limit[i] || front->limit[i] == DBL_MAX)) {
            continue;
        }
        front->limit[i] = beyond(least, most);
        front->aimed = false;
        front->weighings_left = 0;
    }
    ql_costs_of(front->problem, front->limit, front->reference);
    front->has_reference = true;
}
