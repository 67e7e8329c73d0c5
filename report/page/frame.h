/* What surrounds a chart's data: scales, ticks and labels. */
#ifndef REPORT_PAGE_FRAME_H
#define REPORT_PAGE_FRAME_H

#include "page/markup.h"

#include <quadlink/internal/numeral.h>
#include <quadlink/internal/units.h>

/* Data is drawn in whole numbers, which no locale changes, on a square of this side that is then stretched.
 */
enum { QL_CANVAS = 4000, QL_TICK_LIMIT = 12 };

typedef struct {
    ql_chart_axis axis;
    double low, high; /* the ends; on a log axis, their logarithms */
    const char *unit; /* of a duration's ticks */
    double origin;    /* what has been taken off each tick's text, where they would differ only far down */
    size_t tick_count;
    double ticks[QL_TICK_LIMIT];
    ql_numeral texts[QL_TICK_LIMIT];
} ql_scale;

/* A scale that covers the values from `low` to `high`, with about `ticks` ticks. */
ql_scale ql_scale_of(ql_chart_axis axis, double low, double high, int ticks);
bool ql_chart_axis_shows(const ql_chart_axis *axis, double value);
/* From 0 to QL_CANVAS. */
int ql_scale_place(const ql_scale *scale, double value);

/* A value of the axis, for a chart's description. */
ql_figure ql_chart_axis_text(const ql_chart_axis *axis, double value);

/* A place on the canvas as a percentage, for what must not be stretched. */
ql_numeral ql_percentage(int place);

void ql_frame_open_canvas(ql_page *page);
/* These two leave the canvas open, and ql_frame_close ends the figure. */
void ql_frame_open_plot(ql_page *page, const ql_scale *x, const ql_scale *y);
/* `rows` that stand for `count` things, with a label for each thing or NULL. */
void ql_frame_open_rows(ql_page *page, const ql_scale *x, size_t rows, size_t count,
                        const char *const *labels);
void ql_frame_close(ql_page *page, const ql_scale *x);

/* The first of the `count` things that a row stands for. */
static inline size_t ql_row_start(size_t row, size_t rows, size_t count) {
    return (row * count + rows - 1) / rows;
}

/* Adds a box to the open path. */
void ql_frame_box(ql_page *page, size_t row, size_t rows, int left, int right);

#endif
