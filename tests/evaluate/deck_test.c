/* Filling templates, and finding the last match of a pattern. */
#include "deck/scan.h"
#include "deck/template.h"
#include "support/property.h"

#include <quadlink/internal/blob.h>

#include <math.h>
#include <stdio.h>

static ql_yaml *parsed(const char *text) {
    ql_yaml *document = NULL;
    assert_int_equal(ql_yaml_parse("test", text, strlen(text), &document), QL_OK);
    return document;
}

/* The filled text, or the refusal. It lasts until the next call. */
static const char *fill(const char *text, double width) {
    static char outcome[400];
    char values[200];
    snprintf(values, sizeof values,
             "{width: %.17g, x: [1000000, -2, 3], on: false, c: '{{x}} \\1', n: 2.5, s: ACG, 'a:b': 4}",
             width);
    ql_yaml *candidate = parsed(values),
            *parameters = parsed("{width: {real: [-1e300, 1e300]}, x: {integer: [-9, 1e6], count: 3}, "
                                 "on: {boolean: true}, c: {choice: [a, '{{x}} \\1']}, n: {choice: [1, 2.5]}, "
                                 "s: {sequence: ACGT, length: [2, 4]}, g: {real: [0, 1], when: on}, "
                                 "'a:b': {values: [2, 4]}}");
    ql_space *space = NULL;
    assert_int_equal(ql_space_read(parameters, &space), QL_OK);
    ql_blob *genome = ql_blob_new(ql_space_genome_size(space));
    assert_int_equal(ql_space_read_candidate(space, candidate, genome->data), QL_OK);
    ql_template template = {0};
    ql_writer out = {0};
    if (ql_template_parse(&template, "t.in", text, strlen(text), space) == QL_OK)
        assert_int_equal(ql_template_fill(&template, &(ql_filling){genome->data, 17, 99}, &out), QL_OK);
    else
        ql_put_chars(&out, ql_error_text());
    snprintf(outcome, sizeof outcome, "%.*s", (int)out.size, ql_writer_text(&out));
    ql_writer_free(&out);
    ql_template_clear(&template);
    ql_blob_release(genome);
    ql_space_free(space);
    ql_yaml_free(parameters);
    ql_yaml_free(candidate);
    return outcome;
}

static void places_are_filled(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"{{width}} {{ width : .3f }} {{width:d}} {{width:.2}}", "-12.75 -12.750 -13 -13"},
        {"{{width:10.2E}}|{{width:<8}}|{{width:08.2f}}|{{x[2]:+03d}}", " -1.28E+01|-12.75  |-0012.75|+03"},
        {"{{x}},{{x[1]}},{{ x [ 2 ] :.1f}},{{x:3d}}", "1000000 -2 3,-2,3.0,1000000  -2   3"},
        {"{{on}} {{on:d}} {{n}} {{n:.2f}} {{s:5}}|{{s:>5s}}", "false 0 2.5 2.50 ACG  |  ACG"},
        {"{{c}} {{a:b}} {{a:b:02d}} {{id}} {{seed}}", "{{x}} \\1 4 04 17 99"},
        {"[{{g|}}] [{{g:5.2f | none}}] {{n|0}}", "[] [ none] 2.5"},
        {"{a} {{{n}}*{{n}}} }} {{\"{{\"}}n}}\r\n\xff", "{a} {2.5*2.5} }} {{n}}\r\n\xff"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_string_equal(fill(cases[i][0], -12.75), cases[i][1]);
}

static void a_bad_place_is_refused_where_it_stands(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"a\r\n\xc2\xb5 {{ widht :.3f}}", "t.in:2:3: unknown parameter \"widht\"; did you mean \"width\"?"},
        {"{{width\n}", "has no }} on its line"},
        {"{{1, 2}}", "for two braces that are only text"},
        {"{{width:%s}}", "\"%s\" is not a format"},
        {"{{width:.3d}}", "is not a format"},
        {"{{width:99999999999f}}", "at most 100"},
        {"{{width[0]}}", "is not a list"},
        {"{{x[3]}}", "from [0] to [2]"},
        {"{{x[0].3f}}", "a format follows a colon"},
        {"{{c:.3f}}", "is text"},
        {"{{g}}", "as in {{g|0}}"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_contains(fill(cases[i][0], 1), cases[i][1]);
}

