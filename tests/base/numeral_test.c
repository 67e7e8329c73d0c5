/* Numbers as text, against printf and strtod. */
#include "support/testing.h"

#include <quadlink/internal/numeral.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(double value, int digits) {
    char expected[40];
    for (int tried = digits ? digits : 15;; tried++) {
        snprintf(expected, sizeof expected, "%.*g", tried, value);
        if (digits || tried == 17 || strtod(expected, NULL) == value)
            break;
    }
    assert_string_equal(ql_number_format(value, digits).text, expected);
}

static void check_with_neighbours(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    for (uint64_t near = bits - 2; near != bits + 3; near++) {
        memcpy(&value, &near, sizeof value);
        for (int digits = 0; digits <= 17; digits++)
            check(value, digits);
    }
}

static void edges_are_as_printf_has_them(void **state) {
    (void)state;
    static const char *const leads[] = {"1", "-1", "9.5", "9.9999995", "2.5", "1.25"};
    for (int exponent = -17; exponent <= 18; exponent++) {
        for (size_t i = 0; i < sizeof leads / sizeof *leads; i++) {
            char text[32];
            snprintf(text, sizeof text, "%se%d", leads[i], exponent);
            check_with_neighbours(strtod(text, NULL));
        }
    }
    for (int bit = 0; bit < 60; bit++) {
        check_with_neighbours((double)(UINT64_C(1) << bit));
        check_with_neighbours(1 / (double)(UINT64_C(1) << bit));
    }
    check_with_neighbours(0);
    check_with_neighbours(INFINITY);
}

static void numbers_of_every_size_are_too(void **state) {
    (void)state;
    unsigned short chance[3] = {1, 2, 3};
    for (int i = 0; i < 40000; i++) {
        uint64_t fraction = (uint64_t)nrand48(chance) << 31 | (uint64_t)nrand48(chance);
        /* Few bits make for exact halves. */
        fraction = (fraction << (i % 3 ? 0 : i % 52)) & ((UINT64_C(1) << 52) - 1);
        uint64_t bits =
            (uint64_t)(i % 2) << 63 | (uint64_t)(1023 - 55 + nrand48(chance) % 110) << 52 | fraction;
        double value;
        memcpy(&value, &bits, sizeof value);
        check(value, 0);
        check(value, 1 + i % 17);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(edges_are_as_printf_has_them),
        cmocka_unit_test(numbers_of_every_size_are_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
