#include "support/testing.h"

#include <quadlink/internal/memory.h>

static void accepts_what_fits(void **state) {
    (void)state;
    assert_ok(ql_memory_check(1e6, "the table"));
}

static void names_what_does_not_fit_and_its_size(void **state) {
    (void)state;
    assert_fails(ql_memory_check(0x1p70, "the table"), QL_INVALID, "the table needs 1099511627776.0 GiB");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(accepts_what_fits),
        cmocka_unit_test(names_what_does_not_fit_and_its_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
