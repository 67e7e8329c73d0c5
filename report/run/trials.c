/* The section on the trials: the explorer, and a plain table in its place where scripts are off. */
#include "run/sections.h"

#include <inttypes.h>

enum { COLUMN_LIMIT = 60, CELL_COUNT_LIMIT = 1000, ROW_LIMIT = 100, BEST_ROWS = 20, CELL_SIZE = 700 };

typedef struct {
    ql_report *report;
    size_t parameters, values, columns; /* the last are those that are shown, values first */
    ql_writer scratch, text;
} listing;

/* Among a trial's cells, which have the parameters first. */
static size_t cell_of_column(const listing *self, size_t column) {
    return column < self->values ? self->parameters + column : column - self->values;
}

static void begin_table(listing *self, bool has_status) {
    const ql_problem *problem = self->report->problem;
    const char *headings[COLUMN_LIMIT + 2] = {"id", "status"};
    char alignment[COLUMN_LIMIT + 3] = "rl";
    for (size_t i = 0; i < self->columns; i++) {
        headings[1 + has_status + i] = i < self->values
                                           ? ql_reported_name(problem, i)
                                           : ql_space_parameter_name(problem->space, i - self->values);
        alignment[1 + has_status + i] = i < self->values ? 'r' : 'l';
    }
    ql_page_table(&self->report->page, alignment, headings);
}

static void put_rounded(listing *self, const char *cell) {
    ql_writer *text = &self->text;
    text->size = 0;
    ql_put_chars(text, "");
    for (cell += *cell == ' '; *cell && text->size < CELL_SIZE && !text->failed; cell += *cell == ' ') {
        size_t length = strcspn(cell, " ");
        char *end;
        double value = strtod_l(cell, &end, ql_plain_locale());
        ql_put_chars(text, text->size ? " " : "");
        if (end == cell + length && length > 12 && memchr(cell, '.', length))
            ql_put_chars(text, ql_report_numeral(value).text);
        else
            ql_put_format(text, "%.*s", (int)(length < CELL_SIZE ? length : CELL_SIZE), cell);
        cell += length;
    }
    ql_page_cell(&self->report->page, "%s", text->failed ? "" : ql_writer_text(text));
}

static const char *member_cell(const ql_members *members, size_t member, size_t place) {
    const char *cell = ql_member_cells(members, member);
    while (place-- > 0)
        cell = ql_next_cell(cell);
    return cell;
}

static void list_members(listing *self, size_t most) {
    const ql_members *members = &self->report->members;
    size_t rows = members->count < most ? members->count : most;
    begin_table(self, false);
    for (size_t row = 0; row < rows; row++) {
        size_t member = rows > 1 ? row * (members->count - 1) / (rows - 1) : 0;
        ql_page_cell(&self->report->page, "%s",
                     members->has_ids ? member_cell(members, member, members->width) : "");
        for (size_t i = 0; i < self->columns; i++)
            put_rounded(self, member_cell(members, member, cell_of_column(self, i)));
    }
    ql_page_note(&self->report->page,
                 "These are %zu of the %zu members, rounded; " QL_FRONT_FILE " has them all in full.", rows,
                 members->rows);
}

static bool is_better(const ql_trial_sample *sample, const ql_sampled_trial *one,
                      const ql_sampled_trial *other) {
    if (one->kind != other->kind || one->kind > QL_ENDED_INFEASIBLE)
        return one->kind < other->kind;
    return ql_better(sample->problem, &(ql_scored){.values = ql_sampled_parts_of(sample, one).values},
                     &(ql_scored){.values = ql_sampled_parts_of(sample, other).values});
}

static void list_best(listing *self, size_t most) {
    const ql_trial_sample *sample = &self->report->record->sample;
    const ql_sampled_trial *best[BEST_ROWS + 1];
    size_t rows = 0;
    for (size_t i = 0; i < ql_trial_sample_count(sample); i++) {
        size_t at = rows < BEST_ROWS && rows < most ? rows++ : rows;
        for (; at > 0 && is_better(sample, ql_trial_sample_at(sample, i), best[at - 1]); at--)
            best[at] = best[at - 1];
        best[at] = ql_trial_sample_at(sample, i);
    }
    begin_table(self, true);
    for (size_t row = 0; row < rows; row++) {
        ql_page_cell(&self->report->page, "%" PRIu64, best[row]->id);
        ql_page_cell(&self->report->page, "%s", ql_ending_name(best[row]->kind));
        for (size_t i = 0; i < self->columns; i++)
            put_rounded(self, ql_sampled_cell(sample, ql_sampled_parts_of(sample, best[row]),
                                              cell_of_column(self, i), &self->scratch));
    }
    ql_page_note(&self->report->page,
                 "These are the best %zu here, rounded; " QL_EVALUATIONS_FILE " has every trial in full.",
                 rows);
}

static ql_status put_plain(ql_report *report) {
    listing self = {report, ql_space_parameter_count(report->problem->space),
                    .values = ql_reported_count(report->problem)};
    size_t width = self.parameters + self.values;
    self.columns = width < COLUMN_LIMIT ? width : COLUMN_LIMIT;
    size_t rows = CELL_COUNT_LIMIT / self.columns < ROW_LIMIT ? CELL_COUNT_LIMIT / self.columns : ROW_LIMIT;
    ql_page_begin_plain(&report->page);
    if (report->members.count > 0)
        list_members(&self, rows);
    else
        list_best(&self, rows);
    if (self.columns < width)
        ql_page_note(&report->page, "The last %zu parameters are left out.", width - self.columns);
    ql_page_note(&report->page,
                 "With scripts on, the page has a table that sorts and filters here, and more charts.");
    ql_page_end_plain(&report->page);
    ql_status status = self.scratch.failed || self.text.failed ? ql_out_of_memory() : QL_OK;
    ql_writer_free(&self.scratch);
    ql_writer_free(&self.text);
    return status;
}

ql_status ql_report_trials(ql_report *report) {
    if (!report->problem)
        return QL_OK;
    if (report->members.count == 0 && report->record->sample.ended == 0) {
        if (!report->problem->expensive && !ql_yaml_get(ql_yaml_get(report->job, "fitness"), "builtin"))
            ql_page_note(&report->page, "A quick fitness keeps no record of its trials. Set “expensive: "
                                        "true” under “fitness” to have their table and charts.");
        return QL_OK;
    }
    ql_page_heading(&report->page, report->problem->expensive ? "The trials" : "The members");
    QL_TRY(put_plain(report));
    return ql_report_explorer(report);
}
