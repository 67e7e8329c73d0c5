#include "yaml/tree.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

ql_yaml_source *ql_yaml_source_new(const char *name) {
    size_t size = strlen(name) + 1;
    ql_yaml_source *source = malloc(sizeof *source + size);
    if (!source)
        return NULL;
    atomic_init(&source->references, 1);
    source->folder = NULL;
    memcpy(source->name, name, size);
    return source;
}

static const ql_yaml_source *hold_source(const ql_yaml_source *source) {
    if (source)
        atomic_fetch_add(&((ql_yaml_source *)source)->references, 1);
    return source;
}

void ql_yaml_source_release(const ql_yaml_source *source) {
    ql_yaml_source *owned = (ql_yaml_source *)source;
    if (owned && atomic_fetch_sub(&owned->references, 1) == 1) {
        free(owned->folder);
        free(owned);
    }
}

void ql_yaml_move(ql_yaml *node, const ql_yaml *place) {
    const ql_yaml_source *old = node->source;
    node->source = hold_source(place->source);
    node->line = place->line;
    node->column = place->column;
    ql_yaml_source_release(old);
    for (size_t i = 0; i < node->count; i++) {
        ql_yaml_move(node->items[i], place);
        if (node->keys)
            ql_yaml_move(node->keys[i], place);
    }
}

ql_yaml *ql_yaml_new(ql_yaml_kind kind, const char *text, const ql_yaml *place) {
    ql_yaml *node = malloc(sizeof *node);
    char *copy = text ? strdup(text) : NULL;
    if (!node || (text && !copy)) {
        free(node);
        free(copy);
        return NULL;
    }
    *node = (ql_yaml){.kind = kind, .text = copy};
    ql_yaml_move(node, place);
    return node;
}

/* An array's capacity is its count rounded up to a power of two, so it needs no field. */
static bool make_room(ql_yaml ***array, size_t count) {
    if (count & (count - 1))
        return true;
    ql_yaml **larger = reallocarray(*array, count ? 2 * count : 1, sizeof *larger);
    if (larger)
        *array = larger;
    return larger != NULL;
}

ql_status ql_yaml_append(ql_yaml *parent, ql_yaml *key, ql_yaml *value) {
    bool is_map = parent->kind == QL_YAML_MAP;
    if (!value || !make_room(&parent->items, parent->count) ||
        (is_map && (!key || !make_room(&parent->keys, parent->count)))) {
        ql_yaml_free(key);
        ql_yaml_free(value);
        return ql_out_of_memory();
    }
    if (is_map)
        parent->keys[parent->count] = key;
    else
        ql_yaml_free(key);
    parent->items[parent->count++] = value;
    return QL_OK;
}

ql_yaml *ql_yaml_copy(const ql_yaml *node) {
    ql_yaml *copy = ql_yaml_new(node->kind, node->text, node);
    if (!copy)
        return NULL;
    copy->quoted = node->quoted;
    for (size_t i = 0; i < node->count; i++) {
        ql_yaml *key = node->keys ? ql_yaml_copy(node->keys[i]) : NULL;
        if (ql_yaml_append(copy, key, ql_yaml_copy(node->items[i])) != QL_OK) {
            ql_yaml_free(copy);
            return NULL;
        }
    }
    return copy;
}

void ql_yaml_free(ql_yaml *root) {
    if (!root)
        return;
    for (size_t i = 0; i < root->count; i++) {
        ql_yaml_free(root->items[i]);
        if (root->keys)
            ql_yaml_free(root->keys[i]);
    }
    ql_yaml_source_release(root->source);
    free(root->items);
    free(root->keys);
    free(root->text);
    free(root);
}

void ql_yaml_replace(ql_yaml *node, ql_yaml *value) {
    ql_yaml old = *node;
    *node = *value;
    *value = old;
    ql_yaml_free(value);
}

size_t ql_yaml_levels(const ql_yaml *node) {
    size_t below = 0;
    for (size_t i = 0; i < node->count; i++) {
        size_t levels = ql_yaml_levels(node->items[i]);
        below = levels > below ? levels : below;
    }
    return below + (node->kind != QL_YAML_SCALAR);
}

size_t ql_yaml_bulk(const ql_yaml *node) {
    size_t bulk = node->text ? strlen(node->text) + 1 : 2;
    for (size_t i = 0; i < node->count; i++)
        bulk += ql_yaml_bulk(node->items[i]) + (node->keys ? ql_yaml_bulk(node->keys[i]) : 0);
    return bulk;
}

void ql_yaml_error(const ql_yaml *node, const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        ql_error_constant("out of memory");
        return;
    }
    if (!node || !node->source)
        ql_error_format("%s", text);
    else if (node->line)
        ql_error_format("%s:%u:%u: %s", node->source->name, node->line, node->column, text);
    else
        ql_error_format("%s: %s", node->source->name, text);
    free(text);
}
