#include "support/testing.h"

#include <quadlink/internal/error.h>

static void a_text_that_was_taken_outlasts_later_failures(void **state) {
    (void)state;
    ql_error_format("the cause, number %d", 1);
    ql_error_slot kept = ql_error_take();
    assert_string_equal(ql_error_text(), "");
    ql_error_format("a consequence, number %d", 2);
    assert_string_equal(kept.text, "the cause, number 1");
    ql_error_restore(&kept);
    assert_string_equal(ql_error_text(), "the cause, number 1");
    assert_null(kept.text);
}

static void without_a_failure_the_text_that_is_taken_is_empty(void **state) {
    (void)state;
    ql_error_restore(&(ql_error_slot){0});
    assert_string_equal(ql_error_take().text, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_text_that_was_taken_outlasts_later_failures),
        cmocka_unit_test(without_a_failure_the_text_that_is_taken_is_empty),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
