#include "table_fixture.h"

#include <stdio.h>

ql_status try_dataset(const char *data, const char *keys, uint64_t seed, ql_dataset **dataset) {
    static const ql_setting settings[] = {QL_DATASET_SETTINGS(0), {0}};
    char text[256];
    snprintf(text, sizeof text, "{%s}", keys);
    ql_yaml *map = NULL;
    ql_dataset_keys read = {0};
    assert_ok(ql_yaml_parse("keys", text, strlen(text), &map));
    assert_ok(ql_yaml_put_text(map, "data", data));
    assert_ok(ql_settings_read(settings, map, &read));
    ql_status status = ql_dataset_load(&read, seed, dataset);
    ql_yaml_free(map);
    return status;
}

ql_dataset *load_dataset(const char *data, const char *keys) {
    ql_dataset *dataset = NULL;
    assert_ok(try_dataset(data, keys, 1, &dataset));
    return dataset;
}

ql_dataset *load_table(const char *text, const char *keys) {
    write_text_file("t.csv", text);
    return load_dataset("t.csv", keys);
}

ql_status try_table(const char *text, const char *keys) {
    write_text_file("t.csv", text);
    ql_dataset *dataset = NULL;
    ql_status status = try_dataset("t.csv", keys, 1, &dataset);
    ql_dataset_free(dataset);
    return status;
}
