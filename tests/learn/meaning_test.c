/* Tables whose cells do not mean what they seem to, and the innocent ones that resemble them. */
#include "dataset/schema.h"
#include "table_fixture.h"

#include <quadlink/internal/random.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#include <zlib.h>

#define COUNT(list) (sizeof(list) / sizeof *(list))

static ql_writer table;

static const char *text(void) {
    return ql_writer_text(&table);
}

static void begin(const char *header) {
    table.size = 0;
    ql_put_format(&table, "%s", header);
}

/* A number from 0 to below 1000 that follows no pattern. */
static int noise(int row, int column) {
    ql_random random;
    ql_random_start(&random, 7, (uint32_t)row, (uint32_t)column, QL_RANDOM_SPLIT);
    return (int)(1000 * ql_random_uniform(&random));
}

static void assert_same_data(const char *written, const char *clean, const char *keys) {
    ql_dataset *datasets[] = {load_table(written, keys), load_table(clean, "target: y")};
    ql_writer left = {0}, right = {0};
    ql_dataset_encode(datasets[0], &left);
    ql_dataset_encode(datasets[1], &right);
    if (left.size != right.size || memcmp(left.data, right.data, left.size) != 0)
        fail_msg("misread:\n%s\n%s", written, ql_dataset_description(datasets[0]));
    ql_writer_free(&left);
    ql_writer_free(&right);
    ql_dataset_free(datasets[0]);
    ql_dataset_free(datasets[1]);
}

static void assert_read_as(const char *written, const char *keys, const char *said) {
    ql_dataset *dataset = load_table(written, keys);
    assert_contains(ql_dataset_description(dataset), said);
    ql_dataset_free(dataset);
}

static void dates_and_times_have_their_values(void **state) {
    (void)state;
    const double day = 19418; /* 2 March 2023 */
    const struct {
        const char *cell;
        double days;
    } times[] = {{"2023-03-02", day},
                 {"2023/3/2", day},
                 {"2.3.2023", day},
                 {"02/03/23", day},
                 {"2 Mar 2023", day},
                 {"02-MAR-23", day},
                 {"March 2nd, 2023", day},
                 {"Thu, 02 Mar 2023 06:00:00 GMT", day + 0.25},
                 {"20230302", day},
                 {"2023-03-02T18:00:00.000+01:00", day + 0.75},
                 {"2/3/2023 12:00 AM", day},
                 {"2023-03-02 6:00 pm", day + 0.75},
                 {"2023-03", day - 1},
                 {"Mar 2023", day - 1},
                 {"03/2023", day - 1},
                 {"2023-Q2", day + 30},
                 {"Q2 2023", day + 30},
                 {"12:00", 0.5},
                 {"31/12/69", -1}};
    double days;
    for (size_t i = 0; i < COUNT(times); i++) {
        if (!ql_time_parse(times[i].cell, QL_DAY_FIRST, &days) || days != times[i].days)
            fail_msg("%s gave %g", times[i].cell, days);
    }
    const char *const others[] = {"",      "2023", "1.2.10",     "2023-02-29", "March",       "10-20",
                                  "25:61", "Q1",   "9999-12-31", "1.2023",     "2023-03-02x", "Mon"};
    for (size_t i = 0; i < COUNT(others); i++) {
        assert_false(ql_time_parse(others[i], QL_DAY_FIRST, &days));
    }
    for (time_t number = -40000; number < 60000; number += 13) {
        char cell[32];
        struct tm parts;
        strftime(cell, sizeof cell, "%m/%d/%Y", gmtime_r(&(time_t){number * 86400}, &parts));
        assert_true(ql_time_parse(cell, QL_MONTH_FIRST, &days) && days == (double)number);
    }
}

static void write_dates(const char *form, int rows, int step_s) {
    begin("day,y\n");
    for (int row = 0; row < rows; row++) {
        char cell[64];
        struct tm parts;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
        strftime(cell, sizeof cell, form, gmtime_r(&(time_t){1672531200 + (time_t)row * step_s}, &parts));
#pragma GCC diagnostic pop
        ql_put_format(&table, "\"%s\",%d\n", cell, noise(row, 0));
    }
}

