/* A network as a parameter. Its genes are its weights as doubles: layer after layer, and in each layer unit
 * after unit, every unit's input weights followed by its bias. */
#include "space/network.h"

#include "operators/operator.h"
#include "space/position.h"
#include "space/text.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_HIDDEN_LAYERS = 32, MOST_UNITS = 16384, LAYER_TEXT_BYTES = 16, LONGEST_NAME = 100 };

/* A bias begins this much smaller than its unit's weights. Otherwise most first networks would give nearly
 * the same output whatever they observe. */
#define BIAS_SHARE 0.1

typedef struct {
    size_t layer_count;
    size_t widths[MOST_HIDDEN_LAYERS + 2]; /* the inputs, and then each layer's units */
    char text[(MOST_HIDDEN_LAYERS + 2) * LAYER_TEXT_BYTES];
} network_shape;

typedef struct {
    ql_yaml *network, *when, *hidden;
    int64_t inputs, outputs;
    int activation, output_activation;
    double spread, bound;
} network_keys;

static const char *const hidden_activations[] = {"tanh", "sigmoid", "relu", NULL};
static const char *const output_activations[] = {"tanh", "sigmoid", "relu", "linear", "softmax", NULL};

static const ql_setting network_settings[] = {
    {"network", QL_SETTING_NODE, offsetof(network_keys, network),
     .form = "`{inputs: N, hidden: [N, ...], outputs: N}`, and [more keys](networks.md#the-parameter)",
     .help = "the weights of a feed-forward network of that shape, as a list"},
    QL_WHEN_SETTING(offsetof(network_keys, when)),
    {0},
};

static const ql_setting shape_settings[] = {
    {"inputs", QL_SETTING_INTEGER, offsetof(network_keys, inputs), .least = 1, .most = MOST_UNITS},
    {"hidden", QL_SETTING_NODE, offsetof(network_keys, hidden), .fallback = "[]"},
    {"outputs", QL_SETTING_INTEGER, offsetof(network_keys, outputs), .least = 1, .most = MOST_UNITS},
    {"activation", QL_SETTING_CHOICE, offsetof(network_keys, activation), .choices = hidden_activations,
     .fallback = "tanh"},
    {"output_activation", QL_SETTING_CHOICE, offsetof(network_keys, output_activation),
     .choices = output_activations, .fallback = "tanh"},
    {"spread", QL_SETTING_REAL, offsetof(network_keys, spread), .least = 1e-6, .most = 1e6, .fallback = "2"},
    {"bound", QL_SETTING_REAL, offsetof(network_keys, bound), .least = 1e-6, .most = 1e9, .fallback = "30"},
    {0},
};

/* A lone number is one layer, and a lone 0 is none, as in a job's `network` section. */
static ql_status read_widths(const network_keys *keys, network_shape *shape) {
    size_t count = ql_listed_count(keys->hidden);
    if (keys->hidden->kind == QL_YAML_MAP || count > MOST_HIDDEN_LAYERS)
        return ql_yaml_fail(keys->hidden, "hidden must list the units in up to %d layers, such as [32, 16]",
                            MOST_HIDDEN_LAYERS);
    shape->widths[0] = (size_t)keys->inputs;
    for (size_t i = 0; i < count; i++) {
        int64_t units;
        QL_TRY(ql_yaml_integer(ql_listed_item(keys->hidden, i), "hidden", count > 1, MOST_UNITS, &units));
        if (units > 0)
            shape->widths[++shape->layer_count] = (size_t)units;
    }
    shape->widths[++shape->layer_count] = (size_t)keys->outputs;
    return QL_OK;
}

static void write_text(const network_keys *keys, network_shape *shape) {
    char *end = shape->text + snprintf(shape->text, LAYER_TEXT_BYTES, "%zu", shape->widths[0]);
    for (size_t i = 1; i <= shape->layer_count; i++)
        end += snprintf(end, LAYER_TEXT_BYTES, " %zu:%s", shape->widths[i],
                        i < shape->layer_count ? hidden_activations[keys->activation]
                                               : output_activations[keys->output_activation]);
}

static size_t weights_in(const network_shape *shape, size_t layer) {
    return (shape->widths[layer] + 1) * shape->widths[layer + 1];
}

