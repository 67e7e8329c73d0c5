/* A policy calls the kernels without an evaluator, which would tie it to the runtime. A user's library that
 * links it statically so needs nothing but the C library. */
#include "policy/parts.h"

#include <quadlink/internal/error.h>

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LAYERS = 64, MOST_UNITS = 1 << 20 };

/* ---- The shape ---- */

typedef struct {
    ql_layer layers[MOST_LAYERS];
    size_t layer_count, weight_count, unit_count;
} parsed_shape;

static bool take_count(const char **text, size_t *count) {
    *text += strspn(*text, " ");
    for (*count = 0; isdigit((unsigned char)**text) && *count <= MOST_UNITS; ++*text)
        *count = *count * 10 + (size_t)(**text - '0');
    return *count > 0 && *count <= MOST_UNITS;
}

static bool take_activation(const char **text, ql_activation *activation) {
    static const char *const names[] = {[QL_SIGMOID] = ":sigmoid",
                                        [QL_TANH] = ":tanh",
                                        [QL_RELU] = ":relu",
                                        [QL_LINEAR] = ":linear",
                                        [QL_SOFTMAX] = ":softmax"};
    const char *word = *text;
    size_t length = strcspn(word, " ");
    *text += length;
    *activation = QL_TANH;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strlen(names[i]) == length && strncmp(word, names[i], length) == 0) {
            *activation = (ql_activation)i;
            return true;
        }
    }
    return length == 0;
}

static bool parse_shape(const char *text, parsed_shape *shape) {
    size_t inputs;
    shape->layer_count = shape->weight_count = shape->unit_count = 0;
    if (!text || !take_count(&text, &inputs))
        return false;
    for (bool may_go_on = true; text[strspn(text, " ")];) {
        ql_layer layer = {.inputs = inputs};
        if (!may_go_on || !take_count(&text, &layer.units) || !take_activation(&text, &layer.activation))
            return false;
        shape->layers[shape->layer_count++] = layer;
        shape->weight_count += ql_layer_weight_count(&layer);
        shape->unit_count += inputs = layer.units;
        may_go_on = layer.activation != QL_SOFTMAX && shape->layer_count < MOST_LAYERS;
    }
    return shape->layer_count > 0;
}

size_t ql_policy_weight_count(const char *shape) {
    parsed_shape parsed;
    return parse_shape(shape, &parsed) ? parsed.weight_count : 0;
}

/* ---- Making ---- */

static ql_status check(const char *text, const double *weights, size_t count, parsed_shape *shape) {
    if (!text)
        return ql_fail(QL_INVALID, "the network's shape is NULL; QL_SHAPE_NAME is set only for a parameter "
                                   "NAME that is a network, and not for a callback");
    if (!parse_shape(text, shape))
        return ql_fail(QL_INVALID,
                       "\"%.80s\" is not a network's shape; give the inputs and each layer's units, as in "
                       "\"6 8 1\" or \"6 8:relu 1:linear\"",
                       text);
    if (count != shape->weight_count)
        return ql_fail(QL_INVALID, "a network of shape \"%.80s\" has %zu weights, not %zu", text,
                       shape->weight_count, count);
    for (size_t i = 0; i < count; i++)
        if (!isfinite((float)weights[i]))
            return ql_fail(QL_INVALID, "the network's weight %zu is %g, which is no finite 32-bit float", i,
                           weights[i]);
    return QL_OK;
}

ql_status ql_policy_new(const char *shape, const double *weights, size_t count, ql_policy **policy) {
    *policy = NULL;
    parsed_shape parsed;
    QL_TRY(check(shape, weights, count, &parsed));
    ql_policy *made = calloc(1, sizeof *made);
    if (!made)
        return ql_out_of_memory();
    size_t inputs = parsed.layers[0].inputs, layer_bytes = parsed.layer_count * sizeof(ql_layer),
           column_bytes = (inputs + parsed.unit_count) * QL_LANES * sizeof(float);
    made->network = (ql_network){.layers = malloc(layer_bytes), .layer_count = parsed.layer_count};
    made->weights = malloc(count * sizeof *made->weights);
    made->inputs = aligned_alloc(QL_KERNEL_ALIGNMENT, column_bytes);
    if (!made->network.layers || !made->weights || !made->inputs) {
        ql_policy_free(made);
        return ql_out_of_memory();
    }
    memcpy(made->network.layers, parsed.layers, layer_bytes);
    memset(made->inputs, 0, column_bytes);
    for (size_t i = 0; i < count; i++)
        made->weights[i] = (float)weights[i];
    made->kernel = ql_kernel_chosen();
    made->pass = (ql_pass){
        .network = &made->network, .weight_count = count, .columns = made->inputs + inputs * QL_LANES};
    *policy = made;
    return QL_OK;
}

void ql_policy_free(ql_policy *policy) {
    if (!policy)
        return;
    free(policy->network.layers);
    free(policy->weights);
    free(policy->inputs);
    free(policy);
}

size_t ql_policy_input_count(const ql_policy *policy) {
    return policy->network.layers[0].inputs;
}

size_t ql_policy_output_count(const ql_policy *policy) {
    return ql_output_layer(&policy->network)->units;
}

/* ---- Running ---- */

/* A prediction never crosses lanes, so a block may be as narrow as one register, and the lanes beyond `rows`
 * may hold old inputs. */
static void run_block(ql_policy *policy, const double *inputs, size_t rows, double *outputs) {
    size_t input_count = ql_policy_input_count(policy), output_count = ql_policy_output_count(policy);
    size_t narrow = policy->kernel->interleaved_count, width = rows <= narrow ? narrow : QL_LANES;
    for (size_t row = 0; row < rows; row++)
        for (size_t i = 0; i < input_count; i++)
            policy->inputs[i * width + row] = (float)*inputs++;
    ql_block block = {.inputs = policy->inputs, .rows = rows, .width = width};
    const float *columns = policy->kernel->predict(&policy->pass, &block, policy->weights);
    for (size_t row = 0; row < rows; row++)
        for (size_t i = 0; i < output_count; i++)
            *outputs++ = columns[i * width + row];
}

void ql_policy_run(ql_policy *policy, const double *inputs, double *outputs) {
    run_block(policy, inputs, 1, outputs);
}

void ql_policy_run_rows(ql_policy *policy, const double *inputs, size_t rows, double *outputs) {
    for (size_t first = 0; first < rows; first += QL_LANES)
        run_block(policy, inputs + first * ql_policy_input_count(policy),
                  rows - first < QL_LANES ? rows - first : QL_LANES,
                  outputs + first * ql_policy_output_count(policy));
}
