/* A job as the user writes it: loading it, overriding its keys, and freeing it. */
#include <quadlink/internal/job.h>

#include <quadlink/internal/wiring.h>

#include <stdlib.h>
#include <string.h>

/* Takes the document over, even on failure. */
static ql_status adopt_document(const char *name, ql_yaml *document, ql_job **made) {
    ql_status status = ql_yaml_map(document, "a job");
    if (status != QL_OK) {
        ql_yaml_free(document);
        return status;
    }
    ql_job *job = calloc(1, sizeof *job);
    if (!job || !(job->name = strdup(name))) {
        free(job);
        ql_yaml_free(document);
        return ql_out_of_memory();
    }
    job->written = document;
    *made = job;
    return QL_OK;
}

ql_status ql_job_load(const char *path, ql_job **job) {
    *job = NULL;
    ql_yaml *document = NULL;
    QL_TRY(ql_yaml_load(path, &document));
    return adopt_document(path, document, job);
}

ql_status ql_job_parse(const char *name, const char *yaml, ql_job **job) {
    *job = NULL;
    ql_yaml *document = NULL;
    QL_TRY(ql_yaml_parse(name, yaml, strlen(yaml), &document));
    return adopt_document(name, document, job);
}

void ql_job_uncheck(ql_job *job) {
    free(job->description);
    ql_topology_free(job->topology);
    ql_writer_free(&job->start_note);
    ql_writer_free(&job->table_text);
    job->phase = 0;
    ql_points_clear(&job->known);
    job->fits_parallel = false;
    job->most_under_way = 0;
    ql_method_free(job->method);
    ql_trainer_free(job->trainer);
    ql_problem_free(job->problem);
    ql_yaml_free(job->document);
    job->description = NULL;
    job->topology = NULL;
    job->method = NULL;
    job->trainer = NULL;
    job->problem = NULL;
    job->document = NULL;
}

void ql_job_free(ql_job *job) {
    if (!job)
        return;
    ql_folder_close(&job->claimed);
    ql_job_uncheck(job);
    ql_yaml_free(job->written);
    free(job->name);
    free(job);
}

/* Turns a topology that is a short form or a file's name into the map that it stands for. */
static ql_status expand_topology(ql_yaml *document) {
    ql_yaml *node = ql_yaml_get(document, "topology");
    if (!node || node->kind != QL_YAML_SCALAR || !*node->text)
        return QL_OK;
    ql_topology *topology = NULL;
    QL_TRY(ql_topology_read(node, &topology));
    ql_topology_free(topology);
    if (node->kind == QL_YAML_MAP)
        return QL_OK;
    ql_yaml *shape = ql_yaml_copy(node);
    if (!shape)
        return ql_out_of_memory();
    ql_yaml_remove(document, "topology");
    return ql_yaml_put(document, "topology.shape", shape);
}

static const ql_yaml *member(const ql_yaml *parent, const char *name, size_t length) {
    if (parent->kind == QL_YAML_LIST && length > 0 && strspn(name, "0123456789") == length) {
        size_t index = strtoul(name, NULL, 10);
        return index < parent->count ? parent->items[index] : NULL;
    }
    for (size_t i = 0; parent->kind == QL_YAML_MAP && i < parent->count; i++)
        if (strncmp(parent->keys[i]->text, name, length) == 0 && !parent->keys[i]->text[length])
            return parent->items[i];
    return NULL;
}

const char *ql_job_get(const ql_job *job, const char *key) {
    const ql_yaml *node = job->document ? job->document : job->written;
    for (;;) {
        size_t length = strcspn(key, ".");
        /* A parameter's name may have dots of its own. */
        while (key[length] && !member(node, key, length))
            length += 1 + strcspn(key + length + 1, ".");
        node = member(node, key, length);
        if (!node)
            return NULL;
        if (!key[length])
            return node->text ? node->text : "";
        key += length + 1;
    }
}

