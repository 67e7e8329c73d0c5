/* The classic benchmarks of small networks. Bits are written with the most significant first. */
#include "dataset/loading.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    size_t rows, inputs, outputs;
} extent;

typedef struct {
    const char *name;
    size_t least, most; /* of N */
    extent (*measure)(size_t n);
    /* The units are all 0 beforehand. */
    void (*fill)(extent size, size_t row, float *inputs, float *targets);
} truth_table;

static void put_bits(size_t value, size_t count, float *units) {
    for (size_t i = 0; i < count; i++)
        units[i] = (float)(value >> (count - 1 - i) & 1);
}

static extent measure_encdec(size_t n) {
    return (extent){n, n, n};
}

static void fill_encdec(extent size, size_t row, float *inputs, float *targets) {
    (void)size;
    inputs[row] = targets[row] = 1;
}

static extent measure_parity(size_t n) {
    return (extent){(size_t)1 << n, n, 1};
}

static extent measure_count(size_t n) {
    return (extent){(size_t)1 << n, n, (size_t)(64 - __builtin_clzll(n))};
}

/* Parity is the count's last bit. */
static void fill_count(extent size, size_t row, float *inputs, float *targets) {
    put_bits(row, size.inputs, inputs);
    put_bits((size_t)__builtin_popcountll(row), size.outputs, targets);
}

static extent measure_compare(size_t n) {
    return (extent){(size_t)1 << 2 * n, 2 * n, 1};
}

static void fill_compare(extent size, size_t row, float *inputs, float *targets) {
    size_t n = size.inputs / 2;
    put_bits(row, size.inputs, inputs);
    targets[0] = (float)(row >> n > row % ((size_t)1 << n));
}

static const truth_table tables[] = {{"encdec", 2, 4096, measure_encdec, fill_encdec},
                                     {"parity", 1, 20, measure_parity, fill_count},
                                     {"count", 1, 20, measure_count, fill_count},
                                     {"compare", 1, 10, measure_compare, fill_compare}};

static const truth_table *find_table(const char *data) {
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        size_t size = strlen(tables[i].name);
        if (strncmp(data, tables[i].name, size) == 0 && data[size] == ':')
            return &tables[i];
    }
    return NULL;
}

bool ql_dataset_is_truth_table(const char *data) {
    return find_table(data) != NULL;
}

static ql_status refuse_table_keys(const ql_request *request) {
    const ql_dataset_keys *keys = request->keys;
    const struct {
        const char *name;
        const ql_yaml *node;
    } given[] = {{"target", keys->target},
                 {"inputs", keys->inputs},
                 {"ignore", keys->ignore},
                 {"categorical", keys->categorical},
                 {"missing", keys->missing},
                 {"header", keys->table.header},
                 {"separator", keys->table.separator},
                 {"decimal", keys->table.decimal},
                 {"charset", keys->table.charset},
                 {"numeric", keys->numeric},
                 {"dates", keys->table.dates},
                 {"skip", keys->table.skip},
                 {"a test file", request->test_path ? keys->test : NULL},
                 {"regression", request->task == QL_TASK_REGRESS ? keys->task : NULL}};
    for (size_t i = 0; i < sizeof given / sizeof *given; i++)
        if (given[i].node)
            return ql_yaml_fail(given[i].node,
                                "%s is for tables in files, not for the truth table %s; remove it",
                                given[i].name, keys->data->text);
    return QL_OK;
}

static ql_schema *make_schema(extent size) {
    ql_schema *schema = ql_schema_new(size.inputs, size.outputs);
    for (size_t i = 0; schema && i < schema->field_count; i++) {
        char name[24];
        snprintf(name, sizeof name, "%c%zu", i < size.inputs ? 'x' : 'y',
                 1 + (i < size.inputs ? i : i - size.inputs));
        schema->fields[i] = (ql_schema_field){.type = QL_SCHEMA_FIELD_BIT, .position = i};
        schema->table_width++;
        if (ql_labels_add(&schema->names, name) == QL_NONE) {
            ql_schema_free(schema);
            return NULL;
        }
    }
    return schema;
}

static ql_status make_patterns(const truth_table *table, extent size, const bool *held_out, size_t held_count,
                               ql_dataset *dataset) {
    QL_TRY(ql_patterns_allocate(dataset, size.rows - held_count, &dataset->train));
    QL_TRY(ql_patterns_allocate(dataset, held_count, &dataset->test));
    size_t filled[2] = {0, 0};
    for (size_t row = 0; row < size.rows; row++) {
        const ql_patterns *patterns = held_out[row] ? &dataset->test : &dataset->train;
        size_t at = filled[held_out[row]]++;
        table->fill(size, row, patterns->inputs + at * size.inputs, patterns->targets + at * size.outputs);
    }
    return QL_OK;
}

ql_status ql_truth_table_load(const ql_request *request, ql_dataset *dataset) {
    const ql_yaml *data = request->keys->data;
    const truth_table *table = find_table(data->text);
    const char *digits = strchr(data->text, ':') + 1;
    size_t n = digits[strspn(digits, "0123456789")] ? 0 : strtoul(digits, NULL, 10);
    if (n < table->least || n > table->most)
        return ql_yaml_fail(data, "there is no truth table \"%s\"; %s:N takes a whole number from %zu to %zu",
                            ql_shown(data->text), table->name, table->least, table->most);
    QL_TRY(refuse_table_keys(request));

    extent size = table->measure(n);
    QL_TRY(ql_request_check_rows(request, size.rows));
    size.rows = request->rows ? request->rows : size.rows;
    ql_schema *schema = make_schema(size);
    if (!schema)
        return ql_out_of_memory();
    ql_dataset_shape(dataset, schema);
    dataset->truth_table = true;

    bool *held_out;
    size_t held_count;
    QL_TRY(ql_split_rows(request, size.rows, NULL, &held_out, &held_count));
    ql_status status = make_patterns(table, size, held_out, held_count, dataset);
    free(held_out);
    ql_writer *description = &dataset->source->description;
    ql_put_format(description,
                  "data: the truth table %s:%zu, %s%zu patterns of %zu input%s and %zu output%s\n",
                  table->name, n, request->rows ? "the first " : "", size.rows, size.inputs,
                  ql_plural(size.inputs), size.outputs, ql_plural(size.outputs));
    if (held_count > 0)
        ql_describe_split(request, dataset, description);
    return status;
}
