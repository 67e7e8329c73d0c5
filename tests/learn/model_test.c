/* Models with weights set by hand, so that every answer is known. */
#include "model/parts.h"
#include "table_fixture.h"

#include <quadlink/internal/random.h>

#include <float.h>
#include <math.h>
#include <stdlib.h>

/* x has mean 2 and scale 1, and y mean -20 and scale 10. The model says y = -20 + 10 (x - 2), less 5 for kind
 * a and plus 5 for kind b. */
static const char sums[] = "id,x,kind,y\n7,1,a,-30\n8,3,b,-10\n";
static const float sum_weights[] = {1, 0, 1, 0};

static ql_model *single_layer(const ql_dataset *dataset, ql_activation activation, const float *weights) {
    ql_layer layer = {dataset->input_count, dataset->output_count, activation};
    ql_model *model = NULL;
    assert_ok(ql_model_new(dataset, &(ql_network){&layer, 1}, weights, &model));
    return model;
}

static void save(ql_model *model, const char *path) {
    ql_writer text = {0};
    assert_ok(ql_model_encode(model, &text));
    write_text_file(path, ql_writer_text(&text));
    ql_writer_free(&text);
    ql_model_free(model);
}

/* Saves model.json, and frees the dataset. */
static void save_single_layer(ql_dataset *dataset, ql_activation activation, const float *weights) {
    save(single_layer(dataset, activation, weights), "model.json");
    ql_dataset_free(dataset);
}

/* With model.json. `expected` is the CSV, or part of the error; `noted` is part of the notes. */
static void check_prediction(const char *table, ql_status status, const char *expected, const char *noted) {
    ql_model *model = NULL;
    ql_writer csv = {0}, notes = {0};
    write_text_file("new.csv", table);
    assert_ok(ql_model_load("model.json", &model));
    assert_fails(ql_model_predict(model, "new.csv", NULL, NULL, &csv, &notes), status,
                 status == QL_OK ? "" : expected);
    ql_put_u8(&csv, '\0');
    ql_put_u8(&notes, '\0');
    if (status == QL_OK)
        assert_string_equal(ql_writer_text(&csv), expected);
    assert_contains(ql_writer_text(&notes), noted);
    ql_writer_free(&csv);
    ql_writer_free(&notes);
    ql_model_free(model);
}

#define assert_predicts(table, csv) check_prediction((table), QL_OK, (csv), "")

static void the_file_holds_the_columns_and_weights_alone(void **state) {
    (void)state;
    save_single_layer(load_table(sums, "target: y, ignore: id, task: regress"), QL_LINEAR, sum_weights);
    char *text = read_text_file("model.json");
    assert_string_equal(
        text, "{\n"
              "  \"format\": 1,\n"
              "  \"table\": {\"columns\": 4, \"header\": true, \"missing\": [], \"decimal\": \"unknown\"},\n"
              "  \"inputs\": [\n"
              "    {\"name\": \"x\", \"column\": 2, \"type\": \"number\", \"mean\": 2, \"scale\": 1},\n"
              "    {\"name\": \"kind\", \"column\": 3, \"type\": \"category\", \"labels\": [\"a\", \"b\"], "
              "\"shares\": [0.5, 0.5]}\n"
              "  ],\n"
              "  \"outputs\": [\n"
              "    {\"name\": \"y\", \"column\": 4, \"type\": \"number\", \"mean\": -20, \"scale\": 10}\n"
              "  ],\n"
              "  \"layers\": [\n"
              "    {\"activation\": \"linear\",\n"
              "     \"weights\": [\n"
              "       [1, 0, 1]],\n"
              "     \"bias\": [0]}\n"
              "  ]\n"
              "}\n");
    free(text);
}

