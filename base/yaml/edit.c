/* Finding and changing a map's entries. */
#include "yaml/diagnose.h"
#include "yaml/tree.h"

#include <quadlink/internal/numeral.h>

#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

ql_status ql_yaml_map(ql_yaml *node, const char *name) {
    if (ql_yaml_is_blank(node)) {
        free(node->text);
        node->text = NULL;
        node->kind = QL_YAML_MAP;
    }
    if (node->kind == QL_YAML_MAP)
        return QL_OK;
    if (node->text && !node->quoted)
        QL_TRY(ql_yaml_check_separator(node, node->text));
    const char *subject = name ? name : "this";
    if (node->kind == QL_YAML_LIST)
        return ql_yaml_fail(node, "%s must be a map of \"key: value\" entries, not a list", subject);
    return ql_yaml_fail(node, "%s must be a map of \"key: value\" entries, not \"%.60s\"", subject,
                        node->text);
}

/* The entry whose key is the first `length` bytes of `key`; `map->count` if there is none. */
static size_t index_of(const ql_yaml *map, const char *key, size_t length) {
    size_t i = 0;
    while (i < map->count && (strncmp(map->keys[i]->text, key, length) != 0 || map->keys[i]->text[length]))
        i++;
    return i;
}

static ql_yaml *find(const ql_yaml *map, const char *key, size_t length) {
    if (!map || map->kind != QL_YAML_MAP)
        return NULL;
    size_t index = index_of(map, key, length);
    return index < map->count ? map->items[index] : NULL;
}

ql_yaml *ql_yaml_get(const ql_yaml *map, const char *key) {
    return find(map, key, strlen(key));
}

size_t ql_listed_count(const ql_yaml *node) {
    return !node ? 0 : node->kind == QL_YAML_LIST ? node->count : 1;
}

ql_yaml *ql_listed_item(const ql_yaml *node, size_t index) {
    return node->kind == QL_YAML_LIST ? node->items[index] : (ql_yaml *)node;
}

/* On the way to a later key, a map in a list goes by its `name`. */
static ql_yaml *find_on_the_way(const ql_yaml *node, const char *key, size_t length) {
    for (size_t i = 0; node && node->kind == QL_YAML_LIST && key[length] == '.' && i < node->count; i++) {
        const ql_yaml *name = ql_yaml_get(node->items[i], "name");
        if (name && name->text && strncmp(name->text, key, length) == 0 && !name->text[length])
            return node->items[i];
    }
    return find(node, key, length);
}

/* Follows the path as far as it exists, short of its last key, and leaves the rest in *path. */
static ql_yaml *follow(ql_yaml *map, const char **path) {
    for (const char *dot; (dot = strchr(*path, '.')); *path = dot + 1) {
        ql_yaml *next = find_on_the_way(map, *path, (size_t)(dot - *path));
        if (!next)
            break;
        map = next;
    }
    return map;
}

static ql_status check_path(const ql_yaml *map, const char *path, const ql_yaml *value) {
    size_t levels = ql_yaml_levels(value);
    const char *key = path;
    for (bool more = true; more; levels++) {
        size_t length = strcspn(key, ".");
        if (length == 0)
            return ql_yaml_fail(value, "\"%.60s\" is not a key, or keys joined by dots", path);
        const ql_yaml *next = find_on_the_way(map, key, length);
        const ql_yaml *example =
            map && map->kind == QL_YAML_LIST && map->count > 0 ? ql_yaml_get(map->items[0], "name") : NULL;
        if (!next && example && example->text)
            return ql_yaml_fail(value,
                                "cannot set %s; give an item's name and then its key, as in %.*s%.60s.KEY",
                                path, (int)(key - path), path, example->text);
        if (!next && map && map->kind != QL_YAML_MAP && !ql_yaml_is_blank(map))
            return ql_yaml_fail(value, "cannot set %s, because %.*s is not a map of keys", path,
                                key == path ? 12 : (int)(key - path - 1),
                                key == path ? "the document" : path);
        map = next;
        more = key[length] == '.';
        key += length + 1;
    }
    if (levels > QL_YAML_LEVEL_LIMIT)
        return ql_yaml_fail(value, "the nesting is deeper than the limit of %d levels", QL_YAML_LEVEL_LIMIT);
    return QL_OK;
}

