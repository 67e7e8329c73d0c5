/* The keys that name columns: target, inputs, ignore, categorical and numeric. */
#include "dataset/loading.h"

#include <stdlib.h>

static ql_status collect_words(const ql_yaml *key, const char *name, ql_labels *words) {
    for (size_t i = 0; i < ql_listed_count(key); i++) {
        const char *text;
        QL_TRY(ql_yaml_text(ql_listed_item(key, i), name, &text));
        if (ql_labels_add(words, text) == QL_NONE)
            return ql_out_of_memory();
    }
    return QL_OK;
}

/* The names that the user asks for show which row is the header. */
static ql_status open_table(ql_loading *loading, const char *path) {
    const ql_dataset_keys *keys = loading->request->keys;
    const char *const names[] = {"target", "inputs", "ignore", "categorical", "numeric"};
    const ql_yaml *const nodes[] = {keys->target, keys->inputs, keys->ignore, keys->categorical,
                                    keys->numeric};
    ql_labels asked = {0}, missing = {0};
    ql_status status = collect_words(keys->missing, "missing", &missing);
    for (size_t i = 0; status == QL_OK && i < sizeof nodes / sizeof *nodes; i++)
        status = collect_words(nodes[i], names[i], &asked);
    if (status == QL_OK)
        status = ql_table_open(
            &loading->table, path, &keys->table,
            (ql_header_hints){.names = &asked, .cells = {.missing = &missing, .interpret = !keys->literal}});
    ql_labels_free(&asked);
    ql_labels_free(&missing);
    return status;
}

/* Sets the flag at `offset` in the role of each column that the key names. */
static ql_status mark(ql_loading *loading, const ql_matcher *names, const ql_yaml *key, size_t offset) {
    for (size_t i = 0; i < ql_listed_count(key); i++) {
        size_t column;
        const ql_yaml *item = ql_listed_item(key, i);
        ql_status status = ql_table_find_column(&loading->table, names, item->text, item->quoted, &column);
        QL_TRY(status == QL_INVALID ? ql_yaml_fail(item, "%s", ql_error_text()) : status);
        ql_column_role *role = &loading->roles[column];
        *((bool *)role + offset) = true;
        if (role->target && (role->input || role->ignored))
            return ql_yaml_fail(item, "%s is the target, so it cannot also be %s",
                                ql_table_title(&loading->table, column).text,
                                role->input ? "an input" : "ignored");
        if (role->numeric && role->categorical)
            return ql_yaml_fail(item, "%s cannot be both numeric and categorical",
                                ql_table_title(&loading->table, column).text);
    }
    return QL_OK;
}

static ql_status assign_roles(ql_loading *loading, const ql_matcher *names) {
    const ql_dataset_keys *keys = loading->request->keys;
    if (ql_listed_count(keys->target) == 0) {
        ql_yaml_error(keys->data, "set target (--target) to the column to predict");
        if (loading->table.has_header)
            ql_table_suggest(&loading->table, "", NULL);
        else
            ql_error_format("%s, a number from 1 to %zu", ql_error_text(), loading->table.width);
        return QL_INVALID;
    }
    if (keys->inputs && ql_listed_count(keys->ignore) > 0)
        return ql_yaml_fail(keys->ignore, "give either inputs or ignore, not both");
    QL_TRY(mark(loading, names, keys->target, offsetof(ql_column_role, target)));
    QL_TRY(mark(loading, names, keys->inputs, offsetof(ql_column_role, input)));
    QL_TRY(mark(loading, names, keys->ignore, offsetof(ql_column_role, ignored)));
    QL_TRY(mark(loading, names, keys->numeric, offsetof(ql_column_role, numeric)));
    return mark(loading, names, keys->categorical, offsetof(ql_column_role, categorical));
}

static bool is_input(const ql_loading *loading, size_t column) {
    const ql_column_role *role = &loading->roles[column];
    return loading->request->keys->inputs ? role->input : !role->target && !role->ignored;
}

static ql_status add_fields(ql_loading *loading, bool targets) {
    ql_schema *schema = loading->schema;
    for (size_t column = 0; column < loading->table.width; column++) {
        if (targets ? !loading->roles[column].target : !is_input(loading, column))
            continue;
        schema->fields[schema->names.count].position = column;
        if (ql_labels_add(&schema->names, ql_label(&loading->table.names, column)) == QL_NONE)
            return ql_out_of_memory();
    }
    return QL_OK;
}

static ql_status make_schema(ql_loading *loading) {
    const ql_table *table = &loading->table;
    size_t inputs = 0, targets = 0;
    for (size_t column = 0; column < table->width; column++) {
        inputs += is_input(loading, column);
        targets += loading->roles[column].target;
    }
    if (inputs == 0)
        return ql_fail(QL_INVALID, "%s:%zu: no column is left to learn from; %s", table->origin,
                       table->first_line,
                       table->width == 1 ? "only one was found, so set separator (--separator)"
                                         : "check target, inputs and ignore");
    loading->schema = ql_schema_new(inputs, targets);
    if (!loading->schema)
        return ql_out_of_memory();
    loading->schema->named = table->has_header;
    loading->schema->table_width = table->width;
    QL_TRY(add_fields(loading, false));
    QL_TRY(add_fields(loading, true));
    return collect_words(loading->request->keys->missing, "missing", &loading->schema->missing);
}

ql_status ql_columns_choose(ql_loading *loading, const char *path) {
    QL_TRY(open_table(loading, path));
    loading->roles = calloc(loading->table.width, sizeof *loading->roles);
    if (!loading->roles)
        return ql_out_of_memory();
    ql_matcher names;
    ql_status status = ql_matcher_start(&names, &loading->table.names);
    if (status == QL_OK)
        status = assign_roles(loading, &names);
    ql_matcher_free(&names);
    return status == QL_OK ? make_schema(loading) : status;
}