static void a_column_of_dates_is_a_trend_and_cycles(void **state) {
    (void)state;
    write_dates("%F", 60, 86400);
    char *clean = strdup(text());
    assert_read_as(clean, "target: y", "day (trend, weekly cycle)");
    assert_read_as(clean, "target: y, categorical: day", "day (60 labels)");
    const char *const forms[] = {"%d/%m/%Y",  "%m/%d/%Y", "%d/%m/%y", "%d.%m.%y",
                                 "%b %d, %Y", "%Y%m%d",   "%FT%TZ"};
    for (size_t i = 0; i < COUNT(forms); i++) {
        write_dates(forms[i], 60, 86400);
        assert_same_data(text(), clean, "target: y");
    }
    write_dates("%y-%m-%d", 60, 86400);
    assert_refused(text(), "target: y", "set dates (--dates)");
    assert_same_data(text(), clean, "target: y, dates: year-first");
    free(clean);
    write_dates("%d/%m/%Y", 12, 86400);
    assert_refused(text(), "target: y",
                   "t.csv:3: \"02/01/2023\" in column \"day\" can be read as more than one date");
    write_dates("%F %R", 100, 3600);
    assert_read_as(text(), "target: y", "day (trend, daily cycle)");
    write_dates("%Y-%m", 40, 31 * 86400);
    assert_read_as(text(), "target: y", "day (trend, yearly cycle)");
    ql_put_format(&table, "9999-12-31,5\n");
    assert_refused(text(), "target: y", "t.csv:42: \"9999-12-31\" in column \"day\" is not a date");
}

static void a_number_with_a_unit_is_a_number(void **state) {
    (void)state;
    const char *const tables[] = {"x,y\n1200 CC,1\n-5 cc,2\n7.5 CC,4\n0,9\n",
                                  "x,y\n\"$1,200\",1\n($5),2\n$7.50,4\n$0,9\n",
                                  "x;y\n1.200 €;1\n-5 €;2\n7,50 €;4\n0 €;9\n",
                                  "x,y\n1200%,$1\n-5%,$2\n7.5%,$4\n0%,$9\n",
                                  "x,y\n1200 m2,1 day\n-5 m2,2 days\n7.5 m2,4 days\n0 m2,9 days\n",
                                  "x,y\nUSD 1200,1\nUSD -5,2\nUSD 7.5,4\nUSD 0,9\n"};
    for (size_t i = 0; i < COUNT(tables); i++) {
        assert_same_data(tables[i], "x,y\n1200,1\n-5,2\n7.5,4\n0,9\n", "target: y");
    }
    const char *const labels[] = {"x,y\nQ1,1\nQ2,2\nQ3,4\n", "x,y\n3G,1\n4G,2\n5G,4\n",
                                  "x,y\n1st,1\n2nd,2\n3rd,4\n", "x,y\n10-20,1\n20-30,2\n30+,4\n"};
    for (size_t i = 0; i < COUNT(labels); i++) {
        assert_read_as(labels[i], "target: y", "x (3 labels)");
    }
    assert_refused("x;y\n1.200 €;1\n900 €;2\n50 €;4\n", "target: y", "set decimal (--decimal)");
    begin("x,y\n");
    for (int row = 0; row < 20; row++)
        ql_put_format(&table, "%d %s,%d stars\n", 10 + row, row == 7 ? "g" : "kg", 1 + row % 3);
    assert_refused(text(), "target: y",
                   "t.csv:9: \"17 g\" in column \"x\" is not a number in the column's unit");
    assert_read_as(text(), "target: y, missing: 17 g", "classify y");
}

static void thousands_that_look_like_decimals_are_refused(void **state) {
    (void)state;
    assert_refused("x;y\n908;1\n1.918;2\n1.067;4\n", "target: y", "t.csv:3: the point in \"1.918\" may mark");
    assert_refused("x\ty\n908\t1\n1.918\t2\n1.067\t4\n", "target: y", "set decimal (--decimal)");
    assert_read_as("x,y\n2,1\n1.918,2\n1.067,4\n", "target: y", "3 rows");
    assert_read_as("x;y\n0.908;1\n1.918;2\n1.067;4\n", "target: y", "3 rows");
}

