/* The data of the explorer of trials, in the form that page/assets/trials.js describes. */
#include "run/sections.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

enum {
    DATA_LIMIT = 6 << 20, /* bytes, after which no member or trial is added */
    CELL_LIMIT = 250000,
    ROW_LIMIT = 400000,
    NAME_LIMIT = 200,
    COLUMN_LIMIT = 2000,
    FILE_LIMIT = 20,
    LISTED_FOLDERS = 2000,
};

typedef struct {
    ql_report *report;
    ql_page *page;
    const ql_problem *problem;
    size_t parameters, values; /* that are shown */
    size_t start, row_start;   /* in the page */
    bool has_files;
    size_t folders_listed;
    ql_writer scratch;
} explorer;

static bool has_room(const explorer *self) {
    return self->page->html.size - self->start < DATA_LIMIT;
}

static void put_cell(explorer *self, size_t column, const char *text) {
    ql_put_chars(&self->page->html, column ? "," : "[");
    ql_page_data_text(self->page, text,
                      self->page->html.size - self->row_start < ROW_LIMIT ? CELL_LIMIT : 30);
}

/* ---- Columns ---- */

static void put_parameter(explorer *self, size_t index) {
    const char *name = ql_space_parameter_name(self->problem->space, index);
    const ql_yaml *keys = ql_yaml_get(ql_yaml_get(self->report->job, "parameters"), name),
                  *scale = ql_yaml_get(keys, "scale");
    bool is_number = ql_yaml_get(keys, "real") || ql_yaml_get(keys, "integer") || ql_yaml_get(keys, "values");
    bool is_label = ql_yaml_get(keys, "choice") || ql_yaml_get(keys, "boolean");
    size_t first, genes;
    ql_space_parameter_genes(self->problem->space, index, &first, &genes);
    ql_page_data(self->page, "%s{\"name\":", index ? "," : "");
    ql_page_data_text(self->page, name, NAME_LIMIT);
    ql_page_data(self->page, ",\"kind\":\"%s\",\"items\":%zu,\"log\":%s,\"share\":",
                 is_number  ? "number"
                 : is_label ? "label"
                            : "text",
                 ql_yaml_get(keys, "count") ? genes : 0,
                 scale && scale->text && strcmp(scale->text, "log") == 0 ? "true" : "false");
    ql_page_data_number(self->page, ql_report_share(self->report, name), 4);
    ql_page_data(self->page, "}");
}

static void put_value(explorer *self, size_t index, double *scratch) {
    const ql_trial_sample *sample = &self->report->record->sample;
    const ql_members *members = &self->report->members;
    size_t place = ql_reported_place(self->problem, index), objectives = self->problem->objective_count,
           count = 0;
    ql_page_data(self->page, "%s{\"name\":", index ? "," : "");
    ql_page_data_text(self->page, ql_reported_name(self->problem, index), NAME_LIMIT);
    if (place < objectives) {
        bool maximize = self->problem->objectives[place].maximize;
        for (size_t i = 0; i < ql_trial_sample_count(sample); i++) {
            const double *values = ql_sampled_parts_of(sample, ql_trial_sample_at(sample, i)).values;
            scratch[count++] = values ? values[place] : NAN;
        }
        for (size_t i = 0; i < members->count; i++)
            scratch[count++] = members->values.items[i * objectives + place];
        ql_chart_axis axis = ql_chart_axis_for(NULL, maximize, scratch, count, objectives > 1 ? 1 : 0.95);
        ql_page_data(self->page, ",\"goal\":\"%s\",\"log\":%s,\"least\":", maximize ? "maximize" : "minimize",
                     axis.log && objectives == 1 && !self->problem->noisy ? "true" : "false");
        ql_page_data_number(self->page, axis.least, 0);
        ql_page_data(self->page, ",\"most\":");
        ql_page_data_number(self->page, axis.most, 0);
    }
    ql_page_data(self->page, "}");
}

/* ---- Kept files ---- */

