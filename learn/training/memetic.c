/* The memetic method: a small genetic algorithm whose children follow the gradient and keep what they learn.
 *
 * The gradient does the fine work, so mutation only has to leave a local minimum, which redrawing one hidden
 * unit does. There is no crossover: two networks that learnt the same thing seldom put it in the same units.
 */
#include "training/training.h"

#include <math.h>
#include <quadlink/internal/breeder.h>

enum {
    POPULATION = 16,
    /* The more children a few validation rows must choose between, the more they choose by luck. */
    VALIDATED_CLASSES_POPULATION = 4,
    RPROP_STEPS = 30,
    ADAM_EPOCHS = 10,
    /* A tiny table needs more epochs than that to get anywhere, and a huge one needs less than one. */
    LEAST_ADAM_STEPS = 200,
    MOST_ADAM_STEPS = 5000,
    LEAST_ROWS_TO_VALIDATE = 50,
    LEAST_ROWS_TO_VALIDATE_CLASSES = 300 /* there those rows alone judge, so it takes more */
};

typedef struct {
    ql_breeding breeding;
    double mutation_rate;
    int64_t steps;
    double rate, validation;
} memetic;

static const ql_setting keys[] = {
    {"mutation_rate", QL_SETTING_REAL, offsetof(memetic, mutation_rate), 0, 1, .fallback = "0.5",
     .help = "the chance that one of a child's hidden units is drawn afresh"},
    {"steps", QL_SETTING_INTEGER, offsetof(memetic, steps), 1, 1e9,
     .usual = "30 for a truth table; otherwise ten epochs, from 200 to 5,000",
     .help = "gradient steps for each child: over a whole truth table, or over 64 rows of a table"},
    {"rate", QL_SETTING_REAL, offsetof(memetic, rate), 1e-9, 5,
     .usual = "0.1; on a table, less with `tanh`, `relu` or wide layers",
     .help = "the size of a child's first steps"},
    {"validation", QL_SETTING_REAL, offsetof(memetic, validation), 0, 0.9,
     .usual = "[by the data](networks.md#overfitting)",
     .help = "the share of the training rows that gradients never see, and that show up overfitting"},
    {0},
};

/* Adam moves every weight by about its rate, which a unit with many inputs feels many times over. A sigmoid
 * is flatter than the other activations, and needs longer steps to bend as far. */
static double adam_rate(const ql_network *network) {
    double rate = network->layers[0].activation == QL_SIGMOID ? 0.1 : 0.04;
    for (size_t i = 0; i < network->layer_count; i++)
        while (rate * rate * (double)network->layers[i].inputs > 0.4)
            rate /= 2;
    return rate;
}

static ql_status write_table_defaults(const ql_training *training, ql_yaml *search) {
    size_t steps = ADAM_EPOCHS * ((training->dataset->train.rows - 1) / QL_BLOCK_ROWS + 1);
    steps = steps < LEAST_ADAM_STEPS ? LEAST_ADAM_STEPS : steps > MOST_ADAM_STEPS ? MOST_ADAM_STEPS : steps;
    /* Hidden layers can always lower the loss further by fitting the noise. */
    bool classes = training->dataset->output_kind != QL_OUTPUT_VALUES;
    bool validates =
        training->network.layer_count > 1 &&
        training->dataset->train.rows >= (classes ? LEAST_ROWS_TO_VALIDATE_CLASSES : LEAST_ROWS_TO_VALIDATE);
    QL_TRY(
        ql_breeder_defaults(search, classes && validates ? VALIDATED_CLASSES_POPULATION : POPULATION, 2, 1));
    QL_TRY(ql_yaml_default(search, "steps", "%zu", steps));
    /* Whole millionths, because %g would write the locale's decimal mark. */
    QL_TRY(ql_yaml_default(search, "rate", "0.%06ld", lround(adam_rate(&training->network) * 1e6)));
    return ql_yaml_default(search, "validation", !validates ? "0" : classes ? "0.1" : "0.15");
}

