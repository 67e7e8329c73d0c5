#include "deck/readings.h"

#include "deck/own_file.h"

#include <quadlink/internal/settings.h>

typedef struct {
    ql_yaml *file, *pattern;
} reading_keys;

static ql_status read_reading(ql_reading *reading, ql_yaml *node) {
    static const ql_setting table[] = {
        {"file", QL_SETTING_NODE, .offset = offsetof(reading_keys, file)},
        {"pattern", QL_SETTING_NODE, .offset = offsetof(reading_keys, pattern)},
        {0}};
    reading_keys keys = {.pattern = node->kind == QL_YAML_MAP ? NULL : node};
    if (!keys.pattern)
        QL_TRY(ql_settings_read(table, node, &keys));
    if (!keys.pattern || keys.pattern->kind != QL_YAML_SCALAR || !*keys.pattern->text)
        return ql_yaml_fail(keys.pattern ? keys.pattern : node,
                            "read.%.60s needs a pattern in single quotes, as in '%.60s = (\\S+)'",
                            reading->name, reading->name);
    if (keys.file)
        QL_TRY(ql_own_file_name(keys.file, "a file to read", &reading->file));
    ql_status status = ql_pattern_new(keys.pattern->text, &reading->pattern);
    return status == QL_INVALID ? ql_yaml_fail(keys.pattern, "the pattern of %.60s is not valid: %s",
                                               reading->name, ql_error_text())
                                : status;
}

ql_status ql_readings_read(ql_readings *readings, ql_yaml *key) {
    if (key && key->kind != QL_YAML_MAP)
        return ql_yaml_fail(key, "read must be a map from each result to its pattern, as in "
                                 "{gain: 'gain = (\\S+)'}");
    for (size_t i = 0; key && i < key->count; i++) {
        const char *name = key->keys[i]->text;
        bool is_plain = *name;
        for (const char *at = name; *at; at++)
            is_plain &= (unsigned char)*at >= ' ' && *at != 0x7f;
        if (!is_plain)
            return ql_yaml_fail(key->keys[i], "each result in read needs a name that can be printed");
        QL_TRY(ql_list_append(readings, (ql_reading){.name = name}));
        QL_TRY(read_reading(&readings->items[i], key->items[i]));
    }
    return QL_OK;
}

void ql_readings_clear(ql_readings *readings) {
    for (size_t i = 0; i < readings->count; i++) {
        free(readings->items[i].file);
        ql_pattern_free(readings->items[i].pattern);
    }
    ql_list_free(readings);
}
