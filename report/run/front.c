/* The Pareto front, from front.csv. */
#include "run/sections.h"

#include <quadlink/internal/csv.h>

#include <math.h>
#include <stdlib.h>

enum {
    PLOT_LIMIT = 10,
    OBJECTIVE_LIMIT = PLOT_LIMIT + 1,
    POINT_LIMIT = 5000,
    LISTED_MEMBERS = 11,
    LISTED_OTHERS = 6, /* columns beside the objectives */
};

typedef struct {
    ql_page *page;
    size_t size, rows; /* by result.json, and as read */
    size_t objective_count, column_count, point_count;
    const char *names[OBJECTIVE_LIMIT];
    size_t columns[OBJECTIVE_LIMIT + LISTED_OTHERS + 1]; /* the objectives' come first */
    double points[OBJECTIVE_LIMIT][POINT_LIMIT];
    size_t listed;
    ql_writer table; /* its headings and cells, by ql_put_text */
} front;

static ql_status take_header(front *self, const ql_row *row) {
    size_t first_value = row->count;
    for (size_t i = 0; i < self->objective_count; i++) {
        size_t end = row->count;
        while (end > 0 && strcmp(ql_csv_unguarded(ql_row_cell(row, end - 1)), self->names[i]) != 0)
            end--;
        if (end == 0)
            return ql_fail(QL_INVALID, "it does not name every objective");
        self->columns[self->column_count++] = end - 1;
        first_value = end - 1 < first_value ? end - 1 : first_value;
    }
    for (size_t i = 0; i < first_value && i < LISTED_OTHERS; i++)
        self->columns[self->column_count++] = i;
    bool has_id = strcmp(ql_row_cell(row, row->count - 1), "id") == 0;
    for (size_t i = 0; i < self->objective_count; i++)
        has_id &= self->columns[i] != row->count - 1;
    if (has_id)
        self->columns[self->column_count++] = row->count - 1;
    for (size_t i = 0; i < self->column_count; i++)
        ql_put_text(&self->table, ql_csv_unguarded(ql_row_cell(row, self->columns[i])));
    return QL_OK;
}

/* Whether a member is the next of `limit` that are spread from the first to the last. */
static bool is_next(const front *self, size_t member, size_t taken, size_t limit) {
    return taken < limit && (self->size <= limit || member == taken * (self->size - 1) / (limit - 1));
}

/* Reals are rounded, and a long list is cut short. */
static void put_cell(ql_writer *out, const char *cell) {
    enum { CELL_SIZE = 48 };
    ql_writer text = {0};
    while (*cell && text.size < CELL_SIZE && !text.failed) {
        size_t length = strcspn(cell, " ");
        char *end;
        double value = strtod_l(cell, &end, ql_plain_locale());
        if (end == cell + length && length > 12 && memchr(cell, '.', length))
            ql_put_format(&text, "%s ", ql_report_numeral(value).text);
        else
            ql_put_format(&text, "%.*s ", (int)(length < 1000 ? length : 1000), cell);
        cell += length + (cell[length] == ' ');
    }
    ql_put_format(&text, "%s", *cell ? "…" : "");
    out->failed |= text.failed;
    if (!text.failed)
        ql_put_text(out, ql_writer_text(&text));
    ql_writer_free(&text);
}

static ql_status take_row(void *context, const ql_row *row) {
    front *self = context;
    if (row->index == 0)
        return take_header(self, row);
    self->rows = row->index;
    if (is_next(self, row->index - 1, self->point_count, POINT_LIMIT)) {
        for (size_t i = 0; i < self->objective_count; i++)
            QL_TRY(ql_row_number(row, self->columns[i], &self->points[i][self->point_count]));
        self->point_count++;
    }
    if (is_next(self, row->index - 1, self->listed, LISTED_MEMBERS)) {
        for (size_t i = 0; i < self->column_count; i++)
            put_cell(&self->table, ql_csv_unguarded(ql_row_cell(row, self->columns[i])));
        self->listed++;
    }
    return ql_writer_status(&self->table);
}

