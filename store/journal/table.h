/* evaluations.csv: a row for each trial that has ended. */
#ifndef STORE_JOURNAL_TABLE_H
#define STORE_JOURNAL_TABLE_H

#include <quadlink/internal/study.h>

/* All zero but `problem` has no columns for notes. */
typedef struct {
    const ql_problem *problem;
    QL_LIST(char *) note_names;
    ql_writer cell;
} ql_evaluation_table;

/* Gives each of the trial's notes a column. Sets *widened if that adds any, for then the file must be made
 * again. */
ql_status ql_evaluation_table_admit(ql_evaluation_table *table, const ql_event *ending, bool *widened);
void ql_evaluation_table_put_header(ql_evaluation_table *table, ql_writer *out);
void ql_evaluation_table_put_row(ql_evaluation_table *table, const ql_event *ending, const char *status,
                                 ql_writer *out);
void ql_evaluation_table_clear(ql_evaluation_table *table);

#endif
