#include "page/frame.h"

#include <inttypes.h>
#include <math.h>

enum {
    OUTSIDE = QL_CANVAS / 36,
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

static bool is_beyond(const ql_chart_axis *axis, double value) {
    return axis->least < axis->most && (value < axis->least || value > axis->most);
}

/* On the edge itself, a value beyond the axis would pass for the axis's end. */
static int place_on(const ql_scale *scale, double value) {
    if (is_beyond(&scale->axis, value))
        return value < scale->axis.least ? -OUTSIDE : QL_CANVAS + OUTSIDE;
    return ql_scale_place(scale, value);
}

static int height_of(const canvas *on, double value) {
    return QL_CANVAS - place_on(&on->y, value);
}

static bool locate(const canvas *on, const ql_series *series, size_t i, spot *at) {
    if (!shows(&on->x.axis, &on->y.axis, series, i))
        return false;
    *at = (spot){place_on(&on->x, series->x[i]), height_of(on, series->y[i])};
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
    ql_writer keys = {0};
    for (size_t i = 0; i < series->count; i++) {
        if (!locate(on, series, i, &at))
            continue;
        int row = (at.y + OUTSIDE) * DOT_ROWS / (QL_CANVAS + 2 * OUTSIDE), bit = 1 << row % 8;
        unsigned char *cell = &taken[(at.x + OUTSIDE) * DOT_COLUMNS / (QL_CANVAS + 2 * OUTSIDE)][row / 8];
        if (many && *cell & bit)
            continue;
        *cell |= (unsigned char)bit;
        if (series->keys && !whiskers)
            ql_put_format(&keys, "%" PRId64 " ", series->keys[i]);
        if (!whiskers)
            ql_markup(on->page, "M%d %dh0", at.x, at.y);
        else if (isfinite(series->low[i]) && isfinite(series->high[i]))
            ql_markup(on->page, "M%d %dV%d", at.x, height_of(on, series->low[i]),
                      height_of(on, series->high[i]));
    }
    ql_markup_path_end(on->page, &keys);
}

static void widen(double range[2], const ql_chart_axis *axis, double value) {
    if (!ql_chart_axis_shows(axis, value))
        return;
    if (axis->least < axis->most)
        value = fmin(fmax(value, axis->least), axis->most);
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

static void describe_series(const ql_plot *plot, const ql_series *series, ql_writer *text) {
    size_t count = 0, first = 0, last = 0;
    double least = INFINITY, most = -INFINITY;
    for (size_t i = 0; i < series->count; i++) {
        if (!shows(&plot->x, &plot->y, series, i))
            continue;
        first = count++ ? first : i;
        last = i;
        least = fmin(least, series->y[i]);
        most = fmax(most, series->y[i]);
    }
    if (count == 0)
        return;
    ql_put_format(text, " %s: ", series->name ? series->name : "It has");
    if (series->style == QL_POINTS)
        ql_put_format(text, "%zu point%s from %s to %s.", count, count == 1 ? "" : "s",
                      ql_chart_axis_text(&plot->y, least).text, ql_chart_axis_text(&plot->y, most).text);
    else
        ql_put_format(text, "a line from %s at %s to %s at %s.",
                      ql_chart_axis_text(&plot->y, series->y[first]).text,
                      ql_chart_axis_text(&plot->x, series->x[first]).text,
                      ql_chart_axis_text(&plot->y, series->y[last]).text,
                      ql_chart_axis_text(&plot->x, series->x[last]).text);
}

static ql_writer describe(const ql_plot *plot) {
    ql_writer text = {0};
    ql_put_format(&text, "A chart of %.200s against %.200s.", plot->y.label ? plot->y.label : "the score",
                  plot->x.label ? plot->x.label : "its order");
    for (size_t i = 0; i < plot->series_count; i++)
        describe_series(plot, &plot->series[i], &text);
    return text;
}

static bool has_values_beyond(const ql_plot *plot) {
    for (const ql_series *series = plot->series; series < plot->series + plot->series_count; series++)
        for (size_t i = 0; i < series->count; i++)
            if (is_beyond(&plot->x, series->x[i]) || is_beyond(&plot->y, series->y[i]))
                return true;
    return false;
}

void ql_page_plot(ql_page *page, const ql_plot *plot) {
    ql_legend_entry legend[QL_ROW_LIMIT];
    size_t named = 0;
    for (size_t i = 0; i < plot->series_count && named < QL_ROW_LIMIT; i++)
        if (plot->series[i].name)
            legend[named++] = (ql_legend_entry){plot->series[i].name, plot->series[i].colour};
    ql_writer description = describe(plot);
    ql_markup_figure(page, plot->title, legend, named, &description);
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
    if (has_values_beyond(plot))
        ql_page_note(page, "Values beyond the ends of an axis are drawn just outside the frame.");
}
