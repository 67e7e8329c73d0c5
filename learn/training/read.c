/* From a job's `network` map to a training problem. */
#include "training/training.h"

#include <quadlink/internal/space.h>
#include <stdlib.h>

enum { MOST_UNITS = 1 << 24, LEAST_TABLE_UNITS = 32, MOST_DEFAULT_UNITS = 256 };

/* The genetic algorithm keeps weights within this. Truth tables need units that can saturate. */
#define WEIGHT_BOUND 10.0

typedef enum { LOSS_AUTO, LOSS_MSE, LOSS_CROSS_ENTROPY } loss_choice;

typedef struct {
    ql_dataset_keys data;
    ql_yaml *hidden, *encoding;
    int activation; /* ql_activation */
    int loss;       /* loss_choice */
    double penalty;
} network_keys;

static const char *const activations[] = {
    [QL_SIGMOID] = "sigmoid", [QL_TANH] = "tanh", [QL_RELU] = "relu", NULL};
static const char *const losses[] = {
    [LOSS_AUTO] = "auto", [LOSS_MSE] = "mse", [LOSS_CROSS_ENTROPY] = "cross-entropy", NULL};

const ql_setting ql_network_settings[] = {
    QL_DATASET_SETTINGS(offsetof(network_keys, data)),
    {"hidden", QL_SETTING_NODE, offsetof(network_keys, hidden), .form = "a list of whole numbers",
     .usual = "[by the data](networks.md#shape-and-loss)",
     .help = "the units in each hidden layer, such as `[32, 16]`; `[]` is a linear model"},
    {"activation", QL_SETTING_CHOICE, offsetof(network_keys, activation), .choices = activations,
     .fallback = "sigmoid", .usual = "`sigmoid`; under `adam`, [by the shape](networks.md#shape-and-loss)",
     .help = "the hidden units' function"},
    {"loss", QL_SETTING_CHOICE, offsetof(network_keys, loss), .choices = losses, .fallback = "auto",
     .help = "what training minimises; `auto` is `mse` for regression, and otherwise `cross-entropy`"},
    {"penalty", QL_SETTING_REAL, offsetof(network_keys, penalty), 0, 1e9,
     .usual = "[by the data](networks.md#overfitting)", .help = "how strongly large weights are held back"},
    {"encoding", QL_SETTING_NODE, offsetof(network_keys, encoding), .fallback = "real",
     .form = "`real`, or `gray:2` to `gray:32`",
     .help = "`gray:N` makes the genome a string of N Gray-coded bits a weight, for `method: ga`"},
    {0},
};

static size_t default_units(const ql_dataset *dataset) {
    size_t inputs = dataset->input_count, outputs = dataset->output_count;
    if (!dataset->truth_table) {
        size_t units = 2 * outputs > LEAST_TABLE_UNITS ? 2 * outputs : LEAST_TABLE_UNITS;
        return units < MOST_DEFAULT_UNITS ? units : MOST_DEFAULT_UNITS;
    }
    if (outputs != inputs || dataset->train.rows != inputs)
        return 2 * inputs;
    /* An encoder, whose point is the narrow code: one unit for each bit of a pattern's number. */
    size_t bits = 1;
    while ((size_t)1 << bits < inputs)
        bits++;
    return bits;
}

static ql_activation output_activation(ql_output_kind kind) {
    return kind == QL_OUTPUT_BITS ? QL_SIGMOID : kind == QL_OUTPUT_CLASSES ? QL_SOFTMAX : QL_LINEAR;
}

/* A lone number is one layer, and a lone 0 is none, as the --hidden flag has it. */
static ql_status read_layers(ql_yaml *hidden, ql_activation activation, ql_training *training) {
    if (hidden->kind == QL_YAML_MAP)
        return ql_yaml_fail(hidden, "hidden must list the units in each layer, such as [32, 16]");
    size_t count = ql_listed_count(hidden), inputs = training->dataset->input_count;
    ql_network *network = &training->network;
    network->layers = calloc(count + 1, sizeof *network->layers);
    if (!network->layers)
        return ql_out_of_memory();

    for (size_t i = 0; i < count; i++) {
        int64_t units;
        QL_TRY(ql_yaml_integer(ql_listed_item(hidden, i), "hidden", count == 1 ? 0 : 1, MOST_UNITS, &units));
        if (units == 0)
            break;
        network->layers[network->layer_count++] = (ql_layer){inputs, (size_t)units, activation};
        inputs = (size_t)units;
    }
    network->layers[network->layer_count++] = (ql_layer){inputs, training->dataset->output_count,
                                                         output_activation(training->dataset->output_kind)};
    if (ql_training_check_memory(training, 1) != QL_OK)
        return ql_yaml_fail(hidden, "%s; use fewer hidden units", ql_error_text());
    training->weight_count = ql_network_weight_count(network);
    training->problem.operations = (double)training->weight_count * (double)training->dataset->train.rows;
    return QL_OK;
}

