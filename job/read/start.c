/* The table is walked twice: to check and weigh every row, and then to keep the chosen ones. So a long
 * evaluations.csv never has all its genomes in memory. */
#include "read/start.h"

#include <quadlink/internal/constraints.h>
#include <quadlink/internal/folder.h>
#include <quadlink/internal/list.h>
#include <quadlink/internal/memory.h>
#include <quadlink/internal/sheet.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

typedef struct {
    const char *file;
    ql_table_keys layout;
} start_keys;

const ql_setting ql_start_settings[] = {
    {"file", QL_SETTING_PATH, offsetof(start_keys, file), .usual = "required", .help = "the table"},
    QL_CELL_SETTINGS(offsetof(start_keys, layout)),
    {0},
};

typedef struct {
    const ql_problem *problem;
    ql_method *method;
    const char *path;
    const char **names; /* of the parameters, and then of the values */
    ql_sheet *sheet;
    ql_blob *scratch;
    double *values; /* of the row in `scratch` */
    QL_LIST(ql_start_row) rows;
    QL_LIST(double) costs; /* of each row, for each objective */
    size_t count;          /* of the rows that this walk has seen */
    size_t *places;        /* for each row, 1 more than its place in the population; or 0 */
    bool scored;           /* some row gives its values */
} reading;

/* The cause quotes the cell, whose control characters must not reach a terminal. */
static ql_status refuse_cell(const reading *self, size_t line, size_t parameter) {
    char cause[512];
    snprintf(cause, sizeof cause, "%s", ql_error_text());
    for (char *at = cause; *at; at++)
        if ((unsigned char)*at < ' ')
            *at = '?';
    return ql_fail(QL_INVALID, "%s:%zu: row %zu, parameter \"%s\": %s", self->path, line, self->count + 1,
                   self->names[parameter], cause);
}

static ql_status parse_row(const reading *self, size_t line, const ql_cell *cells, ql_blob *genome) {
    size_t refused = 0;
    ql_status status = ql_space_parse_row(self->problem->space, cells, genome->data, &refused);
    return status == QL_INVALID ? refuse_cell(self, line, refused) : status;
}

/* Appends the row's costs, for which there is room, and gives its violation. A constraint with no column
 * counts as met. */
static double weigh(reading *self, const ql_cell *values) {
    const ql_problem *problem = self->problem;
    bool readable = true;
    for (size_t i = 0; i < ql_reported_count(problem); i++) {
        bool objective = i < problem->objective_count;
        double *value = &self->values[ql_reported_place(problem, i)];
        *value = objective ? 0 : NAN;
        readable &= values[i].text ? values[i].number(values[i].text, values[i].notation, value) : !objective;
        if (objective)
            self->costs.items[self->costs.count++] = problem->objectives[i].maximize ? -*value : *value;
    }
    ql_values_complete(problem, self->scratch->data, self->values);
    return readable ? ql_violation(problem, self->values) : INFINITY;
}

/* In evaluations.csv a failure has empty cells too. */
static bool is_guess(const reading *self, const ql_cell *values) {
    for (size_t i = 0; i < self->problem->objective_count; i++)
        if (values[i].text && *values[i].text)
            return false;
    return !values->text || !ql_sheet_row_is_ours(self->sheet);
}

static ql_status check_row(size_t line, const ql_cell *cells, void *context) {
    reading *self = context;
    const ql_space *space = self->problem->space;
    QL_TRY(parse_row(self, line, cells, self->scratch));
    if (ql_known_check(self->problem, self->scratch->data) != QL_OK)
        return ql_fail(QL_INVALID, "%s:%zu: row %zu: %s", self->path, line, self->count + 1, ql_error_text());
    QL_TRY(ql_list_reserve(&self->costs, self->problem->objective_count));
    XXH128_hash_t digest = XXH3_128bits(self->scratch->data, ql_space_identity_size(space));
    ql_start_row row = {.number = self->count++,
                        .digest = {digest.low64, digest.high64},
                        .violation = weigh(self, cells + ql_space_parameter_count(space)),
                        .guess = is_guess(self, cells + ql_space_parameter_count(space)),
                        .width = self->problem->objective_count};
    self->scored |= isfinite(row.violation);
    return ql_list_append(&self->rows, row);
}

static ql_status keep_row(size_t line, const ql_cell *cells, void *context) {
    reading *self = context;
    size_t place = self->places[self->count];
    if (place > 0) {
        ql_blob *genome = self->method->start[place - 1] = ql_blob_new(self->problem->genome_size);
        QL_TRY(genome ? parse_row(self, line, cells, genome) : ql_out_of_memory());
    }
    self->count++;
    return QL_OK;
}

