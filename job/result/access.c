/* Reading a result. */
#include "result/result.h"

#include <math.h>
#include <stdlib.h>

static json_t *child_of(const json_t *parent, const char *name, size_t length) {
    if (!json_is_array(parent))
        return json_object_getn(parent, name, length);
    bool digits = length > 0 && strspn(name, "0123456789") == length;
    return digits ? json_array_get(parent, strtoul(name, NULL, 10)) : NULL;
}

static const json_t *find(const ql_result *result, const char *path) {
    const json_t *value = result->document;
    for (;;) {
        size_t length = strcspn(path, ".");
        value = child_of(value, path, length);
        if (!value || !path[length])
            return value;
        path += length + 1;
    }
}

double ql_result_number(const ql_result *result, const char *path) {
    const json_t *value = find(result, path);
    if (json_is_boolean(value))
        return json_is_true(value);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *ql_result_text(const ql_result *result, const char *path) {
    return json_string_value(find(result, path));
}

size_t ql_result_count(const ql_result *result, const char *path) {
    const json_t *value = find(result, path);
    return json_is_array(value) ? json_array_size(value) : json_object_size(value);
}

const char *ql_result_json(const ql_result *result) {
    return result->json;
}

const char *ql_result_model(const ql_result *result) {
    return result->model;
}

const char *ql_result_front(const ql_result *result) {
    return result->front;
}

const char *ql_result_folder(const ql_result *result) {
    return result->folder;
}

void ql_result_free(ql_result *result) {
    if (!result)
        return;
    json_decref(result->document);
    free(result->json);
    free(result->model);
    free(result->front);
    ql_writer_free(&result->members);
    ql_list_free(&result->member_starts);
    free(result->folder);
    free(result);
}

const json_t *ql_result_document(const ql_result *result) {
    return result->document;
}
