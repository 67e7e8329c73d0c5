#include "read/known.h"

#include <quadlink/internal/constraints.h>
#include <quadlink/internal/folder.h>
#include <quadlink/internal/journal.h>
#include <quadlink/internal/sheet.h>

#include <stdio.h>
#include <sys/stat.h>

typedef struct {
    const char *file;
    ql_yaml *with;
    ql_table_keys layout;
} known_keys;

const ql_setting ql_known_settings[] = {
    {"file", QL_SETTING_PATH, offsetof(known_keys, file), .usual = "required",
     .help = "the run folder or the table"},
    {"with", QL_SETTING_NODE, offsetof(known_keys, with), .form = "a map by parameter",
     .help =
         "for each parameter that has no column there, the value that it had, written as in a table's cell"},
    QL_CELL_SETTINGS(offsetof(known_keys, layout)),
    {0},
};

typedef struct {
    uint64_t id;
    size_t place; /* among the job's known results */
} own_row;

typedef struct {
    ql_job *job;
    const char *path;
    const ql_yaml *with;
    const char **names; /* of the parameters, and then of the values */
    size_t parameter_count;
    ql_cell *cells; /* these two are scratch, for one row */
    double *values;
    ql_sheet *sheet;
    QL_LIST(own_row) own_rows;       /* that were taken, if the job has residuals */
    size_t taken, outside, unscored; /* rows */
    char first_outside[400];         /* where the first such row is, and why it is outside */
} reading;

/* The cause may quote a cell, whose control characters must not reach a terminal. */
static void explain(const reading *self, size_t line, size_t column, char *text, size_t size) {
    snprintf(text, size, "line %zu, \"%.60s\": %.280s", line, self->names[column], ql_error_text());
    for (char *at = text; *at; at++)
        if ((unsigned char)*at < ' ')
            *at = '?';
}

static ql_status refuse_cell(const reading *self, size_t line, size_t column) {
    char cause[400];
    explain(self, line, column, cause, sizeof cause);
    return ql_fail(QL_INVALID, "%s: %s", self->path, cause);
}

static ql_status check_columns(const reading *self, const ql_cell *cells) {
    for (size_t i = 0; i < self->parameter_count + ql_reported_count(self->job->problem); i++) {
        const char *name = self->names[i];
        if (!cells[i].text && i >= self->parameter_count)
            return ql_fail(QL_INVALID,
                           "%s has no column \"%s\", and a known result needs every objective and "
                           "constraint; to have its candidates scored, name it in search.start",
                           self->path, name);
        if (!cells[i].text && !ql_yaml_get(self->with, name))
            return ql_fail(QL_INVALID,
                           "%s has no column \"%s\"; give the value that it had there, as in known: [{file: "
                           "PATH, with: {%s: VALUE}}]",
                           self->path, name, name);
    }
    return QL_OK;
}

/* A number is wrong in any space if it is not a number. Any other value that the job refuses may have been
 * right before a range was narrowed or a choice removed. */
static bool is_malformed(const ql_space *space, size_t parameter, const ql_cell *cell) {
    size_t first, count;
    double low, high, value;
    ql_space_parameter_genes(space, parameter, &first, &count);
    return *cell->text && count == 1 && ql_space_real_range(space, parameter, &low, &high) &&
           !cell->number(cell->text, cell->notation, &value);
}

static ql_status parse_point(reading *self, size_t line, const ql_cell *cells, ql_blob *genome,
                             bool *inside) {
    const ql_space *space = self->job->problem->space;
    for (size_t i = 0; i < self->parameter_count; i++)
        self->cells[i] =
            cells[i].text ? cells[i]
                          : (ql_cell){ql_yaml_get(self->with, self->names[i])->text, cells[i].number, NULL};
    size_t refused;
    ql_status status = ql_space_parse_row(space, self->cells, genome->data, &refused);
    *inside = status == QL_OK;
    if (status != QL_INVALID)
        return status;
    if (!cells[refused].text)
        return ql_yaml_fail(ql_yaml_get(self->with, self->names[refused]), "%s: %s", self->names[refused],
                            ql_error_text());
    if (is_malformed(space, refused, &cells[refused]))
        return refuse_cell(self, line, refused);
    if (self->outside++ == 0)
        explain(self, line, refused, self->first_outside, sizeof self->first_outside);
    return QL_OK;
}

