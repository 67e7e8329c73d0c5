#include "dataset/loading.h"

#include <quadlink/internal/memory.h>

#include <stdlib.h>
#include <xxhash.h>

ql_status ql_patterns_allocate(const ql_dataset *dataset, size_t rows, ql_patterns *patterns) {
    size_t units = dataset->input_count + dataset->output_count;
    QL_TRY(ql_memory_check((double)rows * (double)units * sizeof(float),
                           "the table, with an input for each category,"));
    if (rows == 0)
        return QL_OK;
    *patterns = (ql_patterns){rows, calloc(rows * dataset->input_count, sizeof(float)),
                              calloc(rows * dataset->output_count, sizeof(float))};
    return patterns->inputs && patterns->targets ? QL_OK : ql_out_of_memory();
}

ql_status ql_request_check_rows(const ql_request *request, size_t rows) {
    if (rows >= request->rows)
        return QL_OK;
    return ql_yaml_fail(request->keys->rows,
                        "rows is %zu, but the table has only %zu; lower it, or leave it out to use them all",
                        request->rows, rows);
}

void ql_dataset_shape(ql_dataset *dataset, ql_schema *schema) {
    dataset->schema = schema;
    dataset->input_count = ql_schema_input_units(schema);
    dataset->output_count = ql_schema_output_units(schema);
    dataset->output_kind = ql_schema_output_kind(schema);
}

/* "-" is standard input, in whatever folder the job lies. */
static ql_status read_path(ql_yaml *node, const char *key, const char **path) {
    QL_TRY(ql_yaml_text(node, key, path));
    return strcmp(*path, "-") == 0 ? QL_OK : ql_yaml_path(node, key, path);
}

static ql_status read_test(ql_yaml *node, ql_request *request) {
    const char *text;
    QL_TRY(ql_yaml_text(node, "test", &text));
    double fraction;
    bool number = ql_number_parse(text, QL_PLAIN_NOTATION, &fraction);
    if (!number && (!*text || text[strspn(text, "0123456789.,% ")]))
        return read_path(node, "test", &request->test_path);
    if (!number || fraction < 0 || fraction >= 1)
        return ql_yaml_fail(node,
                            "test is \"%s\"; give a file, or a fraction from 0 to below 1, such as 0.25",
                            ql_shown(text));
    request->test_fraction = fraction;
    return QL_OK;
}

static ql_status read_request(const ql_dataset_keys *keys, ql_request *request) {
    static const char *const tasks[] = {"auto", "classify", "regress", NULL};
    static const char *const splits[] = {"random", "last", NULL};
    if (!keys->data)
        return ql_fail(QL_INVALID,
                       "the network needs data: a table's path, or a truth table such as encdec:8");
    int task = 0, split = 0;
    if (keys->task)
        QL_TRY(ql_yaml_choice(keys->task, "task", tasks, &task));
    if (keys->split)
        QL_TRY(ql_yaml_choice(keys->split, "split", splits, &split));
    int64_t rows = 0;
    if (keys->rows)
        QL_TRY(ql_yaml_integer(keys->rows, "rows", 1, INT32_MAX, &rows));
    request->rows = (size_t)rows;
    request->task = (ql_learning_task)task;
    request->split_last = split == 1;
    return keys->test ? read_test(keys->test, request) : QL_OK;
}

static ql_status fill(const ql_request *request, ql_dataset *dataset) {
    const char *data;
    QL_TRY(ql_yaml_text(request->keys->data, "data", &data));
    if (ql_dataset_is_truth_table(data)) {
        QL_TRY(ql_truth_table_load(request, dataset));
    } else {
        QL_TRY(read_path(request->keys->data, "data", &data));
        if (strcmp(data, "-") == 0 && request->test_path && strcmp(request->test_path, "-") == 0)
            return ql_yaml_fail(
                request->keys->test,
                "standard input holds the data already; save one of the two tables as a file");
        QL_TRY(ql_user_table_load(request, dataset));
    }
    ql_put_u8(&dataset->source->description, '\0');
    return ql_writer_status(&dataset->source->description);
}

ql_status ql_dataset_deliver(ql_status status, ql_dataset *dataset, ql_dataset **result) {
    if (status != QL_OK)
        ql_dataset_free(dataset);
    *result = status == QL_OK ? dataset : NULL;
    return status;
}

ql_status ql_dataset_load(const ql_dataset_keys *keys, uint64_t seed, ql_dataset **dataset) {
    *dataset = NULL;
    ql_request request = {.keys = keys, .seed = seed};
    QL_TRY(read_request(keys, &request));
    ql_dataset *loaded = calloc(1, sizeof *loaded);
    if (loaded)
        loaded->source = calloc(1, sizeof *loaded->source);
    return ql_dataset_deliver(loaded && loaded->source ? fill(&request, loaded) : ql_out_of_memory(), loaded,
                              dataset);
}

void ql_dataset_free(ql_dataset *dataset) {
    if (!dataset)
        return;
    if (dataset->source) {
        ql_writer_free(&dataset->source->description);
        ql_frame_free(&dataset->source->frame);
        ql_frame_free(&dataset->source->test_frame);
    }
    free(dataset->source);
    ql_schema_free(dataset->schema);
    free(dataset->train.inputs);
    free(dataset->train.targets);
    free(dataset->test.inputs);
    free(dataset->test.targets);
    free(dataset);
}

const char *ql_dataset_description(const ql_dataset *dataset) {
    return dataset->source ? ql_writer_text(&dataset->source->description) : "";
}

static void encode_exactly(const ql_schema *schema, const double *values, double *inputs, double *targets) {
    ql_encoding_row(schema, 0, schema->input_fields, values, inputs);
    ql_encoding_row(schema, schema->input_fields, schema->field_count, values, targets);
}

void ql_dataset_exact_row(const ql_dataset *dataset, size_t row, double *inputs, double *targets) {
    if (dataset->truth_table) {
        for (size_t i = 0; i < dataset->input_count; i++)
            inputs[i] = dataset->train.inputs[row * dataset->input_count + i];
        for (size_t i = 0; i < dataset->output_count; i++)
            targets[i] = dataset->train.targets[row * dataset->output_count + i];
        return;
    }
    encode_exactly(dataset->schema, ql_frame_row(&dataset->source->frame, row), inputs, targets);
}

void ql_dataset_exact_test_row(const ql_dataset *dataset, size_t row, double *inputs, double *targets) {
    encode_exactly(dataset->schema, ql_frame_row(&dataset->source->test_frame, row), inputs, targets);
}

uint64_t ql_dataset_exact_digest(const ql_dataset *dataset, uint64_t digest) {
    const ql_frame *frame = &dataset->source->frame;
    return XXH3_64bits_withSeed(frame->values.data, frame->rows * frame->width * sizeof(double), digest);
}
