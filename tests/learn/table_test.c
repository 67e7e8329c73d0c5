/* Tables as people save them. */
#include "table/table.h"
#include "table_fixture.h"

#include <fcntl.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char clean[] = "body mass,kind,y\n1000.5,é,1\n2.25,b,4\n-3,é,2\n4,b,8\n";

static void assert_like_clean(ql_dataset *dataset, const char *what) {
    ql_dataset *expected = load_table(clean, "target: y");
    ql_writer left = {0}, right = {0};
    ql_dataset_encode(dataset, &left);
    ql_dataset_encode(expected, &right);
    if (left.size != right.size || memcmp(left.data, right.data, left.size) != 0)
        fail_msg("misread:\n%s\n%s", what, ql_dataset_description(dataset));
    ql_writer_free(&left);
    ql_writer_free(&right);
    ql_dataset_free(dataset);
    ql_dataset_free(expected);
}

static void every_form_gives_the_clean_table(void **state) {
    (void)state;
    static const char *const forms[] = {
        "\ufeffbody mass,kind,y\r\n1000.5,é,1\r2.25,b,4\n-3,é,2\r\n4,b,8",
        "body mass;kind;y\n1000,5;é;1\n2,25;b;4\n-3;é;2\n4;b;8\n",
        "1.000,5;é;1\n2,25;b;4\n-3;é;2\n4;b;8\n",
        "body mass,kind,y\n\"1000,5\",é,1\n\"2,25\",b,4\n-3,é,2\n4,b,8\n",
        "body mass,kind,y\n\"1,000.5\",é,1\n2.25,b,4\n-3,é,2\n4,b,8\n",
        "body mass\tkind\ty\n1000.5\té\t1\n2.25\tb\t4\n-3\té\t2\n4\tb\t8\n",
        "body mass|kind|y\n1000.5|é|1\n2.25|b|4\n-3|é|2\n4|b|8\n",
        "# mass kind y\n  1000.5   é\t1\n 2.25 \"b\"\t4 \n-3 é 2\n4 b 8\n",
        "1000,5 é 1\n2,25 b 4\n-3 é 2\n4 b 8\n",
        "\"m\", \"kind\", \"y\"\n\"1000.5\", \" é \", 1\n2.25 , b\u00a0, 4\n-3, e\u0301, 2\n4, b, 8.0\n",
        "\n\nbody mass,kind,y,\n1000.5,é,1,\n  \n2.25,b,4,\n,,,\n-3,é,2,\n4,b,8,\n,,,\n\n",
        "body mass,kind,y\n1000.5,é,1,\n2.25,b,4,\n-3,é,2,\n4,b,8,\n",
        "Masses, by kind\nExported by me\n\nbody mass,kind,y\n1000.5,é,1\n2.25,b,4\n-3,é,2\n4,b,8\n",
        "Masses,,\nInputs,,Output\nbody mass,kind,y\n1000.5,é,1\n2.25,b,4\n-3,é,2\n4,b,8\nTotal,,15\n",
        "Masses,,\n1000.5,é,1\n2.25,b,4\n-3,é,2\n4,b,8\n",
        "sep=;\nbody mass;kind;y\n1000.5;é;1\n2.25;b;4\n-3;é;2\n4;b;8\n",
        "```csv\nbody mass,kind,y\n1000.5,é,1\n2.25,b,4\n-3,é,2\n4,b,8\n```\n",
    };
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++)
        assert_like_clean(load_table(forms[i], "target: 3"), forms[i]);
    assert_like_clean(load_table(clean, "target: Y, inputs: [Body_Mass, KIND]"), "names in another case");
    assert_like_clean(load_table("m,kind,y\nkg,-,s\n1000.5,é,1\n2.25,b,4\n-3,é,2\n4,b,8\n", "target: y"),
                      "units");
    assert_like_clean(
        load_table("9:a:9\n1000.5:é:1\n2.25:b:4\n-3:é:2\n4:b:8\n", "target: 3, skip: 1, separator: ':'"),
        "keys");
}

static void skip_overrules_the_search_for_titles(void **state) {
    (void)state;
    ql_dataset *dataset = load_table("a,,\nb,1,2\na,3,4\nb,5,7\n", "target: 1, skip: 0, header: no");
    assert_int_equal(dataset->train.rows, 4);
    ql_dataset_free(dataset);
}

static void listed_missing_words_are_no_names(void **state) {
    (void)state;
    ql_dataset *dataset = load_table("k.A.,k.A.,1\n1,5,4\n2,3,2\n4,1,8\n", "target: 3, missing: k.A.");
    assert_int_equal(dataset->train.rows, 4);
    ql_dataset_free(dataset);
}

