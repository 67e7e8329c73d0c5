/* ratio.html: the verdict, the speed-up graph, the ratio's growth and the table. */
#include "ratio/steps.h"
#include <quadlink/internal/chart.h>

#include <quadlink/internal/maths.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* More could not be told apart; the table has them all. */
enum { DRAWN_LIMIT = 16 };

/* The points of a chart's series, one after another. */
typedef struct {
    double x[2 * QL_SWEEP_ROW_LIMIT + 2], y[2 * QL_SWEEP_ROW_LIMIT + 2];
    double low[QL_SWEEP_ROW_LIMIT + 2], high[QL_SWEEP_ROW_LIMIT + 2];
    ql_series series[2 * DRAWN_LIMIT + 1];
    size_t used, series_count;
    char names[DRAWN_LIMIT][128];
} canvas;

/* Makes a series of the `count` points that were last written. */
static ql_series *add_series(canvas *drawn, const char *name, ql_colour colour, ql_series_style style,
                             size_t count) {
    ql_series *series = &drawn->series[drawn->series_count++];
    *series = (ql_series){name, colour, style, count, drawn->x + drawn->used, .y = drawn->y + drawn->used};
    drawn->used += count;
    return series;
}

static void show(ql_page *page, const ql_sweep *sweep, const char *title, ql_chart_axis x, ql_chart_axis y,
                 canvas *drawn) {
    char full[256];
    snprintf(full, sizeof full, "%s%s", title, sweep->machine ? ", simulated" : "");
    ql_page_plot(page, &(ql_plot){full, x, y, drawn->series, drawn->series_count});
    drawn->used = drawn->series_count = 0;
}

static void add_curves(const ql_sweep *sweep, bool speedup, canvas *drawn) {
    for (size_t i = 0; i < sweep->curve_count && i < DRAWN_LIMIT && sweep->curves[i].measured; i++) {
        const ql_sweep_curve *curve = &sweep->curves[i];
        size_t first = drawn->used;
        for (size_t at = 0; at < curve->measured; at++) {
            const ql_sweep_row *row = &curve->rows[at];
            drawn->x[first + at] = row->nodes;
            drawn->y[first + at] = speedup ? row->speedup : row->median.ratio;
            drawn->low[first + at] =
                row->speedup * row->median.seconds / row->samples[row->repeats - 1].seconds;
            drawn->high[first + at] = row->speedup * row->median.seconds / row->samples[0].seconds;
        }
        const char *name = *curve->label ? curve->label : curve->shape;
        ql_series *series = add_series(drawn, name, (ql_colour)i, QL_LINE_AND_POINTS, curve->measured);
        if (speedup && sweep->repeats > 1) {
            series->low = drawn->low + first;
            series->high = drawn->high + first;
        }
    }
}

static void draw_by_nodes(ql_page *page, const ql_sweep *sweep, canvas *drawn) {
    enum { MOST_LINEAR_NODES = 16 };
    const ql_sweep_curve *first = sweep->curves;
    int most = first->rows[first->measured - 1].nodes;
    bool wide = most > MOST_LINEAR_NODES;
    ql_chart_axis nodes = {.label = "nodes", .log = wide, .whole = true};
    drawn->x[0] = drawn->y[0] = 1;
    drawn->x[1] = drawn->y[1] = most;
    add_series(drawn, "ideal", QL_GREY, QL_DASHED, 2);
    add_curves(sweep, true, drawn);
    show(page, sweep, "Speed-up", nodes,
         (ql_chart_axis){.label = "times as fast as one node", .log = wide, .from_zero = !wide}, drawn);
    if (sweep->repeats > 1)
        ql_page_note(page, "Whiskers reach from a row's slowest run to its fastest.");
    if (first->measured > 2) {
        add_curves(sweep, false, drawn);
        show(page, sweep, "Ratio of computing to communication", nodes,
             (ql_chart_axis){.label = "ratio", .log = true}, drawn);
    }
    if (sweep->curve_count > DRAWN_LIMIT)
        ql_page_note(page, "Only the first %d of %zu curves are drawn.", DRAWN_LIMIT, sweep->curve_count);
}

static void add_fit(const ql_sweep *sweep, const ql_sweep_fit *fit, canvas *drawn) {
    size_t index = drawn->series_count / 2;
    ql_writer others = {0};
    ql_sweep_put_label(sweep, &sweep->curves[fit->row->curve], fit->key, &others);
    snprintf(drawn->names[index], sizeof *drawn->names, "%d nodes%s%.*s", fit->row->nodes,
             others.size ? ", " : "", (int)others.size, others.size ? ql_writer_text(&others) : "");
    ql_writer_free(&others);
    size_t count = ql_sweep_fit_points(sweep, fit, drawn->x + drawn->used, drawn->y + drawn->used);
    const double *values = add_series(drawn, drawn->names[index], (ql_colour)index, QL_POINTS, count)->x;
    for (size_t end = 0; end < 2; end++) {
        double value = drawn->x[drawn->used + end] = values[end * (count - 1)];
        drawn->y[drawn->used + end] = fit->coefficient * ql_exp(fit->exponent * ql_log(value));
    }
    add_series(drawn, NULL, (ql_colour)index, QL_DASHED, 2);
}

