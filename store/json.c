#include <quadlink/internal/json.h>

#include <quadlink/internal/error.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

json_t *ql_json_number(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *ql_json_checked(json_t *value, int failed) {
    if (!failed)
        return value;
    json_decref(value);
    return NULL;
}

json_t *ql_json_merge(json_t *object, json_t *more) {
    return ql_json_checked(object, json_object_update_new(object, more));
}

ql_status ql_json_file_text(const json_t *document, size_t flags, char **text) {
    /* In ASCII, no name of the user's can carry a control code to the terminal that prints this. */
    char *dumped = json_dumps(document, JSON_INDENT(2) | JSON_ENSURE_ASCII | flags);
    size_t length = dumped ? strlen(dumped) : 0;
    *text = dumped ? realloc(dumped, length + sizeof "\n") : NULL;
    if (!*text) {
        free(dumped);
        return ql_out_of_memory();
    }
    memcpy(*text + length, "\n", sizeof "\n");
    return QL_OK;
}

double ql_json_member_number(const json_t *object, const char *name) {
    const json_t *value = json_object_get(object, name);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *ql_json_member_text(const json_t *object, const char *name) {
    const char *text = json_string_value(json_object_get(object, name));
    return text ? text : "";
}