static void a_real_reads_back_exactly(dice *rolls) {
    double width = ldexp(roll_share(rolls) - 0.5, roll_between(rolls, -80, 80));
    assert_true(strtod(fill("{{width}}", width), NULL) == width);
}

/* The value, or else the nearest lines or the obstacle. It lasts until the next call. */
static const char *find(const char *source, const char *text, size_t piece) {
    static char outcome[400];
    ql_pattern *pattern = NULL;
    assert_int_equal(ql_pattern_new(source, &pattern), QL_OK);
    ql_scan scan = {.pattern = pattern};
    for (size_t at = 0, size = strlen(text); at < size; at += piece)
        ql_scan_add(&scan, text + at, size - at < piece ? size - at : piece);
    assert_true(scan.status != QL_OK || scan.window.capacity <= 1 << 20);
    if (ql_scan_finish(&scan) != QL_OK)
        snprintf(outcome, sizeof outcome, "%s", ql_error_text());
    else if (scan.matched)
        snprintf(outcome, sizeof outcome, "%s", ql_writer_text(&scan.value));
    else
        snprintf(outcome, sizeof outcome, "near %s/%s", scan.nearest[0].text, scan.nearest[1].text);
    ql_scan_clear(&scan);
    ql_pattern_free(pattern);
    return outcome;
}

static void the_last_match_counts(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"^e=(.*)$", "e=1\r\ne= 2 \r\nre=3\r\n", "2"},
        {"\\d+\\.\\d+", "1.5 and 2.5", "2.5"},
        {"a=(\\d)|b=(\\d)", "a=1 b=2", "2"},
        {"Total\\n-+\\n(\\S+)", "Total\r\n---\r\n7\r\n", "7"},
        {"gain\\s*=\\s*(\\S+)", "again\nloss = 1\n Gain :  3\n Gain :  4\nno gain\n",
         "near Gain : 3/no gain"},
        {"power (\\S+)", "nothing alike\n", "near /"},
        {"(*LIMIT_MATCH=999)^(a|aa)+$", "aaaaaaaaaaaaaaaaaaaaaaaab",
         "has too many ways to match; make it simpler"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_string_equal(find(cases[i][0], cases[i][1], 1), cases[i][2]);
}

/* The scan first looks at 64 KiB, so the match is laid across that point. */
static void a_match_is_whole_wherever_it_lies(dice *rolls) {
    ql_writer text = {0};
    ql_put_chars(&text, "Step\nE = 1\n");
    for (size_t before = (size_t)((64 << 10) - roll_between(rolls, 0, 30)); text.size < before;)
        ql_put_chars(&text, text.size % 50 ? "." : "\n");
    const char *end = roll_one_in(rolls, 2) ? "\n" : "\r\n";
    ql_put_format(&text, "%sStep%sE = 123456.789", end, end);
    for (int lines = roll_one_in(rolls, 20) ? 200000 : roll_between(rolls, 0, 3); lines > 0; lines--)
        ql_put_chars(&text, "\nnot Step");
    const char *source = roll_one_in(rolls, 2) ? "^Step\\nE = (\\S+)$" : "(?<=Step\\nE = )\\S+";
    assert_string_equal(find(source, ql_writer_text(&text), (size_t)roll_size(rolls, 1, 100000)),
                        "123456.789");
    ql_writer_free(&text);
}

static void a_match_without_end_does_not_fill_memory(void **state) {
    (void)state;
    ql_pattern *pattern = NULL;
    assert_int_equal(ql_pattern_new("(?s)\\..*!", &pattern), QL_OK);
    ql_scan scan = {.pattern = pattern};
    char dots[4096];
    memset(dots, '.', sizeof dots);
    for (int i = 0; i < 20000; i++)
        ql_scan_add(&scan, dots, sizeof dots);
    assert_true(scan.window.size <= 32 << 20);
    assert_int_equal(ql_scan_finish(&scan), QL_FAILED);
    assert_contains(ql_error_text(), "16 MiB");
    ql_scan_clear(&scan);
    ql_pattern_free(pattern);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(places_are_filled),
        cmocka_unit_test(a_bad_place_is_refused_where_it_stands),
        property_test(a_real_reads_back_exactly, 200),
        cmocka_unit_test(the_last_match_counts),
        property_test(a_match_is_whole_wherever_it_lies, 100),
        cmocka_unit_test(a_match_without_end_does_not_fill_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
