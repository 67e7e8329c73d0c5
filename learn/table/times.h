/* Dates and times as tables spell them. */
#ifndef LEARN_TABLE_TIMES_H
#define LEARN_TABLE_TIMES_H

#include <stdbool.h>

/* How to read a date such as 01/02/03. It has no say in one that names its month or begins with four digits.
 */
typedef enum { QL_DATES_UNKNOWN, QL_DAY_FIRST, QL_MONTH_FIRST, QL_YEAR_FIRST } ql_date_order;
/* Indexed by ql_date_order, and ended by NULL. */
extern const char *const ql_date_order_names[];

/* Whether the whole cell is a date, a time of day, or both. The value is in days since 1970-01-01 00:00, by
 * the clock that the cell shows: an offset from UTC is passed over, since daily cycles follow local time.
 * With QL_DATES_UNKNOWN, a date that needs an order is none. */
bool ql_time_parse(const char *cell, ql_date_order order, double *days);

#endif
