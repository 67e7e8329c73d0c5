/* The list of shapes, and the reading of short forms. */
#include <quadlink/internal/shape.h>

#include <quadlink/internal/settings.h>
#include <stdio.h>

static const ql_shape *const shapes[] = {
    &ql_shape_tree, &ql_shape_binary, &ql_shape_chain,     &ql_shape_ring,
    &ql_shape_mesh, &ql_shape_torus,  &ql_shape_hypercube,
};
enum { SHAPE_COUNT = sizeof shapes / sizeof *shapes };

int ql_scan_count(const char **text) {
    const char *at = *text + strspn(*text, " ");
    int count = -1;
    for (; *at >= '0' && *at <= '9'; at++)
        if (count < 100000000)
            count = (count < 0 ? 0 : 10 * count) + (*at - '0');
    *text = at + strspn(at, " ");
    return count;
}

static const ql_shape *shape_of(const char *text) {
    size_t length = strcspn(text, ":");
    for (size_t i = 0; i < SHAPE_COUNT; i++)
        if (strlen(shapes[i]->name) == length && strncmp(text, shapes[i]->name, length) == 0)
            return shapes[i];
    return NULL;
}

bool ql_form_is_known(const char *text) {
    return shape_of(text) != NULL;
}

static ql_status refuse_shape(const ql_yaml *place, const char *text) {
    const char *names[SHAPE_COUNT];
    for (size_t i = 0; i < SHAPE_COUNT; i++)
        names[i] = shapes[i]->name;
    char word[64];
    snprintf(word, sizeof word, "%s", text);
    word[strcspn(word, ":")] = '\0';
    ql_yaml_error(place, "unknown shape \"%s\"", word);
    return ql_suggest(word, names, SHAPE_COUNT);
}

static bool skip(const char **text, const char *word) {
    bool found = strncmp(*text, word, strlen(word)) == 0;
    *text += found ? strlen(word) : 0;
    return found;
}

static bool scan_numbers(const char *text, ql_form *form) {
    if (!skip(&text, ":"))
        return false;
    for (int axis = 0; axis < form->shape->axes; axis++) {
        if (axis > 0 && !skip(&text, "x") && !skip(&text, "X") && !skip(&text, "×"))
            return false;
        form->size[axis] = ql_scan_count(&text);
        if (form->size[axis] < 0)
            return false;
    }
    return *text == '\0';
}

ql_status ql_form_parse(const ql_yaml *place, const char *text, ql_form *form) {
    const ql_shape *shape = shape_of(text);
    if (!shape)
        return refuse_shape(place, text);
    *form = (ql_form){shape, {-1, -1}};
    if (!scan_numbers(text + strlen(shape->name), form))
        return ql_yaml_fail(place, "cannot read the size in \"%.60s\"; write it as in %s:%s", text,
                            shape->name, shape->example);
    for (int axis = 0; axis < shape->axes; axis++) {
        if (form->size[axis] < shape->least)
            return ql_yaml_fail(place, "%.60s has no nodes; its size must be at least %d", text,
                                shape->least);
        if (shape->most && form->size[axis] > shape->most)
            return ql_yaml_fail(place, "%.60s %s; the largest is %s:%d", text, shape->reason, shape->name,
                                shape->most);
    }
    if (shape->node_count(form) > QL_NODE_LIMIT)
        return ql_yaml_fail(place, "%.60s has more than the limit of %d nodes", text, QL_NODE_LIMIT);
    return QL_OK;
}
