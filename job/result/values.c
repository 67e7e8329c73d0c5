/* A candidate's values and constraints, as users see them. */
#include "result/result.h"

#include <quadlink/internal/constraints.h>

json_t *ql_values_json(const ql_problem *problem, const double *values) {
    json_t *object = json_object();
    for (size_t i = 0; i < ql_reported_count(problem); i++)
        object = ql_json_with(object, ql_reported_name(problem, i),
                              ql_json_number(values ? values[ql_reported_place(problem, i)] : NAN));
    return object;
}

static json_t *constraint_of(const ql_constraint_state *state) {
    static const char *const keys[] = {
        [QL_AT_MOST] = "at_most", [QL_AT_LEAST] = "at_least", [QL_EQUALS] = "equals"};
    json_t *object =
        json_pack("{ss ss so so}", "constraint", state->text, "quantity", state->quantity, "value",
                  ql_json_number(state->value), keys[state->relation], ql_json_number(state->limit));
    if (state->relation == QL_EQUALS)
        object = ql_json_with(object, "tolerance", json_real(state->tolerance));
    return ql_json_with(object, "met", json_boolean(state->met));
}

json_t *ql_json_with_constraints(json_t *object, const ql_problem *problem, const ql_scored *candidate) {
    if (candidate->failed || ql_written_count(problem) == 0)
        return object;
    json_t *list = json_array();
    int failed = 0;
    for (size_t i = 0; i < ql_written_count(problem); i++) {
        ql_constraint_state state = ql_written_state(problem, i, candidate);
        failed |= state.applies && json_array_append_new(list, constraint_of(&state)) != 0;
    }
    return ql_json_with(object, "constraints", ql_json_checked(list, failed));
}
