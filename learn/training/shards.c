/* The keys of every trainer. */
#include "training/training.h"

#include <quadlink/internal/memory.h>
#include <quadlink/internal/shards.h>

#include <inttypes.h>
#include <math.h>

enum { MOST_SHARDS = 1 << 16 };

/* A shard travels as one message. These count its cells as doubles, the widest form that a method uses. */
#define USUAL_SHARD_BYTES 0x1p26
#define LARGEST_SHARD_BYTES 0x1p29

const ql_setting ql_shard_settings[] = {
    {"shards", QL_SETTING_INTEGER, 0, 1, MOST_SHARDS, .usual = "[by the rows](big-tables.md#the-methods)",
     .help = "the parts that the rows are cut into, and so the most nodes that can work"},
    {0},
};

/* A stored job has every default filled in, so a key's usual value is let through. */
static const struct {
    const char *key, *usual, *purpose;
} population_keys[] = {
    {"population", NULL, "sizes a population"},
    {"start", NULL, "fills a first population"},
    {"model", "global", "says how a population is selected"},
    {"local_generations", "0", "selects within parts of a population"},
    {"shipping", "whole", "says how a population's children travel"},
    {"migration_interval", NULL, "moves members between populations"},
    {"migrants", NULL, "moves members between populations"},
    {"front_size", NULL, "bounds the Pareto front of a population"},
    {"reference", NULL, "measures the Pareto front of a population"},
    {"selection", NULL, "picks parents from a population"},
    {"elites", NULL, "keeps the best of a population"},
    {"crossover", NULL, "breeds a population"},
    {"crossover_rate", NULL, "breeds a population"},
    {"mutation", NULL, "varies a population"},
    {"mutation_rate", NULL, "varies a population"},
};

enum { POPULATION_KEYS = sizeof population_keys / sizeof *population_keys };

/* The first that the job has, or POPULATION_KEYS. */
static size_t find_population_key(const ql_yaml *search) {
    for (size_t i = 0; i < POPULATION_KEYS; i++) {
        const ql_yaml *given = ql_yaml_get(search, population_keys[i].key);
        const char *usual = population_keys[i].usual;
        if (given && !(usual && given->text && strcmp(given->text, usual) == 0))
            return i;
    }
    return POPULATION_KEYS;
}

bool ql_speaks_of_members(const ql_yaml *search) {
    return find_population_key(search) < POPULATION_KEYS;
}

static ql_status refuse_population_keys(const ql_yaml *search, const char *method) {
    size_t i = find_population_key(search);
    if (i == POPULATION_KEYS)
        return QL_OK;
    return ql_yaml_fail(ql_yaml_get(search, population_keys[i].key),
                        "%s %s, and method %s has none: it trains one model on shards of the rows; "
                        "remove the key, or use method: memetic",
                        population_keys[i].key, population_keys[i].purpose, method);
}

static double table_bytes(const ql_dataset *dataset) {
    return (double)dataset->train.rows * (double)(dataset->input_count + dataset->output_count) *
           sizeof(double);
}

double ql_fewest_shards(const ql_dataset *dataset) {
    return ceil(table_bytes(dataset) / LARGEST_SHARD_BYTES);
}

ql_status ql_shards_defaults(const ql_problem *problem, ql_yaml *search, size_t least_rows, size_t most) {
    const ql_yaml *method = ql_yaml_get(search, "method");
    if (problem->type != &ql_training_type)
        return ql_yaml_fail(
            method,
            "method %s splits the rows that a network learns from, and this job has no network; "
            "use method: ga or cmaes",
            method->text);
    const ql_training *training = ql_training_of(problem);
    if (training->encoding)
        return ql_yaml_fail(training->encoding,
                            "method %s computes real weights, which Gray-coded bits would round away; use "
                            "\"encoding: real\", or search with \"method: ga\"",
                            method->text);
    QL_TRY(refuse_population_keys(search, method->text));

    size_t rows = training->dataset->train.rows, shards = 1;
    while (2 * shards <= most && rows / (2 * shards) >= least_rows)
        shards *= 2;
    while (table_bytes(training->dataset) / (double)shards > USUAL_SHARD_BYTES && 2 * shards <= rows)
        shards *= 2;
    QL_TRY(ql_yaml_default(search, "shards", "%zu", shards));
    /* A node that took over another's shard to balance the load would first have to be sent its rows. */
    return ql_yaml_default(search, "shares", "equal");
}

ql_status ql_shards_configure(ql_trainer *trainer, ql_yaml *search, size_t settings_size) {
    ql_method common = {.problem = trainer->problem};
    ql_status status = ql_method_read_keys(
        &common, search, (const ql_setting *[]){ql_shard_settings, trainer->type->keys, NULL}, settings_size);
    trainer->seed = common.seed;
    trainer->shares = common.shares;
    trainer->settings = common.settings;
    QL_TRY(status);
    const ql_dataset *dataset = ql_training_dataset(trainer->problem);
    const ql_yaml *key = ql_yaml_get(search, "shards");
    common.population = trainer->shard_count = *(const int64_t *)trainer->settings;
    if (ql_shard_count(trainer) > dataset->train.rows)
        return ql_yaml_fail(key, "%zu training rows cannot fill %" PRId64 " shards; use fewer",
                            dataset->train.rows, trainer->shard_count);
    double fewest = ql_fewest_shards(dataset);
    if ((double)trainer->shard_count < fewest)
        return ql_yaml_fail(key, "such large shards could not be sent; use at least %.0f", fewest);
    if (ql_memory_check(ql_method_memory(&common), "a result from every shard") != QL_OK)
        return ql_yaml_fail(key, "%s; use fewer shards", ql_error_text());
    return QL_OK;
}