static void a_number_for_missing_values_is_refused(void **state) {
    (void)state;
    const struct {
        const char *code;
        int least, step, values;
        bool refused;
    } cases[] = {{"-200", 0, 1, 10, true},  {"-200", -5, 1, 40, true},    {"-999", -300, 9, 100, true},
                 {"9999", 0, 1, 900, true}, {"-1", 0, 1, 80, true},       {"-9", 1, 1, 5, true},
                 {"99", 1, 1, 5, true},     {"-99.9", 0, 7, 100, true},   {"1e+30", 0, 1, 50, true},
                 {"-1", 0, 1, 2, false},    {"-1", 0, 1, 6, false},       {"-10", 0, 10, 9, false},
                 {"99", 0, 1, 90, false},   {"0", 60, 1, 90, false},      {"1000", 1, 1, 50, true},
                 {"85", 1, 1, 20, true},    {"0", 950, 1, 90, true},      {"-80", 4, 8, 5, false},
                 {"1000", 1, 1, 5, false},  {"99999", 0, 450, 100, false}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        begin("x,y\n");
        for (int row = 0; row < 60; row++) {
            if (row % 9 == 4)
                ql_put_format(&table, "%s,%d\n", cases[i].code, noise(row, 1));
            else
                ql_put_format(&table, "%d,%d\n",
                              cases[i].least + cases[i].step * (noise(row, 0) % cases[i].values),
                              noise(row, 1));
        }
        assert_fails(try_table(text(), "target: y"), cases[i].refused ? QL_INVALID : QL_OK,
                     cases[i].refused ? "--missing=" : "");
        assert_fails(try_table(text(), "target: x"), cases[i].refused ? QL_INVALID : QL_OK, "");
        assert_ok(try_table(text(), "target: y, numeric: x"));
        char keys[64];
        snprintf(keys, sizeof keys, "target: y, missing: %s", cases[i].code);
        assert_read_as(text(), keys, "missing inputs");
    }
    write_text_file("test.csv", "x,y\n1,2\n2,-999\n");
    assert_refused("x,y\n1,2\n2,4\n3,7\n", "target: y, test: test.csv",
                   "holds -999, far from any training row");
}

static void an_index_is_left_out(void **state) {
    (void)state;
    const struct {
        const char *header, *mark;
        int first;
        bool index;
    } cases[] = {{",x,y\n", ",", 0, true},         {"Unnamed: 0,x,y\n", ",", 0, true},
                 {"No.,x,y\n", ",", 1, true},      {"PassengerId,x,y\n", ",", 892, true},
                 {"x\ty\n", "\t", 1, true},        {"x y\n", " ", 1, true},
                 {"year,x,y\n", ",", 1990, false}, {",x,y\n", ",", 1990, false},
                 {"t,x,y\n", ",", 0, false},       {"humid,x,y\n", ",", 1, false}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        begin(cases[i].header);
        for (int row = 0; row < 12; row++)
            ql_put_format(&table, "%d%s%d%s%d\n", cases[i].first + row, cases[i].mark, noise(row, 0),
                          cases[i].mark, noise(row, 1));
        assert_read_as(text(), "target: y", cases[i].index ? "1 numeric: x\n" : "2 numeric");
        assert_read_as(text(), "target: y, numeric: 1", "2 numeric");
    }
    assert_read_as("\"x\" \"y\"\n\"Fiat 128\" 1 2\n\"Volvo\" 2 4\n\"Valiant\" 3 7\n", "target: 3",
                   "1 numeric: x\n");
}

