#include "page/frame.h"

#include <math.h>

enum {
    X_TICKS = 6,
    Y_TICKS = 7,
    LINE_COLUMN = 4, /* of the canvas: a line keeps only its ends and extremes in each */
    DOT_COLUMNS = 200,
    DOT_ROWS = 80,  /* only one dot is drawn in each cell of this grid */
    FEW_DOTS = 150, /* more are drawn smaller */
};

typedef struct {
    ql_page *page;
    ql_scale x, y;
} canvas;

typedef struct {
    int x, y;
} spot;

static bool shows(const ql_chart_axis *x, const ql_chart_axis *y, const ql_series *series, size_t i) {
    return ql_chart_axis_shows(x, series->x[i]) && ql_chart_axis_shows(y, series->y[i]);
}

static int height_of(const canvas *on, double value) {
    return QL_CANVAS - ql_scale_place(&on->y, value);
}

static bool locate(const canvas *on, const ql_series *series, size_t i, spot *at) {
    if (!shows(&on->x.axis, &on->y.axis, series, i))
        return false;
    *at = (spot){ql_scale_place(&on->x, series->x[i]), height_of(on, series->y[i])};
    return true;
}

static void open_path(const canvas *on, const ql_series *series, const char *style) {
    ql_markup(on->page, "<path class=\"stroke %s %s\" d=\"", ql_colour_class(series->colour), style);
}

static void draw_line(const canvas *on, const ql_series *series) {
    open_path(on, series, series->style == QL_DASHED ? "dashed" : "line");
    const char *verb = "M";
    spot first, next;
    for (size_t i = 0; i < series->count;) {
        if (!locate(on, series, i++, &first))
            continue;
        int top = first.y, bottom = first.y, last = first.y;
        for (; i < series->count; i++) {
            if (!locate(on, series, i, &next))
                continue;
            if (next.x >= first.x + LINE_COLUMN)
                break;
            last = next.y;
            top = last < top ? last : top;
            bottom = last > bottom ? last : bottom;
        }
        ql_markup(on->page, "%s%d %d", verb, first.x, first.y);
        if (top < bottom)
            ql_markup(on->page, "V%dV%dV%d", top, bottom, last);
        else if (*verb == 'M')
            ql_markup(on->page, "h0"); /* or a line of one point would not show */
        verb = "L";
    }
    ql_markup(on->page, "\"/>\n");
}

/* A dot is a line of no length with round ends, which stays round when the canvas is stretched. */
static void draw_marks(const canvas *on, const ql_series *series, bool whiskers) {
    unsigned char taken[DOT_COLUMNS + 1][DOT_ROWS / 8 + 1] = {{0}};
    bool many = series->count > FEW_DOTS;
    open_path(on, series, whiskers ? "whiskers" : many ? "specks" : "dots");
    spot at;
    for (size_t i = 0; i < series->count; i++) {
        if (!locate(on, series, i, &at))
            continue;
        int row = at.y * DOT_ROWS / QL_CANVAS, bit = 1 << row % 8;
        unsigned char *cell = &taken[at.x * DOT_COLUMNS / QL_CANVAS][row / 8];
        if (many && *cell & bit)
            continue;
        *cell |= (unsigned char)bit;
        if (!whiskers)
            ql_markup(on->page, "M%d %dh0", at.x, at.y);
        else if (isfinite(series->low[i]) && isfinite(series->high[i]))
            ql_markup(on->page, "M%d %dV%d", at.x, height_of(on, series->low[i]),
                      height_of(on, series->high[i]));
    }
    ql_markup(on->page, "\"/>\n");
}

static void widen(double range[2], const ql_chart_axis *axis, double value) {
    if (!ql_chart_axis_shows(axis, value))
        return;
    range[0] = fmin(range[0], value);
    range[1] = fmax(range[1], value);
}

static canvas canvas_for(ql_page *page, const ql_plot *plot) {
    double x[2] = {INFINITY, -INFINITY}, y[2] = {INFINITY, -INFINITY};
    for (const ql_series *series = plot->series; series < plot->series + plot->series_count; series++)
        for (size_t i = 0; i < series->count; i++) {
            if (!shows(&plot->x, &plot->y, series, i))
                continue;
            widen(x, &plot->x, series->x[i]);
            widen(y, &plot->y, series->y[i]);
            if (series->low && series->high) {
                widen(y, &plot->y, series->low[i]);
                widen(y, &plot->y, series->high[i]);
            }
        }
    return (canvas){page, ql_scale_of(plot->x, x[0], x[1], X_TICKS),
                    ql_scale_of(plot->y, y[0], y[1], Y_TICKS)};
}

void ql_page_plot(ql_page *page, const ql_plot *plot) {
    ql_legend_entry legend[QL_ROW_LIMIT];
    size_t named = 0;
    for (size_t i = 0; i < plot->series_count && named < QL_ROW_LIMIT; i++)
        if (plot->series[i].name)
            legend[named++] = (ql_legend_entry){plot->series[i].name, plot->series[i].colour};
    ql_markup_figure(page, plot->title, legend, named);
    canvas on = canvas_for(page, plot);
    ql_frame_open_plot(page, &on.x, &on.y);
    for (const ql_series *series = plot->series; series < plot->series + plot->series_count; series++) {
        if (series->style != QL_POINTS)
            draw_line(&on, series);
        if (series->low && series->high)
            draw_marks(&on, series, true);
        if (series->style == QL_POINTS || series->style == QL_LINE_AND_POINTS)
            draw_marks(&on, series, false);
    }
    ql_frame_close(page, &on.x);
}
