#include "support/testing.h"

#include <quadlink/internal/memory.h>

#include <sys/stat.h>

static void accepts_what_fits(void **state) {
    (void)state;
    assert_ok(ql_memory_check(1e6, "the table"));
}

static void names_what_does_not_fit_and_its_size(void **state) {
    (void)state;
    assert_fails(ql_memory_check(0x1p70, "the table"), QL_INVALID, "the table needs 1099511627776.0 GiB");
}

static size_t limit_of(const char *membership) {
    write_text_file("membership", membership);
    return ql_control_group_memory("membership", ".");
}

static void finds_the_tightest_limit_of_a_control_group_and_its_ancestors(void **state) {
    (void)state;
    assert_int_equal(mkdir("job", 0700) | mkdir("job/step", 0700) | mkdir("memory", 0700), 0);
    write_text_file("job/step/memory.max", "max\n");
    assert_int_equal(limit_of("0::/job/step\n"), SIZE_MAX);
    write_text_file("job/memory.max", "8589934592\n");
    assert_int_equal(limit_of("0::/job/step\n"), 8589934592);
    write_text_file("job/step/memory.max", "5000\n");
    assert_int_equal(limit_of("0::/job/step\n"), 5000);
    assert_int_equal(limit_of("3:cpu:/job/step\n0::/\n"), SIZE_MAX);
    write_text_file("memory/memory.limit_in_bytes", "7000\n");
    assert_int_equal(limit_of("4:memory:/seen/only/from/outside\n0::/\n"), 7000);
    assert_int_equal(ql_control_group_memory("absent", "."), SIZE_MAX);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(accepts_what_fits),
        cmocka_unit_test(names_what_does_not_fit_and_its_size),
        scratch_test(finds_the_tightest_limit_of_a_control_group_and_its_ancestors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