static void draw_growth(ql_page *page, const ql_sweep *sweep, canvas *drawn) {
    ql_page_heading(page, "Growth of the ratio");
    for (size_t i = 0; i < sweep->fit_count; i++) {
        const ql_sweep_fit *fit = &sweep->fits[i];
        ql_page_paragraph(page, "%s", fit->sentence);
        if (drawn->series_count < 2 * (size_t)DRAWN_LIMIT)
            add_fit(sweep, fit, drawn);
        if (i + 1 == sweep->fit_count || fit[1].key != fit->key)
            show(page, sweep, "The ratio and its fitted power law",
                 (ql_chart_axis){.label = sweep->request->keys[fit->key].key, .log = true},
                 (ql_chart_axis){.label = "ratio", .log = true}, drawn);
    }
}

static void put_figure(ql_page *page, double value) {
    if (isnan(value))
        ql_page_cell(page, "–");
    else
        ql_page_cell(page, value >= 1000 ? "%.0f" : "%.3g", value);
}

static void put_table(ql_page *page, const ql_sweep *sweep) {
    static const char *const headings[] = {
        "setting", "topology", "nodes",        "speed-up",         "efficiency", "ratio",
        "time, s", "spread",   "computing, s", "communication, s", "idle, s",    NULL};
    size_t skipped = *sweep->curves->label ? 0 : 1;
    ql_page_heading(page, sweep->machine ? "Simulated figures" : "Measured figures");
    ql_page_table(page, &"llrrrrrrrrr"[skipped], headings + skipped);
    for (const ql_sweep_row *row = sweep->rows; row < sweep->rows + sweep->row_count; row++) {
        if (!ql_sweep_shows(row))
            continue;
        if (!skipped)
            ql_page_cell(page, "%s", sweep->curves[row->curve].label);
        ql_page_cell(page, "%s", row->topology);
        ql_page_cell(page, "%d%s", row->nodes, row->crowded ? "*" : "");
        put_figure(page, row->speedup);
        ql_page_cell(page, isnan(row->efficiency) ? "–" : "%.0f%%", 100 * row->efficiency);
        put_figure(page, row->median.ratio);
        put_figure(page, row->median.seconds);
        ql_page_cell(page, row->repeats > 1 ? "±%.0f%%" : "–", 100 * ql_sweep_spread(row));
        put_figure(page, row->median.compute_s);
        put_figure(page, row->median.communicate_s);
        put_figure(page, row->median.idle_s);
    }
    ql_page_note(page, "Computing, communication and idle time are sums over the nodes. %s", sweep->method);
}

static void put_verdicts(ql_page *page, const ql_sweep *sweep) {
    for (const ql_sweep_curve *curve = sweep->curves; curve < sweep->curves + sweep->curve_count; curve++)
        if (curve->recommended)
            ql_page_paragraph(page, "%s%s%s %s", curve->label, *curve->label ? ": " : "", curve->bottleneck,
                              curve->advice);
}

ql_status ql_sweep_save_page(const ql_sweep *sweep, const char *path) {
    canvas *drawn = calloc(1, sizeof *drawn);
    if (!drawn)
        return ql_out_of_memory();
    char title[256];
    const char *slash = strrchr(sweep->name, '/');
    snprintf(title, sizeof title, "%s of %s", sweep->machine ? "Simulated speed-up" : "Speed-up",
             slash ? slash + 1 : sweep->name);
    ql_page page;
    ql_page_begin(&page, title);
    if (sweep->machine)
        ql_page_banner(&page, QL_BANNER_NOTICE,
                       "Simulated: every time here is modelled on the machine %s, and none was measured.",
                       sweep->machine);
    for (const char *line = sweep->notes; *line; line = strchr(line, '\n') + 1)
        ql_page_banner(&page, QL_BANNER_NOTICE, "%.*s", (int)strcspn(line, "\n"), line);
    draw_by_nodes(&page, sweep, drawn);
    put_verdicts(&page, sweep);
    if (sweep->fit_count)
        draw_growth(&page, sweep, drawn);
    put_table(&page, sweep);
    free(drawn);
    return ql_page_save(&page, path);
}
