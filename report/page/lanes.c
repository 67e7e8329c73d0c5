#include "page/frame.h"

#include <math.h>
#include <stdlib.h>

enum { EXACT_LIMIT = 4000, EXACT_LANES = 128, COLUMNS = 200, SHADES = 4 };

typedef struct {
    size_t lane;
    int left, right;
    ql_colour colour;
} interval;

struct ql_lanes {
    size_t lane_count, rows, kind_count, count;
    const ql_legend_entry *kinds;
    ql_scale scale;
    interval exact[EXACT_LIMIT];
    /* How much of each cell each colour covers, in lanes. The last colour is grey. */
    float cover[QL_ROW_LIMIT][COLUMNS][QL_COLOUR_COUNT + 1];
};

static ql_colour colour_at(int index) {
    return index == QL_COLOUR_COUNT ? QL_GREY : (ql_colour)index;
}

ql_lanes *ql_lanes_new(size_t lane_count, double start_s, double end_s, const ql_legend_entry *kinds,
                       size_t kind_count) {
    ql_lanes *lanes = calloc(1, sizeof *lanes);
    if (!lanes)
        return NULL;
    lanes->lane_count = lane_count;
    lanes->rows = lane_count < QL_ROW_LIMIT ? lane_count : QL_ROW_LIMIT;
    lanes->kinds = kinds;
    lanes->kind_count = kind_count;
    lanes->scale = ql_scale_of((ql_chart_axis){.label = "time", .duration = true, .from_zero = start_s == 0},
                               start_s, end_s, 6);
    return lanes;
}

void ql_lanes_free(ql_lanes *lanes) {
    free(lanes);
}

void ql_lanes_add(ql_lanes *lanes, size_t lane, double from_s, double to_s, size_t kind) {
    if (!lanes || lane >= lanes->lane_count || kind >= lanes->kind_count || !(from_s <= to_s))
        return;
    const ql_scale *scale = &lanes->scale;
    if (to_s < scale->low || from_s > scale->high)
        return;
    ql_colour colour = lanes->kinds[kind].colour;
    int index = colour < 0 ? QL_COLOUR_COUNT : colour % QL_COLOUR_COUNT;
    if (lanes->count < EXACT_LIMIT)
        lanes->exact[lanes->count] =
            (interval){lane, ql_scale_place(scale, from_s), ql_scale_place(scale, to_s), colour_at(index)};
    lanes->count++;

    double per_second = COLUMNS / (scale->high - scale->low);
    double left = fmax((from_s - scale->low) * per_second, 0), right = (to_s - scale->low) * per_second;
    size_t row = lane * lanes->rows / lanes->lane_count;
    for (int column = (int)left; column < COLUMNS && column < right; column++)
        lanes->cover[row][column][index] += (float)(fmin(right, column + 1) - fmax(left, column));
}

static void draw_exactly(ql_page *page, const ql_lanes *lanes, ql_colour colour) {
    /* An outline separates neighbours, but would wipe out a narrow box. */
    enum { NARROW = 16 };
    int least = colour == QL_RED ? NARROW : 3; /* a failure must show, however quick it was */
    for (int narrow = 0; narrow < 2; narrow++) {
        ql_markup(page, "<path class=\"%s%s\" d=\"", ql_colour_class(colour), narrow ? "" : " apart");
        for (const interval *one = lanes->exact; one < lanes->exact + lanes->count; one++)
            if (one->colour == colour && (one->right - one->left < NARROW) == narrow)
                ql_frame_box(page, one->lane, lanes->lane_count, one->left,
                             one->right < one->left + least ? one->left + least : one->right);
        ql_markup(page, "\"/>\n");
    }
}

/* From 1 to SHADES if the cell is mostly of this colour, and otherwise 0. */
static int shade_of(const ql_lanes *lanes, size_t row, int column, int index) {
    const float *cover = lanes->cover[row][column];
    if (cover[index] <= 0)
        return 0;
    double total = 0;
    for (int other = 0; other <= QL_COLOUR_COUNT; other++) {
        if (cover[other] > cover[index] || (cover[other] == cover[index] && other < index))
            return 0;
        total += cover[other];
    }
    size_t sharing = ql_row_start(row + 1, lanes->rows, lanes->lane_count) -
                     ql_row_start(row, lanes->rows, lanes->lane_count);
    return (int)fmin(fmax(round(total / (double)sharing * SHADES), 1), SHADES);
}

static void draw_shaded(ql_page *page, const ql_lanes *lanes, int index, int shade) {
    ql_markup(page, "<path class=\"%s\" opacity=\"%d%%\" d=\"", ql_colour_class(colour_at(index)),
              100 * shade / SHADES);
    for (size_t row = 0; row < lanes->rows; row++)
        for (int column = 0; column < COLUMNS; column++) {
            int first = column;
            while (column < COLUMNS && shade_of(lanes, row, column, index) == shade)
                column++;
            if (column > first)
                ql_frame_box(page, row, lanes->rows, first * QL_CANVAS / COLUMNS,
                             column * QL_CANVAS / COLUMNS);
        }
    ql_markup(page, "\"/>\n");
}

void ql_page_lanes(ql_page *page, const char *title, const ql_lanes *lanes) {
    if (!lanes) {
        page->html.failed = true;
        return;
    }
    bool exact = lanes->count <= EXACT_LIMIT && lanes->lane_count <= EXACT_LANES;
    ql_markup_figure(page, title, lanes->kinds, lanes->kind_count);
    ql_frame_open_rows(page, &lanes->scale, exact ? lanes->lane_count : lanes->rows, lanes->lane_count, NULL);
    for (int index = 0; index <= QL_COLOUR_COUNT; index++) {
        if (exact)
            draw_exactly(page, lanes, colour_at(index));
        for (int shade = 1; !exact && shade <= SHADES; shade++)
            draw_shaded(page, lanes, index, shade);
    }
    ql_frame_close(page, &lanes->scale);
    if (!exact)
        ql_page_note(page, "There is too much to draw singly: each patch has the colour of what filled most "
                           "of it, and is paler the more of it was idle.");
}
