/* From columns to patterns. */
#include "table_fixture.h"

#include <math.h>

#define assert_floats(actual, ...)                                                                           \
    assert_memory_equal((actual), ((const float[]){__VA_ARGS__}), sizeof((const float[]){__VA_ARGS__}))
#define assert_described(dataset, text) assert_contains(ql_dataset_description(dataset), (text))

static void truth_tables_hold_their_functions(void **state) {
    (void)state;
    ql_dataset *encdec = load_dataset("encdec:3", ""), *parity = load_dataset("parity:3", "");
    ql_dataset *count = load_dataset("count:4", ""), *compare = load_dataset("compare:2", "");
    assert_floats(encdec->train.inputs, 1, 0, 0, 0, 1, 0, 0, 0, 1);
    assert_floats(encdec->train.targets, 1, 0, 0, 0, 1, 0, 0, 0, 1);
    assert_floats(parity->train.inputs, 0, 0, 0, 0, 0, 1, 0, 1, 0, 0, 1, 1);
    assert_floats(parity->train.targets, 0, 1, 1, 0, 1, 0, 0, 1);
    assert_int_equal(count->output_count, 3);
    assert_floats(count->train.targets + 36, 0, 1, 0, 0, 1, 1, 0, 1, 1, 1, 0, 0); /* for 12 to 15 */
    assert_floats(compare->train.targets, 0, 0, 0, 0, 1, 0, 0, 0, 1, 1, 0, 0, 1, 1, 1, 0);
    assert_true(encdec->truth_table && encdec->output_kind == QL_OUTPUT_BITS);
    ql_dataset_free(encdec);
    ql_dataset_free(parity);
    ql_dataset_free(count);
    ql_dataset_free(compare);
}

static void rows_cuts_a_table_short(void **state) {
    (void)state;
    ql_dataset *cut = load_table("x,y\n1,5\n3,7\n8,6\n100,word\nbroken\n2,2\n", "target: y, rows: 3");
    ql_dataset *brief = load_table("x,y\n1,5\n3,7\n8,6\n", "target: y");
    assert_int_equal(cut->train.rows, 3);
    assert_memory_equal(cut->train.inputs, brief->train.inputs, 3 * sizeof(float));
    assert_memory_equal(cut->train.targets, brief->train.targets, 3 * sizeof(float));
    assert_described(cut, "the first 3 rows");
    ql_dataset *parity = load_dataset("parity:3", "rows: 4, test: 0.25, split: last");
    assert_true(parity->train.rows == 3 && parity->test.rows == 1);
    assert_floats(parity->test.inputs, 0, 1, 1);
    ql_dataset_free(cut);
    ql_dataset_free(brief);
    ql_dataset_free(parity);

    assert_refused("x,y\n1,5\n3,7\n8,6\ntotal,18\n", "target: y, rows: 4", "the table has only 3");
    assert_refused("x,y\n1,5\n3,7\n", "target: y, rows: 0", "rows");
    assert_fails(try_dataset("parity:3", "rows: 9", 1, &parity), QL_INVALID, "the table has only 8");
}

static void truth_tables_have_limits(void **state) {
    (void)state;
    const char *const names[] = {"parity:21",
                                 "parity:0",
                                 "parity:",
                                 "parity:4x",
                                 "count:-1",
                                 "compare:11",
                                 "encdec:99999999999999999999999"};
    ql_dataset *dataset;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        assert_fails(try_dataset(names[i], "", 1, &dataset), QL_INVALID, "takes a whole number from");
    assert_fails(try_dataset("parity:4", "target: 1", 1, &dataset), QL_INVALID,
                 "target is for tables in files");
}

static void only_training_rows_set_the_scaling(void **state) {
    (void)state;
    ql_dataset *dataset = load_table("x,kind,y\n1,a,10\n3,b,30\n?,new,50\n6,,20\n9,a,NA\n",
                                     "target: y, test: 0.5, split: last");
    assert_floats(dataset->train.inputs, -1, 0.5F, -0.5F, 1, -0.5F, 0.5F);
    assert_floats(dataset->train.targets, -1, 1);
    assert_floats(dataset->test.inputs, 0, 0, 0, 4, 0, 0);
    assert_floats(dataset->test.targets, 3, 0);
    assert_described(dataset, "1 row without a target left out");
    assert_described(dataset, "2 missing inputs filled");
    assert_described(dataset, "such as \"new\"");
    ql_dataset_free(dataset);
}