/* Reads the values that a fitness reports, and sets `scored` if all are there. */
static ql_status parse_values(reading *self, size_t line, const ql_cell *cells, bool *scored) {
    *scored = true;
    const ql_problem *problem = self->job->problem;
    for (size_t i = 0; i < problem->value_count; i++)
        self->values[i] = NAN;
    for (size_t i = 0; i < ql_reported_count(problem); i++) {
        const ql_cell *cell = &cells[self->parameter_count + i];
        *scored &= *cell->text != '\0';
        if (*cell->text &&
            !cell->number(cell->text, cell->notation, &self->values[ql_reported_place(problem, i)])) {
            ql_error_format("\"%.60s\" is not a finite number", cell->text);
            return refuse_cell(self, line, self->parameter_count + i);
        }
    }
    return QL_OK;
}

/* Of our own rows, those of an earlier program say nothing about this one, and nor does a failure that was
 * tried again or met a time limit. */
static ql_status take_row(size_t line, const ql_cell *cells, void *context) {
    enum { STATUS_COLUMN = 4 };
    reading *self = context;
    const ql_problem *problem = self->job->problem;
    bool scored, inside = false;
    QL_TRY(check_columns(self, cells));
    QL_TRY(parse_values(self, line, cells, &scored));
    const char *state =
        ql_sheet_row_is_ours(self->sheet) ? ql_sheet_own_cell(self->sheet, STATUS_COLUMN) : "ok";
    if (strcmp(state, scored ? "ok" : "failed") != 0) {
        self->unscored++;
        return QL_OK;
    }
    ql_scored point = {.genome = ql_blob_new(problem->genome_size), .values = self->values};
    ql_status status =
        point.genome ? parse_point(self, line, cells, point.genome, &inside) : ql_out_of_memory();
    if (status == QL_OK && inside) {
        self->taken++;
        point.failed = !scored || ql_values_complete(problem, point.genome->data, self->values) != QL_OK;
        status = ql_points_add(&self->job->known, problem, &point);
    }
    if (status == QL_OK && inside && problem->residuals && ql_sheet_row_is_ours(self->sheet))
        status =
            ql_list_append(&self->own_rows, (own_row){strtoull(ql_sheet_own_cell(self->sheet, 0), NULL, 10),
                                                      self->job->known.count - 1});
    ql_blob_release(point.genome);
    return status;
}

static int by_id(const void *left, const void *right) {
    uint64_t a = ((const own_row *)left)->id, b = ((const own_row *)right)->id;
    return (a > b) - (a < b);
}

/* Residuals that do not add up to the row's objective belong to an outdated or an edited row. */
static ql_status take_residuals(void *context, const ql_event *event) {
    const reading *self = context;
    const ql_problem *problem = self->job->problem;
    size_t size = ql_reader_left(&event->trace.residuals), count = size / sizeof(double);
    const own_row *row = bsearch(&(own_row){.id = event->trial.id}, self->own_rows.items,
                                 self->own_rows.count, sizeof *row, by_id);
    if (!row || count == 0 || (problem->residual_count && count != problem->residual_count))
        return QL_OK;
    ql_scored *point = &self->job->known.items[row->place];
    ql_blob *residuals = ql_blob_copy(event->trace.residuals.at, size);
    if (!residuals)
        return ql_out_of_memory();
    double sum = NAN;
    bool fits = ql_sum_of_squares((const double *)residuals->data, count, "the run", &sum) == QL_OK &&
                !point->failed && sum == point->values[0];
    ql_blob_release(fits ? point->residuals : residuals);
    if (fits)
        point->residuals = residuals;
    return QL_OK;
}

static ql_status read_residuals(reading *self, const char *folder) {
    if (self->own_rows.count == 0)
        return QL_OK;
    qsort(self->own_rows.items, self->own_rows.count, sizeof(own_row), by_id);
    return ql_journal_walk(folder, take_residuals, self, &(bool){false});
}

