#include "checkpoint/same_job.h"

#include "checkpoint/file.h"
#include "checkpoint/inputs.h"
#include <quadlink/internal/folder.h>

/* The keys that cannot change the result, and those that only say where it ends. */
static const char *const free_keys[] = {"stop",
                                        "topology",
                                        "search.shares",
                                        "search.shipping",
                                        "fitness.timeout",
                                        "fitness.retries",
                                        "fitness.steps.timeout",
                                        "fitness.steps.retries",
                                        "fitness.patience",
                                        "fitness.keep_best",
                                        "fitness.in_place"};

ql_status ql_stored_job_read(const char *folder, const ql_writer *checkpoint, ql_stored_job *stored) {
    char path[PATH_MAX];
    QL_TRY(ql_folder_path(path, folder, QL_JOB_FILE));
    ql_reader in = ql_section_find(ql_checkpoint_sections(checkpoint), QL_SECTION_JOB);
    stored->text = ql_get_text(&in);
    const char *given = ql_get_text(&in);
    stored->former_digest = ql_get_u64(&in);
    QL_TRY(ql_reader_status(&in, "the checkpoint"));
    QL_TRY(ql_yaml_parse(path, stored->text, strlen(stored->text), &stored->document));
    /* A run from before this key saved the model that it scored. */
    if (ql_yaml_get(stored->document, "network"))
        QL_TRY(ql_yaml_default(stored->document, "network.refit", "false"));
    /* A run from before this key learnt from its table as it stood, and its weights fit no other reading. */
    if (ql_yaml_get(stored->document, "network"))
        QL_TRY(ql_yaml_default(stored->document, "network.literal", "true"));
    return ql_yaml_parse(path, given, strlen(given), &stored->given);
}

void ql_stored_job_clear(ql_stored_job *stored) {
    ql_yaml_free(stored->document);
    ql_yaml_free(stored->given);
    *stored = (ql_stored_job){0};
}

static bool same_order(const ql_yaml *a, const ql_yaml *b) {
    for (size_t i = 0; i < a->count && i < b->count; i++)
        if (strcmp(a->keys[i]->text, b->keys[i]->text) != 0)
            return false;
    return true;
}

/* Two jobs mostly list their keys alike, which spares a search among thousands of parameters. */
static const ql_yaml *member(const ql_yaml *map, const char *name, size_t likely) {
    bool there =
        map && map->kind == QL_YAML_MAP && likely < map->count && strcmp(map->keys[likely]->text, name) == 0;
    return there ? map->items[likely] : ql_yaml_get(map, name);
}

static bool same_value(const ql_yaml *a, const ql_yaml *b) {
    if (!a || !b || a->kind != b->kind || a->count != b->count)
        return a == b;
    if (a->kind == QL_YAML_SCALAR)
        return strcmp(a->text, b->text) == 0;
    for (size_t i = 0; i < a->count; i++)
        if (!same_value(a->items[i], a->kind == QL_YAML_MAP ? member(b, a->keys[i]->text, i) : b->items[i]))
            return false;
    return true;
}

bool ql_stored_job_stops_alike(const ql_stored_job *stored, const ql_job *job) {
    return same_value(ql_yaml_get(stored->document, "stop"), ql_yaml_get(job->document, "stop"));
}

/* One key in both jobs, with its defaults and as it was given. Each is NULL where it is absent. */
typedef struct {
    const ql_yaml *stored, *stored_given, *ours, *ours_given;
} place;

typedef struct {
    const char *folder;
    ql_job *job;
    ql_reader stored_inputs, inputs;
    ql_writer key; /* the dotted path of the place in hand */
    bool amended;  /* the job has been given a stored default */
} comparison;

/* A short form gives every key that it stands for. */
static const ql_yaml *given_member(const ql_yaml *given, const char *name, size_t likely) {
    bool short_form = given && given->kind != QL_YAML_MAP && (!given->text || *given->text);
    return short_form ? given : member(given, name, likely);
}

static bool is_free(const comparison *self, const char *key) {
    for (size_t i = 0; i < sizeof free_keys / sizeof *free_keys; i++)
        if (strcmp(key, free_keys[i]) == 0)
            return true;
    if (strcmp(key, "search.parallel") == 0)
        return ql_job_goes_singly(self->job) && self->job->method->window == 0;
    return ql_inputs_have(self->stored_inputs, key) && ql_inputs_have(self->inputs, key);
}

static void put_value(ql_writer *out, const ql_yaml *value) {
    enum { MOST_ITEMS = 8 };
    if (!value || value->kind != QL_YAML_LIST) {
        ql_put_format(out, "%s", !value ? "absent" : value->text ? value->text : "a map");
        return;
    }
    ql_put_format(out, "[");
    for (size_t i = 0; i < value->count && i < MOST_ITEMS; i++) {
        ql_put_format(out, "%s", i > 0 ? ", " : "");
        put_value(out, value->items[i]);
    }
    ql_put_format(out, "%s]", value->count > MOST_ITEMS ? ", ..." : "");
}

