#include "page/frame.h"

#include <math.h>

static double mean_of(const ql_bars *bars, size_t row, size_t rows, size_t part) {
    size_t first = ql_row_start(row, rows, bars->row_count),
           end = ql_row_start(row + 1, rows, bars->row_count);
    double mean = 0;
    for (size_t i = first; i < end; i++)
        mean += fmax(bars->values[i * bars->part_count + part], 0) / (double)(end - first);
    return mean;
}

static ql_writer describe(const ql_bars *bars) {
    ql_writer text = {0};
    ql_put_format(&text, "Stacked bars in %zu row%s. The mean row has", bars->row_count,
                  bars->row_count == 1 ? "" : "s");
    for (size_t part = 0; part < bars->part_count; part++)
        ql_put_format(&text, "%s %s %s", part ? "," : "", bars->parts[part].name,
                      ql_chart_axis_text(&bars->axis, mean_of(bars, 0, 1, part)).text);
    ql_put_chars(&text, ".");
    return text;
}

void ql_page_bars(ql_page *page, const ql_bars *bars) {
    size_t rows = bars->row_count < QL_ROW_LIMIT ? bars->row_count : QL_ROW_LIMIT;
    double longest = 0, reached[QL_ROW_LIMIT] = {0};
    for (size_t row = 0; row < rows; row++) {
        double length = 0;
        for (size_t part = 0; part < bars->part_count; part++)
            length += mean_of(bars, row, rows, part);
        if (isfinite(length))
            longest = fmax(longest, length);
    }
    ql_chart_axis axis = bars->axis;
    axis.log = false;
    axis.from_zero = true;
    ql_scale scale = ql_scale_of(axis, 0, longest, 6);
    ql_writer description = describe(bars);
    ql_markup_figure(page, bars->title, bars->parts, bars->part_count, &description);
    ql_frame_open_rows(page, &scale, rows, bars->row_count, bars->labels);
    for (size_t part = 0; part < bars->part_count; part++) {
        ql_markup(page, "<path class=\"%s\" d=\"", ql_colour_class(bars->parts[part].colour));
        for (size_t row = 0; row < rows; row++) {
            int left = ql_scale_place(&scale, reached[row]);
            reached[row] += mean_of(bars, row, rows, part);
            int right = ql_scale_place(&scale, reached[row]);
            if (right > left)
                ql_frame_box(page, row, rows, left, right);
        }
        ql_markup(page, "\"/>\n");
    }
    ql_frame_close(page, &scale);
    if (rows < bars->row_count)
        ql_page_note(page, "The %zu rows are drawn as %zu bars, each the mean of its neighbours.",
                     bars->row_count, rows);
}
