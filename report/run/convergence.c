/* The search's progress, from history.csv. */
#include "run/sections.h"

#include <math.h>
#include <quadlink/internal/history.h>
#include <quadlink/internal/list.h>

enum { GENERATION, EVALUATIONS, BEST, MEAN, SECONDS, COLUMN_COUNT };
enum {
    RESOLUTION = 500, /* a row is kept each time the run has grown by one part in this many */
    LONG_RUN = 5000,  /* rows; all but the end of a longer run shows only on a log axis */
    WIDE_RANGE = 100, /* values that span a larger factor get a log axis */
};

typedef struct {
    size_t rows, next_kept;
    ql_writer last; /* the text of the latest row, unless that was kept */
    size_t last_starts[COLUMN_COUNT];
    double generation; /* of the latest that was kept */
    QL_LIST(double) kept[COLUMN_COUNT];
    double least, most;
    bool infeasible; /* some row had no feasible best */
} history;

static ql_status keep(history *self, const ql_row *row) {
    double values[SECONDS];
    for (size_t i = 0; i < SECONDS; i++) {
        bool infeasible = i == BEST && strcmp(ql_row_cell(row, i), QL_HISTORY_INFEASIBLE) == 0;
        self->infeasible |= infeasible;
        values[i] = NAN;
        QL_TRY(infeasible ? QL_OK : ql_row_number(row, i, &values[i]));
        QL_TRY(ql_list_append(&self->kept[i], values[i]));
    }
    self->generation = values[GENERATION];
    self->least = fmin(self->least, fmin(values[BEST], values[MEAN]));
    self->most = fmax(self->most, fmax(values[BEST], values[MEAN]));
    return QL_OK;
}

static ql_status take_row(void *context, const ql_row *row) {
    history *self = context;
    if (row->index == 0)
        return row->count == COLUMN_COUNT && strcmp(ql_row_cell(row, BEST), "best") == 0
                   ? QL_OK
                   : ql_fail(QL_INVALID, "it is not a history's header");
    self->rows = row->index;
    self->last.size = 0;
    if (row->index >= self->next_kept) {
        self->next_kept = row->index + 1 + row->index / RESOLUTION;
        return keep(self, row);
    }
    /* Converting every row's numbers would be most of the time that a long run's page takes. */
    ql_put_raw(&self->last, row->text, row->starts[SECONDS]);
    memcpy(self->last_starts, row->starts, sizeof self->last_starts);
    return ql_writer_status(&self->last);
}

static ql_status draw(ql_report *report, history *self) {
    ql_row last = {self->rows, SECONDS, ql_writer_text(&self->last), self->last_starts};
    ql_status status = self->last.size > 0 ? keep(self, &last) : QL_OK;
    if (status == QL_INVALID)
        return ql_fail(QL_INVALID,
                       "%s/" QL_HISTORY_FILE ": its last row is damaged: %s; restore the file from a copy",
                       report->folder, ql_error_text());
    QL_TRY(status);
    ql_page_heading(&report->page, "Convergence");
    if (!(self->least < INFINITY)) {
        ql_page_paragraph(&report->page, "No generation has a score.");
        return QL_OK;
    }

    bool front = json_object_get(report->result, "front");
    const char *objective = json_object_iter_key(
        json_object_iter(json_object_get(json_object_get(report->result, "best"), "values")));
    size_t count = self->kept[BEST].count;
    const double *x = self->kept[EVALUATIONS].items;
    ql_series_style style = count < 20 ? QL_LINE_AND_POINTS : QL_LINE;
    bool epochs = ql_yaml_get(ql_yaml_get(report->job, "search"), "shards");
    ql_series series[] = {{epochs ? "each epoch" : "mean of the population", QL_ORANGE, style, count, x,
                           .y = self->kept[MEAN].items},
                          {"best so far", QL_BLUE, style, count, x, .y = self->kept[BEST].items}};
    ql_page_plot(
        &report->page,
        &(ql_plot){.x = {"evaluations", .log = self->rows > LONG_RUN, .from_zero = true, .whole = true},
                   .y = {front ? "hypervolume" : objective,
                         .log = !front && self->least > 0 && self->most > self->least * WIDE_RANGE},
                   .series = series + front,
                   .series_count = front ? 1 : 2});
    if (self->infeasible)
        ql_page_note(&report->page, "No best is shown while every candidate was infeasible.");
    if (self->generation + 1 < ql_json_member_number(report->result, "generations"))
        ql_page_banner(&report->page, QL_BANNER_NOTICE,
                       QL_HISTORY_FILE " has lost its rows after generation %s.",
                       ql_figure_count(self->generation).text);
    return QL_OK;
}

ql_status ql_report_convergence(ql_report *report) {
    history self = {.least = INFINITY, .most = -INFINITY};
    ql_status status = ql_report_read_rows(report, QL_HISTORY_FILE, take_row, &self);
    if (status == QL_OK)
        status = draw(report, &self);
    for (int i = 0; i < COLUMN_COUNT; i++)
        ql_list_free(&self.kept[i]);
    ql_writer_free(&self.last);
    return status;
}
