/* Writing CSV that is safe to open in a spreadsheet. The caller puts the commas and line ends. */
#ifndef QUADLINK_INTERNAL_CSV_H
#define QUADLINK_INTERNAL_CSV_H

#include <quadlink/internal/codec.h>

/* Appends a cell, quoted where it must be. Text that a spreadsheet would run as a formula, such as =1+1, gets
 * an apostrophe before it; a number such as -1.5 does not. */
void ql_csv_put_text(ql_writer *out, const char *text);

/* A cell that was read, without that apostrophe. */
const char *ql_csv_unguarded(const char *cell);

/* Appends a number rounded to `digits` significant digits, or with 0 the fewest that read back as the same
 * double. The decimal mark is a point in every locale. NaN gives an empty cell. */
void ql_csv_put_number(ql_writer *out, double value, int digits);

#endif