static ql_status choose_loss(ql_yaml *map, const network_keys *keys, ql_training *training) {
    bool regression = training->dataset->output_kind == QL_OUTPUT_VALUES;
    if (regression && keys->loss == LOSS_CROSS_ENTROPY)
        return ql_yaml_fail(ql_yaml_get(map, "loss"),
                            "cross-entropy scores classes, and this is a regression; use \"loss: mse\", or "
                            "\"task: classify\" if the target's numbers are labels");
    training->loss = regression || keys->loss == LOSS_MSE ? QL_SQUARED_ERROR : QL_CROSS_ENTROPY;

    /* A truth table has no noise to resist, and a linear regression should end at least squares. */
    bool exact = training->dataset->truth_table || (regression && training->network.layer_count == 1);
    QL_TRY(ql_yaml_default(map, "penalty", exact ? "0" : regression ? "8" : "0.3"));
    return ql_yaml_real(ql_yaml_get(map, "penalty"), "penalty", &training->penalty);
}

static ql_status make_space(ql_training *training, unsigned gray_bits) {
    static const ql_objective objective = {.name = "loss"};
    ql_weight_range range = {.count = training->weight_count,
                             .bound = WEIGHT_BOUND,
                             .spread = ql_training_spread(training, &training->network.layers[0]),
                             .gray_bits = gray_bits};
    ql_problem *problem = &training->problem;
    QL_TRY(ql_space_of_weights(&range, &problem->space));
    problem->genome_size = ql_space_genome_size(problem->space);
    problem->objectives = &objective;
    problem->objective_count = problem->value_count = 1;
    problem->solvable = training->dataset->truth_table;
    return QL_OK;
}

static ql_status read_training(ql_yaml *map, ql_reader *data, ql_phase_choice phase, ql_training *training) {
    network_keys keys = {.data.phase = phase};
    unsigned gray_bits;
    training->keys = map;
    training->hidden_given = ql_yaml_get(map, "hidden");
    training->activation_given = ql_yaml_get(map, "activation");
    training->penalty_given = ql_yaml_get(map, "penalty");
    QL_TRY(ql_settings_read(ql_network_settings, map, &keys));
    QL_TRY(ql_encoding_read(keys.encoding, &gray_bits));
    training->encoding = gray_bits > 0 ? keys.encoding : NULL;
    if (!keys.data.data)
        return ql_yaml_fail(map, "the network has no \"data\"; give a table's path, or a truth table such as "
                                 "encdec:8");

    QL_TRY(data ? ql_dataset_decode(data, &training->dataset)
                : ql_dataset_load(&keys.data, training->seed, &training->dataset));
    QL_TRY(ql_yaml_default(map, "hidden", "[%zu]", default_units(training->dataset)));
    QL_TRY(read_layers(ql_yaml_get(map, "hidden"), (ql_activation)keys.activation, training));
    QL_TRY(choose_loss(map, &keys, training));
    if (training->dataset->train.inputs)
        QL_TRY(ql_training_pack_rows(training, 0));
    return make_space(training, gray_bits);
}

static ql_status reshape(ql_training *training, const ql_training_usual *usual) {
    ql_yaml *map = training->keys;
    ql_activation activation = training->network.layers[0].activation;
    if (!training->activation_given) {
        activation = usual->activation;
        QL_TRY(ql_yaml_put_text(map, "activation", activations[activation]));
    }
    if (!training->penalty_given) {
        QL_TRY(ql_yaml_put_text(map, "penalty", usual->penalty));
        QL_TRY(ql_yaml_real(ql_yaml_get(map, "penalty"), "penalty", &training->penalty));
    }
    if (!training->hidden_given) {
        ql_yaml_remove(map, "hidden");
        QL_TRY(ql_yaml_default(map, "hidden", "[%zu, %zu]", usual->hidden[0], usual->hidden[1]));
    }
    free(training->network.layers);
    training->network = (ql_network){0};
    ql_space_free(training->problem.space);
    training->problem.space = NULL;
    QL_TRY(read_layers(ql_yaml_get(map, "hidden"), activation, training));
    return make_space(training, 0);
}

/* Nothing shares the problem until its method has been read. */
ql_status ql_training_reshape(const ql_training *training, const ql_training_usual *usual) {
    return reshape((ql_training *)training, usual);
}

static ql_status make_problem(ql_yaml *network, uint64_t seed, ql_reader *data, ql_phase_choice phase,
                              ql_problem **problem) {
    ql_training *training = calloc(1, sizeof *training);
    if (!training)
        return ql_out_of_memory();
    training->problem.type = &ql_training_type;
    training->seed = seed;
    training->setup = calloc(1, sizeof *training->setup);
    training->workspaces = calloc(1, sizeof *training->workspaces);
    ql_status status = training->setup && training->workspaces ? read_training(network, data, phase, training)
                                                               : ql_out_of_memory();
    if (status == QL_OK)
        *problem = &training->problem;
    else
        ql_problem_free(&training->problem);
    return status;
}

ql_status ql_training_read(ql_yaml *network, uint64_t seed, ql_reader *data, ql_problem **problem) {
    return make_problem(network, seed, data, (ql_phase_choice){0}, problem);
}

ql_status ql_training_read_phase(ql_yaml *network, uint64_t seed, ql_phase_choice phase,
                                 ql_problem **problem) {
    return make_problem(network, seed, NULL, phase, problem);
}