static void saving_and_loading_keep_every_bit(void **state) {
    (void)state;
    ql_dataset *dataset =
        load_table("\"a \"\"é\"\"\",same,y\n0.1,1,1\n0.7,1,2\n0.3,1,2\n", "target: y, missing: -9");
    float weights[] = {0.1F, -0.0F, FLT_MAX, FLT_TRUE_MIN, 1 / 3.0F, -16777215, 1.00000012F};
    ql_network network = {(ql_layer[]){{1, 2, QL_TANH}, {2, 1, QL_SIGMOID}}, 2};
    ql_model *model;
    assert_ok(ql_model_new(dataset, &network, weights, &model));
    double scale = model->schema->fields[0].scale;
    save(model, "first.json");
    assert_ok(ql_model_load("first.json", &model));
    assert_memory_equal(model->weights, weights, sizeof weights);
    assert_true(model->schema->fields[0].scale == scale);
    save(model, "second.json");
    char *first = read_text_file("first.json"), *second = read_text_file("second.json");
    assert_string_equal(first, second);
    free(first);
    free(second);

    weights[3] = NAN;
    assert_fails(ql_model_new(dataset, &network, weights, &model), QL_FAILED, "diverged");
    ql_dataset_free(dataset);
}

static void a_damaged_model_is_refused_by_its_fault(void **state) {
    (void)state;
    const char *const edits[][3] = {
        {"\"format\": 1", "\"format\": 3", "the model has format 3"},
        {"\"layers\"", "\"nodes\"", "this is not a model"},
        {"[1, 0, 1]", "[1, 0", "bad.json:15:"},
        {"[1, 0, 1]", "[1, 0]", "layers[0]: weights[0] must be 3 numbers"},
        {"[1, 0, 1]", "[1, 0, 1e39]", "weights[0] must be"},
        {"[0]}", "[]}", "\"bias\" must be"},
        {"]],\n     \"bias\": [0", "], [1, 1, 1]], \"bias\": [0, 0",
         "the last layer has 2 units, but the outputs need 1"},
        {"linear", "swish", "unknown activation \"swish\""},
        {"\"scale\": 1}", "\"scale\": 0}", "inputs[0]: \"scale\" must be a number above 0"},
        {"\"column\": 2", "\"column\": 5", "\"column\" must be a whole number from 1 to 4"},
        {"\"column\": 2", "\"column\": 3", "different for each"},
        {"\"b\"", "\"a\"", "\"labels\" repeats \"a\""},
        {"0.5, 0.5", "1", "\"shares\" must be"},
    };
    save_single_layer(load_table(sums, "target: y, ignore: id, task: regress"), QL_LINEAR, sum_weights);
    char *good = read_text_file("model.json");
    for (size_t i = 0; i < sizeof edits / sizeof *edits; i++) {
        const char *at = strstr(good, edits[i][0]);
        ql_writer text = {0};
        ql_put_format(&text, "%.*s%s%s", (int)(at - good), good, edits[i][1], at + strlen(edits[i][0]));
        write_text_file("bad.json", ql_writer_text(&text));
        ql_writer_free(&text);
        ql_model *model;
        assert_fails(ql_model_load("bad.json", &model), QL_INVALID, edits[i][2]);
    }
    free(good);
}

static void columns_are_found_by_name_or_position(void **state) {
    (void)state;
    save_single_layer(load_table(sums, "target: y, ignore: id, task: regress"), QL_LINEAR, sum_weights);
    const char *const tables[] = {"id,x,kind,y\n1,2.5,b,\n2,0,a,whatever\n", "Kind;more;X \nb;u;2,5\na;v;0\n",
                                  "1,2.5,b,9\n2,0,a,9\n", "1,2.5,b\n2,0,a\n", "2.5 b\n0 a\n"};
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++)
        assert_predicts(tables[i], "y\n-10\n-45\n");
    assert_predicts("2.5,b", "y\n-10\n");
    assert_predicts("x,kind\n", "y\n");
    check_prediction("x,kind\n3,new\n", QL_OK, "y\n-10\n", "such as \"new\"");
    check_prediction("x,kind\nNA,b\n,\n?,?\n", QL_OK, "y\n-15\n-20\n-20\n", "5 missing inputs");
    check_prediction("x,kinds\n3,a\n", QL_INVALID,
                     "new.csv:1: there is no column \"kind\", which the model needs; did you mean \"kinds\"?",
                     "");
    check_prediction("x,kind\n3,a\nthree,a\n4,a\n", QL_INVALID, "new.csv:3: \"three\" in column \"x\"", "");
    check_prediction("x\n3\n", QL_INVALID, "no column \"kind\", which the model needs; add it, with NA", "");
    check_prediction("Nr,x\n1,3\n", QL_INVALID,
                     "needs; add it, with NA where its values are not known, or rename the column", "");
    check_prediction("1,2,3,4,5\n", QL_INVALID, "the table has 5 columns", "");
}

