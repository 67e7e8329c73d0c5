/* A dataset on its way to another host. */
#include "dataset/loading.h"

#include <stdlib.h>

static void put_columns(const ql_dataset *dataset, ql_writer *out) {
    ql_put_u32(out, (uint32_t)dataset->input_count);
    ql_put_u32(out, (uint32_t)dataset->output_count);
    ql_put_u8(out, (uint8_t)dataset->output_kind);
    ql_put_u8(out, dataset->truth_table);
}

/* No patterns follow, but their number does. */
void ql_dataset_encode_shape(const ql_dataset *dataset, ql_writer *out) {
    put_columns(dataset, out);
    ql_put_u64(out, 0);
    ql_put_u64(out, dataset->train.rows);
}

void ql_dataset_encode(const ql_dataset *dataset, ql_writer *out) {
    size_t rows = dataset->train.rows;
    put_columns(dataset, out);
    ql_put_u64(out, rows);
    ql_put_raw(out, dataset->train.inputs, rows * dataset->input_count * sizeof(float));
    ql_put_raw(out, dataset->train.targets, rows * dataset->output_count * sizeof(float));
}

static ql_status decode(ql_reader *in, ql_dataset *dataset) {
    dataset->input_count = ql_get_u32(in);
    dataset->output_count = ql_get_u32(in);
    uint8_t kind = ql_get_u8(in);
    dataset->truth_table = ql_get_u8(in) != 0;
    size_t rows = ql_get_count(in, (dataset->input_count + dataset->output_count) * sizeof(float));
    size_t counted = rows ? rows : ql_get_u64(in);
    in->failed |= kind > QL_OUTPUT_VALUES || !counted || counted > UINT32_MAX || !dataset->input_count ||
                  !dataset->output_count;
    if (in->failed)
        return ql_reader_status(in, "the training data");
    dataset->output_kind = (ql_output_kind)kind;
    dataset->train.rows = counted;
    if (rows == 0)
        return QL_OK;
    ql_patterns train = {0};
    ql_status status = ql_patterns_allocate(dataset, rows, &train);
    dataset->train = train;
    QL_TRY(status);
    ql_get_into(in, dataset->train.inputs, rows * dataset->input_count * sizeof(float));
    ql_get_into(in, dataset->train.targets, rows * dataset->output_count * sizeof(float));
    return QL_OK;
}

ql_status ql_dataset_decode(ql_reader *in, ql_dataset **dataset) {
    ql_dataset *decoded = calloc(1, sizeof *decoded);
    return ql_dataset_deliver(decoded ? decode(in, decoded) : ql_out_of_memory(), decoded, dataset);
}
