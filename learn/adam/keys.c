#include "adam/adam.h"

#include <inttypes.h>
#include <math.h>

enum {
    SHARDS = 4,
    LEAST_ROWS = 20,       /* fewer could not tell one round from another */
    LEAST_RELU_UNITS = 16, /* a thinner layer could not spare the units that fall silent */
    STEPS_PER_ROOT_OF_ROWS = 6,
    ROUNDS = 8,
    STALL = 2 /* a weaker penalty and a stronger one */
};

static const ql_setting settings[] = {
    {"steps", QL_SETTING_INTEGER, offsetof(ql_adam_keys, steps), 1, 1e9,
     .usual = "[by the rows](networks.md#the-adam-method)",
     .help = "each member's gradient steps in the first round, over 64 rows each"},
    {"rate", QL_SETTING_REAL, offsetof(ql_adam_keys, rate), 1e-9, 5, .usual = "0.02; 0.08 with `sigmoid`",
     .help = "the size of a round's first steps"},
    {"average", QL_SETTING_FLAG, offsetof(ql_adam_keys, average),
     .usual = "`true` unless the job sets `hidden`",
     .help = "the shards divide the hidden units among them, and the model is the average of their networks"},
    {0},
};

static bool names_any(const ql_yaml *search, const ql_setting *keys) {
    while (keys->name && !ql_yaml_get(search, keys->name))
        keys++;
    return keys->name;
}

bool ql_adam_suits(const ql_problem *problem, const ql_yaml *search) {
    const ql_training *training = ql_training_of(problem);
    if (training->dataset->truth_table || training->network.layer_count == 1 || training->encoding ||
        training->dataset->train.rows < LEAST_ROWS || ql_speaks_of_members(search))
        return false;
    for (const ql_setting *const *table = ql_method_memetic.keys; *table; table++)
        if (names_any(search, *table))
            return false;
    return true;
}

static ql_status choose_shape(const ql_training *training, ql_yaml *search) {
    int64_t shards;
    bool average;
    QL_TRY(ql_yaml_default(search, "average", "%s", training->hidden_given ? "false" : "true"));
    QL_TRY(ql_yaml_flag(ql_yaml_get(search, "average"), "average", &average));
    QL_TRY(ql_yaml_integer(ql_yaml_get(search, "shards"), "shards", average ? 2 : 3, 1024, &shards));
    size_t parts = average ? (size_t)shards : 1, units = training->network.layers[0].units;
    ql_training_usual usual = {.hidden = {parts * units, parts * (units / 2)},
                               .activation = QL_RELU,
                               .penalty = training->dataset->output_kind == QL_OUTPUT_VALUES ? "4" : "3"};
    for (size_t i = 0; training->hidden_given && i + 1 < training->network.layer_count; i++)
        if (training->network.layers[i].units < parts * LEAST_RELU_UNITS)
            usual.activation = QL_TANH;
    return ql_training_reshape(training, &usual);
}

static ql_status defaults(const ql_problem *problem, ql_yaml *search) {
    if (problem->type == &ql_training_type)
        QL_TRY(ql_yaml_default(search, "shards", "%.0f",
                               fmax(SHARDS, ql_fewest_shards(ql_training_dataset(problem)))));
    QL_TRY(ql_shards_defaults(problem, search, 1, 1));
    const ql_training *training = ql_training_of(problem);
    if (training->dataset->truth_table || training->network.layer_count == 1)
        return ql_yaml_fail(ql_yaml_get(search, "method"),
                            "method adam holds rows out to keep hidden layers from overfitting, and %s; use "
                            "method: memetic",
                            training->dataset->truth_table ? "a truth table is learnt whole"
                                                           : "this model has none");
    QL_TRY(choose_shape(training, search));
    /* More rows are worth more steps, but each row then has to be seen less often. */
    QL_TRY(ql_yaml_default(search, "steps", "%ld",
                           lround(STEPS_PER_ROOT_OF_ROWS * sqrt((double)training->dataset->train.rows))));
    return ql_yaml_default(search, "rate", "%s",
                           training->network.layers[0].activation == QL_SIGMOID ? "0.08" : "0.02");
}

static ql_status configure(ql_trainer *trainer, ql_yaml *search) {
    QL_TRY(ql_shards_configure(trainer, search, sizeof(ql_adam_keys)));
    const ql_adam_keys *keys = trainer->settings;
    const ql_network *network = ql_training_network(trainer->problem);
    for (size_t i = 0; keys->average && i + 1 < network->layer_count; i++)
        if (network->layers[i].units % ql_shard_count(trainer) != 0)
            return ql_yaml_fail(ql_yaml_get(search, "average"),
                                "%" PRId64
                                " shards cannot divide a layer of %zu units evenly; change hidden or "
                                "shards, or set average to false",
                                trainer->shard_count, network->layers[i].units);
    return QL_OK;
}

static ql_status default_stop(const ql_trainer *trainer, ql_yaml *stop) {
    (void)trainer;
    QL_TRY(ql_yaml_default(stop, "stall", "%d", STALL));
    return ql_yaml_default(stop, "generations", "%d", ROUNDS - 1);
}

const ql_trainer_type ql_trainer_adam = {.name = "adam",
                                         .keys = settings,
                                         .defaults = defaults,
                                         .configure = configure,
                                         .default_stop = default_stop,
                                         .create = ql_rounds_create,
                                         .destroy = ql_rounds_destroy,
                                         .save = ql_rounds_save,
                                         .load = ql_rounds_load,
                                         .outdate = ql_rounds_outdate,
                                         .cut = ql_fold_cut,
                                         .brief = ql_rounds_brief,
                                         .fold = ql_rounds_fold,
                                         .conclude = ql_rounds_conclude,
                                         .run = ql_member_run};