/* Takes the value over, even on failure. */
static ql_status store(ql_job *job, const char *key, ql_yaml *value) {
    ql_job_uncheck(job);
    ql_status status =
        strncmp(key, "topology.", strlen("topology.")) == 0 ? expand_topology(job->written) : QL_OK;
    if (status == QL_OK)
        return ql_yaml_put(job->written, key, value);
    ql_yaml_free(value);
    return status;
}

/* Removing a key that is not there is refused, since it is most likely misspelt. */
static ql_status remove_key(ql_job *job, const char *key, const char *origin) {
    ql_job_uncheck(job);
    if (!ql_job_get(job, key))
        return ql_fail(QL_INVALID, "%s: the job has no %s to remove", origin, key);
    ql_yaml_remove(job->written, key);
    if (ql_job_get(job, key))
        return ql_fail(QL_INVALID, "%s: an item cannot be removed; set the whole list", origin);
    return QL_OK;
}

ql_status ql_job_set(ql_job *job, const char *key, const char *yaml, const char *origin) {
    origin = origin ? origin : key;
    if (!yaml[strspn(yaml, " \t\r\n")])
        return ql_fail(QL_INVALID, "%s: the value is missing; give one, or null for the default", origin);
    ql_yaml *value = NULL;
    QL_TRY(ql_yaml_parse(origin, yaml, strlen(yaml), &value));
    if (!ql_yaml_is_null(value))
        return store(job, key, value);
    ql_yaml_free(value);
    return remove_key(job, key, origin);
}

static ql_status replace_text(ql_yaml *scalar, const char *text) {
    char *copy = strdup(text);
    if (!copy)
        return ql_out_of_memory();
    free(scalar->text);
    scalar->text = copy;
    scalar->quoted = !*text;
    return QL_OK;
}

/* Parses a skeleton with a scalar for each text, which gives the nodes their origin, then fills it in. */
static ql_status store_texts(ql_job *job, const char *key, const char *skeleton, size_t skeleton_size,
                             const char *const *texts, const char *origin) {
    ql_yaml *value = NULL;
    QL_TRY(ql_yaml_parse(origin ? origin : key, skeleton, skeleton_size, &value));
    ql_status status = value->kind == QL_YAML_SCALAR ? replace_text(value, texts[0]) : QL_OK;
    for (size_t i = 0; i < value->count && status == QL_OK; i++)
        status = replace_text(value->items[i], texts[i]);
    if (status != QL_OK) {
        ql_yaml_free(value);
        return status;
    }
    return store(job, key, value);
}

ql_status ql_job_set_text(ql_job *job, const char *key, const char *text, const char *origin) {
    return store_texts(job, key, "x", 1, &text, origin);
}

ql_status ql_job_set_list(ql_job *job, const char *key, const char *const *texts, size_t count,
                          const char *origin) {
    ql_writer skeleton = {0};
    ql_put_u8(&skeleton, '[');
    for (size_t i = 0; i < count; i++)
        ql_put_raw(&skeleton, "x, ", 3);
    ql_put_u8(&skeleton, ']');
    ql_status status = ql_writer_status(&skeleton);
    if (status == QL_OK)
        status = store_texts(job, key, ql_writer_text(&skeleton), skeleton.size, texts, origin);
    ql_writer_free(&skeleton);
    return status;
}

ql_status ql_job_set_fitness(ql_job *job, ql_fitness_function *fitness, void *context) {
    if (!fitness)
        return ql_fail(QL_MISUSE, "ql_job_set_fitness: the function is NULL");
    job->callback = (ql_fitness_callback){fitness, context};
    return ql_job_set(job, "fitness.callback", "true", "ql_job_set_fitness");
}

/* The rest of the job treats the rows as it does standard input, which has no file either. */
ql_status ql_job_set_data(ql_job *job, const ql_model_data *data) {
    if (!data || !data->columns || !data->values)
        return ql_fail(QL_MISUSE, "ql_job_set_data: the data, its columns or its values are NULL");
    job->data = *data;
    return ql_job_set_text(job, "network.data", "-", "ql_job_set_data");
}
