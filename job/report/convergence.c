/* The search's progress, from history.csv. */
#include "report/report.h"

#include <math.h>

enum { GENERATION, EVALUATIONS, BEST, MEAN, SECONDS, COLUMN_COUNT };
enum {
    RESOLUTION = 500, /* a row is kept each time the run has grown by one part in this many */
    LONG_RUN = 5000,  /* rows; all but the end of a longer run shows only on a log axis */
    WIDE_RANGE = 100, /* values that span a larger factor get a log axis */
};

typedef struct {
    size_t rows, next_kept;
    double last[COLUMN_COUNT];
    bool last_is_kept;
    ql_writer kept[COLUMN_COUNT]; /* arrays of doubles */
    double least, most;
} history;

static void keep_last(history *self) {
    for (int i = 0; i < COLUMN_COUNT; i++)
        ql_put_f64(&self->kept[i], self->last[i]);
    self->last_is_kept = true;
}

static ql_status take_row(void *context, const ql_row *row) {
    history *self = context;
    if (row->index == 0)
        return row->count == COLUMN_COUNT && strcmp(ql_row_cell(row, BEST), "best") == 0
                   ? QL_OK
                   : ql_fail(QL_INVALID, "it is not a history's header");
    for (size_t i = 0; i < SECONDS; i++)
        QL_TRY(ql_row_number(row, i, &self->last[i]));
    self->least = fmin(self->least, fmin(self->last[BEST], self->last[MEAN]));
    self->most = fmax(self->most, fmax(self->last[BEST], self->last[MEAN]));
    self->rows = row->index;
    self->last_is_kept = false;
    if (row->index >= self->next_kept) {
        keep_last(self);
        self->next_kept = row->index + 1 + row->index / RESOLUTION;
    }
    return QL_OK;
}

static ql_status draw(ql_report *report, history *self) {
    ql_page_heading(&report->page, "Convergence");
    if (!(self->least < INFINITY)) {
        ql_page_paragraph(&report->page, "No generation has a score.");
        return QL_OK;
    }
    if (!self->last_is_kept)
        keep_last(self);
    for (int i = 0; i < COLUMN_COUNT; i++)
        QL_TRY(ql_writer_status(&self->kept[i]));
    bool front = json_object_get(report->result, "front");
    const char *objective = json_object_iter_key(
        json_object_iter(json_object_get(json_object_get(report->result, "best"), "values")));
    size_t count = self->kept[BEST].size / sizeof(double);
    const double *x = (const double *)self->kept[EVALUATIONS].data;
    ql_series_style style = count < 20 ? QL_LINE_AND_POINTS : QL_LINE;
    ql_series series[] = {
        {"mean of the population", QL_ORANGE, style, count, x, .y = (const double *)self->kept[MEAN].data},
        {"best so far", QL_BLUE, style, count, x, .y = (const double *)self->kept[BEST].data}};
    ql_page_plot(
        &report->page,
        &(ql_plot){.x = {"evaluations", .log = self->rows > LONG_RUN, .from_zero = true, .whole = true},
                   .y = {front ? "hypervolume" : objective,
                         .log = !front && self->least > 0 && self->most > self->least * WIDE_RANGE},
                   .series = series + front,
                   .series_count = front ? 1 : 2});
    if (self->last[GENERATION] + 1 < ql_report_number(report->result, "generations"))
        ql_page_banner(&report->page, QL_BANNER_NOTICE,
                       QL_HISTORY_FILE " has lost its rows after generation %s.",
                       ql_figure_count(self->last[GENERATION]).text);
    return QL_OK;
}

ql_status ql_report_convergence(ql_report *report) {
    history self = {.least = INFINITY, .most = -INFINITY};
    ql_status status = ql_report_read_rows(report, QL_HISTORY_FILE, take_row, &self);
    if (status == QL_OK)
        status = draw(report, &self);
    for (int i = 0; i < COLUMN_COUNT; i++)
        ql_writer_free(&self.kept[i]);
    return status;
}