/* Three groups of four houses. `subtotal` and `total` name those rows, or are NULL. */
static void write_houses(const char *subtotal, const char *total, bool above) {
    begin("");
    int area = 0, price = 0;
    for (int group = 0; group < 3; group++) {
        int areas = 0, prices = 0;
        for (int row = 4 * group; row < 4 * group + 4; row++) {
            ql_put_format(&table, "%s,%d,%d\n", row % 3 ? "good" : "average", noise(row, 0), noise(row, 1));
            areas += noise(row, 0);
            prices += noise(row, 1);
        }
        if (subtotal)
            ql_put_format(&table, "%s,%d,%d\n", subtotal, areas, prices);
        area += areas;
        price += prices;
    }
    char *rows = strdup(text()), sums[128] = "";
    if (total)
        snprintf(sums, sizeof sums, "%s,%d,%d\n", total, area, price);
    begin("state,x,y\n");
    ql_put_format(&table, "%s%s", above ? sums : rows, above ? rows : sums);
    if (total && !*total)
        ql_put_format(&table, "Schnitt,%.2f,%.2f\nMedian,1,2\n", area / 12.0, price / 12.0);
    free(rows);
}

static void totals_are_left_out_whatever_they_are_called(void **state) {
    (void)state;
    write_houses(NULL, NULL, false);
    char *clean = strdup(text());
    assert_read_as(clean, "target: y", "12 rows");
    const char *const names[][2] = {{NULL, "Grand Total"}, {NULL, "合計"},    {NULL, ""},
                                    {"Subtotal", "Total"}, {"Teil", "Alles"}, {"", NULL}};
    for (size_t i = 0; i < COUNT(names); i++) {
        write_houses(names[i][0], names[i][1], false);
        assert_same_data(text(), clean, "target: y");
    }
    write_houses(NULL, "World", true);
    assert_same_data(text(), clean, "target: y");
    assert_read_as(text(), "target: y, literal: yes", "13 rows");
    free(clean);
    assert_same_data("x,y\n2001,5\n2002,7\n2003,4\nAll years,16\n", "x,y\n2001,5\n2002,7\n2003,4\n",
                     "target: y");
    const char *const amid[] = {"n,x,y\na,1,5\nb,2,7\nc,3,4\nSum,6,16\nd,2,2\ne,4,3\nf,1,1\n",
                                "n,x,y\na,1,5\nb,2,7\nc,3,4\nWorld,13,22\nd,2,2\ne,4,3\nf,1,1\n"};
    for (size_t i = 0; i < COUNT(amid); i++) {
        assert_same_data(amid[i], "n,x,y\na,1,5\nb,2,7\nc,3,4\nd,2,2\ne,4,3\nf,1,1\n", "target: y");
    }
    assert_read_as("x,y\n1,2\n2,4\n3,6\n4,8\n5,10\n9,18\n7,1\n", "target: y", "7 rows");
    assert_read_as("name,x,y\nAl,1,5\nBo,2,3\nCy,7,4\nMax,7,5\n", "target: y", "4 rows");
}

static void random_tables_lose_no_row_and_no_number(void **state) {
    (void)state;
    for (int seed = 0; seed < 150; seed++) {
        int rows = 8 + noise(seed, 0) % 60, values = 3 + noise(seed, 1) % 12;
        begin("a,b,y\n");
        for (int row = 0; row < rows; row++) {
            int a = noise(seed, 10 + 3 * row) % values, b = noise(seed, 11 + 3 * row) % values;
            ql_put_format(&table, "%d,%d,%d\n", a, b, 2 * a + b + noise(seed, 12 + 3 * row) % 3);
        }
        assert_same_data(text(), text(), "target: y, literal: yes");
    }
}

