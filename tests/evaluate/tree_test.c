/* Walks over trees of files. */
#include "support/testing.h"

#include <quadlink/internal/tree.h>

#include <errno.h>
#include <sys/stat.h>

static ql_status count_and_spoil_errno(ql_tree_entry *entry, void *count) {
    (void)entry;
    ++*(int *)count;
    errno = EIO;
    return QL_OK;
}

static void a_whole_walk_succeeds_whatever_its_visitor_leaves_in_errno(void **state) {
    (void)state;
    assert_int_equal(mkdir("top", 0700), 0);
    write_text_file("top/file", "");
    int count = 0;
    assert_ok(ql_tree_walk("top", true, count_and_spoil_errno, &count));
    assert_ok(ql_tree_walk("top/file", false, count_and_spoil_errno, &count));
    assert_int_equal(count, 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_whole_walk_succeeds_whatever_its_visitor_leaves_in_errno)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
