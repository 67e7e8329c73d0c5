/* Numbers that a program gives in memory, and not as a table's text. */
#ifndef LEARN_DATASET_GIVEN_H
#define LEARN_DATASET_GIVEN_H

#include <quadlink/model.h>

#include <stdbool.h>

/* What is wrong with the number in such a column, as the end of a sentence; or NULL. */
const char *ql_given_fault(const ql_model_column *column, bool input, double value);
/* The error for that fault. `row` and `index` count from 0. */
ql_status ql_given_refuse(const ql_model_column *columns, size_t row, size_t index, double value,
                          const char *fault);

#endif
