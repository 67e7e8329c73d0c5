#include "support/testing.h"

#include <glob.h>
#include <quadlink/internal/files.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>

static void reading_appends_and_keeps_to_the_limit(void **state) {
    (void)state;
    ql_writer out = {0};
    write_text_file("a", "hello");
    assert_ok(ql_file_read("a", 5, &out));
    assert_ok(ql_file_read("a", SIZE_MAX, &out));
    assert_fails(ql_file_read("a", 4, &out), QL_INVALID, "a: the file is larger than the limit of 4 bytes");
    assert_fails(ql_file_read("/dev/zero", 1 << 20, &out), QL_INVALID, "limit of 1 MiB");
    assert_fails(ql_file_read("b", 9, &out), QL_INVALID, "b: cannot read the file: No such file");
    assert_fails(ql_file_read(".", 9, &out), QL_INVALID, "Is a directory");
    assert_int_equal(out.size, 10);
    assert_string_equal(out.data, "hellohello");
    ql_writer_free(&out);
}

static void a_failed_replacement_leaves_the_old_file_alone(void **state) {
    (void)state;
    assert_ok(ql_file_replace("a", "first", 5));
    assert_ok(ql_file_replace("a", "old", 3));

    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, usual.rlim_max}), 0);
    ql_status status = ql_file_replace("a", "much too long", 13);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_fails(status, QL_SYSTEM, "a: cannot write the file: File too large");
    assert_fails(ql_file_replace("no/a", "", 0), QL_SYSTEM, "no/a: cannot write");

    char *text = read_text_file("a");
    assert_string_equal(text, "old");
    free(text);
    glob_t files;
    assert_int_equal(glob("*", 0, NULL, &files), 0);
    assert_int_equal(files.gl_pathc, 1);
    globfree(&files);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(reading_appends_and_keeps_to_the_limit),
        scratch_test(a_failed_replacement_leaves_the_old_file_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
