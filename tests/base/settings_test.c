#include "support/testing.h"

#include <math.h>
#include <quadlink/internal/settings.h>
#include <stdlib.h>
#include <sys/stat.h>

typedef struct {
    bool noisy;
    int64_t population, seed, timeout_ns;
    double rate;
    const char *command, *data;
    int selection;
    ql_yaml *extra;
} fields;

static const char *const selections[] = {"tournament", "rank", "roulette", NULL};
static const ql_setting table[] = {
    {"noisy", QL_SETTING_FLAG, offsetof(fields, noisy), .fallback = "false"},
    {"population", QL_SETTING_INTEGER, offsetof(fields, population), 2, 1e6, .fallback = "256"},
    {"seed", QL_SETTING_INTEGER, offsetof(fields, seed), 0, INFINITY, .fallback = NULL},
    {"timeout", QL_SETTING_DURATION, offsetof(fields, timeout_ns), 0, 864e11, .fallback = NULL},
    {"rate", QL_SETTING_REAL, offsetof(fields, rate), 0, 1, .fallback = NULL},
    {"command", QL_SETTING_TEXT, offsetof(fields, command), .fallback = NULL},
    {"data", QL_SETTING_PATH, offsetof(fields, data), .fallback = NULL},
    {"selection", QL_SETTING_CHOICE, offsetof(fields, selection), .choices = selections},
    {"extra", QL_SETTING_NODE, offsetof(fields, extra), .fallback = NULL},
    {0},
};

static ql_yaml *parse(const char *text) {
    ql_yaml *root = NULL;
    assert_ok(ql_yaml_parse("job", text, strlen(text), &root));
    return root;
}

static void values_fill_fields_and_defaults_fill_the_map(void **state) {
    (void)state;
    ql_yaml *map =
        parse("{seed: 9223372036854775807, timeout: 1.5m, rate: .5e-1, command: 1e3, selection: rank,"
              " noisy: yes, extra: [1]}");
    fields read = {.data = "untouched"};
    assert_ok(ql_settings_read(table, map, &read));
    assert_true(read.noisy && read.seed == INT64_MAX && read.rate == 0.05 && read.selection == 1);
    assert_int_equal(read.timeout_ns, 90000000000);
    assert_int_equal(read.population, 256);
    assert_string_equal(read.command, "1e3");
    assert_string_equal(read.data, "untouched");
    assert_ptr_equal(read.extra, ql_yaml_get(map, "extra"));
    assert_string_equal(ql_yaml_get(map, "population")->text, "256");
    ql_yaml_replace(map, parse("{population: 1e5, seed: 010, timeout: 50 µs}"));
    assert_ok(ql_settings_read(table, map, &read));
    assert_true(read.population == 100000 && read.seed == 10 && read.timeout_ns == 50000);
    ql_yaml_free(map);
}

static void bad_values_name_the_cause(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"seed: 1\npopulaton: 3\n", "job:2:1: unknown key \"populaton\"; did you mean \"population\"?"},
        {"zebra: 3", "expected noisy, population, seed, timeout, rate, command, data, selection or extra"},
        {"selection: rnak", "unknown selection \"rnak\"; did you mean \"rank\"?"},
        {"rate: 0,5\n", "job:1:7: rate must be a number, not \"0,5\"; write a decimal point"},
        {"{rate: 0,5}", "write a decimal point"},
        {"rate: 25%", "write a fraction"},
        {"rate: −1", "minus sign"},
        {"rate: nan", "must be a number"},
        {"rate: 0x1", "must be a number"},
        {"rate: 1e999", "too large"},
        {"rate: 1.5", "rate must be at most 1, not 1.5"},
        {"rate: '1'", "quotes"},
        {"rate:", "rate has no value"},
        {"rate: [1]", "not a list"},
        {"rate:0.5", "a space must follow the colon; write \"rate: 0.5\""},
        {"{rate:0.5}", "a space must follow the colon"},
        {"population: 12abc", "must be a whole number"},
        {"population: 1_000", "nothing between them"},
        {"population: 2.5", "must be a whole number"},
        {"population: 1", "from 2 to 1000000, not 1"},
        {"seed: -1", "at least 0"},
        {"seed: 9223372036854775808", "from 0 to 9223372036854775807"},
        {"seed: 1e19", "from 0 to"},
        {"timeout: 30", "timeout needs a unit: us, ms, s, m, h or d, as in 30s"},
        {"timeout: 5min", "must be a duration such as"},
        {"timeout: -1s", "negative"},
        {"timeout: 25h", "at most 1d"},
        {"timeout: 1e9d", "292 years"},
        {"noisy: maybe", "true or false"},
        {"data: ''", "data is empty"},
        {"[1]", "not a list"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ql_yaml *map = parse(cases[i][0]);
        assert_fails(ql_settings_read(table, map, &(fields){0}), QL_INVALID, cases[i][1]);
        ql_yaml_free(map);
    }
}

static void paths_start_where_they_were_written(void **state) {
    (void)state;
    assert_int_equal(mkdir("jobs", 0700), 0);
    write_text_file("jobs/job.yaml", "data: ./a.csv\n");
    write_text_file("jobs/a.csv", "");
    write_text_file("a.csv", "");
    char *beside = realpath("jobs/a.csv", NULL), *here = realpath("a.csv", NULL);
    ql_yaml *map = NULL;
    fields read = {0};
    assert_ok(ql_yaml_load("jobs/job.yaml", &map));
    assert_ok(ql_settings_read(table, map, &read));
    assert_string_equal(read.data, beside);
    assert_string_equal(ql_yaml_get(map, "data")->text, beside);
    assert_ok(ql_yaml_put(map, "data", parse("a.csv")));
    assert_ok(ql_settings_read(table, map, &read));
    assert_string_equal(read.data, here);
    ql_yaml_free(map);
    free(beside);
    free(here);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_fill_fields_and_defaults_fill_the_map),
        cmocka_unit_test(bad_values_name_the_cause),
        scratch_test(paths_start_where_they_were_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