static void standard_input_is_read(void **state) {
    (void)state;
    write_text_file("piped", clean);
    int saved = dup(STDIN_FILENO), file = open("piped", O_RDONLY);
    assert_int_equal(dup2(file, STDIN_FILENO), STDIN_FILENO);
    ql_dataset *dataset = load_dataset("-", "target: y");
    dup2(saved, STDIN_FILENO);
    close(saved);
    close(file);
    assert_contains(ql_dataset_description(dataset), "data: standard input, 4 rows");
    assert_like_clean(dataset, "standard input");
}

static void an_encoding_is_named_and_never_guessed(void **state) {
    (void)state;
    const char *latin = "body mass,kind,y\n1000.5,\xe9,1\n2.25,b,4\n-3,\xe9,2\n4,b,8\n";
    assert_refused(latin, "target: y",
                   "t.csv:2: this is not UTF-8 text; save the table as CSV in UTF-8, or set charset");
    assert_refused(latin, "target: y, charset: ascii", "t.csv:2: this is not ascii text");
    assert_refused(latin, "target: y, charset: klingon", "unknown charset \"klingon\"");
    assert_like_clean(load_table(latin, "target: y, charset: windows-1252"), "windows-1252");
}

static void doubt_is_reported_with_the_key_that_settles_it(void **state) {
    (void)state;
    const struct {
        const char *text, *message, *keys;
        size_t rows;
    } cases[] = {
        {"0,1,2\n5,3,1\n2,7,7\n9,1,4\n3,3,8\n6,2,2\n", "t.csv:1: this row may be", "target: 3, header: yes",
         5},
        {"x,2019,2020\n5,3,1\n2,7,7\n9,1,4\n", "set header (--header) to yes or no",
         "target: '2020', header: yes", 3},
        {"a,b,c\nd,e,f\ng,h,i\n", "set header (--header)", "target: 3, header: no", 3},
        {"a;b;c\n1,250;1;2\n3,500;2;3\n", "t.csv:2: the comma in \"1,250\" may mark",
         "target: 3, decimal: point", 2},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_refused(cases[i].text, "target: 3", cases[i].message);
        ql_dataset *dataset = load_table(cases[i].text, cases[i].keys);
        assert_int_equal(dataset->train.rows, cases[i].rows);
        ql_dataset_free(dataset);
    }
}

static void a_header_is_told_from_rows_of_words_and_gaps(void **state) {
    (void)state;
    const char *const tables[] = {"sky,play\nsun,no\nrain,yes\nsun,yes\nrain,no\n",
                                  "sun,no\nrain,yes\nsun,yes\nrain,no\n", "x,y\n,no\n1,yes\n2,yes\n3,no\n",
                                  "NA,no\n1,yes\n2,yes\n3,no\n",
                                  "kind,y,x\na,no,\nb,yes,1\na,yes,2\nb,no,3\n"};
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        ql_dataset *dataset = load_table(tables[i], "target: 2");
        assert_int_equal(dataset->train.rows, 4);
        ql_dataset_free(dataset);
    }
}

static void a_bad_table_is_refused_with_its_place(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"", "t.csv:1: the table is empty"},
        {"x,y\n", "t.csv:1: the table has no rows"},
        {"x,y\n1,2\n\n3,oops\n5,6\n", "t.csv:4: \"oops\" in column \"y\" is not a number"},
        {"x,y\noops,a\n3,b\n5,a\n7,b\n", "t.csv:2: \"oops\" in column \"x\" is not a number"},
        {"x,y\n5%,1\n$7,2\n9%,4\n", "t.csv:2: \"5%\" in column \"x\" is a number with a unit"},
        {"x;y\n1.5;1\n2.5;2\n3,5;4\n", "t.csv:4: \"3,5\" in column \"x\" has another decimal mark"},
        {"x,y\n1,2\n1e200,3\n", "t.csv:3: \"1e200\" in column \"x\" passes the limit"},
        {"x,z,y\n1,2\n3,4,5\n6,7,8\n9,1,2\n", "t.csv:2: this row has 2 cells, but the table has 3 columns"},
        {"x,y\n1,2\n3,4,5\n6,7\n8,9\n1,3\n", "t.csv:3: this row has 3 cells"},
        {"x,y\n1,2\n3,4\n5", "t.csv:4: this row has 1 cell,"},
        {"x,y\n1,2,3\n4,5,7\n6,7,9\n", "t.csv:1: the header has 2 names, but line 2 has 3 cells"},
        {"x,y\n1,\"a\n2,b\n", "t.csv:2: a quote in column 2 is not closed"},
        {"x,y\n1,\"a\n2,\"b\"\n3,c\n", "t.csv:2: a quote in column 2 is not closed"},
        {"x,y\n1,\"a\nb\"\nzz,c\n3,c\n4,c\n", "t.csv:4: \"zz\""},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_refused(cases[i][0], "target: y", cases[i][1]);
    assert_refused("x,y\noops,a\n3,b\n5,a\n7,b\n", "target: 2", "t.csv:2: \"oops\"");
}

