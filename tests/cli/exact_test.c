/* Least squares, and the coefficients of linear models. */
#include "program.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LINEAR(data, folder) "train", (data), "--hidden", "0", "--seed", "1", "--out", (folder)
#define assert_near(actual, expected, tolerance) check_near((actual), (expected), (tolerance), __LINE__)

static void check_near(double actual, double expected, double tolerance, int line) {
    if (!(fabs(actual - expected) <= tolerance))
        fail_msg("line %d: %.17g is not within %g of %.17g", line, actual, tolerance, expected);
}

static double coefficient(const char *folder, const char *name) {
    char path[100];
    snprintf(path, sizeof path, "coefficients.%s", name);
    return result_number(folder, path);
}

/* Whole numbers from 0 to 1008, unrelated from one column to the next. */
static int scattered(int row, int column) {
    uint64_t bits = ((uint64_t)row * 1000 + (uint64_t)column + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9U;
    return (int)((bits >> 33) % 1009);
}

static void write_table(const char *header, int rows, void (*put_row)(FILE *out, int row)) {
    FILE *out = fopen("t.csv", "w");
    assert_non_null(out);
    fprintf(out, "%s\n", header);
    for (int row = 0; row < rows; row++)
        put_row(out, row);
    assert_int_equal(fclose(out), 0);
}

static double first_answer(const char *model, const char *table) {
    write_text_file("new.csv", table);
    return strtod(strchr(quadlink("predict", model, "new.csv")->out, '\n'), NULL);
}

static void public_tables_give_their_known_fit(void **state) {
    (void)state;
    static const struct {
        const char *file, *target;
        double r2;
    } tables[] = {{"concrete.csv", "9", 0.615520},
                  {"winequality-red.csv", "quality", 0.360552},
                  {"abalone.csv", "9", 0.537884}};
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        const program *trained =
            quadlink(LINEAR(public_data(tables[i].file), tables[i].file), "--target", tables[i].target);
        assert_contains(trained->err, "search: exact");
        assert_null(strstr(trained->out, "collinear"));
        assert_near(result_number(tables[i].file, "train.r2"), tables[i].r2, 5e-7);
    }
    quadlink(LINEAR(public_data("motor.csv"), "motor"), "--target", "stator_winding", "--inputs",
             "1,2,3,4,5,6,7");
    assert_near(result_number("motor", "train.r2"), 0.464989, 5e-7);

    char *cars = read_text_file(public_data("auto-mpg.data")), *rest = NULL;
    FILE *whole = fopen("whole.data", "w");
    assert_non_null(whole);
    for (char *line = strtok_r(cars, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        if (!strchr(line, '?'))
            fprintf(whole, "%s\n", line);
    assert_int_equal(fclose(whole), 0);
    free(cars);
    assert_contains(quadlink(LINEAR("whole.data", "cars"), "--target", "1", "--ignore", "9")->err,
                    "392 rows");
    assert_near(result_number("cars", "train.r2"), 0.821478, 5e-7);
}

/* The certified values are read from the file's own header. */
static void assert_certified(const char *file, int count, const char *shards) {
    char *text = read_text_file(public_data(file)), folder[32], name[32];
    snprintf(folder, sizeof folder, "%d-%s", count, shards);
    const program *trained =
        quadlink(LINEAR(public_data(file), folder), "--skip", "60", "--target", "1", "--set", shards);
    assert_null(strstr(trained->out, "collinear"));
    for (int i = 0; i < count; i++) {
        snprintf(name, sizeof name, "   B%d   ", i);
        double certified = strtod(strstr(text, name) + strlen(name), NULL);
        snprintf(name, sizeof name, "column %d", i + 1);
        assert_near(coefficient(folder, i ? name : "intercept") / certified, 1, 1e-11);
    }
    assert_near(result_number(folder, "train.r2"), strtod(strstr(text, "R-Squared") + 9, NULL), 1e-13);
    free(text);
}

static void nist_coefficients_are_met(void **state) {
    (void)state;
    assert_certified("nist/Longley.dat", 7, "search.shards=1");
    assert_certified("nist/Longley.dat", 7, "search.shards=5");
    assert_certified("nist/Norris.dat", 2, "search.shards=1");
    assert_certified("nist/Norris.dat", 2, "search.shards=36");
}

static void put_mixed(FILE *out, int row) {
    static const char *const kinds[] = {"oak", "ash", "elm"};
    static const int effects[] = {7, 0, -4};
    int a = scattered(row, 0), b = scattered(row, 1), kind = scattered(row, 2) % 3;
    fprintf(out, "%d,%d,%s,5,%d,%d,%d,%s\n", a, 1000000 + b, kinds[kind], 11 + 3 * a - 2 * b + effects[kind],
            a + b, a + scattered(row, 3), a + scattered(row, 4) > 1000 ? "yes" : "no");
}

#define MIXED "a,intercept,kind,fixed,y,z,noisy,tall"
#define MIXED_INPUTS "--inputs", "a,intercept,kind,fixed"

static void assert_mixed_plane(const char *folder, double tolerance) {
    assert_near(coefficient(folder, "y.intercept") / 2000011, 1, tolerance);
    assert_near(coefficient(folder, "y.a"), 3, tolerance);
    assert_near(coefficient(folder, "y.intercept (column 2)"), -2, tolerance);
    assert_near(coefficient(folder, "y.kind=ash"), 0, 0);
    assert_near(coefficient(folder, "y.kind=elm"), -4, 300 * tolerance);
    assert_near(coefficient(folder, "y.kind=oak"), 7, 300 * tolerance);
    assert_near(coefficient(folder, "y.fixed"), 0, 0);
    assert_near(coefficient(folder, "z.a"), 1, tolerance);
}

static void every_method_gives_coefficients_in_the_tables_units(void **state) {
    (void)state;
    write_table(MIXED, 200, put_mixed);
    const program *trained = quadlink(LINEAR("t.csv", "exact"), "--target", "y,z", MIXED_INPUTS);
    assert_contains(trained->out, " -4  kind=elm\n");
    assert_null(strstr(trained->out, "collinear"));
    assert_mixed_plane("exact", 1e-13);
    quadlink(LINEAR("t.csv", "gd"), "--target", "y,z", MIXED_INPUTS, "--method", "gd");
    assert_mixed_plane("gd", 1e-4);
    assert_null(
        strstr(quadlink("train", "t.csv", "--target", "y", "--set", "stop.generations=0", "--json")->out,
               "coefficients"));
}

static void a_classifiers_coefficients_give_its_probabilities(void **state) {
    (void)state;
    write_table(MIXED, 200, put_mixed);
    quadlink(LINEAR("t.csv", "two"), "--target", "tall", "--inputs", "a,kind", "--set", "stop.generations=0");
    assert_result_text("two", "coefficients_give", "the log-odds that tall is yes");
    write_text_file("new.csv", "a,kind\n600,elm\n");
    double odds =
        exp(coefficient("two", "intercept") + 600 * coefficient("two", "a") + coefficient("two", "kind=elm"));
    assert_near(strtod(strrchr(quadlink("predict", "two/model.json", "new.csv")->out, ',') + 1, NULL),
                odds / (1 + odds), 1e-5);

    quadlink(LINEAR("t.csv", "three"), "--target", "kind", "--inputs", "a", "--set", "stop.generations=0");
    double ash = exp(coefficient("three", "ash.intercept") + 600 * coefficient("three", "ash.a")),
           elm = exp(coefficient("three", "elm.intercept") + 600 * coefficient("three", "elm.a")),
           oak = exp(coefficient("three", "oak.intercept") + 600 * coefficient("three", "oak.a"));
    assert_near(strtod(strrchr(quadlink("predict", "three/model.json", "new.csv")->out, ',') + 1, NULL),
                oak / (ash + elm + oak), 1e-5);
}

static void scores_and_answers_keep_double_precision(void **state) {
    (void)state;
    write_table(MIXED, 200, put_mixed);
    quadlink(LINEAR("t.csv", "share"), "--target", "y", MIXED_INPUTS, "--test", "0.3");
    quadlink(LINEAR("t.csv", "file"), "--target", "y", MIXED_INPUTS, "--test", "t.csv");
    assert_near(result_number("share", "train.rmse"), 0, 1e-11);
    assert_near(result_number("share", "test.rmse"), 0, 1e-11);
    assert_near(result_number("file", "test.rmse"), 0, 1e-11);
    assert_near(first_answer("share/model.json", "a,intercept,kind\n100.000000001,1000000,oak\n"),
                318.000000003, 1e-11);
}

static void the_bits_do_not_depend_on_the_nodes_or_the_processor(void **state) {
    (void)state;
    write_table(MIXED, 9000, put_mixed);
#define NOISY(folder) LINEAR("t.csv", folder), "--target", "noisy", MIXED_INPUTS
    assert_contains(quadlink(NOISY("one"), "--topology", "tree:1")->err, "shards 4");
    quadlink(NOISY("ring"), "--topology", "ring:3", "--set", "search.shares=balanced");
    quadlink(NOISY("hosts"), "--topology", "tree:4", "--hosts", "2");
    finish(start_quadlink(
               WORDS(NOISY("old")),
               &(launch_options){.environment = WORDS("QUADLINK_SIMD=scalar",
                                                      "GLIBC_TUNABLES=glibc.cpu.hwcaps=-FMA,-FMA4,-AVX2")}),
           0);
    assert_same_result("one", "ring");
    assert_same_result("one", "hosts");
    assert_same_result("one", "old");
    assert_near(result_number("one", "best.values.loss"), result_number("one", "train.loss"), 1e-13);
}

static void put_collinear(FILE *out, int row) {
    double a = 1e6 + scattered(row, 0) / 10.0, b = scattered(row, 1) / 100.0;
    int d = scattered(row, 2), side = scattered(row, 3) % 2;
    fprintf(out, "%.1f,%.2f,%d,%.2f,%.4f,%s,%s,%.2f\n", a, b, d, a + b, b / 3, side ? "left" : "right",
            side ? "port" : "starboard", 2 * (a - 1e6) + b + d + side);
}

static void collinear_columns_are_named_and_do_no_harm(void **state) {
    (void)state;
    write_table("a,b,d,sum,third,side,board,y", 3000, put_collinear);
    const char *said = quadlink(LINEAR("t.csv", "run"), "--target", "y")->out;
    assert_contains(said, "\"sum\" is collinear with \"a\" and \"b\", so");
    assert_contains(said, "\"third\" is nearly collinear with \"b\", so");
    assert_contains(said, "\"board=starboard\" is collinear with \"side=right\", so");
    assert_near(coefficient("run", "sum"), 0, 0);
    assert_near(coefficient("run", "a"), 2, 1e-9);
    assert_near(coefficient("run", "side=right"), -1, 1e-9);
    assert_near(result_number("run", "train.rmse"), 0, 1e-9);

    char *model = read_run_file("run", "model.json");
    assert_contains(quadlink("resume", "run", "--set", "stop.generations=5")->out,
                    "\"sum\" is collinear with");
    char *resumed = read_run_file("run", "model.json");
    assert_string_equal(model, resumed);
    free(model);
    free(resumed);
}

/* Wampler's first problem: ill-conditioned, but of full rank. */
static void put_powers(FILE *out, int x) {
    int sum = 1;
    for (int power = x, i = 0; i < 5; i++, power *= x) {
        fprintf(out, "%d,", power);
        sum += power;
    }
    fprintf(out, "%d\n", sum);
}

static void put_extremes(FILE *out, int row) {
    int a = scattered(row, 0), b = scattered(row, 1);
    fprintf(out, "%de130,%de-200,%d\n", a, b, a - b);
}

static void hard_columns_are_kept(void **state) {
    (void)state;
    write_table("x,x2,x3,x4,x5,y", 21, put_powers);
    quadlink(LINEAR("t.csv", "powers"), "--target", "y");
    for (const char *const *name = WORDS("intercept", "x", "x2", "x3", "x4", "x5"); *name; name++)
        assert_near(coefficient("powers", *name), 1, 1e-8);

    write_table("huge,tiny,y", 30, put_extremes);
    quadlink(LINEAR("t.csv", "extremes"), "--target", "y");
    assert_near(coefficient("extremes", "huge") * 1e130, 1, 1e-13);
    assert_near(coefficient("extremes", "tiny") * 1e-200, -1, 1e-13);
}

static void too_few_rows_get_the_smallest_fit(void **state) {
    (void)state;
    /* Standardised, each column is -1 and 1 or the reverse, so each takes a third of the target's rise. */
    write_text_file("t.csv", "a,b,c,y\n0,10,4,1\n1,30,2,7\n");
    assert_contains(quadlink(LINEAR("t.csv", "run"), "--target", "y", "--task", "regress")->out,
                    "2 training rows cannot settle 4 coefficients");
    assert_near(coefficient("run", "a"), 2, 1e-14);
    assert_near(coefficient("run", "b"), 0.1, 1e-14);
    assert_near(coefficient("run", "c"), -1, 1e-14);
    assert_near(coefficient("run", "intercept"), 4, 1e-14);

    /* The best that a repeated row can get is the mean of its targets. */
    write_text_file("t.csv", "a,b,c,d,k,y\n0,1,4,2,p,1\n1,3,2,9,q,7\n0,1,4,2,p,2\n5,1,1,0,r,3\n");
    quadlink(LINEAR("t.csv", "repeated"), "--target", "y", "--set", "search.shards=3");
    assert_near(first_answer("repeated/model.json", "a,b,c,d,k\n0,1,4,2,p\n"), 1.5, 1e-13);
    assert_near(result_number("repeated", "train.rmse"), sqrt(0.125), 1e-13);
}

static void resuming_notices_a_change_too_small_for_a_float(void **state) {
    (void)state;
    write_text_file("t.csv", "x,y\n0,0\n1,1\n3,3\n");
    quadlink(LINEAR("t.csv", "run"), "--target", "y");
    write_text_file("t.csv", "x,y\n0,0\n1,1.00000000001\n3,3\n");
    quadlink_exits(2, "resume", "run");
    quadlink("resume", "run", "--accept-changes");
    assert_near(coefficient("run", "x"), 1 - 1e-11 / 14, 1e-15);
}

static void only_a_linear_regression_may_claim_double_precision(void **state) {
    (void)state;
    write_text_file("t.csv", "x\n1\n");
    write_text_file(
        "model.json",
        "{\"format\": 1, \"table\": {\"columns\": 2, \"header\": true, \"missing\": []},"
        "\"inputs\": [{\"name\": \"x\", \"column\": 1, \"type\": \"bit\"}],"
        "\"outputs\": [{\"name\": \"y\", \"column\": 2, \"type\": \"bit\"}], \"precision\": \"double\","
        "\"layers\": [{\"activation\": \"sigmoid\", \"weights\": [[1]], \"bias\": [0]}]}");
    assert_contains(quadlink_exits(2, "predict", "model.json", "t.csv")->err, "\"precision\" must be single");
}

static void what_it_cannot_solve_is_refused(void **state) {
    (void)state;
    write_table(MIXED, 20, put_mixed);
#define REFUSAL(...) (quadlink_exits(2, "train", "t.csv", __VA_ARGS__)->err)
    assert_contains(REFUSAL("--target", "y", "--method", "exact"), "hidden layers; set hidden: []");
    assert_contains(REFUSAL("--target", "kind", "--hidden", "0", "--method", "exact"), "is classification");
    assert_contains(
        REFUSAL("--target", "y", "--hidden", "0", "--method", "exact", "--set", "network.penalty=1"),
        "has no penalty");
    assert_contains(REFUSAL("--target", "y", "--hidden", "0", "--set", "search.rate=0.1"), "takes no steps");
    assert_contains(quadlink_exits(2, "run", EXAMPLE("rastrigin.yaml"), "--set", "search.method=exact")->err,
                    "has no network");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(public_tables_give_their_known_fit),
        scratch_test(nist_coefficients_are_met),
        scratch_test(every_method_gives_coefficients_in_the_tables_units),
        scratch_test(a_classifiers_coefficients_give_its_probabilities),
        scratch_test(scores_and_answers_keep_double_precision),
        scratch_test(the_bits_do_not_depend_on_the_nodes_or_the_processor),
        scratch_test(collinear_columns_are_named_and_do_no_harm),
        scratch_test(hard_columns_are_kept),
        scratch_test(too_few_rows_get_the_smallest_fit),
        scratch_test(resuming_notices_a_change_too_small_for_a_float),
        scratch_test(only_a_linear_regression_may_claim_double_precision),
        scratch_test(what_it_cannot_solve_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