static void doubles_are_kept_for_the_training_rows(void **state) {
    (void)state;
    ql_dataset *dataset = load_table("x,y\n1000000001,0\n1000000002,3\n1000000003,6\n", "target: y");
    double input, target;
    ql_dataset_exact_row(dataset, 2, &input, &target);
    assert_true(fabs(input - sqrt(1.5)) < 1e-15 && fabs(target - sqrt(1.5)) < 1e-15);
    ql_dataset_free(dataset);
}

static void the_task_follows_the_target(void **state) {
    (void)state;
    const char *table = "x,two,three,word,flag\n1,5,1,b,n\n2,7,10,a,y\n3,5.0,2,c,y\n";
    const struct {
        const char *keys, *said;
        ql_output_kind kind;
        size_t outputs;
    } cases[] = {
        {"target: two", "classify two, as the target has two values", QL_OUTPUT_BITS, 1},
        {"target: two, task: regress", "regress two, as asked", QL_OUTPUT_VALUES, 1},
        {"target: three", "regress three, as the target holds numbers", QL_OUTPUT_VALUES, 1},
        {"target: three, task: classify", "1 (1 row), 2 (1 row), 10 (1 row)", QL_OUTPUT_CLASSES, 3},
        {"target: word", "classify word, as the target holds labels", QL_OUTPUT_CLASSES, 3},
        {"target: [two, flag]", "classify two, flag", QL_OUTPUT_BITS, 2},
        {"target: [2, 3]", "regress two, three", QL_OUTPUT_VALUES, 2},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ql_dataset *dataset = load_table(table, cases[i].keys);
        assert_described(dataset, cases[i].said);
        assert_int_equal(dataset->output_kind, cases[i].kind);
        assert_int_equal(dataset->output_count, cases[i].outputs);
        ql_dataset_free(dataset);
    }
    assert_refused(table, "target: word, task: regress", "holds labels, but regression needs numbers");
    assert_refused(table, "target: [word, flag]", "must be the only target");
    assert_refused("x,y\n1,2\n3,2\n", "target: y", "is the same in every row");
}

static void bad_keys_are_refused_with_a_way_out(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"target: speceis", "has no column \"speceis\"; did you mean \"species\"?"},
        {"target: 4", "its columns are numbered from 1 to 3"},
        {"", "set target (--target) to the column to predict; expected id, x or species"},
        {"target: 3, ignore: species", "is the target, so it cannot also be ignored"},
        {"target: 3, inputs: x, ignore: id", "either inputs or ignore"},
        {"target: 3, ignore: [1, 2]", "no column is left"},
        {"target: 3, test: 20%", "such as 0.25"},
        {"target: 3, test: 1", "such as 0.25"},
        {"target: 3, test: 0.99", "leaves none to train on"},
        {"target: 3, test: absent.csv", "absent.csv"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_refused("id,x,species\n1,5,a\n2,3,b\n", cases[i][0], cases[i][1]);
}

static void labels_and_missing_values_can_be_declared(void **state) {
    (void)state;
    const char *table = "doors,x,y\n2,1,007\n2.0,-999.0,7\n4,3,007\n5more,-,7\n";
    assert_refused(table, "target: y", "list the column under categorical");
    ql_dataset *dataset = load_table(table, "target: y, categorical: [doors, y], missing: [-999, '-']");
    assert_described(dataset, "doors (3 labels)");
    assert_described(dataset, "007 (2 rows), 7 (2 rows)");
    assert_described(dataset, "2 in \"x\"");
    ql_dataset_free(dataset);
}