static ql_status refuse(const comparison *self, const char *difference) {
    return ql_fail(QL_INVALID,
                   "%s holds a different job: %s. That would change the result, so a resumed run may change "
                   "only stop.*, topology, search.shares, search.shipping, fitness.timeout, "
                   "fitness.retries, those two of a step, fitness.patience, fitness.keep_best and "
                   "fitness.in_place; start a "
                   "new run in another folder, where search.known can take over this one's results",
                   self->folder, difference);
}

static ql_status refuse_value(const comparison *self, const place *at) {
    ql_writer text = {0};
    ql_put_format(&text, "%s is ", ql_writer_text(&self->key));
    put_value(&text, at->stored);
    ql_put_format(&text, " there, and ");
    put_value(&text, at->ours);
    ql_put_format(&text, " here");
    ql_status status = text.failed ? ql_out_of_memory() : refuse(self, ql_writer_text(&text));
    ql_writer_free(&text);
    return status;
}

static ql_status compare_maps(comparison *self, const place *at);

/* The keys of each step are compared as fitness.steps.KEY. None of them has a stored default. */
static ql_status compare_steps(comparison *self, const ql_yaml *stored, const ql_yaml *ours) {
    for (size_t i = 0; i < ours->count; i++) {
        const ql_yaml *old = stored->items[i], *now = ours->items[i];
        ql_status status = compare_maps(self, &(place){old, old, now, now});
        if (status != QL_OK)
            return status == QL_INVALID
                       ? ql_fail(status, "step %s: %s", ql_yaml_get(now, "name")->text, ql_error_text())
                       : status;
    }
    return QL_OK;
}

static ql_status compare(comparison *self, const place *at) {
    const char *key = ql_writer_text(&self->key);
    if (is_free(self, key) || same_value(at->stored, at->ours))
        return QL_OK;
    if (at->stored && at->ours && at->stored->kind == QL_YAML_MAP && at->ours->kind == QL_YAML_MAP)
        return compare_maps(self, at);
    if (strcmp(key, "fitness.steps") == 0 && at->stored && at->ours && at->stored->count == at->ours->count)
        return compare_steps(self, at->stored, at->ours);
    if (at->stored_given || at->ours_given)
        return refuse_value(self, at);
    if (!at->stored)
        return QL_OK; /* a key that the release which began the run did not have */
    self->amended = true;
    ql_yaml *value = ql_yaml_copy(at->stored);
    return value ? ql_yaml_put(self->job->written, key, value) : ql_out_of_memory();
}

static ql_status compare_member(comparison *self, const place *at, const char *name, size_t likely) {
    size_t length = self->key.size;
    ql_put_format(&self->key, "%s%s", length ? "." : "", name);
    QL_TRY(ql_writer_status(&self->key));
    place inner = {member(at->stored, name, likely), given_member(at->stored_given, name, likely),
                   member(at->ours, name, likely), given_member(at->ours_given, name, likely)};
    ql_status status = compare(self, &inner);
    self->key.size = length;
    return status;
}

static ql_status compare_maps(comparison *self, const place *at) {
    for (size_t i = 0; i < at->ours->count; i++)
        QL_TRY(compare_member(self, at, at->ours->keys[i]->text, i));
    for (size_t i = 0; i < at->stored->count; i++)
        if (!member(at->ours, at->stored->keys[i]->text, i))
            QL_TRY(compare_member(self, at, at->stored->keys[i]->text, i));
    return QL_OK;
}

ql_status ql_stored_job_match(const ql_stored_job *stored, const char *folder, ql_job *job,
                              ql_reader stored_inputs, ql_reader inputs) {
    comparison self = {.folder = folder, .job = job, .stored_inputs = stored_inputs, .inputs = inputs};
    /* Amending the job as written must not disturb the comparison. */
    ql_yaml *written = ql_yaml_copy(job->written);
    ql_status status =
        written ? compare_maps(&self, &(place){stored->document, stored->given, job->document, written})
                : ql_out_of_memory();
    ql_yaml_free(written);
    ql_writer_free(&self.key);

    /* Their order is the order of the genes. */
    const ql_yaml *theirs = ql_yaml_get(stored->document, "parameters");
    const ql_yaml *ours = ql_yaml_get(job->document, "parameters");
    if (status == QL_OK && theirs && ours && !same_order(theirs, ours))
        status = refuse(&self, "its parameters are in another order");
    if (self.amended)
        ql_job_uncheck(job);
    return status == QL_OK ? ql_job_check(job) : status;
}
