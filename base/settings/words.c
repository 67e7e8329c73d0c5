/* Settings that are not numbers: flags, text, choices and paths. */
#include "settings/values.h"
#include "yaml/tree.h"

#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

ql_status ql_yaml_scalar(const ql_yaml *node, const char *name, const char *kind) {
    if (!node || ql_yaml_is_blank(node))
        return ql_yaml_fail(node, "%s has no value; it must be %s", name, kind);
    if (node->kind != QL_YAML_SCALAR)
        return ql_yaml_fail(node, "%s must be %s, not a %s", name, kind,
                            node->kind == QL_YAML_LIST ? "list" : "map");
    return QL_OK;
}

ql_status ql_yaml_flag(const ql_yaml *node, const char *name, bool *value) {
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
    QL_TRY(ql_yaml_scalar(node, name, "true or false"));
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (strcasecmp(node->text, words[i]) == 0) {
            *value = i % 2;
            return QL_OK;
        }
    return ql_yaml_fail(node, "%s must be true or false, not \"%.60s\"", name, node->text);
}

ql_status ql_yaml_text(const ql_yaml *node, const char *name, const char **value) {
    QL_TRY(ql_yaml_scalar(node, name, "text"));
    *value = node->text;
    return QL_OK;
}

ql_status ql_yaml_choice(const ql_yaml *node, const char *name, const char *const *choices, int *index) {
    QL_TRY(ql_yaml_scalar(node, name, "a name"));
    size_t count = 0;
    for (; choices[count]; count++)
        if (strcmp(node->text, choices[count]) == 0) {
            *index = (int)count;
            return QL_OK;
        }
    ql_yaml_error(node, "unknown %s \"%.60s\"", name, node->text);
    return ql_suggest(node->text, choices, count);
}

static ql_status make_absolute(ql_yaml *node, const char *folder, const char *path) {
    while (strncmp(path, "./", 2) == 0)
        path += 1 + strspn(path + 1, "/");
    ql_writer absolute = {0};
    ql_put_format(&absolute, "%s/%s", strcmp(folder, "/") == 0 ? "" : folder, path);
    char *text;
    QL_TRY(ql_writer_take_text(&absolute, &text));
    free(node->text);
    node->text = text;
    return QL_OK;
}

static ql_status resolve(ql_yaml *node) {
    const char *home = getenv("HOME");
    if (strncmp(node->text, "~/", 2) == 0 && home && home[0] == '/')
        return make_absolute(node, home, node->text + 2);
    if (node->source && node->source->folder)
        return make_absolute(node, node->source->folder, node->text);
    char *working = getcwd(NULL, 0);
    ql_status status = working ? make_absolute(node, working, node->text)
                               : ql_yaml_fail(node, "cannot find the working folder: %m");
    free(working);
    return status;
}

ql_status ql_yaml_path(ql_yaml *node, const char *name, const char **value) {
    QL_TRY(ql_yaml_scalar(node, name, "a path"));
    if (!node->text[0])
        return ql_yaml_fail(node, "%s is empty; it must be a path", name);
    if (node->text[0] != '/')
        QL_TRY(resolve(node));
    *value = node->text;
    return QL_OK;
}
