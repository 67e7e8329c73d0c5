/* Finding a program's answer in all else that it prints. */
#include "support/property.h"

#include "program/output.h"

#include <stdio.h>
#include <stdlib.h>

static void fortrans_numbers_are_read_in_all_their_forms(void **state) {
    (void)state;
    static const struct {
        const char *text;
        double value;
    } numbers[] = {{"2.9790758-140", 2.9790758e-140},
                   {"-0.1+101", -0.1e101},
                   {"1.5D+00", 1.5},
                   {"15d-1", 1.5},
                   {"1.5Q+0002", 150},
                   {"+.5", 0.5},
                   {"3.", 3},
                   {"1.5E-003", 1.5e-3}};
    const char *end;
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        assert_true(ql_answer_number(numbers[i].text, &end) == numbers[i].value && !*end);
    static const char *const others[] = {"3-100", "1.5-2", "1.5D", "1.5e3-100", "1.5D+", "2026-12-30"};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        ql_answer_number(others[i], &end);
        assert_true(*end);
    }
}

static void a_line_that_could_be_either_casts_doubt_on_an_earlier_answer(void **state) {
    (void)state;
    static const char *const lines[] = {"refining RESULT 2", "[info] RESULT a=2", "refining...FAIL diverged",
                                        "RESULT2.5"};
    const char *answer;
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++)
        assert_int_equal(ql_answer_find(lines[i], false, &answer), QL_POSSIBLE_ANSWER);
    static const char *const spoilt[] = {"RESULT", "RESULT None", "...RESULT *****", "RESULT drag 1.5"};
    for (size_t i = 0; i < sizeof spoilt / sizeof *spoilt; i++)
        assert_int_equal(ql_answer_find(spoilt[i], false, &answer), QL_CERTAIN_ANSWER);
}

static void put_chatter(dice *rolls, ql_writer *text) {
    static const char *const lines[] = {"RESULTS written",
                                        "FAILED to open cache, going on",
                                        "+ echo RESULT 7",
                                        "++ echo FAIL no",
                                        "echo \"RESULT 7\"",
                                        "RESULT written to out.dat",
                                        "PARTIAL_RESULT 7",
                                        "the RESULT 7 was cached",
                                        "test 3: FAIL",
                                        "FAILURES: 0",
                                        "\033[31mFAIL\033[0mED",
                                        "RESULT_FILE=a.out",
                                        "RESULT=7",
                                        ""};
    for (int i = roll_between(rolls, 0, 3); i > 0; i--)
        ql_put_format(text, "%s\n", roll_among(rolls, lines));
}

static void the_last_answer_is_found_whatever_surrounds_it(dice *rolls) {
    static const char *const progress[] = {"",         "  ",    "....",   "solving...",    "solving... ",
                                           "50%",      "99 % ", "10%\r",  "done",          "|\b/\b",
                                           "[====>] ", "###",   "step 3", "\033]0;title\a"};
    static const char *const colours[] = {"", "", "\033[1;32m", "\033[0m", "\033(B\033[m", "\033[2K"};
    static const char *const ends[] = {"\n", "\r\n", "\r"};
    ql_writer text = {0};
    char expected[64];
    for (int left = roll_between(rolls, 1, 3); left > 0; left--) {
        put_chatter(rolls, &text);
        for (int dots = roll_one_in(rolls, 300) ? 3 * QL_LONGEST_ANSWER / 2 : 0; dots > 0; dots--)
            ql_put_u8(&text, '.');
        bool dotted = text.size > 0 && text.data[text.size - 1] == '.';
        snprintf(expected, sizeof expected, "RESULT %.17g", roll_share(rolls) - 0.5);
        ql_put_format(&text, "%s", dotted ? "" : roll_among(rolls, progress));
        for (const char *letter = expected; *letter; letter++)
            ql_put_format(&text, "%s%c", roll_one_in(rolls, 4) ? roll_among(rolls, colours) : "", *letter);
        ql_put_format(&text, "%s", roll_among(rolls, colours));
        if (left == 1 && roll_one_in(rolls, 3))
            break;
        ql_put_format(&text, "%s", roll_among(rolls, ends));
        put_chatter(rolls, &text);
    }
    ql_output output = {0};
    for (size_t at = 0, size; at < text.size; at += size) {
        size = (size_t)roll_size(rolls, 1, 1 << 16);
        size = size < text.size - at ? size : text.size - at;
        ql_output_add(&output, ql_writer_text(&text) + at, size);
    }
    ql_output_finish(&output);
    assert_true(output.answer_count > 0 && !output.too_long && output.doubt != QL_POSSIBLE_ANSWER);
    assert_string_equal(ql_writer_text(&output.answer), expected);
    ql_output_clear(&output);
    ql_writer_free(&text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fortrans_numbers_are_read_in_all_their_forms),
        cmocka_unit_test(a_line_that_could_be_either_casts_doubt_on_an_earlier_answer),
        property_test(the_last_answer_is_found_whatever_surrounds_it, 3000),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
