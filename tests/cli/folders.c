/* Reading and comparing run folders. */
#include "program.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool file_exists(const char *path) {
    return access(path, F_OK) == 0;
}

/* NULL if the folder lacks the file. */
static char *read_if_there(const char *folder, const char *name) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return file_exists(path) ? read_text_file(path) : NULL;
}

char *read_run_file(const char *folder, const char *name) {
    char *text = read_if_there(folder, name);
    if (!text)
        fail_msg("%s has no %s", folder, name);
    return text;
}

json_t *read_result(const char *folder) {
    char *text = read_run_file(folder, "result.json");
    json_t *result = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
    free(text);
    assert_non_null(result);
    return result;
}

static json_t *member_at(json_t *value, const char *path) {
    char copy[128], *rest = copy;
    snprintf(copy, sizeof copy, "%s", path);
    for (const char *name; (name = strsep(&rest, "."));)
        value = json_is_array(value) ? json_array_get(value, strtoul(name, NULL, 10))
                                     : json_object_get(value, name);
    if (!value)
        fail_msg("result.json has no %s", path);
    return value;
}

double result_number(const char *folder, const char *path) {
    json_t *result = read_result(folder), *member = member_at(result, path);
    assert_true(json_is_number(member) || json_is_boolean(member));
    double number = json_is_true(member) ? 1 : json_number_value(member);
    json_decref(result);
    return number;
}

void assert_result_text(const char *folder, const char *path, const char *expected) {
    json_t *result = read_result(folder), *member = member_at(result, path);
    assert_true(json_is_string(member));
    assert_string_equal(json_string_value(member), expected);
    json_decref(result);
}

void drop_last_column(char *table) {
    char *out = table, *last_comma = table;
    for (const char *in = table; *in; in++) {
        if (*in == ',')
            last_comma = out;
        else if (*in == '\n')
            out = last_comma;
        *out++ = *in;
    }
    *out = '\0';
}

static bool same_file(const char *folder, const char *other, const char *name) {
    char *ours = read_if_there(folder, name), *theirs = read_if_there(other, name);
    if (ours && theirs && strcmp(name, "history.csv") == 0) {
        drop_last_column(ours);
        drop_last_column(theirs);
    }
    if (ours && theirs && strcmp(name, "front.csv") == 0 && !strstr(theirs, "id\n"))
        drop_last_column(ours);
    bool same = ours && theirs ? strcmp(ours, theirs) == 0 : ours == theirs;
    free(ours);
    free(theirs);
    return same;
}

const char *result_difference(const char *folder, const char *other) {
    static const char *const members[] = {"best", "generations", "evaluations", NULL};
    static const char *const files[] = {"model.json", "front.csv", "history.csv", NULL};
    const char *difference = NULL;
    json_t *ours = read_result(folder), *theirs = read_result(other);
    if (!json_object_get(json_object_get(theirs, "best"), "id")) {
        json_object_del(json_object_get(ours, "best"), "id");
        json_object_del(json_object_get(ours, "best"), "notes");
    }
    for (const char *const *name = members; *name && !difference; name++)
        if (!json_equal(member_at(ours, *name), member_at(theirs, *name)))
            difference = *name;
    for (const char *const *name = files; *name && !difference; name++)
        if (!same_file(folder, other, *name))
            difference = *name;
    json_decref(ours);
    json_decref(theirs);
    return difference;
}

void assert_same_result(const char *folder, const char *other) {
    const char *difference = result_difference(folder, other);
    if (difference)
        fail_msg("%s and %s differ in %s", folder, other, difference);
}