static int is_named(const struct dirent *entry) {
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static int by_name(const struct dirent **one, const struct dirent **other) {
    return strcmp((*one)->d_name, (*other)->d_name);
}

/* Names are given from the byte `top` of the path on. It counts one past the limit. */
static void put_files_under(explorer *self, char path[PATH_MAX], size_t top, size_t *count) {
    struct dirent **entries;
    int found = scandir(path, &entries, is_named, by_name);
    size_t length = strlen(path);
    for (int i = 0; i < found; i++) {
        struct stat facts;
        bool fits =
            (size_t)snprintf(path + length, PATH_MAX - length, "/%s", entries[i]->d_name) < PATH_MAX - length;
        free(entries[i]);
        if (!fits || *count > FILE_LIMIT || lstat(path, &facts) != 0)
            continue;
        if (S_ISDIR(facts.st_mode)) {
            put_files_under(self, path, top, count);
        } else if (++*count <= FILE_LIMIT) {
            ql_page_data(self->page, "%s", *count > 1 ? "," : "");
            ql_page_data_text(self->page, path + top, PATH_MAX);
        }
    }
    if (found >= 0)
        free((void *)entries);
}

static void put_files(explorer *self, uint64_t id) {
    char path[PATH_MAX];
    size_t count = 0;
    ql_page_data(self->page, ",\"files\":[");
    size_t length =
        (size_t)snprintf(path, sizeof path, "%s/" QL_KEPT_FOLDER "/%" PRIu64, self->report->folder, id);
    if (self->folders_listed >= LISTED_FOLDERS)
        count = FILE_LIMIT + 1;
    else if (length < sizeof path)
        put_files_under(self, path, length + 1, &count);
    self->folders_listed += count > 0;
    ql_page_data(self->page, "],\"moreFiles\":%s", count > FILE_LIMIT ? "true" : "false");
}

/* ---- Rows ---- */

static void put_extras(explorer *self, const ql_sampled_trial *trial, ql_sampled_parts parts) {
    ql_page *page = self->page;
    bool has_failed = trial->kind == QL_ENDED_FAILED || trial->kind == QL_ENDED_TIMEOUT;
    if (!has_failed && !self->has_files && ql_reader_left(&parts.notes) == 0)
        return;
    ql_page_data(page, ",{\"notes\":[");
    for (size_t count = 0; ql_reader_left(&parts.notes) > 0 && !parts.notes.failed; count++) {
        const char *name = ql_get_text(&parts.notes), *value = ql_get_text(&parts.notes);
        ql_page_data(page, "%s[", count ? "," : "");
        ql_page_data_text(page, parts.notes.failed ? "…" : name, NAME_LIMIT);
        ql_page_data(page, ",");
        ql_page_data_text(page, parts.notes.failed ? "The rest are in " QL_EVALUATIONS_FILE : value,
                          CELL_LIMIT);
        ql_page_data(page, "]");
    }
    ql_page_data(page, "]%s", has_failed ? ",\"cause\":" : "");
    if (has_failed)
        ql_page_data_text(page, parts.cause, CELL_LIMIT);
    if (self->has_files)
        put_files(self, trial->id);
    ql_page_data(page, "}");
}

static void put_trial(explorer *self, const ql_sampled_trial *trial, bool is_first) {
    ql_page *page = self->page;
    const ql_trial_sample *sample = &self->report->record->sample;
    ql_sampled_parts parts = ql_sampled_parts_of(sample, trial);
    self->row_start = page->html.size;
    ql_page_data(page, "%s\n[%" PRIu64 ",\"%s\",%" PRIu64 ",%d,", is_first ? "" : ",", trial->id,
                 ql_ending_name(trial->kind), trial->place, trial->node);
    ql_page_data_number(page, trial->ended_s, 6);
    ql_put_chars(&page->html, ",");
    ql_page_data_number(page, trial->seconds, 4);
    ql_put_chars(&page->html, ",");
    size_t all_parameters = ql_space_parameter_count(self->problem->space);
    for (size_t i = 0; i < self->parameters + self->values; i++)
        put_cell(self, i,
                 ql_sampled_cell(sample, parts,
                                 i < self->parameters ? i : all_parameters + i - self->parameters,
                                 &self->scratch));
    ql_put_chars(&page->html, "]");
    put_extras(self, trial, parts);
    ql_put_chars(&page->html, "]");
}

/* The answer and the latest come first, so that they are there if room runs out. */
static void put_trials(explorer *self, double best_id) {
    const ql_trial_sample *sample = &self->report->record->sample;
    size_t written = 0;
    for (int others = 0; others < 2; others++)
        for (size_t i = ql_trial_sample_count(sample); i-- > 0 && (!others || has_room(self));)
            if (((double)ql_trial_sample_at(sample, i)->id != best_id) == others)
                put_trial(self, ql_trial_sample_at(sample, i), written++ == 0);
}

static void put_member(explorer *self, size_t member, const char *status) {
    const ql_members *members = &self->report->members;
    size_t all_parameters = ql_space_parameter_count(self->problem->space), shown = 0;
    const char *cell = ql_member_cells(members, member), *id = cell;
    for (size_t i = 0; i < members->width; i++)
        id = ql_next_cell(id);
    self->row_start = self->page->html.size;
    ql_page_data(self->page, "%s\n[", member ? "," : "");
    ql_page_data_number(self->page, members->has_ids ? strtod_l(id, NULL, ql_plain_locale()) : NAN, 0);
    ql_page_data(self->page, ",\"%s\",", status);
    for (size_t i = 0; i < all_parameters + self->values; i++, cell = ql_next_cell(cell))
        if (i < self->parameters || i >= all_parameters)
            put_cell(self, shown++, cell);
    ql_page_data(self->page, "]]");
}

static void put_steps(explorer *self) {
    const ql_run_record *record = self->report->record;
    for (size_t i = 0; i < record->steps.count && has_room(self); i++) {
        const ql_recorded_step *step = &record->steps.items[i];
        ql_page_data(self->page, "%s[%" PRIu64 ",", i ? "," : "", step->id);
        ql_page_data_text(self->page, self->problem->steps[step->step].name, NAME_LIMIT);
        ql_page_data(self->page, ",%d,", step->node);
        ql_page_data_number(self->page, step->seconds, 4);
        ql_page_data(self->page, "]");
    }
}

static void put_data(explorer *self, double *scratch) {
    ql_report *report = self->report;
    ql_page *page = self->page;
    double best_id = ql_json_member_number(json_object_get(report->result, "best"), "id");
    bool feasible = !json_is_false(json_object_get(json_object_get(report->result, "front"), "feasible"));
    ql_page_data(page, "{\"folder\":");
    ql_page_data_text(page, report->name, PATH_MAX);
    ql_page_data(page, ",\"total\":%" PRIu64 ",\"best\":", report->record->sample.ended);
    ql_page_data_number(page, best_id, 0);
    ql_page_data(page, ",\"noisy\":%s,\"parameters\":[", self->problem->noisy ? "true" : "false");
    for (size_t i = 0; i < self->parameters; i++)
        put_parameter(self, i);
    ql_page_data(page, "],\"values\":[");
    for (size_t i = 0; i < self->values; i++)
        put_value(self, i, scratch);
    ql_page_data(page, "],\"members\":[");
    for (size_t i = 0; i < report->members.count && has_room(self); i++)
        put_member(self, i, ql_ending_name(feasible ? QL_ENDED_OK : QL_ENDED_INFEASIBLE));
    ql_page_data(page, "],\"trials\":[");
    put_trials(self, best_id);
    ql_page_data(page, "],\"steps\":[");
    put_steps(self);
    ql_page_data(page, "]}");
}

ql_status ql_report_explorer(ql_report *report) {
    const ql_problem *problem = report->problem;
    size_t parameters = ql_space_parameter_count(problem->space), values = ql_reported_count(problem);
    explorer self = {report,
                     &report->page,
                     problem,
                     parameters < COLUMN_LIMIT ? parameters : COLUMN_LIMIT,
                     values < COLUMN_LIMIT ? values : COLUMN_LIMIT,
                     report->page.html.size,
                     .has_files = ql_folder_has(report->folder, QL_KEPT_FOLDER)};
    double *scratch =
        calloc(ql_trial_sample_count(&report->record->sample) + report->members.count + 1, sizeof *scratch);
    if (!scratch)
        return ql_out_of_memory();
    if (parameters > COLUMN_LIMIT || values > COLUMN_LIMIT)
        ql_page_note(self.page, "Only the first %d parameters and values are shown.", COLUMN_LIMIT);
    ql_page_begin_explorer(self.page);
    put_data(&self, scratch);
    ql_page_end_explorer(self.page);
    ql_status status = ql_writer_status(&self.scratch);
    ql_writer_free(&self.scratch);
    free(scratch);
    return status;
}
