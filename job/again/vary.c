/* The candidate is written as a table's row, whose cells are replaced and read again. */
#include "again/again.h"

#include <quadlink/internal/constraints.h>

#include <ctype.h>

typedef struct {
    ql_writer text;
    const char *assignment; /* the last that set it, or NULL */
} setting;

typedef struct {
    const ql_space *space;
    size_t count;
    const char **names; /* these three have an item for each parameter */
    setting *settings;
    ql_cell *cells;
    ql_blob *genome;
} varying;

static bool is_named(const char *assignment, size_t length, const char *name) {
    return strlen(name) == length && strncmp(assignment, name, length) == 0;
}

bool ql_sets_job_key(const ql_job *job, const char *assignment) {
    const ql_yaml *parameters = ql_yaml_get(job->written, "parameters");
    for (size_t i = 0; parameters && parameters->kind == QL_YAML_MAP && i < parameters->count; i++)
        if (is_named(assignment, strcspn(assignment, "="), parameters->keys[i]->text))
            return false;
    return strncmp(assignment, "fitness.", strlen("fitness.")) == 0 ||
           strncmp(assignment, "search.start", strlen("search.start")) == 0;
}

static bool is_number(const char *word, const void *notation, double *number) {
    (void)notation;
    return ql_yaml_real(&(ql_yaml){.text = (char *)word}, "a value", number) == QL_OK;
}

static ql_status refuse(const char *assignment) {
    return ql_fail(QL_INVALID, "--set %.100s: %s", assignment, ql_error_text());
}

static size_t find_parameter(const varying *self, const char *assignment, size_t length) {
    size_t place = 0;
    while (place < self->count && !is_named(assignment, length, self->names[place]))
        place++;
    return place;
}

/* A list may be written with brackets and commas, unless those belong to the value, as a choice's may. */
static void set_whole(varying *self, size_t parameter, const char *value) {
    ql_writer *text = &self->settings[parameter].text;
    size_t first, genes;
    ql_space_parameter_genes(self->space, parameter, &first, &genes);
    memset(self->genome->data, 0, self->genome->size);
    bool as_it_is = (genes == 1 && *value != '[') ||
                    ql_space_parse(self->space, parameter, &(ql_cell){value, is_number, NULL},
                                   self->genome->data) == QL_OK;
    text->size = 0;
    ql_put_format(text, "%s", as_it_is ? value : "");
    for (size_t length; !as_it_is && *(value += strspn(value, "[], ")); value += length) {
        length = strcspn(value, "[], ");
        ql_put_format(text, "%s%.*s", text->size ? " " : "", (int)length, value);
    }
}

static ql_status set_item(setting *list, size_t wanted, const char *value) {
    ql_writer text = {0};
    size_t count = 0;
    for (const char *item = ql_writer_text(&list->text); *(item += strspn(item, " ")); count++) {
        size_t length = strcspn(item, " ");
        ql_put_format(&text, "%s%.*s", count ? " " : "", (int)(count == wanted ? strlen(value) : length),
                      count == wanted ? value : item);
        item += length;
    }
    ql_writer_free(&list->text);
    list->text = text;
    return wanted < count ? QL_OK
                          : ql_fail(QL_INVALID, "the parameter has %zu value%s, counted from 0", count,
                                    count == 1 ? "" : "s");
}

static ql_status refuse_name(const varying *self, const char *assignment, size_t length) {
    char name[128];
    snprintf(name, sizeof name, "%.*s", (int)length, assignment);
    ql_error_format("the job has no parameter \"%s\"", name);
    return ql_suggest(name, self->names, self->count);
}

static ql_status assign(varying *self, const char *assignment) {
    size_t length = strcspn(assignment, "="), parameter = find_parameter(self, assignment, length);
    const char *value = assignment + length + 1, *bracket = memrchr(assignment, '[', length);
    if (!assignment[length])
        return ql_fail(QL_INVALID, "write NAME=VALUE, with no space around the =");
    if (parameter < self->count) {
        set_whole(self, parameter, value);
    } else {
        char *end = NULL;
        size_t item = bracket && isdigit((unsigned char)bracket[1]) ? strtoul(bracket + 1, &end, 10) : 0;
        if (end && strncmp(end, "]=", 2) == 0)
            length = (size_t)(bracket - assignment);
        if ((parameter = find_parameter(self, assignment, length)) == self->count)
            return refuse_name(self, assignment, length);
        QL_TRY(set_item(&self->settings[parameter], item, value));
    }
    self->settings[parameter].assignment = assignment;
    return QL_OK;
}

static ql_status read_row(varying *self) {
    for (size_t i = 0; i < self->count; i++) {
        QL_TRY(ql_writer_status(&self->settings[i].text));
        self->cells[i] = (ql_cell){ql_writer_text(&self->settings[i].text), is_number, NULL};
    }
    size_t refused = 0;
    ql_status status = ql_space_parse_row(self->space, self->cells, self->genome->data, &refused);
    if (status == QL_INVALID && self->settings[refused].assignment)
        return refuse(self->settings[refused].assignment);
    if (status == QL_INVALID)
        return ql_fail(QL_INVALID, "the parameter \"%s\" now applies, and has no value; add --set %s=VALUE",
                       self->names[refused], self->names[refused]);
    QL_TRY(status);
    for (size_t i = 0; i < self->count; i++)
        if (self->settings[i].assignment && !ql_space_is_active(self->space, i, self->genome->data))
            return ql_fail(
                QL_INVALID,
                "--set %.100s: the parameter does not apply to this candidate; also set those that "
                "its when: names",
                self->settings[i].assignment);
    return QL_OK;
}

static ql_status vary(varying *self, const ql_job *job, const char *const *assignments, size_t count,
                      const ql_blob *original) {
    if (!self->names || !self->settings || !self->cells || !self->genome)
        return ql_out_of_memory();
    for (size_t i = 0; i < self->count; i++) {
        self->names[i] = ql_space_parameter_name(self->space, i);
        ql_space_put_text(self->space, i, original->data, &self->settings[i].text);
        ql_put_u8(&self->settings[i].text, 0);
        QL_TRY(ql_writer_status(&self->settings[i].text));
    }
    for (size_t i = 0; i < count; i++)
        if (!ql_sets_job_key(job, assignments[i]) && assign(self, assignments[i]) != QL_OK)
            return refuse(assignments[i]);
    QL_TRY(read_row(self));
    return ql_known_check(job->problem, self->genome->data) == QL_OK
               ? QL_OK
               : ql_fail(QL_INVALID, "--set: %s", ql_error_text());
}

ql_status ql_vary_candidate(const ql_job *job, const char *const *assignments, size_t count,
                            ql_blob **genome) {
    bool any = false;
    for (size_t i = 0; i < count; i++)
        any |= !ql_sets_job_key(job, assignments[i]);
    if (!any)
        return QL_OK;
    size_t parameters = ql_space_parameter_count(job->problem->space);
    varying self = {job->problem->space,
                    parameters,
                    (const char **)calloc(parameters, sizeof(char *)),
                    calloc(parameters, sizeof(setting)),
                    calloc(parameters, sizeof(ql_cell)),
                    ql_blob_new(job->problem->genome_size)};
    ql_status status = vary(&self, job, assignments, count, *genome);
    ql_blob_release(status == QL_OK ? *genome : self.genome);
    if (status == QL_OK)
        *genome = self.genome;
    for (size_t i = 0; self.settings && i < parameters; i++)
        ql_writer_free(&self.settings[i].text);
    free((void *)self.names);
    free(self.settings);
    free(self.cells);
    return status;
}
