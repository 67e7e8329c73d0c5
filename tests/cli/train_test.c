/* From a table to predictions. */
#include "program.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BRIEFLY "--set", "stop.generations=1", "--seed", "1"

static bool has_test_scores(const char *folder) {
    json_t *result = read_result(folder);
    bool found = json_object_get(result, "test");
    json_decref(result);
    return found;
}

static void breast_cancer_is_learnt_and_predicted(void **state) {
    (void)state;
    const char *data = public_data("wdbc.data");
    const program *trained = quadlink("train", data, "--target", "2", "--ignore", "1", BRIEFLY);
    assert_contains(trained->err, "569 rows");
    assert_contains(trained->out, "Held out: accuracy 0.9");
    assert_contains(trained->out, "(baseline 0.6");
    assert_contains(trained->out, " predict runs/wdbc-1/model.json ");

    char *table = read_text_file(data);
    const char *row = table,
               *answer = strchr(quadlink("predict", "runs/wdbc-1/model.json", data)->out, '\n') + 1;
    int rows = 0, right = 0;
    for (; *row && *answer; row = strchr(row, '\n') + 1, answer = strchr(answer, '\n') + 1, rows++)
        right += strchr(row, ',')[1] == answer[0];
    assert_true(rows == 569 && !*answer);
    assert_true(right >= 0.96 * rows);
    free(table);
}

static void a_line_is_fitted_in_the_tables_own_units(void **state) {
    (void)state;
    FILE *table = fopen("it's a line.csv", "w");
    assert_non_null(table);
    fputs("a: b,noise,y\n", table);
    for (int x = 0; x < 100; x++)
        fprintf(table, "%d,%d,%d\n", x, x * 37 % 11, 1000 + 3 * x);
    assert_int_equal(fclose(table), 0);

    const program *trained = quadlink("train", "it's a line.csv", "--target", "y", "--inputs", "a: b",
                                      "--hidden", "0", "--seed", "1");
    assert_contains(trained->out, "Training: R² ");
    assert_contains(trained->out, " predict runs/it-s-a-line-1/model.json 'it'\\''s a line.csv'\n");
    assert_false(has_test_scores("runs/it-s-a-line-1"));

    write_text_file("new.csv", "noise,a: b\n0,50\n");
    const char *answers =
        finish(start_quadlink(WORDS("predict", "runs/it-s-a-line-1/model.json", "-", "--header", "yes"),
                              &(launch_options){.input = "new.csv"}),
               0)
            ->out;
    assert_true(fabs(strtod(strchr(answers, '\n'), NULL) - 1150) < 1);
}

static void the_suggested_command_repeats_the_tables_layout(void **state) {
    (void)state;
    write_text_file("table.txt", "x|y\n1|a\n2|a\n8|b\n9|b\n");
    const program *trained = quadlink("train", "table.txt", "--target", "y", "--hidden", "0", "--set",
                                      "network.separator='|'", BRIEFLY, "--out", "run");
    assert_contains(trained->out, " predict run/model.json table.txt --separator '|'\n");
    assert_contains(quadlink("predict", "run/model.json", "table.txt", "--separator", "|")->out, "\nb,");
}

static void a_value_joined_to_its_flag_may_begin_with_dashes(void **state) {
    (void)state;
    write_text_file("table.csv", "x,z,y\n1,--,2\n2,1,4\n3,5,6\n4,2,8\n");
    assert_contains(quadlink("train", "table.csv", "--target", "y", "--hidden", "0", "--missing=--")->err,
                    "1 missing input");
}

static void only_a_table_with_hidden_layers_is_split_by_default(void **state) {
    (void)state;
    quadlink("train", EXAMPLE("fruit.csv"), "--target", "fruit", BRIEFLY, "--out", "hidden");
    assert_true(has_test_scores("hidden"));
    quadlink("train", EXAMPLE("fruit.csv"), "--target", "fruit", BRIEFLY, "--out", "whole", "--test", "0");
    assert_false(has_test_scores("whole"));
    quadlink("train", EXAMPLE("fruit.csv"), "--target", "fruit", BRIEFLY, "--out", "linear", "--set",
             "network.hidden=[]");
    assert_false(has_test_scores("linear"));
    assert_null(strstr(quadlink("train", "encdec:4", BRIEFLY, "--out", "truth")->out, "To predict"));
    assert_false(has_test_scores("truth"));
}

static void flags_and_a_job_file_say_the_same(void **state) {
    (void)state;
    quadlink("run", EXAMPLE("fruit.yaml"), BRIEFLY, "--set", "network.ignore=[id, brix]", "--out", "job");
    quadlink("train", EXAMPLE("fruit.csv"), "--target", "fruit", "--ignore", "id", "--ignore", "brix",
             "--hidden", "8", "--test", "0.25", BRIEFLY, "--out", "flags");
    assert_same_result("job", "flags");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(breast_cancer_is_learnt_and_predicted),
        scratch_test(a_line_is_fitted_in_the_tables_own_units),
        scratch_test(the_suggested_command_repeats_the_tables_layout),
        scratch_test(a_value_joined_to_its_flag_may_begin_with_dashes),
        scratch_test(only_a_table_with_hidden_layers_is_split_by_default),
        scratch_test(flags_and_a_job_file_say_the_same),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