/* Adds the keys of a path that `map` lacks. They take the value's place. */
static ql_status add(ql_yaml *map, const char *path, ql_yaml *value) {
    ql_yaml *key = ql_yaml_new(QL_YAML_SCALAR, path, value);
    ql_status status = key ? ql_yaml_map(map, NULL) : ql_out_of_memory();
    char *dot = key ? strchr(key->text, '.') : NULL;
    if (status == QL_OK && dot) {
        *dot = '\0';
        ql_yaml *inner = ql_yaml_new(QL_YAML_MAP, NULL, value);
        status = inner ? add(inner, dot + 1, value) : ql_out_of_memory();
        value = inner ? inner : value;
    }
    if (status == QL_OK)
        return ql_yaml_append(map, key, value);
    ql_yaml_free(key);
    ql_yaml_free(value);
    return status;
}

ql_status ql_yaml_put(ql_yaml *map, const char *path, ql_yaml *value) {
    ql_status status = value ? check_path(map, path, value) : ql_out_of_memory();
    if (status != QL_OK) {
        ql_yaml_free(value);
        return status;
    }
    map = follow(map, &path);
    ql_yaml *old = strchr(path, '.') ? NULL : ql_yaml_get(map, path);
    if (!old)
        return add(map, path, value);
    ql_yaml_replace(old, value);
    return QL_OK;
}

ql_status ql_yaml_put_text(ql_yaml *map, const char *path, const char *text) {
    ql_yaml place = {.source = ql_yaml_source_new(path)};
    ql_yaml *value = place.source ? ql_yaml_new(QL_YAML_SCALAR, text, &place) : NULL;
    ql_yaml_source_release(place.source);
    if (value)
        value->quoted = !text[0];
    return ql_yaml_put(map, path, value);
}

/* As vasprintf, but %g writes a point whatever locale the program has chosen. */
static QL_PRINTF(2, 0) int format_portably(char **text, const char *format, va_list arguments) {
    locale_t chosen = uselocale(ql_plain_locale());
    int length = vasprintf(text, format, arguments);
    uselocale(chosen);
    return length;
}

ql_status ql_yaml_default(ql_yaml *map, const char *path, const char *format, ...) {
    const char *rest = path;
    ql_yaml *nearest = follow(map, &rest);
    if (!strchr(rest, '.') && ql_yaml_get(nearest, rest))
        return QL_OK;
    QL_TRY(ql_yaml_map(nearest, NULL));

    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = format_portably(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        return ql_out_of_memory();
    ql_yaml *value = NULL;
    ql_status status = ql_yaml_parse(path, text, (size_t)length, &value);
    free(text);
    QL_TRY(status);
    ql_yaml_move(value, nearest); /* an error about a default points to where the key could be written */
    return ql_yaml_put(map, path, value);
}

bool ql_yaml_is_null(const ql_yaml *value) {
    return value->kind == QL_YAML_SCALAR && !value->quoted &&
           (strcmp(value->text, "null") == 0 || strcmp(value->text, "~") == 0);
}

bool ql_yaml_remove(ql_yaml *map, const char *path) {
    map = follow(map, &path);
    if (strchr(path, '.') || !ql_yaml_get(map, path))
        return false;
    size_t index = index_of(map, path, strlen(path));
    ql_yaml_free(map->keys[index]);
    ql_yaml_free(map->items[index]);
    size_t after = --map->count - index;
    memmove(map->keys + index, map->keys + index + 1, after * sizeof *map->keys);
    memmove(map->items + index, map->items + index + 1, after * sizeof *map->items);
    return true;
}
