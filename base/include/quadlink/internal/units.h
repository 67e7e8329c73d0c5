/* Numbers as people read them. Each text is returned by value, so one printf can hold several. */
#ifndef QUADLINK_INTERNAL_UNITS_H
#define QUADLINK_INTERNAL_UNITS_H

typedef struct {
    char text[40];
} ql_figure;

ql_figure ql_figure_count(double count);      /* 1,234,567 */
ql_figure ql_figure_rate(double rate);        /* 1.23M */
ql_figure ql_figure_bytes(double bytes);      /* 1.23 MB */
ql_figure ql_figure_duration(double seconds); /* 1.23 ms, 4m 05s, 2d 03h */

/* The significant digits that tell values of this range apart: six, unless it is narrow beside its ends. */
int ql_digits_for_range(double low, double high);

#endif
