/* cmocka, with the checks and fixtures that every layer's tests use. */
#ifndef TESTS_SUPPORT_TESTING_H
#define TESTS_SUPPORT_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <quadlink/status.h>

#define assert_ok(call) check_status((call), QL_OK, "", __FILE__, __LINE__)
/* The call fails with this status, and its error text holds `text`. */
#define assert_fails(call, status, text) check_status((call), (status), (text), __FILE__, __LINE__)
#define assert_contains(text, part) check_contains((text), (part), __FILE__, __LINE__)

void check_status(ql_status actual, ql_status expected, const char *text, const char *file, int line);
void check_contains(const char *text, const char *part, const char *file, int line);

/* A cmocka set-up and tear-down: the test runs in an empty working folder of its own. */
int enter_scratch_folder(void **state);
int leave_scratch_folder(void **state);
#define scratch_test(test) cmocka_unit_test_setup_teardown(test, enter_scratch_folder, leave_scratch_folder)
/* Runs a list of tests that share one such folder. It lies in memory, where files are many times quicker. */
#define run_in_memory_folder(tests) run_tests_in_memory_folder(tests, sizeof(tests) / sizeof *(tests))
int run_tests_in_memory_folder(const struct CMUnitTest *tests, size_t count);

void write_text_file(const char *path, const char *text);
/* The caller frees the text. */
char *read_text_file(const char *path);

/* The bytes that malloc has given out, up to 4 GiB. */
size_t heap_in_use(void);

/* The path of a public data set, valid until the next call. Where the set is absent, this prints why and
 * skips the test. QUADLINK_TEST_DATA names the folder; the default is shared/data beside the checkout. */
const char *public_data(const char *name);

#endif
