#include "page/frame.h"

#include <limits.h>
#include <stdio.h>

enum { PLOT_PX = 240, CHARACTER_PX = 7, ROW_LABEL_LIMIT = 16, ROW_PX = 22, THIN_ROW_PX = 4, ROWS_PX = 352 };

ql_numeral ql_percentage(int place) {
    ql_numeral text;
    int hundredths = place * 10000 / QL_CANVAS;
    snprintf(text.text, sizeof text.text, "%d.%02d%%", hundredths / 100, hundredths % 100);
    return text;
}

static void put_label(ql_page *page, const char *side, const ql_scale *scale) {
    ql_markup(page, "<div class=\"label %s\">", side);
    ql_markup_text(page, scale->axis.label ? scale->axis.label : "", QL_LABEL_LIMIT);
    if (scale->unit)
        ql_markup(page, " in %s", scale->unit);
    if (scale->origin != 0)
        ql_markup(page, ", counted from %s", ql_number_format(scale->origin, 15).text);
    ql_markup(page, "%s</div>", scale->axis.log ? " (log scale)" : "");
}

static void open_frame(ql_page *page, int height_px, size_t label_length) {
    ql_markup(page, "<div class=\"frame\" style=\"padding-left:%zupx\"><svg width=\"100%%\" height=\"%d\">\n",
              16 + CHARACTER_PX * label_length, height_px);
}

void ql_frame_open_canvas(ql_page *page) {
    ql_markup(page, "<svg viewBox=\"0 0 %d %d\" preserveAspectRatio=\"none\">\n", QL_CANVAS, QL_CANVAS);
}

/* A phone shows only the labels that have room there. */
static void put_x_ticks(ql_page *page, const ql_scale *x, size_t label_length) {
    enum { PHONE_PX = 270, GAP_PX = 8 };
    int width_px = PHONE_PX - CHARACTER_PX * (int)label_length, free_from_px = INT_MIN;
    ql_markup(page, "<g class=\"middles\">");
    for (size_t i = 0; i < x->tick_count; i++) {
        int place = ql_scale_place(x, x->ticks[i]), middle_px = place * width_px / QL_CANVAS;
        int half_px = CHARACTER_PX * (int)strlen(x->texts[i].text) / 2;
        bool fits = middle_px - half_px >= free_from_px && middle_px + half_px < width_px + 36;
        free_from_px = fits ? middle_px + half_px + GAP_PX : free_from_px;
        ql_numeral at = ql_percentage(place);
        ql_markup(page,
                  "<line x1=\"%s\" x2=\"%s\" y2=\"100%%\"/><text%s x=\"%s\" y=\"100%%\" dy=\"18\">%s</text>",
                  at.text, at.text, fits ? "" : " class=\"roomy\"", at.text, x->texts[i].text);
    }
    ql_markup(page, "</g>\n");
}

void ql_frame_open_plot(ql_page *page, const ql_scale *x, const ql_scale *y) {
    size_t longest = 0;
    for (size_t i = 0; i < y->tick_count; i++)
        if (strlen(y->texts[i].text) > longest)
            longest = strlen(y->texts[i].text);
    put_label(page, "y", y);
    open_frame(page, PLOT_PX, longest);
    put_x_ticks(page, x, longest);
    ql_markup(page, "<line x2=\"100%%\" y1=\"100%%\" y2=\"100%%\"/><g class=\"ends\">");
    for (size_t i = 0; i < y->tick_count; i++) {
        ql_numeral at = ql_percentage(QL_CANVAS - ql_scale_place(y, y->ticks[i]));
        ql_markup(page, "<line x2=\"100%%\" y1=\"%s\" y2=\"%s\"/><text x=\"-8\" y=\"%s\">%s</text>", at.text,
                  at.text, at.text, y->texts[i].text);
    }
    ql_markup(page, "</g>\n");
    ql_frame_open_canvas(page);
}

void ql_frame_open_rows(ql_page *page, const ql_scale *x, size_t rows, size_t count,
                        const char *const *labels) {
    size_t longest = labels ? 0 : (size_t)snprintf(NULL, 0, "%zu", count);
    for (size_t i = 0; labels && i < count; i++)
        if (strnlen(labels[i], ROW_LABEL_LIMIT) > longest)
            longest = strnlen(labels[i], ROW_LABEL_LIMIT);
    size_t row_px = rows * ROW_PX <= ROWS_PX       ? ROW_PX
                    : ROWS_PX / rows > THIN_ROW_PX ? ROWS_PX / rows
                                                   : THIN_ROW_PX;
    size_t stride = row_px >= 14 ? 1 : row_px >= 7 ? 2 : 4;
    open_frame(page, (int)(rows * row_px), longest);
    put_x_ticks(page, x, longest);
    ql_markup(page, "<g class=\"ends\">");
    for (size_t row = 0; row < rows; row += stride) {
        size_t first = ql_row_start(row, rows, count);
        ql_markup(page, "<text x=\"-8\" y=\"%zu\">", row * row_px + row_px / 2);
        if (labels)
            ql_markup_text(page, labels[first], ROW_LABEL_LIMIT);
        else
            ql_markup(page, "%zu", first);
        ql_markup(page, "</text>");
    }
    ql_markup(page, "</g>\n");
    ql_frame_open_canvas(page);
}

void ql_frame_close(ql_page *page, const ql_scale *x) {
    ql_markup(page, "</svg></svg></div>");
    put_label(page, "x", x);
    ql_markup_figure_end(page);
}

void ql_frame_box(ql_page *page, size_t row, size_t rows, int left, int right) {
    size_t pitch = QL_CANVAS / rows;
    ql_markup(page, "M%d %zuH%dv%zuH%dz", left, row * QL_CANVAS / rows + pitch / 10, right, pitch * 4 / 5,
              left);
}
