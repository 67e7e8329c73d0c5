#include "page/frame.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { EXACT_LIMIT = 4000, EXACT_LANES = 128, LANE_LIMIT = 1 << 24, COLUMNS = 200, SHADES = 4 };
enum { COLOURS = QL_COLOUR_COUNT + 1 }; /* the last is grey */

typedef struct {
    size_t lane;
    double from_s, to_s;
    int colour;
    int64_t key;
} interval;

/* The grid covers `lane_room` lanes and `room_s` seconds. Each doubles when it must, by merging neighbours.
 */
struct ql_lanes {
    size_t lane_count, lane_room, count;
    double span_s, room_s, busy_s;
    interval exact[EXACT_LIMIT];
    float cover[QL_ROW_LIMIT][COLUMNS][COLOURS]; /* the seconds of each colour in each cell */
};

static ql_colour colour_at(int index) {
    return index == QL_COLOUR_COUNT ? QL_GREY : (ql_colour)index;
}

static size_t row_of(const ql_lanes *lanes, size_t lane) {
    return lane * QL_ROW_LIMIT / lanes->lane_room;
}

static size_t count_rows(const ql_lanes *lanes) {
    return row_of(lanes, lanes->lane_count - 1) + 1;
}

ql_lanes *ql_lanes_new(size_t lane_count, double span_s) {
    ql_lanes *lanes = calloc(1, sizeof *lanes);
    if (!lanes)
        return NULL;
    lanes->lane_count = lane_count > 1 ? lane_count : 1;
    lanes->lane_room = lane_count > QL_ROW_LIMIT ? lane_count : QL_ROW_LIMIT;
    lanes->span_s = span_s;
    lanes->room_s = span_s > 0 ? span_s : 0.01;
    return lanes;
}

void ql_lanes_free(ql_lanes *lanes) {
    free(lanes);
}

/* `into` is `from` itself, or was emptied earlier. */
static void move_cell(float *into, float *from) {
    for (int i = 0; into != from && i < COLOURS; i++) {
        into[i] += from[i];
        from[i] = 0;
    }
}

static void widen(ql_lanes *lanes, size_t row_divisor, size_t column_divisor) {
    for (size_t row = 0; lanes->count > 0 && row < count_rows(lanes); row++)
        for (size_t column = 0; column < COLUMNS; column++)
            move_cell(lanes->cover[row / row_divisor][column / column_divisor], lanes->cover[row][column]);
    lanes->lane_room *= row_divisor;
    lanes->room_s *= (double)column_divisor;
}

void ql_lanes_add(ql_lanes *lanes, size_t lane, double from_s, double to_s, ql_colour colour, int64_t key) {
    const double latest_s = 1e15;
    from_s = from_s < 0 ? 0 : from_s;
    if (!lanes || lane >= LANE_LIMIT || !(from_s <= to_s && to_s < latest_s))
        return;
    while (lane >= lanes->lane_room)
        widen(lanes, 2, 1);
    while (to_s > lanes->room_s)
        widen(lanes, 1, 2);
    lanes->lane_count = lane < lanes->lane_count ? lanes->lane_count : lane + 1;
    lanes->span_s = to_s > lanes->span_s ? to_s : lanes->span_s;
    lanes->busy_s += to_s - from_s;
    int index = colour < 0 ? QL_COLOUR_COUNT : colour % QL_COLOUR_COUNT;
    if (lanes->count < EXACT_LIMIT)
        lanes->exact[lanes->count] = (interval){lane, from_s, to_s, index, key};
    lanes->count++;

    double width_s = lanes->room_s / COLUMNS;
    float(*cells)[COLOURS] = lanes->cover[row_of(lanes, lane)];
    for (int column = (int)(from_s / width_s); column < COLUMNS && from_s < to_s; column++) {
        double end_s = to_s < (column + 1) * width_s ? to_s : (column + 1) * width_s;
        cells[column][index] += (float)(end_s - from_s);
        from_s = end_s;
    }
}

typedef struct {
    ql_page *page;
    const ql_lanes *lanes;
    ql_scale scale;
} drawing;

