#include "workload.h"

#include "../rounds.h"

#include <quadlink/internal/pace.h>
#include <quadlink/internal/random.h>
#include <stdlib.h>

float *new_floats(size_t count) {
    size_t size = ql_block_width(count) * sizeof(float);
    float *floats = aligned_alloc(QL_KERNEL_ALIGNMENT, size);
    require(floats, "out of memory");
    return memset(floats, 0, size);
}

static void generate(workload *work) {
    shape size = work->size;
    ql_random random;
    ql_random_start(&random, 1, 0, 0, QL_RANDOM_WEIGHTS);
    float *inputs = new_floats(size.rows * size.inputs), *targets = new_floats(size.rows * size.outputs);
    ql_random_fill_normal(&random, inputs, size.rows * size.inputs, 1);
    for (size_t row = 0; row < size.rows; row++)
        targets[row * size.outputs + ql_random_below(&random, (uint32_t)size.outputs)] = 1;
    work->patterns = (ql_patterns){size.rows, inputs, targets};
    for (size_t i = 0; i < CANDIDATES; i++) {
        work->weights[i] = new_floats(work->weight_count);
        ql_random_fill_normal(&random, work->weights[i], work->weight_count, 0.25);
    }
}

workload *workload_new(shape size, ql_loss loss) {
    workload *work = malloc(sizeof *work);
    require(work, "out of memory");
    ql_activation output = loss == QL_SQUARED_ERROR ? QL_SIGMOID : QL_SOFTMAX;
    *work =
        (workload){.size = size,
                   .layers = {{size.inputs, size.hidden, QL_SIGMOID}, {size.hidden, size.outputs, output}},
                   .network = {work->layers, 2}};
    work->weight_count = ql_network_weight_count(&work->network);
    generate(work);
    bool ready = ql_simd_choose() == QL_OK &&
                 ql_blocks_pack(&work->patterns, size.inputs, size.outputs, NULL, &work->blocks) == QL_OK &&
                 ql_evaluator_open(&work->evaluator, &work->network, loss, false) == QL_OK;
    require(ready, ql_error_text());
    return work;
}

void workload_free(workload *work) {
    ql_evaluator_close(&work->evaluator);
    ql_blocks_clear(&work->blocks);
    for (size_t i = 0; i < CANDIDATES; i++)
        free(work->weights[i]);
    free(work->patterns.inputs);
    free(work->patterns.targets);
    free(work);
}

void workload_score(void *opaque) {
    workload *work = opaque;
    if (ql_evaluator_score(&work->evaluator, &work->blocks, (const float *const *)work->weights, CANDIDATES,
                           work->scores) != QL_OK)
        errx(1, "%s", ql_error_text());
}

/* The clock is read ever more rarely, since a step may take only a microsecond. */
double calls_a_second(void (*step)(void *), void *context, double seconds) {
    ql_time start = ql_real_now();
    for (size_t calls = 0;;) {
        for (size_t end = calls + calls / 8 + 1; calls < end; calls++)
            step(context);
        double elapsed = (double)(ql_real_now() - start) * 1e-9;
        if (elapsed > seconds)
            return (double)calls / elapsed;
    }
}
