/* Laying out the training rows for the kernels. */
#include "training/training.h"

#include <quadlink/internal/random.h>
#include <stdlib.h>

static ql_status pack(const ql_dataset *dataset, const uint32_t *order, size_t count, ql_blocks *blocks) {
    gsl_vector_uint_const_view chosen = gsl_vector_uint_const_view_array(order, count);
    return ql_blocks_pack(&dataset->train, dataset->input_count, dataset->output_count, &chosen.vector,
                          blocks);
}

ql_status ql_training_pack_rows(const ql_training *training, size_t held_out) {
    const ql_dataset *dataset = training->dataset;
    size_t rows = dataset->train.rows;
    if (rows == 0 || rows > UINT32_MAX)
        return ql_fail(QL_INVALID, "a network trains on 1 to %u rows, and this table has %zu", UINT32_MAX,
                       rows);
    uint32_t *order = malloc(rows * sizeof *order);
    if (!order)
        return ql_out_of_memory();
    for (size_t row = 0; row < rows; row++)
        order[row] = (uint32_t)row;
    /* Tables often come sorted by class or by time, but batches and validation need fair samples. */
    if (!dataset->truth_table) {
        ql_random random;
        ql_random_start(&random, training->seed, 0, 0, QL_RANDOM_SHUFFLE);
        ql_random_shuffle(&random, order, rows);
    }

    ql_training_setup *setup = training->setup;
    ql_blocks_clear(&setup->fitted);
    ql_blocks_clear(&setup->held_out);
    ql_status status = pack(dataset, order, rows - held_out, &setup->fitted);
    if (status == QL_OK && held_out > 0)
        status = pack(dataset, order + rows - held_out, held_out, &setup->held_out);
    free(order);
    return status;
}