static void codes_are_labels(void **state) {
    (void)state;
    static const int effects[] = {5, 90, 20, 70, 0, 60, 10, 80};
    begin("zip,padded,store,dose,ticket,y\n");
    for (int row = 0; row < 200; row++) {
        int store = noise(row, 0) % 8, dose = noise(row, 1) % 8;
        ql_put_format(&table, "%d,%05d,%d,%d,%s%d,%d\n", 10001 + row % 4, 2134 + row % 3, 101 + store, dose,
                      row % 4 ? "" : "PC ", 17000 + row, effects[store] + dose * dose + noise(row, 2) % 5);
    }
    assert_read_as(
        text(), "target: y",
        "1 numeric: dose\ninputs: 3 categorical: zip (4 labels), padded (3 labels), store (8 labels)");
    assert_read_as(text(), "target: y", "column \"ticket\" has 200 labels");
    assert_read_as(text(), "target: y, numeric: [zip, store]", "3 numeric: zip, store, dose");
    assert_read_as(text(), "target: padded", "classify padded");

    /* The corners of a square are kinds, and the steps along its diagonal are grades. */
    for (int graded = 0; graded <= 1; graded++) {
        begin("a,b,y\n");
        for (int row = 0; row < 80; row++) {
            int y = row % 4;
            ql_put_format(&table, "%d.5,%d.5,%d\n", 1000 * (graded ? y : y % 2) + noise(row, 0),
                          1000 * (graded ? y : y / 2) + noise(row, 1), y);
        }
        assert_read_as(text(), "target: y", graded ? "regress y" : "classify y");
    }
}

static void a_missing_label_is_a_label_and_spellings_are_one(void **state) {
    (void)state;
    assert_read_as("region,y\nNA,1\nEU,2\nAPAC,4\nNA,1\n", "target: y", "region (3 labels)");
    assert_read_as("ticked,x,y\nyes,1,1\n,2,2\nyes,3,4\n", "target: y", "ticked (2 labels)");
    assert_same_data("roof,y\nslate,1\ntile,2\nSLATE,4\nslate.,5\nｓｌａｔｅ,7\nslate,3\n",
                     "roof,y\nslate,1\ntile,2\nslate,4\nslate,5\nslate,7\nslate,3\n", "target: y");
    assert_read_as("x,y\n1,Yes\n2,no\n3,yes\n4,yes\n", "target: y", "classes: 2: no (1 row), yes (3 rows)");
    assert_read_as("gene,y\nAA,1\nAa,2\naa,4\n", "target: y", "gene (3 labels)");
}

static void symbols_keep_their_case_and_codes_match_without_zeros(void **state) {
    (void)state;
    const char *symbols = "g,y\nCo,1\nCO,2\nmPa,4\nMPa,5\nNo,7\nNO,3\niron,2\nIron,8\niron,6\n";
    assert_read_as(symbols, "target: y", "g (7 labels)");
    assert_read_as(symbols, "target: y", "counting \"Iron\" as \"iron\"");
    assert_refused(symbols, "target: g", "holds both \"Co\" and \"CO\"");
    assert_read_as(symbols, "target: g, categorical: g", "classes: 7");
    assert_read_as("x,y\n1,No\n2,no\n3,yes\n4,yes\n", "target: y", "classes: 2");

    const char *const known[] = {"02134", "01", "001", "Co", "iron"};
    ql_labels labels = {0};
    for (size_t i = 0; i < COUNT(known); i++)
        ql_labels_add(&labels, known[i]);
    const struct {
        const char *cell;
        size_t found[2]; /* as it is spelt, and interpreted */
    } cases[] = {{"2134", {QL_NONE, 0}},
                 {"1", {QL_NONE, QL_NONE}},
                 {"001", {2, 2}},
                 {"CO", {3, QL_NONE}},
                 {"IRON", {4, 4}}};
    for (int interpreted = 0; interpreted <= 1; interpreted++) {
        ql_matcher matcher;
        assert_ok(ql_matcher_start_cells(&matcher, &labels, interpreted));
        for (size_t i = 0; i < COUNT(cases); i++) {
            size_t found;
            assert_ok(ql_matcher_find(&matcher, cases[i].cell, &found));
            assert_int_equal(found, cases[i].found[interpreted]);
        }
        ql_matcher_free(&matcher);
    }
    ql_labels_free(&labels);
}

static void a_series_that_doubles_has_no_total(void **state) {
    (void)state;
    begin("n,y\n");
    for (int row = 0; row < 12; row++)
        ql_put_format(&table, "%d,%d\n", 1 << row, 8 << row);
    assert_read_as(text(), "target: y", "12 rows");
}

