#include "gradient/gradient.h"

#include <inttypes.h>

enum {
    LEAST_BATCHED_ROWS = 2048, /* in a shard: fewer would take too few steps between two averages */
    SMALL_BATCH = 16,
    ROW_WORK = 100, /* what a row costs beside its multiply-adds */
    LEAST_EPOCHS = 30,
    WHOLE_EPOCHS = 3000,
    BATCHED_EPOCHS = 500,
    LINEAR_STALL = 30,
    NETWORK_STALL = 100
};

const ql_setting ql_gradient_settings[] = {
    {"rate", QL_SETTING_NODE, offsetof(ql_gradient_keys, given_rate), .fallback = "auto",
     .form = "`auto`, or a number above 0",
     .help = "a step is this times the slope of the mean loss; `auto` [follows the "
             "loss](big-tables.md#the-rate)"},
    {"batch", QL_SETTING_INTEGER, offsetof(ql_gradient_keys, batch), 1, 1e9,
     .usual = "64; 16 below 2,048 rows",
     .help = "not for `gd`: the rows in one step; multiples of 64 are quickest"},
    {"momentum", QL_SETTING_REAL, offsetof(ql_gradient_keys, momentum), 0, 1, .fallback = "0.99",
     .help = "the most of an epoch's move that is carried into the next; 0 is plain descent"},
    {0},
};

ql_status ql_minibatch_defaults(const ql_problem *problem, ql_yaml *search, size_t most_shards) {
    QL_TRY(ql_shards_defaults(problem, search, LEAST_BATCHED_ROWS, most_shards));
    bool small = ql_training_dataset(problem)->train.rows < LEAST_BATCHED_ROWS;
    return ql_yaml_default(search, "batch", "%d", small ? SMALL_BATCH : QL_BLOCK_ROWS);
}

ql_status ql_gradient_configure(ql_trainer *trainer, ql_yaml *search) {
    QL_TRY(ql_shards_configure(trainer, search, sizeof(ql_gradient_keys)));
    ql_gradient_keys *keys = trainer->settings;
    if (keys->given_rate->text && strcmp(keys->given_rate->text, "auto") == 0)
        return QL_OK;
    if (ql_yaml_real(keys->given_rate, "rate", &keys->rate) != QL_OK || keys->rate <= 0)
        return ql_yaml_fail(keys->given_rate, "rate must be auto, or a number above 0 such as 0.05");
    return QL_OK;
}

ql_status ql_gradient_default_stop(const ql_trainer *trainer, ql_yaml *stop) {
    const ql_training *training = ql_training_of(trainer->problem);
    const ql_gradient_keys *keys = trainer->settings;
    bool truth_table = training->dataset->truth_table;
    double epoch_work = (double)training->dataset->train.rows * (QL_GRADIENT_COST + (keys->batch > 0)) *
                        (double)(training->weight_count + ROW_WORK);
    int64_t wanted = keys->batch > 0 && !truth_table ? BATCHED_EPOCHS : WHOLE_EPOCHS;
    QL_TRY(ql_yaml_default(stop, "generations", "%" PRId64, ql_affordable(wanted, epoch_work, LEAST_EPOCHS)));
    /* A truth table is often solved only after a long plateau. */
    if (truth_table)
        return QL_OK;
    return ql_yaml_default(stop, "stall", "%d",
                           training->network.layer_count == 1 ? LINEAR_STALL : NETWORK_STALL);
}