static void plot_pairs(const front *self, size_t all_objectives) {
    size_t plots = 0;
    for (size_t x = 0; x < self->objective_count; x++)
        for (size_t y = x + 1; y < self->objective_count && plots < PLOT_LIMIT; y++, plots++) {
            ql_series members = {
                NULL, QL_BLUE, QL_POINTS, self->point_count, self->points[x], .y = self->points[y]};
            ql_page_plot(self->page, &(ql_plot){.x.label = self->names[x],
                                                .y.label = self->names[y],
                                                .series = &members,
                                                .series_count = 1});
        }
    if (plots < all_objectives * (all_objectives - 1) / 2)
        ql_page_note(self->page, "These are the first %zu pairs of the %zu objectives.", plots,
                     all_objectives);
    if (self->point_count < self->size)
        ql_page_note(self->page, "The plots show an even sample of %zu members.", self->point_count);
}

static void list_members(const front *self) {
    const char *headings[OBJECTIVE_LIMIT + LISTED_OTHERS];
    char alignment[OBJECTIVE_LIMIT + LISTED_OTHERS + 1] = {0};
    ql_reader cells = ql_reader_of(self->table.data, self->table.size);
    for (size_t i = 0; i < self->column_count; i++) {
        headings[i] = ql_get_text(&cells);
        alignment[i] = 'r';
    }
    ql_page_table(self->page, alignment, headings);
    for (size_t i = 0; i < self->listed * self->column_count; i++)
        ql_page_cell(self->page, "%s", ql_get_text(&cells));
    ql_page_note(self->page, "%zu of the members, rounded; " QL_FRONT_FILE " has them all in full.",
                 self->listed);
}

static ql_status show(ql_report *report, json_t *summary, front *self) {
    json_t *objectives = json_object_get(summary, "objectives");
    for (void *at = json_object_iter(objectives); at && self->objective_count < OBJECTIVE_LIMIT;
         at = json_object_iter_next(objectives, at))
        self->names[self->objective_count++] = json_object_iter_key(at);
    if (self->objective_count == 0) {
        ql_page_paragraph(self->page, "It is empty: no candidate was scored.");
        return QL_OK;
    }
    QL_TRY(ql_report_read_rows(report, QL_FRONT_FILE, take_row, self));
    if (self->rows != self->size && !report->failed)
        return ql_fail(QL_INVALID,
                       "%s/" QL_FRONT_FILE
                       " has %zu members, and the result has %zu; `quadlink resume` writes both again",
                       report->folder, self->rows, self->size);
    if (json_is_false(json_object_get(summary, "feasible")))
        ql_page_banner(self->page, QL_BANNER_FAILURE,
                       "No candidate met the constraints. These violate them least.");
    ql_page_fact(self->page, "Members", "%s", ql_figure_count((double)self->size).text);
    ql_page_fact(self->page,
                 json_is_true(json_object_get(summary, "estimated")) ? "Hypervolume, estimated"
                                                                     : "Hypervolume",
                 "%s", ql_report_numeral(ql_json_member_number(summary, "hypervolume")).text);
    if (self->listed > 0) {
        plot_pairs(self, json_object_size(objectives));
        list_members(self);
    }
    ql_page_table(self->page, "lrrr", (const char *[]){"Objective", "Best", "Worst", "Reference"});
    for (size_t i = 0; i < self->objective_count; i++) {
        const json_t *range = json_object_get(objectives, self->names[i]);
        ql_page_cell(self->page, "%s", self->names[i]);
        double values[] = {ql_json_member_number(range, "best"), ql_json_member_number(range, "worst"),
                           ql_json_member_number(json_object_get(summary, "reference"), self->names[i])};
        int digits = ql_digits_for_range(values[0], values[1]);
        for (const double *value = values; value < values + 3; value++)
            ql_page_cell(self->page, "%s",
                         (isnan(*value) ? ql_report_numeral(NAN) : ql_number_format(*value, digits)).text);
    }
    return QL_OK;
}

ql_status ql_report_front(ql_report *report) {
    json_t *summary = json_object_get(report->result, "front");
    if (!summary)
        return QL_OK;
    front *self = calloc(1, sizeof *self);
    if (!self)
        return ql_out_of_memory();
    self->page = &report->page;
    self->size = (size_t)json_integer_value(json_object_get(summary, "size"));
    ql_page_heading(self->page, "The Pareto front");
    ql_status status = show(report, summary, self);
    ql_writer_free(&self->table);
    free(self);
    return status;
}
