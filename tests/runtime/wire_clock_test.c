#include "support/testing.h"

#include <quadlink/internal/wire_clock.h>

static void a_moment_counts_once(void **state) {
    (void)state;
    ql_wire_clock clock = {0};
    const ql_interval intervals[] = {{10, 20}, {10, 20}, {15, 25}, {40, 50},
                                     {0, 5},   {30, 30}, {22, 45}, {1, 60}};
    const ql_time totals[] = {10, 10, 15, 25, 30, 30, 45, 60};
    for (size_t i = 0; i < sizeof intervals / sizeof *intervals; i++) {
        ql_wire_clock_add(&clock, intervals[i]);
        assert_int_equal(clock.total, totals[i]);
    }
}

static void a_long_message_around_many_short_ones_counts_its_own_length(void **state) {
    (void)state;
    ql_wire_clock clock = {0};
    for (ql_time at = 100; at < 1100; at += 10)
        ql_wire_clock_add(&clock, (ql_interval){at, at + 3});
    assert_int_equal(clock.total, 300);
    ql_wire_clock_add(&clock, (ql_interval){50, 1150});
    assert_int_equal(clock.total, 1100);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_moment_counts_once),
        cmocka_unit_test(a_long_message_around_many_short_ones_counts_its_own_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
