#include <quadlink/internal/json.h>

#include <quadlink/internal/error.h>

#include <math.h>
#include <utf8proc.h>

json_t *ql_json_number(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *ql_json_text(const char *text) {
    utf8proc_int32_t character;
    for (const char *at = text; *at;) {
        utf8proc_ssize_t length = utf8proc_iterate((const utf8proc_uint8_t *)at, -1, &character);
        if (length < 0)
            return json_null();
        at += length;
    }
    return json_string(text);
}

json_t *ql_json_lossy_text(const char *text) {
    ql_writer valid = {0};
    utf8proc_int32_t character;
    for (const char *at = text; *at;) {
        utf8proc_ssize_t length = utf8proc_iterate((const utf8proc_uint8_t *)at, -1, &character);
        if (length < 0)
            ql_put_format(&valid, "\uFFFD");
        else
            ql_put_raw(&valid, at, (size_t)length);
        at += length < 0 ? 1 : length;
    }
    json_t *value =
        valid.failed ? NULL : json_stringn(valid.size ? (const char *)valid.data : "", valid.size);
    ql_writer_free(&valid);
    return value;
}

json_t *ql_json_checked(json_t *value, int failed) {
    if (!failed)
        return value;
    json_decref(value);
    return NULL;
}

json_t *ql_json_with(json_t *object, const char *name, json_t *value) {
    return ql_json_checked(object, json_object_set_new(object, name, value));
}

json_t *ql_json_merge(json_t *object, json_t *more) {
    return ql_json_checked(object, json_object_update_new(object, more));
}

static int append(const char *text, size_t size, void *out) {
    ql_put_raw(out, text, size);
    return 0;
}

void ql_put_json(ql_writer *out, const json_t *value, size_t flags) {
    if (json_dump_callback(value, append, out, flags) != 0)
        out->failed = true;
}

ql_status ql_json_file_text(const json_t *document, size_t flags, char **text) {
    ql_writer out = {0};
    /* In ASCII, no name of the user's can carry a control code to the terminal that prints this. */
    ql_put_json(&out, document, JSON_INDENT(2) | JSON_ENSURE_ASCII | flags);
    ql_put_u8(&out, '\n');
    return ql_writer_take_text(&out, text);
}

double ql_json_member_number(const json_t *object, const char *name) {
    const json_t *value = json_object_get(object, name);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *ql_json_member_text(const json_t *object, const char *name) {
    const char *text = json_string_value(json_object_get(object, name));
    return text ? text : "";
}
