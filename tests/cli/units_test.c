#include "support/testing.h"

#include <quadlink/internal/units.h>

static void figures_round_into_the_next_unit(void **state) {
    (void)state;
    assert_string_equal(ql_figure_count(0).text, "0");
    assert_string_equal(ql_figure_count(-1e300).text, "0");
    assert_string_equal(ql_figure_count(999).text, "999");
    assert_string_equal(ql_figure_count(1234567).text, "1,234,567");
    assert_string_equal(ql_figure_rate(0.5).text, "0.50");
    assert_string_equal(ql_figure_rate(999700).text, "1.00M");
    assert_string_equal(ql_figure_bytes(999).text, "999 B");
    assert_string_equal(ql_figure_bytes(61440).text, "61.4 kB");
    assert_string_equal(ql_figure_duration(0.00004).text, "40.0 us");
    assert_string_equal(ql_figure_duration(0.9999).text, "1.00 s");
    assert_string_equal(ql_figure_duration(59.99).text, "1m 00s");
    assert_string_equal(ql_figure_duration(3599.7).text, "1h 00m");
    assert_string_equal(ql_figure_duration(7 * 86400 + 3 * 3600).text, "7d 03h");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(figures_round_into_the_next_unit)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
