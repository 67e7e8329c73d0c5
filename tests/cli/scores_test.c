/* Scores with known answers, which scikit-learn's metrics give too, and the warnings about useless models. */
#include "program.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FORMAT_1 SOURCE_FOLDER "/tests/cli/stored/format-1"
#define MODEL(labels, layer)                                                                                 \
    "{\"format\": 1, \"table\": {\"columns\": 2, \"header\": true, \"missing\": []},"                        \
    " \"inputs\": [{\"name\": \"x\", \"column\": 1, \"type\": \"number\", \"mean\": 0, \"scale\": 1}],"      \
    " \"outputs\": [{\"name\": \"y\", \"column\": 2, \"type\": \"class\", \"labels\": " labels "}],"         \
    " \"layers\": [" layer "]}"
#define TWO_CLASSES                                                                                          \
    MODEL("[\"no\", \"yes\"]", "{\"activation\": \"sigmoid\", \"weights\": [[1]], \"bias\": [0]}")
#define THREE_CLASSES                                                                                        \
    MODEL("[\"a\", \"b\", \"c\"]",                                                                           \
          "{\"activation\": \"softmax\", \"weights\": [[-1], [0], [1]], \"bias\": [0, 0.5, 0]}")
#define LINEAR(table) "train", table, "--target", "y", "--hidden", "0", "--seed", "1", "--topology", "tree:1"

/* Leaves the JSON as if it were a run's in the working folder. */
static void score_as_json(const char *model, const char *table) {
    write_text_file("result.json", quadlink("score", model, table, "--json")->out);
}

#define assert_figure(path, expected) assert_true(fabs(result_number(".", (path)) - (expected)) < 1e-12)

static const char *score(const char *model, const char *table) {
    write_text_file("model.json", model);
    write_text_file("table.csv", table);
    score_as_json("model.json", "table.csv");
    return quadlink("score", "model.json", "table.csv")->out;
}

static void write_table(int rows, void (*write_row)(FILE *table, int row)) {
    FILE *table = fopen("table.csv", "w");
    assert_non_null(table);
    fputs("x,y\n", table);
    for (int row = 0; row < rows; row++)
        write_row(table, row);
    assert_int_equal(fclose(table), 0);
}

static void two_classes_with_ties_and_rows_that_cannot_be_scored(void **state) {
    (void)state;
    const char *out =
        score(TWO_CLASSES, "x,y\n-4,no\n-3,no\n-2,no\n-1,no\n-1,yes\n1,no\n1,yes\n1,yes\n2,yes\n"
                           "3,no\n5,\n6,maybe\n7,perhaps\n");
    assert_figure("test.accuracy", 0.7);
    assert_figure("baseline.test.accuracy", 0.6);
    assert_figure("test.balanced_accuracy", 17 / 24.0);
    assert_figure("test.auc", 17.5 / 24);
    assert_figure("test.classes.0.precision", 0.8);
    assert_figure("test.classes.1.recall", 0.75);
    assert_figure("test.confusion.no.yes", 2);
    assert_figure("test.confusion.yes.no", 1);
    assert_contains(out, "10 scored, of 13; 1 without a target; 2 of a class that the model never learnt");
    assert_contains(out, "counted as wrong, the accuracy is 0.5833.");
    assert_contains(out, "not clearly better than the baseline: on 10 rows");
}

static void three_classes_are_each_set_against_the_rest(void **state) {
    (void)state;
    const char *out = score(THREE_CLASSES, "x,y\n-1,a\n-1,a\n0,a\n-1,b\n0,b\n0,b\n2,b\n0,c\n2,c\n");
    assert_figure("test.classes.0.auc", 14.5 / 18);
    assert_figure("test.classes.1.auc", 10.5 / 20);
    assert_figure("test.classes.2.auc", 11 / 14.0);
    assert_figure("test.auc", (14.5 / 18 + 10.5 / 20 + 11 / 14.0) / 3);
    assert_figure("test.balanced_accuracy", (2 / 3.0 + 0.5 + 0.5) / 3);
    assert_figure("baseline.test.balanced_accuracy", 1 / 3.0);
    assert_contains(out, "     4  0.5000     0.5000  0.5250    1    2    1  #2 b\n");

    out = score(THREE_CLASSES, "x,y\n-1,a\n-1,a\n-1,c\n");
    assert_figure("test.auc", 0.5);
    assert_contains(out, "no better than the baseline");
    assert_contains(out, "never finds the class \"c\" (1 row).");
    assert_contains(out, "No scored row is of the class \"b\"");
}

static void a_stored_model_gets_the_scores_of_its_run(void **state) {
    (void)state;
    score_as_json(FORMAT_1 "/runs/gd/model.json", FORMAT_1 "/inputs/fruit.csv");
    double train = result_number(FORMAT_1 "/runs/gd", "train.rmse"),
           test = result_number(FORMAT_1 "/runs/gd", "test.rmse");
    assert_true(fabs(result_number(".", "test.rmse") - sqrt(0.75 * train * train + 0.25 * test * test)) <
                1e-6);
    write_text_file("table.csv", "x\n1\n");
    write_text_file("model.json", TWO_CLASSES);
    assert_contains(quadlink_exits(2, "score", "model.json", "table.csv", "--header", "yes")->err, "\"y\"");
}

static int scrambled(int row) {
    unsigned bits = (unsigned)row * 2654435761U;
    return (int)(((bits ^ bits >> 15) * 2246822519U) >> 22);
}

static void noise(FILE *table, int row) {
    fprintf(table, "%d.5,%s\n", scrambled(row + 1000), row % 20 ? "common" : "rare");
}

static void line(FILE *table, int row) {
    fprintf(table, "%d.%03d,%d\n", scrambled(row), row, 2 * scrambled(row) + row % 7);
}