/* A hundred rows, of which every tenth is of the rare class. */
static void write_people(void) {
    ql_writer text = {0};
    ql_put_format(&text, "id,name,planet,x,class\n");
    for (int i = 0; i < 100; i++)
        ql_put_format(&text, "%d,person %d,earth,%d,%s\n", i + 1, i, i % 7, i % 10 ? "common" : "rare");
    write_text_file("people.csv", ql_writer_text(&text));
    ql_writer_free(&text);
}

static void useless_columns_are_pointed_out(void **state) {
    (void)state;
    write_people();
    ql_dataset *dataset = load_dataset("people.csv", "target: class");
    assert_int_equal(dataset->input_count, 1);
    assert_described(dataset, "constant in the training rows: column \"planet\"");
    assert_described(dataset, "column \"name\" has 100 labels in 100 rows");
    assert_described(dataset, "column \"id\" only numbers the rows");
    ql_dataset_free(dataset);
}

static void a_random_split_follows_the_seed_and_keeps_proportions(void **state) {
    (void)state;
    write_people();
    const uint64_t seeds[] = {1, 1, 2};
    ql_dataset *splits[3];
    for (size_t i = 0; i < 3; i++) {
        assert_ok(try_dataset("people.csv", "target: class, test: 0.2", seeds[i], &splits[i]));
        assert_int_equal(splits[i]->train.rows, 80);
        assert_int_equal(splits[i]->test.rows, 20);
        float rare = 0;
        for (size_t row = 0; row < 20; row++)
            rare += splits[i]->test.targets[row];
        assert_int_equal((int)rare, 2);
    }
    assert_memory_equal(splits[0]->test.inputs, splits[1]->test.inputs, 20 * sizeof(float));
    assert_memory_not_equal(splits[0]->test.inputs, splits[2]->test.inputs, 20 * sizeof(float));
    for (size_t i = 0; i < 3; i++)
        ql_dataset_free(splits[i]);
}

static void a_test_file_is_matched_by_name(void **state) {
    (void)state;
    write_text_file("test.csv", "Y;other;X\nb;?;5\na;?;2\nc;?;1\n");
    ql_dataset *dataset = load_table("x,y\n1,a\n3,b\n", "target: y, test: test.csv");
    assert_int_equal(dataset->test.rows, 2);
    assert_floats(dataset->test.inputs, 3, 0);
    assert_floats(dataset->test.targets, 1, 0);
    assert_described(dataset, "such as \"c\"");
    ql_dataset_free(dataset);
}

static void training_patterns_travel_whole_or_not_at_all(void **state) {
    (void)state;
    ql_dataset *sent = load_dataset("count:3", "test: 0.25"), *received;
    ql_writer out = {0};
    ql_dataset_encode(sent, &out);
    ql_reader in = ql_reader_of(out.data, out.size);
    assert_ok(ql_dataset_decode(&in, &received));
    assert_int_equal(received->train.rows, 6);
    assert_true(received->truth_table);
    assert_memory_equal(received->train.inputs, sent->train.inputs, 18 * sizeof(float));
    assert_memory_equal(received->train.targets, sent->train.targets, 12 * sizeof(float));
    ql_dataset_free(received);
    for (size_t size = 0; size < out.size; size++) {
        in = ql_reader_of(out.data, size);
        assert_fails(ql_dataset_decode(&in, &received), QL_INVALID, "damaged");
    }
    ql_writer_free(&out);
    ql_dataset_free(sent);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(rows_cuts_a_table_short),
        scratch_test(truth_tables_hold_their_functions),
        scratch_test(truth_tables_have_limits),
        scratch_test(only_training_rows_set_the_scaling),
        scratch_test(doubles_are_kept_for_the_training_rows),
        scratch_test(the_task_follows_the_target),
        scratch_test(bad_keys_are_refused_with_a_way_out),
        scratch_test(labels_and_missing_values_can_be_declared),
        scratch_test(useless_columns_are_pointed_out),
        scratch_test(a_random_split_follows_the_seed_and_keeps_proportions),
        scratch_test(a_test_file_is_matched_by_name),
        scratch_test(training_patterns_travel_whole_or_not_at_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
