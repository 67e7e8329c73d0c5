/* From a table's columns to a network's units. A frame here has one column for each field of its schema. */
#ifndef LEARN_DATASET_ENCODING_H
#define LEARN_DATASET_ENCODING_H

#include "dataset/schema.h"

/* Far outside the training rows a value is held to this many deviations, so that no sum overflows a float. */
#define QL_FARTHEST_UNIT 1e15

/* How a further table's cells are read: all of them, and those of one field, whose column is yet to be
 * placed. */
ql_cell_hints ql_further_hints(const ql_schema *schema);
ql_column ql_further_column(const ql_schema_field *field);

/* Reads a further table for a schema that is fixed, and aligns it. Columns are matched by name, or by
 * position where either side has no header. Without `targets`, those need not be there and are not read, and
 * the frame has every row of the table. */
ql_status ql_read_encoded(const ql_schema *schema, const char *path, const ql_table_keys *keys, bool targets,
                          ql_frame *frame, ql_writer *notes);
/* Its two halves, for a caller that wants more from the table, which needs closing even after a failure. */
ql_status ql_further_open(const ql_schema *schema, const char *path, const ql_table_keys *keys, bool targets,
                          ql_table *table, ql_frame *frame);
ql_status ql_further_read(const ql_schema *schema, ql_table *table, ql_frame *frame, ql_writer *notes);

/* Numbers the frame's labels as the schema does, and makes those that it lacks missing. Notes how many inputs
 * are missing or unknown in the table that `origin` names. */
ql_status ql_encoding_align(const ql_schema *schema, ql_frame *frame, const char *origin, ql_writer *notes);

/* Removes the rows in which a target is missing, and notes how many they were. */
void ql_encoding_drop_untargeted(const ql_schema *schema, ql_frame *frame, const char *origin,
                                 ql_writer *notes);

/* Writes the units of the fields from `first` up to `end`, for one row of an aligned frame, and counts them.
 */
size_t ql_encoding_row(const ql_schema *schema, size_t first, size_t end, const double *row, double *units);
/* The same, rounded for the network. `scratch` has room for the units as doubles. */
void ql_encoding_floats(const ql_schema *schema, size_t first, size_t end, const double *row, double *scratch,
                        float *units);

#endif