static void the_models_missing_words_do_not_hide_the_layout(void **state) {
    (void)state;
    save_single_layer(load_table("Fläche;Zimmer;Lage;y\n49,5;1;Süd;9\n51,5;3;Nord;11\n",
                                 "target: y, task: regress, missing: [k.A., -99.9]"),
                      QL_LINEAR, (float[]){1, 1, 0, 0, 0});
    const char *const tables[] = {"Fläche;Zimmer;Lage\n50,5;k.A.;Süd", "50,5;k.A.;Süd", "50,5;-99.9;Süd",
                                  "Fläche;Zimmer;Lage;Ort;Art\n50,5;2;Süd;Ulm;Haus"};
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++)
        assert_predicts(tables[i], "y\n10\n");
}

static void one_input_and_a_far_target_keep_their_digits(void **state) {
    (void)state;
    save_single_layer(load_table("x,y\n1,1000000000\n3,1000000002\n", "target: y, task: regress"), QL_LINEAR,
                      (float[]){1, 0});
    assert_predicts("2.25\n0\n", "y\n1000000001.25\n999999999\n");
    assert_predicts("x\n2,25\n0,5\n", "y\n1000000001.25\n999999999.5\n");
}

static void classes_come_as_labels_with_probabilities(void **state) {
    (void)state;
    save_single_layer(load_table("1,=1+1\n2,\"a,b\"\n3,-5\n", "target: 2, header: no"), QL_SOFTMAX,
                      (float[]){0, 0, 0, logf(6), 0, 0});
    assert_predicts("2\n", "prediction,p(-5),p(=1+1),\"p(a,b)\"\n'=1+1,0.125,0.75,0.125\n");
    save_single_layer(load_table("x,sign\n1,-1\n3,1\n", "target: sign"), QL_SIGMOID, (float[]){logf(3), 0});
    assert_predicts("x\n1\n3\n", "sign,p(-1),p(1)\n-1,0.75,0.25\n1,0.25,0.75\n");
}

static void a_truth_table_takes_bits(void **state) {
    (void)state;
    float step = logf(3);
    save_single_layer(load_dataset("encdec:2", ""), QL_SIGMOID, (float[]){step, -step, 0, -step, step, 0});
    assert_predicts("1,0\n0,1\n", "y1,y2,p(y1=1),p(y2=1)\n1,0,0.75,0.25\n0,1,0.25,0.75\n");
    check_prediction("1,0\n0,2\n", QL_INVALID, "new.csv:2: \"2\" in column 2 is not 0 or 1", "");
}

/* These models answer with their first input, as the target is a copy of it. */
static void save_copier(const char *table, const char *keys) {
    save_single_layer(load_table(table, keys), QL_LINEAR, (float[20]){1});
}