static void a_name_does_not_decide_against_the_values(void **state) {
    (void)state;
    begin("NO,per_class,pipe_ID,y\n");
    for (int row = 0; row < 200; row++) {
        int size = 15 + noise(row, 0) % 30, pipe = 20 + noise(row, 1) % 12;
        ql_put_format(&table, "%d,%d,%d,%d\n", 7 * (row * 37 % 200), size, pipe, 2 * size + 5 * pipe);
    }
    assert_read_as(text(), "target: y", "3 numeric");
    assert_refused("NO,x,y\n10,1,1\n20,5,2\n50,2,4\n100,4,9\n200,3,20\n", "target: y",
                   "rises from row to row");
}

static void many_numbers_never_become_labels(void **state) {
    (void)state;
    const char *const endings[] = {".5 ± 0.1", ":19:00", ":15", ".5"};
    for (size_t i = 0; i < COUNT(endings); i++) {
        begin("x,z,y\n");
        for (int row = 0; row < 60; row++) {
            if (i == 3 && row % 5 < 3)
                ql_put_format(&table, "<LOD");
            else
                ql_put_format(&table, "%d%s", 25 + row % 40, endings[i]);
            ql_put_format(&table, ",%d,%d\n", noise(row, 0), noise(row, 1));
        }
        assert_refused(text(), "target: y", i == 3 ? "(--missing)" : "one plain number");
        assert_ok(try_table(text(), "target: y, categorical: x"));
    }
}

static void a_repeated_header_is_named(void **state) {
    (void)state;
    assert_refused("x,y\n1,2\n2,4\nx,y\n3,7\n", "target: y", "t.csv:4: the header repeats");
    assert_refused("x,y\na,b\nc,d\nx,y\na,d\n", "target: y", "t.csv:4: the header repeats");
}

static void tiny_numbers_are_standardised(void **state) {
    (void)state;
    ql_dataset *dataset = load_table("x,y\n1e-200,1\n3e-200,2\n1e-200,4\n3e-200,9\n", "target: y");
    assert_true(fabsf(dataset->train.inputs[0] + 1) < 1e-6F);
    ql_dataset_free(dataset);
}

static void gzip_is_read_and_other_formats_are_named(void **state) {
    (void)state;
    gzFile file = gzopen("t.gz", "wb");
    gzputs(file, "x,y\n1,2\n2,4\n3,7\n");
    assert_int_equal(gzclose(file), Z_OK);
    ql_dataset *dataset = load_dataset("t.gz", "target: y");
    assert_int_equal(dataset->train.rows, 3);
    ql_dataset_free(dataset);
    assert_int_equal(truncate("t.gz", 24), 0);
    assert_fails(try_dataset("t.gz", "target: y", 1, &dataset), QL_INVALID, "damaged or cut short");
    assert_refused("PK\3\4\x14", "target: y", "this is a spreadsheet");
    assert_refused(" \n", "target: y", "the table is empty");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dates_and_times_have_their_values),
        scratch_test(a_column_of_dates_is_a_trend_and_cycles),
        scratch_test(a_number_with_a_unit_is_a_number),
        scratch_test(thousands_that_look_like_decimals_are_refused),
        scratch_test(a_number_for_missing_values_is_refused),
        scratch_test(an_index_is_left_out),
        scratch_test(totals_are_left_out_whatever_they_are_called),
        scratch_test(random_tables_lose_no_row_and_no_number),
        scratch_test(codes_are_labels),
        scratch_test(a_missing_label_is_a_label_and_spellings_are_one),
        scratch_test(symbols_keep_their_case_and_codes_match_without_zeros),
        scratch_test(a_series_that_doubles_has_no_total),
        scratch_test(a_name_does_not_decide_against_the_values),
        scratch_test(many_numbers_never_become_labels),
        scratch_test(a_repeated_header_is_named),
        scratch_test(tiny_numbers_are_standardised),
        scratch_test(gzip_is_read_and_other_formats_are_named),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    ql_writer_free(&table);
    return failed;
}