static void draw_exactly(const drawing *self, int colour) {
    /* An outline separates neighbours, but would wipe out a narrow box. */
    enum { NARROW = 16 };
    const ql_lanes *lanes = self->lanes;
    int least = colour == QL_RED ? NARROW : 3; /* a failure must show, however quick it was */
    for (int narrow = 0; narrow < 2; narrow++) {
        ql_writer keys = {0};
        ql_markup(self->page, "<path class=\"%s%s\" d=\"", ql_colour_class(colour_at(colour)),
                  narrow ? "" : " apart");
        for (const interval *one = lanes->exact; one < lanes->exact + lanes->count; one++) {
            if (one->colour != colour)
                continue;
            int left = ql_scale_place(&self->scale, one->from_s),
                right = ql_scale_place(&self->scale, one->to_s);
            if ((right - left < NARROW) != narrow)
                continue;
            ql_frame_box(self->page, one->lane, lanes->lane_count, left,
                         right < left + least ? left + least : right);
            if (one->key != QL_NO_KEY)
                ql_put_format(&keys, "%" PRId64 " ", one->key);
        }
        ql_markup_path_end(self->page, &keys);
    }
}

/* From 1 to SHADES if the cell is mostly of this colour, and otherwise 0. */
static int shade_of(const ql_lanes *lanes, size_t row, int column, int colour) {
    const float *cover = lanes->cover[row][column];
    if (cover[colour] <= 0)
        return 0;
    double total_s = 0;
    for (int other = 0; other < COLOURS; other++) {
        if (cover[other] > cover[colour] || (cover[other] == cover[colour] && other < colour))
            return 0;
        total_s += cover[other];
    }
    size_t end = ql_row_start(row + 1, QL_ROW_LIMIT, lanes->lane_room);
    size_t sharing = (end < lanes->lane_count ? end : lanes->lane_count) -
                     ql_row_start(row, QL_ROW_LIMIT, lanes->lane_room);
    return (int)fmin(fmax(round(total_s / (lanes->room_s / COLUMNS) / (double)sharing * SHADES), 1), SHADES);
}

static void draw_shaded(const drawing *self, int colour, int shade) {
    const ql_lanes *lanes = self->lanes;
    size_t rows = count_rows(lanes);
    ql_markup(self->page, "<path class=\"%s\" opacity=\"%d%%\" d=\"", ql_colour_class(colour_at(colour)),
              100 * shade / SHADES);
    for (size_t row = 0; row < rows; row++)
        for (int column = 0; column < COLUMNS; column++) {
            int first = column;
            while (column < COLUMNS && shade_of(lanes, row, column, colour) == shade)
                column++;
            if (column > first)
                ql_frame_box(self->page, row, rows,
                             ql_scale_place(&self->scale, first * lanes->room_s / COLUMNS),
                             ql_scale_place(&self->scale, column * lanes->room_s / COLUMNS));
        }
    ql_markup(self->page, "\"/>\n");
}

void ql_page_lanes(ql_page *page, const char *title, const ql_lanes *lanes, const ql_legend_entry *legend,
                   size_t legend_count) {
    if (!lanes) {
        page->html.failed = true;
        return;
    }
    ql_chart_axis axis = {.label = "time", .duration = true, .from_zero = true};
    drawing self = {page, lanes, ql_scale_of(axis, 0, lanes->span_s, 6)};
    ql_writer description = {0};
    ql_put_format(&description, "A timeline of %s. Rows: %zu. Bars: %zu, which fill %.0f%% of it.",
                  ql_figure_duration(lanes->span_s).text, lanes->lane_count, lanes->count,
                  lanes->span_s > 0 ? 100 * lanes->busy_s / lanes->span_s / (double)lanes->lane_count : 0);
    ql_markup_figure(page, title, legend, legend_count, &description);
    bool exact = lanes->count <= EXACT_LIMIT && lanes->lane_count <= EXACT_LANES;
    size_t rows = exact ? lanes->lane_count : count_rows(lanes);
    ql_frame_open_rows(page, &self.scale, rows,
                       exact ? rows : ql_row_start(rows, QL_ROW_LIMIT, lanes->lane_room), NULL);
    for (int colour = 0; colour < COLOURS; colour++) {
        if (exact)
            draw_exactly(&self, colour);
        for (int shade = 1; !exact && shade <= SHADES; shade++)
            draw_shaded(&self, colour, shade);
    }
    ql_frame_close(page, &self.scale);
    if (!exact)
        ql_page_note(page, "There is too much to draw singly: each patch has the colour of what filled most "
                           "of it, and is paler the more of it was idle.");
}
