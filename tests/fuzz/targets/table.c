/* The keys that choose a network's data, and then the table. It is loaded, sent as to a host, and made into a
 * model, which must be read back from its file and answer the same table. */
#include "harness.h"

#include <quadlink/internal/dataset.h>
#include <quadlink/internal/model.h>

#include <math.h>
#include <stdlib.h>

static void check_patterns(const ql_dataset *dataset, const ql_patterns *patterns) {
    for (size_t i = 0; i < patterns->rows * dataset->input_count; i++)
        CHECK(isfinite(patterns->inputs[i]));
    for (size_t i = 0; i < patterns->rows * dataset->output_count; i++)
        CHECK(isfinite(patterns->targets[i]));
}

static void check_sending(const ql_dataset *dataset) {
    ql_writer sent = {0}, again = {0};
    ql_dataset *received = NULL;
    ql_dataset_encode(dataset, &sent);
    ql_reader in = contents_of(&sent);
    CHECK_OK(ql_dataset_decode(&in, &received));
    ql_dataset_encode(received, &again);
    CHECK(same_bytes(&sent, &again));
    ql_dataset_free(received);
    ql_writer_free(&sent);
    ql_writer_free(&again);
}

static ql_model *make_model(const ql_dataset *dataset) {
    static const ql_activation activations[] = {
        [QL_OUTPUT_BITS] = QL_SIGMOID, [QL_OUTPUT_CLASSES] = QL_SOFTMAX, [QL_OUTPUT_VALUES] = QL_LINEAR};
    ql_network network = {
        &(ql_layer){dataset->input_count, dataset->output_count, activations[dataset->output_kind]}, 1};
    size_t count = ql_network_weight_count(&network);
    float *weights = calloc(count, sizeof *weights);
    CHECK(weights);
    for (size_t i = 0; i < count; i++)
        weights[i] = (float)(i % 5) / 8;
    ql_model *model = NULL;
    CHECK_OK(ql_model_new(dataset, &network, weights, &model));
    free(weights);
    return model;
}

static bool predict(const ql_dataset *dataset, const ql_table_keys *layout) {
    ql_model *made = make_model(dataset), *loaded = NULL;
    ql_scores scores;
    CHECK_OK(ql_model_score(made, dataset, &dataset->train, &scores));
    ql_writer text = {0}, csv = {0}, notes = {0};
    CHECK_OK(ql_model_encode(made, &text));
    write_file("model.json", contents_of(&text));
    CHECK_OK(ql_model_load("model.json", &loaded));
    bool used = accepted(ql_model_predict(loaded, "table.csv", layout, "1", &csv, &notes));
    CHECK(is_utf8(csv.data, csv.size) && is_utf8(notes.data, notes.size));
    ql_writer_free(&text);
    ql_writer_free(&csv);
    ql_writer_free(&notes);
    ql_model_free(made);
    ql_model_free(loaded);
    return used;
}

static bool load(ql_yaml *map) {
    static const ql_setting settings[] = {QL_DATASET_SETTINGS(0), {0}};
    ql_dataset_keys keys = {0};
    ql_dataset *dataset = NULL;
    confine(map);
    if (!accepted(ql_yaml_put_text(map, "data", "table.csv")) ||
        !accepted(ql_settings_read(settings, map, &keys)) || !accepted(ql_dataset_load(&keys, 1, &dataset)))
        return false;
    const char *description = ql_dataset_description(dataset);
    CHECK(dataset->train.rows > 0 && is_utf8(description, strlen(description)));
    check_patterns(dataset, &dataset->train);
    check_patterns(dataset, &dataset->test);
    check_sending(dataset);
    bool used = predict(dataset, &keys.table);
    ql_dataset_free(dataset);
    return used;
}

static bool run(ql_reader input) {
    ql_reader keys = next_part(&input);
    write_file("table.csv", input);
    ql_yaml *map = NULL;
    bool used =
        accepted(ql_yaml_parse("keys", (const char *)keys.at, ql_reader_left(&keys), &map)) && load(map);
    ql_yaml_free(map);
    return used;
}

const fuzz_target fuzz_table = {"table", run, .is_text = true};
