/* The `importance` of result.json. */
#include "result/result.h"

#include <quadlink/internal/importance.h>

/* The map is NULL if the trials say nothing. */
static ql_status map_shares(const ql_problem *problem, const ql_sample *sample, size_t objective,
                            json_t **map) {
    size_t count = ql_space_parameter_count(problem->space);
    double *shares = calloc(count, sizeof *shares), sum = 0;
    *map = NULL;
    if (!shares)
        return ql_out_of_memory();
    ql_status status = ql_importance_measure(problem, sample, objective, shares);
    for (size_t i = 0; i < count; i++)
        sum += shares[i];
    if (status == QL_OK && sum > 0) {
        *map = json_object();
        for (size_t i = 0; i < count; i++)
            *map = ql_json_with(*map, ql_space_parameter_name(problem->space, i), json_real(shares[i]));
        status = *map ? QL_OK : ql_out_of_memory();
    }
    free(shares);
    return status;
}

ql_status ql_result_add_importance(ql_result *result, const ql_job *job, ql_study *study) {
    const ql_problem *problem = job->problem;
    const ql_sample *sample = &ql_study_look(study).totals->sample;
    json_t *all = NULL;
    ql_status status = QL_OK;
    json_object_del(result->document, "importance");
    for (size_t i = 0; sample->trials.count > 0 && i < problem->objective_count && status == QL_OK; i++) {
        json_t *map;
        status = map_shares(problem, sample, i, &map);
        if (!map)
            continue;
        all = problem->objective_count == 1
                  ? map
                  : ql_json_with(all ? all : json_object(), problem->objectives[i].name, map);
        status = all ? QL_OK : ql_out_of_memory();
    }
    if (status == QL_OK && all && json_object_set(result->document, "importance", all) != 0)
        status = ql_out_of_memory();
    json_decref(all);
    return status;
}