static void a_cell_may_hold_a_mebibyte_and_no_more(void **state) {
    (void)state;
    for (int extra = 0; extra <= 1; extra++) {
        ql_writer text = {0};
        ql_put_format(&text, "x,note,y\n1,a,2\n2,%0*d,4\n3,b,7\n", QL_CELL_LIMIT + extra, 0);
        assert_fails(try_table(ql_writer_text(&text), "target: y, ignore: note"), extra ? QL_INVALID : QL_OK,
                     extra ? "t.csv:3: a cell passes the limit of 1 MiB" : "");
        ql_writer_free(&text);
    }
}

typedef struct {
    const ql_table *table;
    json_t *rows;
} gathering;

static ql_status gather_row(const ql_records *row, void *context) {
    gathering *gathered = context;
    json_t *object = json_object();
    for (size_t i = 0; i < gathered->table->width; i++)
        json_object_set_new(object, ql_label(&gathered->table->names, i),
                            json_string(ql_records_cell(row, i)));
    json_array_append_new(gathered->rows, object);
    return QL_OK;
}

static void the_csv_spectrum_parses_to_its_json(void **state) {
    (void)state;
    const char *const names[] = {"comma_in_quotes",
                                 "empty",
                                 "empty_crlf",
                                 "escaped_quotes",
                                 "json",
                                 "newlines",
                                 "newlines_crlf",
                                 "quotes_and_newlines",
                                 "simple",
                                 "simple_crlf",
                                 "utf8"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        char path[64];
        snprintf(path, sizeof path, "csv-spectrum/json/%s.json", names[i]);
        json_t *expected = json_load_file(public_data(path), 0, NULL);
        snprintf(path, sizeof path, "csv-spectrum/csvs/%s.csv", names[i]);
        ql_table table;
        gathering gathered = {&table, json_array()};
        assert_ok(
            ql_table_open(&table, public_data(path), NULL, (ql_header_hints){.names = &(ql_labels){0}}));
        assert_ok(ql_table_walk(&table, gather_row, &gathered));
        if (!json_equal(gathered.rows, expected))
            fail_msg("%s was read as %s", names[i], json_dumps(gathered.rows, 0));
        json_decref(gathered.rows);
        json_decref(expected);
        ql_table_close(&table);
    }
}

static void public_tables_load_as_they_stand(void **state) {
    (void)state;
    const struct {
        const char *name, *keys;
        size_t rows, inputs, outputs;
    } tables[] = {
        {"iris.csv", "target: 5", 150, 4, 3},
        {"wdbc.data", "target: 2, ignore: 1", 569, 30, 1},
        {"digits.csv", "target: 65, task: classify", 1797, 61, 10},
        {"concrete.csv", "target: strength", 1030, 8, 1},
        {"winequality-red.csv", "target: quality", 1599, 11, 1},
        {"abalone.csv", "target: 9", 4177, 10, 1},
        {"auto-mpg.data", "target: 1", 398, 7, 1},
        {"penguins.csv", "target: sex", 333, 11, 1},
        {"penguins_raw.csv", "target: species", 344, 38, 3},
        {"motor.csv", "target: [pm, stator_winding]", 3000, 9, 2},
        {"nist/Longley.dat", "target: y", 16, 6, 1},
        {"nist/BoxBOD.dat", "target: 1", 6, 1, 1},
        {"nist/Eckerle4.dat", "target: y", 35, 1, 1},
        {"nist/Misra1a.dat", "target: y", 14, 1, 1},
        {"nist/Rat43.dat", "target: y", 15, 1, 1},
        {"berlin52.tsp", "target: 3", 52, 1, 1},
        {"nist/Norris.dat", "target: y", 36, 1, 1},
    };
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        ql_dataset *dataset = load_dataset(public_data(tables[i].name), tables[i].keys);
        assert_int_equal(dataset->train.rows, tables[i].rows);
        assert_int_equal(dataset->input_count, tables[i].inputs);
        assert_int_equal(dataset->output_count, tables[i].outputs);
        ql_dataset_free(dataset);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_csv_spectrum_parses_to_its_json),
        cmocka_unit_test(public_tables_load_as_they_stand),
        scratch_test(every_form_gives_the_clean_table),
        scratch_test(skip_overrules_the_search_for_titles),
        scratch_test(listed_missing_words_are_no_names),
        scratch_test(standard_input_is_read),
        scratch_test(an_encoding_is_named_and_never_guessed),
        scratch_test(doubt_is_reported_with_the_key_that_settles_it),
        scratch_test(a_header_is_told_from_rows_of_words_and_gaps),
        scratch_test(a_bad_table_is_refused_with_its_place),
        scratch_test(a_cell_may_hold_a_mebibyte_and_no_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
