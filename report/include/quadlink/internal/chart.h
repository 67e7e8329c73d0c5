/* Charts, as inline SVG that stretches to the page while its text keeps its size. However much data a chart
 * is given, it takes at most about 300 kB: what is too fine to see is merged. */
#ifndef QUADLINK_INTERNAL_CHART_H
#define QUADLINK_INTERNAL_CHART_H

#include <quadlink/internal/page.h>

/* A larger number goes round the first QL_COLOUR_COUNT again. */
typedef enum {
    QL_GREY = -1,
    QL_BLUE,
    QL_ORANGE,
    QL_GREEN,
    QL_PURPLE,
    QL_CYAN,
    QL_YELLOW,
    QL_PINK,
    QL_RED,
    QL_COLOUR_COUNT
} ql_colour;

typedef struct {
    const char *name;
    ql_colour colour;
} ql_legend_entry;

typedef struct {
    const char *label;
    bool log;           /* values that are not positive are left out */
    bool from_zero;     /* for a linear axis */
    bool whole;         /* ticks only at whole numbers */
    bool duration;      /* values are seconds, shown in a unit that suits them and that joins the label */
    double least, most; /* unless they are equal, values beyond them are drawn just outside the frame */
} ql_chart_axis;

/* An axis that shows the good ones among an objective's values apart: the best, and the share `kept` of them
 * all, but no huge penalty. It is logarithmic where they span a wide range. The values are reordered, and
 * need not be finite. */
ql_chart_axis ql_chart_axis_for(const char *label, bool maximize, double *values, size_t count, double kept);

typedef enum { QL_LINE, QL_DASHED, QL_POINTS, QL_LINE_AND_POINTS } ql_series_style;

/* A line's x must not decrease. A point that is not finite is left out. */
typedef struct {
    const char *name; /* NULL keeps it out of the legend */
    ql_colour colour;
    ql_series_style style;
    size_t count;
    const double *x, *y;
    const double *low, *high; /* a whisker through each point, or NULL */
    const int64_t *keys; /* for each point, the key of the explorer's trial that a click shows; or NULL */
} ql_series;

typedef struct {
    const char *title;
    ql_chart_axis x, y;
    const ql_series *series; /* later ones are drawn on top */
    size_t series_count;
} ql_plot;

void ql_page_plot(ql_page *page, const ql_plot *plot);

/* Horizontal stacked bars, on one scale. Past QL_ROW_LIMIT, neighbouring rows are averaged. */
enum { QL_ROW_LIMIT = 64 };

typedef struct {
    const char *title;
    ql_chart_axis axis; /* always linear, and from zero */
    const ql_legend_entry *parts;
    size_t part_count, row_count;
    const double *values;      /* part_count for each row */
    const char *const *labels; /* a few characters for each row; NULL numbers them from 0 */
} ql_bars;

void ql_page_bars(ql_page *page, const ql_bars *bars);

/* Intervals of time in lanes numbered from 0, gathered in bounded memory. Up to a few thousand are drawn
 * exactly. More, or more than 128 lanes, are shaded by how busy each part of the chart was. */
typedef struct ql_lanes ql_lanes;

/* The chart has at least these lanes and reaches at least from 0 to `span_s`, and grows with what is added.
 * NULL, for want of memory, is accepted by the calls below and fails the page. */
ql_lanes *ql_lanes_new(size_t lane_count, double span_s);
enum { QL_NO_KEY = -1 };
/* In any order. `key` is as in ql_series, or QL_NO_KEY. */
void ql_lanes_add(ql_lanes *lanes, size_t lane, double from_s, double to_s, ql_colour colour, int64_t key);
void ql_page_lanes(ql_page *page, const char *title, const ql_lanes *lanes, const ql_legend_entry *legend,
                   size_t legend_count);
void ql_lanes_free(ql_lanes *lanes);

/* A vertex stands in a grid, at a column `x` and a row `y` that are counted from 0 and need not be whole. */
typedef struct {
    double x, y;
    int number; /* shown where there is room */
    ql_colour colour;
} ql_vertex;

typedef struct {
    const ql_vertex *from, *to;
    double weight; /* sets its thickness; NAN makes it dotted */
    bool wraps;    /* it leaves by one side, and comes back by the other */
} ql_edge;

/* Unlike the other charts it is drawn whole, at up to 40 bytes for a vertex and its edge. */
typedef struct {
    size_t columns, rows, vertex_count, edge_count, legend_count;
    const ql_vertex *vertices;
    const ql_edge *edges;
    const ql_legend_entry *legend;
} ql_graph;

void ql_page_graph(ql_page *page, const ql_graph *graph);

#endif
