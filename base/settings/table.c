/* Checking a map against a table of settings. */
#include "settings/values.h"
#include "yaml/diagnose.h"
#include "yaml/tree.h"

#include <stdlib.h>

static ql_status refuse_key(const ql_setting *table, size_t count, const ql_yaml *key, const ql_yaml *value) {
    /* Inside braces, `key:value` and the 5 of `key: 0,5` each read as a key with no value. */
    if (ql_yaml_is_blank(value)) {
        QL_TRY(ql_yaml_check_separator(key, key->text));
        if (key->text[0] >= '0' && key->text[0] <= '9')
            return ql_yaml_fail(key,
                                "the comma before \"%.60s\" ends a value; write a decimal point instead of "
                                "a comma, and no commas between thousands",
                                key->text);
    }
    const char **names = calloc(count + 1, sizeof *names);
    if (!names)
        return ql_out_of_memory();
    for (size_t i = 0; i < count; i++)
        names[i] = table[i].name;
    ql_yaml_error(key, "unknown key \"%.60s\"", key->text);
    ql_status status = ql_suggest(key->text, names, count);
    free(names);
    return status;
}

static ql_status check_keys(const ql_setting *table, const ql_yaml *map) {
    for (size_t i = 0; i < map->count; i++) {
        const ql_setting *setting = table;
        while (setting->name && strcmp(setting->name, map->keys[i]->text) != 0)
            setting++;
        if (!setting->name)
            return refuse_key(table, (size_t)(setting - table), map->keys[i], map->items[i]);
    }
    return QL_OK;
}

static bool has_range(const ql_setting *setting) {
    return setting->least != 0 || setting->most != 0;
}

static int64_t whole_bound(double bound) {
    return bound >= 0x1p63 ? INT64_MAX : bound <= -0x1p63 ? INT64_MIN : (int64_t)bound;
}

static ql_status check_range(const ql_setting *setting, const ql_yaml *node, double value) {
    if (!has_range(setting) || (value >= setting->least && value <= setting->most))
        return QL_OK;
    bool low = value < setting->least;
    double bound = low ? setting->least : setting->most;
    const char *unit = setting->type == QL_SETTING_DURATION ? ql_duration_unit(&bound) : "";
    return ql_yaml_fail(node, "%s must be at %s %.15g%s, not %.60s", setting->name, low ? "least" : "most",
                        bound, unit, node->text);
}

static ql_status read_value(const ql_setting *setting, ql_yaml *node, void *field) {
    switch (setting->type) {
    case QL_SETTING_FLAG:
        return ql_yaml_flag(node, setting->name, field);
    case QL_SETTING_INTEGER:
        if (!has_range(setting))
            return ql_yaml_integer(node, setting->name, INT64_MIN, INT64_MAX, field);
        return ql_yaml_integer(node, setting->name, whole_bound(setting->least), whole_bound(setting->most),
                               field);
    case QL_SETTING_REAL:
        QL_TRY(ql_yaml_real(node, setting->name, field));
        return check_range(setting, node, *(double *)field);
    case QL_SETTING_DURATION:
        QL_TRY(ql_yaml_duration(node, setting->name, field));
        return check_range(setting, node, (double)*(int64_t *)field);
    case QL_SETTING_TEXT:
        return ql_yaml_text(node, setting->name, field);
    case QL_SETTING_PATH:
        return ql_yaml_path(node, setting->name, field);
    case QL_SETTING_CHOICE:
        return ql_yaml_choice(node, setting->name, setting->choices, field);
    case QL_SETTING_NODE:
        *(ql_yaml **)field = node;
        return QL_OK;
    }
    return ql_fail(QL_MISUSE, "the setting %s has no type", setting->name);
}

ql_status ql_settings_read(const ql_setting *table, ql_yaml *map, void *fields) {
    if (!map)
        return ql_fail(QL_MISUSE, "settings need a map to hold their defaults");
    QL_TRY(ql_yaml_map(map, NULL));
    QL_TRY(check_keys(table, map));
    for (const ql_setting *setting = table; setting->name; setting++) {
        if (setting->fallback)
            QL_TRY(ql_yaml_default(map, setting->name, "%s", setting->fallback));
        ql_yaml *node = ql_yaml_get(map, setting->name);
        if (node)
            QL_TRY(read_value(setting, node, (char *)fields + setting->offset));
    }
    return QL_OK;
}