static ql_status write_note(const reading *self) {
    ql_writer *note = &self->job->start_note;
    ql_put_format(note, "known: %zu result%s from %s\n", self->taken, self->taken == 1 ? "" : "s",
                  self->path);
    if (self->outside > 0)
        ql_put_format(note, "note: rows left out as outside this job's parameters: %zu; the first is %s\n",
                      self->outside, self->first_outside);
    if (self->unscored > 0)
        ql_put_format(note, "note: rows left out for having no result that stands: %zu\n", self->unscored);
    ql_sheet_note(self->sheet, note);
    return ql_writer_status(note);
}

static ql_status read_table(reading *self, const ql_table_keys *layout) {
    const ql_problem *problem = self->job->problem;
    size_t columns = self->parameter_count + ql_reported_count(problem);
    self->names = calloc(columns, sizeof *self->names);
    self->values = calloc(problem->value_count, sizeof *self->values);
    self->cells = calloc(self->parameter_count, sizeof *self->cells);
    if (!self->names || !self->values || !self->cells)
        return ql_out_of_memory();
    for (size_t i = 0; i < columns; i++)
        self->names[i] = i < self->parameter_count ? ql_space_parameter_name(problem->space, i)
                                                   : ql_reported_name(problem, i - self->parameter_count);
    for (size_t i = 0; self->with && i < self->with->count; i++) {
        const ql_yaml *key = self->with->keys[i];
        if (!ql_yaml_get(ql_yaml_get(self->job->document, "parameters"), key->text))
            return ql_yaml_fail(key, "the job has no parameter \"%s\"", key->text);
        if (!self->with->items[i]->text)
            return ql_yaml_fail(
                self->with->items[i],
                "write the value as a table's cell holds it, with spaces between the items of a list");
    }
    QL_TRY(ql_sheet_open(self->path, layout,
                         (ql_sheet_columns){self->names, columns, 0, QL_EVALUATION_COLUMNS}, &self->sheet));
    QL_TRY(ql_sheet_walk(self->sheet, take_row, self));
    return write_note(self);
}

static ql_status read_source(ql_job *job, ql_yaml *given) {
    known_keys keys = {0};
    if (given->kind != QL_YAML_LIST)
        QL_TRY(given->text ? ql_yaml_path(given, "known", &keys.file)
                           : ql_settings_read(ql_known_settings, given, &keys));
    if (!keys.file)
        return ql_yaml_fail(given,
                            "known must name run folders or tables, as in known: [runs/first, bench.csv]");
    QL_TRY(keys.with ? ql_yaml_map(keys.with, "with") : QL_OK);
    if (job->resumes)
        return QL_OK;
    char table[PATH_MAX];
    const char *folder = NULL;
    struct stat facts;
    if (stat(keys.file, &facts) == 0 && S_ISDIR(facts.st_mode)) {
        if (!ql_folder_has(keys.file, QL_EVALUATIONS_FILE))
            return ql_yaml_fail(
                given,
                "%s has no " QL_EVALUATIONS_FILE
                ", which only the run of an expensive fitness keeps; name such a run's folder, or a table",
                keys.file);
        QL_TRY(ql_folder_path(table, keys.file, QL_EVALUATIONS_FILE));
        folder = keys.file;
        keys.file = table;
    }
    reading self = {.job = job,
                    .path = keys.file,
                    .with = keys.with,
                    .parameter_count = ql_space_parameter_count(job->problem->space)};
    ql_status status = read_table(&self, &keys.layout);
    if (status == QL_OK && folder)
        status = read_residuals(&self, folder);
    ql_list_free(&self.own_rows);
    ql_sheet_free(self.sheet);
    free(self.values);
    free(self.cells);
    free(self.names);
    return status;
}

ql_status ql_known_read(ql_job *job) {
    ql_yaml *given = ql_yaml_get(ql_yaml_get(job->document, "search"), "known");
    if (given && job->trains_network)
        return ql_yaml_fail(given,
                            "known gives results for parameters, and a network has none; remove the key");
    if (given && job->method->local_generations > 0)
        return ql_yaml_fail(given, "local generations take no known results; name the table in search.start");
    for (size_t i = 0; i < ql_listed_count(given); i++)
        QL_TRY(read_source(job, ql_listed_item(given, i)));
    return QL_OK;
}