static void copies(FILE *table, int row) {
    line(table, row % 100);
}

static void series(FILE *table, int row) {
    fprintf(table, "%d.5,%d\n", row, row + row * 5 % 7);
}

static void a_score_that_flatters_is_named(void **state) {
    (void)state;
    write_table(200, line);
    assert_null(strstr(quadlink(LINEAR("table.csv"), "--test", "0.2")->out, "Warning"));
    write_table(200, copies);
    assert_contains(quadlink(LINEAR("table.csv"), "--test", "0.2")->out, "occur among the training rows");
    write_table(200, series);
    assert_contains(quadlink(LINEAR("table.csv"), "--folds", "2")->out, "as in a time series");
    assert_null(strstr(quadlink(LINEAR("table.csv"), "--test", "0.2", "--split", "last")->out, "Warning"));
    write_table(100, line);
    assert_contains(quadlink(LINEAR("table.csv"), "--test", "0.2")->out, "only 20 held-out rows, too few");
}

static void folds_keep_the_classes_in_proportion_and_score_each_row_once(void **state) {
    (void)state;
    write_table(200, noise);
    const char *out = quadlink(LINEAR("table.csv"), "--folds", "5", "--set", "stop.generations=0", "--set",
                               "search.population=2", "--out", "run")
                          ->out;
    assert_contains(out, "better than the baseline");
    assert_contains(out, "standard error of 5 models");
    assert_true(result_number("run", "test.classes.1.rows") == 10 &&
                result_number("run", "train.rows") == 200);
    assert_true(fabs(result_number("run", "baseline.test.accuracy") - 0.95) < 1e-12);
    double mean = result_number("run", "test.auc"), sum = 0, squares = 0;
    for (int fold = 0; fold < 5; fold++) {
        char path[32];
        snprintf(path, sizeof path, "test.folds.%d.auc", fold);
        double auc = result_number("run", path); /* which a fold without both classes would lack */
        sum += auc;
        squares += (auc - mean) * (auc - mean);
    }
    assert_true(fabs(sum / 5 - mean) < 1e-12);
    assert_true(fabs(sqrt(squares / 4 / 5) - result_number("run", "test.standard_error.auc")) < 1e-12);
    char *page = read_run_file("run", "report.html");
    assert_contains(page, "better than the baseline");
    assert_contains(page, "True class");
    free(page);

    assert_contains(quadlink_exits(2, LINEAR("table.csv"), "--folds", "5", "--split", "last")->err,
                    "time series");
    assert_contains(quadlink_exits(2, LINEAR("table.csv"), "--folds", "5", "--test", "0.2")->err, "give one");
    write_table(4, line);
    assert_contains(quadlink_exits(2, LINEAR("table.csv"), "--folds", "5")->err,
                    "4 rows cannot fill 5 folds");
}

static void many_classes(FILE *table, int row) {
    fprintf(table, "%d.5,k%d\n", scrambled(row), row % 1000);
}

static void a_thousand_classes_fit_on_a_screen(void **state) {
    (void)state;
    write_table(1000, many_classes);
    const char *out = quadlink("train", "table.csv", "--target", "y", "--hidden", "1", "--test", "0",
                               "--method", "gd", "--set", "stop.generations=0", "--out", "run")
                          ->out;
    assert_contains(out, "The 10 of 1,000 classes with the lowest recall");
    assert_true(strlen(out) < 4000);
    char *result = read_run_file("run", "result.json");
    assert_true(strlen(result) < 400000);
    free(result);
}

/* Standard input can be read only once, and the other host must be sent each training's rows. */
static void every_training_runs_on_the_same_hosts(void **state) {
    (void)state;
    static const char *const ways[][2] = {{"de", "search.shipping=on-demand"}, {"sgd", "search.shards=4"}};
    write_table(60, line);
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
#define FOLDS                                                                                                \
    "--target", "y", "--hidden", "2", "--seed", "1", "--folds", "2", "--method", ways[i][0], "--set",        \
        "stop.generations=3", "--set", ways[i][1]
        const char *here = ways[i][0], *spread = ways[i][1];
        quadlink("train", "table.csv", FOLDS, "--topology", "tree:1", "--out", here);
        finish(start_quadlink(WORDS("train", "-", FOLDS, "--hosts", "2", "--topology", "tree:4", "--set",
                                    "search.shares=equal", "--out", spread),
                              &(launch_options){.input = "table.csv"}),
               0);
        assert_same_result(here, spread);
        assert_true(result_number(here, "test.rmse") == result_number(spread, "test.rmse"));
    }
}

static void a_sentinel_that_only_new_rows_have_gets_no_answer(void **state) {
    (void)state;
    quadlink("train", EXAMPLE("fruit.csv"), "--target", "fruit", "--ignore", "id", "--out", "fruit");
    write_text_file("new.csv",
                    "width_mm,height_mm,weight_g,brix\n71.4,67,149.7,12.5\n71.4,-999,149.7,12.5\n");
    program *run = quadlink_exits(2, "predict", "fruit/model.json", "new.csv");
    assert_contains(run->err, "\"height_mm\" holds -999");
    assert_string_equal(run->out, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_sentinel_that_only_new_rows_have_gets_no_answer),
        scratch_test(two_classes_with_ties_and_rows_that_cannot_be_scored),
        scratch_test(three_classes_are_each_set_against_the_rest),
        scratch_test(a_stored_model_gets_the_scores_of_its_run),
        scratch_test(a_score_that_flatters_is_named),
        scratch_test(folds_keep_the_classes_in_proportion_and_score_each_row_once),
        scratch_test(a_thousand_classes_fit_on_a_screen),
        scratch_test(every_training_runs_on_the_same_hosts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
