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

ql_status ql_dataset_deliver(ql_status status, ql_dataset *dataset, ql_dataset **result) {
    if (status != QL_OK)
        ql_dataset_free(dataset);
    *result = status == QL_OK ? dataset : NULL;
    return status;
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
    return XXH3_64bits_withSeed(frame->values.items, frame->rows * frame->width * sizeof(double), digest);
}