static ql_status defaults(const ql_problem *problem, ql_yaml *search) {
    if (problem->type != &ql_training_type)
        return ql_yaml_fail(
            ql_yaml_get(search, "method"),
            "the memetic method follows a network's gradient, and this job has no network; use "
            "\"method: ga\"");
    const ql_training *training = ql_training_of(problem);
    if (training->encoding)
        return ql_yaml_fail(
            training->encoding,
            "the memetic method takes gradient steps, which Gray-coded bits would round away; "
            "use \"encoding: real\", or search with \"method: ga\"");
    if (!training->dataset->truth_table)
        return write_table_defaults(training, search);
    QL_TRY(ql_breeder_defaults(search, POPULATION, 2, 1));
    QL_TRY(ql_yaml_default(search, "steps", "%d", RPROP_STEPS));
    return ql_yaml_default(search, "rate", "0.1");
}

static ql_status count_held_out(const ql_dataset *dataset, double share, const ql_yaml *key, size_t *count) {
    if (dataset->truth_table)
        return ql_yaml_fail(key, "a truth table is learnt whole, so it has no rows to spare; remove "
                                 "\"validation\"");
    *count = (size_t)lround(share * (double)dataset->train.rows);
    if (*count == 0 || *count == dataset->train.rows)
        return ql_yaml_fail(
            key, "this share of the %zu training rows leaves none to %s; change it, or set it to 0",
            dataset->train.rows, *count == 0 ? "validate on" : "train on");
    return QL_OK;
}

static ql_status configure(ql_method *method, ql_yaml *search) {
    QL_TRY(ql_breeder_configure(method, search, sizeof(memetic)));
    const memetic *settings = method->settings;
    const ql_training *training = ql_training_of(method->problem);
    training->setup->steps = settings->steps;
    training->setup->rate = settings->rate;
    size_t held_out = 0;
    if (settings->validation > 0)
        QL_TRY(count_held_out(training->dataset, settings->validation, ql_yaml_get(search, "validation"),
                              &held_out));
    if (training->setup->fitted.rows + held_out == training->dataset->train.rows)
        return QL_OK;
    return ql_training_pack_rows(training, held_out);
}

/* Draws afresh the weights into one hidden unit and out of it. */
static void redraw_unit(const ql_training *training, ql_random *random, float *weights) {
    const ql_layer *layer = training->network.layers;
    size_t hidden_units = 0;
    for (size_t i = 0; i + 1 < training->network.layer_count; i++)
        hidden_units += layer[i].units;
    if (hidden_units == 0)
        return;
    size_t unit = ql_random_bits(random) % hidden_units;
    for (; unit >= layer->units; layer++) {
        unit -= layer->units;
        weights += ql_layer_weight_count(layer);
    }
    ql_random_fill_normal(random, weights + unit * (layer->inputs + 1), layer->inputs + 1,
                          ql_training_spread(training, layer));
    const ql_layer *next = layer + 1;
    float *outgoing = weights + ql_layer_weight_count(layer) + unit;
    for (size_t i = 0; i < next->units; i++)
        outgoing[i * (next->inputs + 1)] =
            (float)(ql_training_spread(training, next) * ql_random_normal(random));
}

static void make(const ql_method *method, const ql_recipe *recipe, void *genome) {
    const ql_training *training = ql_training_of(method->problem);
    const memetic *settings = method->settings;
    ql_random random;
    ql_random_start(&random, (uint64_t)method->seed, recipe->island, recipe->id, QL_RANDOM_MAKE);
    if (recipe->input_count == 0) {
        memset(genome, 0, method->problem->genome_size);
        ql_training_draw_weights(training, &random, genome);
        return;
    }
    memcpy(genome, recipe->inputs[0]->data, method->problem->genome_size);
    if (ql_random_fraction(&random) < settings->mutation_rate)
        redraw_unit(training, &random, genome);
}

const ql_method_type ql_method_memetic = {.name = "memetic",
                                          .keys = {ql_breeding_settings, keys},
                                          .improves = true,
                                          .defaults = defaults,
                                          .configure = configure,
                                          .make = make,
                                          QL_BREEDER_STEPS};
