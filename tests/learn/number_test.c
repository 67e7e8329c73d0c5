#include "support/testing.h"
#include "table/number.h"

#include <quadlink/internal/csv.h>
#include <quadlink/internal/random.h>

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void assert_like_strtod(const char *text) {
    double value = NAN, expected = strtod(text, NULL);
    assert_true(ql_number_parse(text, QL_PLAIN_NOTATION, &value));
    if (value != expected || signbit(value) != signbit(expected))
        fail_msg("%s gave %a, not %a", text, value, expected);
}

static void numbers_are_rounded_as_strtod_rounds_them(void **state) {
    (void)state;
    ql_random random;
    ql_random_start(&random, 1, 0, 0, QL_RANDOM_MAKE);
    char text[64];
    for (int i = 0; i < 50000; i++) {
        double value = ql_random_normal(&random) * pow(10, (double)ql_random_below(&random, 16) - 8);
        snprintf(text, sizeof text, i % 2 ? "%.*f" : "%.*e", (int)ql_random_below(&random, 21), value);
        assert_like_strtod(text);
        /* Halfway between two doubles, and just beside that. */
        snprintf(text, sizeof text, "%" PRIu64 ".%d", (ql_random_bits(&random) >> 12) + ((uint64_t)1 << 52),
                 499 + i % 3);
        assert_like_strtod(text);
    }
    const char *const edges[] = {
        "-0",      "+.5",   "3504.", "9007199254740993", "9999999999999999999", "18446744073709551617",
        "10.07E0", "1e+22", "1e-320"};
    for (size_t i = 0; i < sizeof edges / sizeof *edges; i++)
        assert_like_strtod(edges[i]);
}

static void words_are_not_numbers(void **state) {
    (void)state;
    const char *const words[] = {"",      ".",     "-",          "--1",   "inf",   "nan",  "0x10", "1e",
                                 "1e999", "1.2.3", "2007-11-11", "1,234", "12 kg", "1 23", ".e+01"};
    double value;
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (ql_number_parse(words[i], QL_PLAIN_NOTATION, &value))
            fail_msg("\"%s\" was read as %g", words[i], value);
}

static void thousands_and_decimal_commas_are_read(void **state) {
    (void)state;
    const char *const spellings[] = {"-1234567,5", "-1.234.567,5", "\u22121\u202f234\u202f567,5",
                                     "-1'234'567,5", "-1,2345675e6"};
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++) {
        double value = 0;
        assert_true(ql_number_parse(spellings[i], (ql_notation){',', '.'}, &value));
        assert_true(value == -1234567.5);
    }
}

static void cells_stay_what_they_are_in_a_spreadsheet(void **state) {
    (void)state;
    const char *const cells[] = {"plain", "=1+1", "-2.5", "-2+3", "@x", "+a,b", "say \"hi\"", "a;=1", " =1"};
    ql_writer out = {0};
    for (size_t i = 0; i < sizeof cells / sizeof *cells; i++) {
        ql_csv_put_text(&out, cells[i]);
        ql_put_u8(&out, '|');
    }
    const double numbers[] = {-0.1, 0.1 + 0.2, NAN};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        ql_csv_put_number(&out, numbers[i], 0);
        ql_put_format(&out, "|");
    }
    assert_string_equal(ql_writer_text(&out),
                        "plain|'=1+1|-2.5|'-2+3|'@x|\"'+a,b\"|\"say \"\"hi\"\"\"|\"a;=1\"|\"' =1\"|"
                        "-0.1|0.30000000000000004||");
    ql_writer_free(&out);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_rounded_as_strtod_rounds_them),
        cmocka_unit_test(words_are_not_numbers),
        cmocka_unit_test(thousands_and_decimal_commas_are_read),
        cmocka_unit_test(cells_stay_what_they_are_in_a_spreadsheet),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
