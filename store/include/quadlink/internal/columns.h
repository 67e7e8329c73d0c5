/* A candidate as cells of a CSV row, as evaluations.csv and front.csv have it. Commas separate the cells, and
 * the caller writes what goes before and after. */
#ifndef QUADLINK_INTERNAL_COLUMNS_H
#define QUADLINK_INTERNAL_COLUMNS_H

#include <quadlink/internal/problem.h>

/* The parameters, and then the objectives and constraints. */
void ql_put_candidate_header(const ql_problem *problem, ql_writer *out);
/* A failure's values are empty. `scratch` is any writer, which the caller keeps between rows. */
void ql_put_candidate_cells(const ql_problem *problem, const ql_scored *candidate, ql_writer *scratch,
                            ql_writer *out);

#endif