static void the_model_remembers_how_its_table_was_written(void **state) {
    (void)state;
    save_copier("x;y\n1.000,0;1000\n2.000,0;2000\n", "target: y, task: regress");
    assert_predicts("id;x\nA;1.250\nB;875\n", "y\n1250\n875\n");
    check_prediction("id,x\nA,1.250\n", QL_INVALID, "set decimal (--decimal)", "");
    save_copier("x,y\n1000 CC,1000\n2000 CC,2000\n", "target: y, task: regress");
    assert_predicts("x\n1250 cc\n1750\nNA\n", "y\n1250\n1750\n1500\n");
    check_prediction("x\n2 L\n", QL_INVALID,
                     "new.csv:2: \"2 L\" in column \"x\" is not a number in the column's unit", "");
    save_copier("day,y\n13/01/2023,13\n17/01/2023,17\n", "target: y, task: regress");
    assert_predicts("day\n01/02/2023\n2023-01-20\n", "y\n32\n20\n");
    check_prediction("day\nsoon\n", QL_INVALID, "is not a date", "");
    save_copier("x,z,y\nm,kg,s\n1,5,1\n3,4,3\n", "target: y, task: regress");
    assert_predicts("x,z\nm,kg\n4,4\n", "y\n4\n");
    check_prediction("id,x,z\nA,-,-\nB,4,4\n", QL_INVALID, "new.csv:2: \"-\" in column \"x\"", "");
    save_single_layer(load_table("region,y\nEU,-1\nNA,1\n", "target: y, task: regress"), QL_LINEAR,
                      (float[]){-1, 1, 0});
    assert_predicts("region\nNA\nEU\neu\nMars\n", "y\n1\n-1\n0\n0\n");
    save_single_layer(load_table("zip,y\n02134,-1\n10001,1\n", "target: y, task: regress, categorical: zip"),
                      QL_LINEAR, (float[]){-1, 1, 0});
    assert_predicts("zip\n2134\n02134\n134\n", "y\n-1\n-1\n0\n");
}

static void columns_in_the_wrong_places_are_refused(void **state) {
    (void)state;
    save_copier("40,40,1\n80,80,4\n80,80,2\n40,40,3\n", "target: 1, task: regress");
    assert_predicts("area,rooms\n50,2\n", "prediction\n50\n");
    assert_predicts("0,130,6\n", "prediction\n130\n");
    check_prediction("area,rooms,id\n50,2,7\n", QL_INVALID, "unlike the training rows'", "");
    check_prediction("2,50\n", QL_INVALID, "unlike the training rows'", "");
    assert_predicts("column 3,column 2\n50,5\n", "prediction\n5\n");
}

/* Checks that the answer is each row's id and x, or a refusal where the table is `doubtful`. */
static bool answers_in_order(const ql_model *model, const char *table, const char *keep, const char *expected,
                             bool doubtful) {
    ql_writer csv = {0}, notes = {0};
    write_text_file("new.csv", table);
    ql_status status = ql_model_predict(model, "new.csv", NULL, keep, &csv, &notes);
    ql_put_u8(&csv, '\0');
    const char *answers = strchrnul(ql_writer_text(&csv), '\n');
    if (status == QL_OK ? strcmp(answers + (*answers != '\0'), expected) != 0
                        : status != QL_INVALID || !doubtful)
        fail_msg("%s\ngave\n%s\n%s", table, ql_writer_text(&csv), status == QL_OK ? "" : ql_error_text());
    ql_writer_free(&csv);
    ql_writer_free(&notes);
    return status == QL_OK;
}

