#include "model/parts.h"

#include <math.h>
#include <stdlib.h>

const char *const ql_model_type_names[] = {[QL_SCHEMA_FIELD_NUMBER] = "number",
                                           [QL_SCHEMA_FIELD_BIT] = "bit",
                                           [QL_SCHEMA_FIELD_CATEGORY] = "category",
                                           [QL_SCHEMA_FIELD_CLASS] = "class",
                                           [QL_SCHEMA_FIELD_UNUSED] = "unused",
                                           [QL_SCHEMA_FIELD_TIME] = "time",
                                           NULL};
const char *const ql_model_activation_names[] = {
    [QL_SIGMOID] = "sigmoid", [QL_TANH] = "tanh",       [QL_RELU] = "relu",
    [QL_LINEAR] = "linear",   [QL_SOFTMAX] = "softmax", NULL};

static void *duplicate(const void *data, size_t size) {
    void *copy = size ? malloc(size) : NULL;
    return copy ? memcpy(copy, data, size) : NULL;
}

/* Copies a model that only borrows its parts. */
static ql_status copy_model(const ql_model *borrowed, ql_model **model) {
    const ql_network *network = &borrowed->network;
    size_t count = ql_network_weight_count(network);
    for (size_t i = 0; i < count; i++)
        if (!isfinite(ql_model_weight(borrowed, i)))
            return ql_fail(QL_FAILED, "training diverged: the network's weights are no longer finite");

    ql_model *made = calloc(1, sizeof *made);
    if (!made)
        return ql_out_of_memory();
    made->schema = ql_schema_copy(borrowed->schema);
    made->network.layers = duplicate(network->layers, network->layer_count * sizeof *network->layers);
    made->network.layer_count = network->layer_count;
    if (borrowed->exact_weights)
        made->exact_weights = duplicate(borrowed->exact_weights, count * sizeof(double));
    else
        made->weights = duplicate(borrowed->weights, count * sizeof(float));
    if (!made->schema || !made->network.layers || (!made->weights && !made->exact_weights)) {
        ql_model_free(made);
        return ql_out_of_memory();
    }
    *model = made;
    return QL_OK;
}

ql_status ql_model_new(const ql_dataset *dataset, const ql_network *network, const float *weights,
                       ql_model **model) {
    *model = NULL;
    if (!dataset->schema || network->layer_count == 0 || network->layers[0].inputs != dataset->input_count ||
        network->layers[network->layer_count - 1].units != dataset->output_count)
        return ql_fail(QL_MISUSE, "a model needs a loaded dataset and a network of the same shape");
    QL_TRY(copy_model(&(ql_model){dataset->schema, *network, .weights = (float *)weights}, model));
    ql_status status = ql_model_weigh_rare_classes(*model, dataset);
    if (status != QL_OK) {
        ql_model_free(*model);
        *model = NULL;
    }
    return status;
}

ql_status ql_model_new_exact(const ql_dataset *dataset, const double *weights, ql_model **model) {
    *model = NULL;
    if (!dataset->schema || dataset->output_kind != QL_OUTPUT_VALUES || !weights)
        return ql_fail(QL_MISUSE, "an exact model needs weights, and a loaded dataset for regression");
    ql_layer layer = {dataset->input_count, dataset->output_count, QL_LINEAR};
    return copy_model(&(ql_model){dataset->schema, {&layer, 1}, .exact_weights = (double *)weights}, model);
}

void ql_model_free(ql_model *model) {
    if (!model)
        return;
    ql_schema_free(model->schema);
    free(model->network.layers);
    free(model->weights);
    free(model->exact_weights);
    free(model->columns);
    free(model);
}
