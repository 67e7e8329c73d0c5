/* Which class a model answers where one is rare. The weights are set by hand, so every answer is known. */
#include "model/parts.h"
#include "table_fixture.h"

#include <stdlib.h>

/* x counts from 0 to 999, and the last `rare` rows are "yes". The model's log-odds are `slope` times the
 * standardised x, plus `bias`. */
static ql_model *model_of(int rare, float slope, float bias) {
    ql_writer text = {0};
    ql_put_format(&text, "x,y\n");
    for (int row = 0; row < 1000; row++)
        ql_put_format(&text, "%d.5,%s\n", row * 7 % 1000, row * 7 % 1000 < 1000 - rare ? "no" : "yes");
    ql_dataset *dataset = load_table(ql_writer_text(&text), "target: y");
    ql_layer layer = {.inputs = 1, .units = 1, .activation = QL_SIGMOID};
    ql_model *model = NULL;
    assert_ok(ql_model_new(dataset, &(ql_network){.layers = &layer, .layer_count = 1}, (float[]){slope, bias},
                           &model));
    ql_dataset_free(dataset);
    ql_writer_free(&text);
    return model;
}

static double weight_of_yes(int rare, float slope, float bias) {
    ql_model *model = model_of(rare, slope, bias);
    const double *weights = model->schema->fields[1].decision_weights;
    double weight = weights ? weights[1] / weights[0] : 1;
    ql_model_free(model);
    return weight;
}

static void the_weight_grows_by_degrees_to_the_ratio_of_the_classes(void **state) {
    (void)state;
    assert_true(weight_of_yes(350, 10, -20) == 1);
    assert_true(weight_of_yes(170, 10, -20) == 1);
    assert_float_equal(weight_of_yes(100, 10, -20), 3.24, 0.011);
    assert_true(weight_of_yes(20, 10, -20) == 49);
}

/* With a weight of 49, nearly half of the rows would be "yes". */
static void false_alarms_limit_the_weight(void **state) {
    (void)state;
    ql_model *model = model_of(20, 0.5F, -3.9F);
    ql_writer csv = {0}, notes = {0};
    assert_ok(ql_model_predict(model, "t.csv", NULL, NULL, &csv, &notes));
    size_t alarms = 0;
    for (const char *at = ql_writer_text(&csv); (at = strstr(at, "\nyes,")); at++)
        alarms++;
    assert_in_range(alarms, 115, 120);
    ql_writer_free(&csv);
    ql_writer_free(&notes);
    ql_model_free(model);
}

static void a_saved_model_finds_the_class_and_keeps_its_probability(void **state) {
    (void)state;
    ql_model *model = model_of(20, 10, -20);
    ql_writer text = {0}, csv = {0}, notes = {0};
    assert_ok(ql_model_encode(model, &text));
    ql_model_free(model);
    write_text_file("model.json", ql_writer_text(&text));
    assert_ok(ql_model_load("model.json", &model));
    write_text_file("new.csv", "x\n990\n900\n");
    assert_ok(ql_model_predict(model, "new.csv", NULL, NULL, &csv, &notes));
    assert_contains(ql_writer_text(&csv), "\nyes,0.95");
    assert_contains(ql_writer_text(&csv), "\nno,0.99");
    ql_model_free(model);

    char *weights = strstr(ql_writer_text(&text), "[1, 49]");
    assert_non_null(weights);
    weights[1] = '0';
    write_text_file("model.json", ql_writer_text(&text));
    assert_fails(ql_model_load("model.json", &model), QL_INVALID, "\"decision_weights\" must be");
    ql_writer_free(&text);
    ql_writer_free(&csv);
    ql_writer_free(&notes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(the_weight_grows_by_degrees_to_the_ratio_of_the_classes),
        scratch_test(false_alarms_limit_the_weight),
        scratch_test(a_saved_model_finds_the_class_and_keeps_its_probability),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