static void every_row_is_answered_in_order_or_the_table_is_refused(void **state) {
    (void)state;
    /* Each cell, and what becomes of it. The last three values are unreadable, and the mean is 4. */
    static const char *const ids[][2] = {{"A", "A"},    {"", ""},       {"Total", "Total"},
                                         {"=1", "'=1"}, {"007", "007"}, {"\"a,b\"", "\"a,b\""}};
    static const char *const values[][2] = {{"3", "3"},    {"5", "5"},    {"4.5", "4.5"}, {"8", "8"},
                                            {"", "4"},     {"\"\"", "4"}, {"NA", "4"},    {"-", "?"},
                                            {"n.a.", "?"}, {"--", "?"}};
    ql_model *models[2];
    for (size_t i = 0; i < 2; i++) {
        save_copier(i ? "id,x,z,y\na,2,6,2\nb,6,2,6\n" : "x,y\n2,2\n6,6\n",
                    i ? "target: y, task: regress, ignore: id" : "target: y, task: regress");
        assert_ok(ql_model_load("model.json", &models[i]));
    }
    size_t answered = 0;
    for (uint64_t seed = 0; seed < 600; seed++) {
        ql_random random;
        ql_random_start(&random, seed, 0, 0, QL_RANDOM_SPLIT);
#define DRAW(count) ((size_t)(ql_random_uniform(&random) * (double)(count)))
        bool wide = DRAW(3) > 0, header = DRAW(3) > 0, doubtful = !header;
        const char *end = DRAW(2) ? "\n" : "\r\n", *mark = DRAW(2) ? "," : ";";
        ql_writer table = {0}, expected = {0};
        if (header)
            ql_put_format(&table, "%s%s", !wide ? "x" : *mark == ',' ? "id,x,z" : "id;x;z", end);
        for (size_t left = 1 + DRAW(6), choices = DRAW(4) ? 7 : 10; left-- > 0;) {
            size_t id = DRAW(6), x = DRAW(choices), z = wide ? DRAW(choices) : 0;
            x += !wide && left == 0 && !*values[x][0]; /* a blank last line is no row */
            doubtful |= x >= 7 || z >= 7 || (!wide && !*values[x][0]);
            if (wide) {
                ql_put_format(&table, "%s%s%s%s%s%s", ids[id][0], mark, values[x][0], mark, values[z][0],
                              end);
                ql_put_format(&expected, "%s,", ids[id][1]);
            } else {
                ql_put_format(&table, "%s%s", values[x][0], end);
            }
            ql_put_format(&expected, "%s\n", values[x][1]);
        }
        answered += answers_in_order(models[wide], ql_writer_text(&table), wide ? "1" : NULL,
                                     ql_writer_text(&expected), doubtful);
        ql_writer_free(&table);
        ql_writer_free(&expected);
    }
    assert_true(answered > 300);
    ql_writer csv = {0};
    write_text_file("new.csv", "\"a,b\",y,x\nu,1,5\n");
    assert_ok(ql_model_predict(models[0], "new.csv", NULL, "Y, a,b", &csv, &csv));
    ql_put_u8(&csv, '\0');
    assert_string_equal(ql_writer_text(&csv), "y,\"a,b\",predicted y\n1,u,5\n");
    assert_fails(ql_model_predict(models[0], "new.csv", NULL, "id", &csv, &csv), QL_INVALID,
                 "has no column \"id\"");
    ql_writer_free(&csv);
    ql_model_free(models[0]);
    ql_model_free(models[1]);
}

static ql_scores score_test_rows(const char *table, ql_activation activation) {
    ql_dataset *dataset = load_table(table, "target: y, test: 0.4, split: last");
    ql_model *model = single_layer(dataset, activation, (float[]){1, 0});
    ql_scores scores;
    assert_ok(ql_model_score(model, dataset, &dataset->test, &scores));
    ql_model_free(model);
    ql_dataset_free(dataset);
    return scores;
}

static void scores_stand_beside_the_training_rows_baseline(void **state) {
    (void)state;
    /* The model says y = 10 x, and misses by 3 and 4; the baseline says 20, and misses by 23 and 26. */
    ql_scores values = score_test_rows("x,y\n1,10\n2,20\n3,30\n4,43\n5,46\n", QL_LINEAR);
    assert_true(values.regression);
    assert_float_equal(values.rmse, sqrt(12.5), 1e-4);
    assert_float_equal(values.r2, 1 - 25 / 4.5F, 1e-3);
    assert_float_equal(values.baseline_rmse, sqrt(1205 / 2.0), 1e-4);
    assert_float_equal(values.baseline_r2, 1 - 1205 / 4.5F, 1e-2);

    ql_scores classes = score_test_rows("x,y\n1,a\n2,a\n3,b\n4,b\n0,b\n", QL_SIGMOID);
    assert_true(!classes.regression && classes.accuracy == 0.5 && classes.baseline_accuracy == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(the_file_holds_the_columns_and_weights_alone),
        scratch_test(saving_and_loading_keep_every_bit),
        scratch_test(a_damaged_model_is_refused_by_its_fault),
        scratch_test(columns_are_found_by_name_or_position),
        scratch_test(the_models_missing_words_do_not_hide_the_layout),
        scratch_test(one_input_and_a_far_target_keep_their_digits),
        scratch_test(classes_come_as_labels_with_probabilities),
        scratch_test(a_truth_table_takes_bits),
        scratch_test(the_model_remembers_how_its_table_was_written),
        scratch_test(columns_in_the_wrong_places_are_refused),
        scratch_test(every_row_is_answered_in_order_or_the_table_is_refused),
        scratch_test(scores_stand_beside_the_training_rows_baseline),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
