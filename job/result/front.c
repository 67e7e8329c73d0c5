/* The Pareto front, as front.csv and in result.json. */
#include "result/result.h"

#include "folder/columns.h"

static json_t *reference_of(const ql_problem *problem, const double *point) {
    if (!point)
        return json_null();
    json_t *reference = json_object();
    for (size_t i = 0; i < problem->objective_count; i++)
        json_object_set_new(reference, problem->objectives[i].name, ql_json_number(point[i]));
    return reference;
}

ql_status ql_result_add_front(ql_result *result, const ql_problem *problem, const ql_standing *standing) {
    const ql_scored *members;
    size_t count = ql_front_members(standing->front, &members);
    ql_writer text = {0}, scratch = {0};
    ql_put_candidate_header(problem, &text);
    for (size_t i = 0; i < count; i++) {
        ql_put_u8(&text, '\n');
        ql_put_candidate_cells(problem, &members[i], &scratch, &text);
    }
    ql_put_raw(&text, "\n", 2);
    ql_writer_free(&scratch);
    if (text.failed) {
        ql_writer_free(&text);
        return ql_out_of_memory();
    }
    result->front = (char *)text.data;

    double hypervolume = ql_front_hypervolume(standing->front);
    json_t *front = json_pack("{sI sb so so}", "size", (json_int_t)count, "feasible",
                              count > 0 && ql_violation(problem, members[0].values) == 0, "hypervolume",
                              ql_json_number(hypervolume), "reference",
                              reference_of(problem, ql_front_reference(standing->front)));
    return json_object_set_new(result->document, "front", front) == 0 ? QL_OK : ql_out_of_memory();
}