static ql_status read_keys(const char *name, ql_yaml *map, network_keys *keys) {
    static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
    if (name[strspn(name, letters)] || strlen(name) > LONGEST_NAME)
        return ql_yaml_fail(
            map,
            "a network's name goes into those of files and variables, so it may have only A-Z, "
            "a-z, 0-9 and _, and up to %d of them; rename \"%.100s\"",
            LONGEST_NAME, name);
    QL_TRY(ql_settings_read(network_settings, map, keys));
    if (keys->network->kind == QL_YAML_MAP)
        QL_TRY(ql_settings_read(shape_settings, keys->network, keys));
    if (keys->inputs == 0 || keys->outputs == 0)
        return ql_yaml_fail(keys->network,
                            "the network \"%s\" needs its inputs and outputs, as in "
                            "network: {inputs: 6, hidden: [8], outputs: 1}",
                            name);
    if (keys->outputs == 1 && strcmp(output_activations[keys->output_activation], "softmax") == 0)
        return ql_yaml_fail(ql_yaml_get(keys->network, "output_activation"),
                            "the softmax of one output is always 1; use sigmoid");
    if (keys->spread > keys->bound)
        return ql_yaml_fail(keys->network, "the spread of \"%s\" passes its bound of %g; raise bound", name,
                            keys->bound);
    return QL_OK;
}

static ql_status read_network(ql_parameter *parameter, ql_yaml *map) {
    network_keys keys = {0};
    QL_TRY(read_keys(parameter->name, map, &keys));
    network_shape *shape = parameter->details = calloc(1, sizeof *shape);
    if (!shape)
        return ql_out_of_memory();
    QL_TRY(read_widths(&keys, shape));
    write_text(&keys, shape);
    size_t count = 0;
    for (size_t layer = 0; layer < shape->layer_count; layer++)
        count += weights_in(shape, layer);
    ql_doubles_shape(parameter, (int64_t)count);
    parameter->low = -keys.bound;
    parameter->high = keys.bound;
    parameter->spread = keys.spread;
    ql_positions_place(parameter);
    return QL_OK;
}

/* A unit's sum then has the same spread however many inputs it has. */
double ql_gene_spread(const ql_parameter *parameter, size_t gene) {
    if (parameter->kind != &ql_network_genes)
        return parameter->spread;
    const network_shape *shape = parameter->details;
    size_t layer = 0;
    for (; gene >= weights_in(shape, layer); layer++)
        gene -= weights_in(shape, layer);
    size_t inputs = shape->widths[layer];
    return parameter->spread / sqrt((double)inputs) * (gene % (inputs + 1) == inputs ? BIAS_SHARE : 1);
}

static void draw(const ql_parameter *parameter, ql_random *random, void *genes) {
    for (size_t gene = 0; gene < parameter->count; gene++)
        ql_real_set(parameter, genes, gene, ql_gene_spread(parameter, gene) * ql_random_normal(random));
}

const ql_gene_kind ql_network_genes = {
    .keys = network_settings,
    .example = "{network: {inputs: N, outputs: N}}",
    .noun = "a network's weights",
    .reals = true,
    .has_positions = true,
    .read = read_network,
    .draw = draw,
    .step = ql_doubles_step,
    .holds = ql_doubles_hold,
    .number = ql_double_gene,
    .put = ql_put_numbers,
    .parse = ql_parse_doubles,
    .crossovers = ql_position_crossovers,
    .mutations = (const ql_operator *const[]){&ql_mutation_log_uniform, &ql_mutation_gaussian,
                                              &ql_mutation_polynomial, &ql_mutation_reset_real, NULL},
};

const char *ql_space_network_shape(const ql_space *space, size_t parameter) {
    const ql_parameter *found = &space->parameters[parameter];
    return found->kind == &ql_network_genes ? ((const network_shape *)found->details)->text : NULL;
}

bool ql_space_has_networks(const ql_space *space) {
    for (size_t i = 0; i < space->parameter_count; i++)
        if (space->parameters[i].kind == &ql_network_genes)
            return true;
    return false;
}

const double *ql_space_network_weights(const ql_space *space, size_t parameter, const void *genome,
                                       size_t *count) {
    *count = space->parameters[parameter].count;
    return (const double *)((const char *)genome + space->parameters[parameter].offset);
}
