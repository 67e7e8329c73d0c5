#include "folder/columns.h"

#include <quadlink/internal/csv.h>

#include <math.h>

void ql_put_candidate_header(const ql_problem *problem, ql_writer *out) {
    for (size_t i = 0; i < ql_space_parameter_count(problem->space); i++) {
        ql_csv_put_text(out, ql_space_parameter_name(problem->space, i));
        ql_put_u8(out, ',');
    }
    for (size_t i = 0; i < problem->value_count; i++) {
        if (i > 0)
            ql_put_u8(out, ',');
        ql_csv_put_text(out, ql_value_name(problem, i));
    }
}

void ql_put_candidate_cells(const ql_problem *problem, const ql_scored *candidate, ql_writer *scratch,
                            ql_writer *out) {
    for (size_t i = 0; i < ql_space_parameter_count(problem->space); i++) {
        scratch->size = 0;
        ql_space_put_text(problem->space, i, candidate->genome->data, scratch);
        ql_put_u8(scratch, 0);
        out->failed |= scratch->failed;
        ql_csv_put_text(out, scratch->failed ? "" : (const char *)scratch->data);
        ql_put_u8(out, ',');
    }
    for (size_t i = 0; i < problem->value_count; i++) {
        if (i > 0)
            ql_put_u8(out, ',');
        ql_csv_put_number(out, candidate->failed ? NAN : candidate->values[i], 0);
    }
}