static ql_status choose_rows(reading *self, ql_writer *note) {
    ql_start_row *rows = self->rows.items;
    for (size_t i = 0; i < self->count; i++)
        rows[i].costs = self->costs.items + i * rows[i].width;
    size_t room = (size_t)self->method->population, guesses;
    size_t distinct = ql_start_choose(rows, self->count, room, &guesses);
    size_t kept = distinct < guesses + room ? distinct : guesses + room;
    QL_TRY(ql_memory_check((double)kept * (double)self->problem->genome_size, "the table of search.start"));
    self->places = calloc(self->count, sizeof *self->places);
    self->method->start = calloc(kept, sizeof(ql_blob *));
    if (!self->places || !self->method->start)
        return ql_out_of_memory();
    self->method->start_count = kept;
    for (size_t i = 0; i < kept; i++)
        self->places[rows[i].number] = i + 1;

    ql_put_format(note, "start: ");
    if (kept < distinct && guesses > 0)
        ql_put_format(note, "%zu unscored and ", guesses);
    if (kept < distinct)
        ql_put_format(note, "the %s %zu of ", self->scored ? "best" : "first", room);
    ql_put_format(note, "%zu %scandidate%s from %s\n", distinct, distinct < self->count ? "distinct " : "",
                  distinct == 1 ? "" : "s", self->path);
    ql_sheet_note(self->sheet, note);
    return ql_writer_status(note);
}

static ql_status read_table(reading *self, const ql_table_keys *layout, ql_writer *note) {
    const ql_problem *problem = self->problem;
    size_t parameters = ql_space_parameter_count(problem->space),
           columns = parameters + ql_reported_count(problem);
    self->names = calloc(columns, sizeof *self->names);
    self->scratch = ql_blob_new(problem->genome_size);
    self->values = calloc(problem->value_count, sizeof *self->values);
    if (!self->names || !self->scratch || !self->values)
        return ql_out_of_memory();
    for (size_t i = 0; i < columns; i++)
        self->names[i] = i < parameters ? ql_space_parameter_name(problem->space, i)
                                        : ql_reported_name(problem, i - parameters);
    QL_TRY(ql_sheet_open(self->path, layout,
                         (ql_sheet_columns){self->names, columns, parameters, QL_EVALUATION_COLUMNS},
                         &self->sheet));
    QL_TRY(ql_sheet_walk(self->sheet, check_row, self));
    if (self->count == 0)
        return ql_fail(QL_INVALID,
                       "%s: the table has no row below its header; add a candidate, or remove search.start",
                       self->path);
    QL_TRY(choose_rows(self, note));
    self->count = 0;
    return ql_sheet_walk(self->sheet, keep_row, self);
}

static ql_yaml *start_node(const ql_job *job) {
    return ql_yaml_get(ql_yaml_get(job->document, "search"), "start");
}

const char *ql_start_key(const ql_job *job) {
    const ql_yaml *given = start_node(job);
    return !given || given->kind == QL_YAML_LIST ? NULL
           : given->kind == QL_YAML_MAP          ? "search.start.file"
                                                 : "search.start";
}

static ql_status read_guesses(ql_job *job, const ql_yaml *list) {
    ql_method *method = job->method;
    if (!(method->start = calloc(list->count + 1, sizeof(ql_blob *))))
        return ql_out_of_memory();
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i]->kind != QL_YAML_MAP)
            return ql_yaml_fail(list->items[i],
                                "each item of start must give every parameter, as in start: [{width: 20, "
                                "pitch: 1}]; name a table as in start: known.csv");
        ql_blob *genome = method->start[method->start_count] = ql_blob_new(job->problem->genome_size);
        if (!genome)
            return ql_out_of_memory();
        method->start_count++;
        QL_TRY(ql_space_read_candidate(job->problem->space, list->items[i], genome->data));
        if (ql_known_check(job->problem, genome->data) != QL_OK)
            return ql_yaml_fail(list->items[i], "%s", ql_error_text());
    }
    ql_put_format(&job->start_note, "start: %zu candidate%s from the job\n", list->count,
                  list->count == 1 ? "" : "s");
    return ql_writer_status(&job->start_note);
}

ql_status ql_start_read(ql_job *job) {
    ql_yaml *given = start_node(job);
    if (!given)
        return QL_OK;
    if (job->trains_network)
        return ql_yaml_fail(given,
                            "start gives the values of parameters, and a network has none; remove the key");
    if (given->kind == QL_YAML_LIST)
        return read_guesses(job, given);
    if (given->kind == QL_YAML_MAP && !ql_yaml_get(given, "file") &&
        ql_yaml_get(given, ql_space_parameter_name(job->problem->space, 0)))
        return ql_yaml_fail(given, "start takes a list of guesses; put this one between [ and ]");
    start_keys keys = {0};
    QL_TRY(given->text ? ql_yaml_path(given, "start", &keys.file)
                       : ql_settings_read(ql_start_settings, given, &keys));
    if (!keys.file)
        return ql_yaml_fail(
            given, "start must name a table with a column for each parameter, as in start: known.csv");
    if (ql_folder_has(keys.file, QL_EVALUATIONS_FILE))
        return ql_yaml_fail(given,
                            "%s is a run's folder; name it in search.known to trust its results, or name "
                            "its " QL_EVALUATIONS_FILE " here to have them scored again",
                            keys.file);
    reading self = {.problem = job->problem, .method = job->method, .path = keys.file};
    ql_status status = read_table(&self, &keys.layout, &job->start_note);
    ql_sheet_free(self.sheet);
    ql_blob_release(self.scratch);
    ql_list_free(&self.rows);
    ql_list_free(&self.costs);
    free(self.places);
    free(self.values);
    free(self.names);
    return status;
}
