#include "support/testing.h"

#include <ftw.h>
#include <limits.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void check_status(ql_status actual, ql_status expected, const char *text, const char *file, int line) {
    if (actual != expected) {
        print_error("expected %s, got %s: %s\n", ql_status_name(expected), ql_status_name(actual),
                    ql_error_text());
        _fail(file, line);
    }
    check_contains(ql_error_text(), text, file, line);
}

void check_contains(const char *text, const char *part, const char *file, int line) {
    if (!strstr(text, part)) {
        print_error("expected \"%s\" in \"%s\"\n", part, text);
        _fail(file, line);
    }
}

static int enter_new_folder(const char *pattern, void **state) {
    char *folder = strdup(pattern);
    *state = folder;
    return folder && mkdtemp(folder) ? chdir(folder) : -1;
}

int enter_scratch_folder(void **state) {
    return enter_new_folder("/tmp/quadlink-test-XXXXXX", state);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *position) {
    (void)facts, (void)kind, (void)position;
    return remove(path);
}

int leave_scratch_folder(void **state) {
    int failed = chdir("/") || nftw(*state, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return failed;
}

int run_tests_in_memory_folder(const struct CMUnitTest *tests, size_t count) {
    void *folder;
    if (enter_new_folder("/dev/shm/quadlink-test-XXXXXX", &folder) != 0) {
        perror("cannot make a folder in /dev/shm");
        free(folder);
        return 1;
    }
    int failed = _cmocka_run_group_tests("tests", tests, count, NULL, NULL);
    return leave_scratch_folder(&folder) || failed;
}

void write_text_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
}

char *read_text_file(const char *path) {
    FILE *file = fopen(path, "r");
    if (!file) {
        fail_msg("cannot open %s", path);
        return NULL;
    }
    char *text = NULL;
    size_t capacity = 0;
    if (getdelim(&text, &capacity, '\0', file) < 0) {
        free(text);
        text = strdup("");
    }
    fclose(file);
    return text;
}

const char *public_data(const char *name) {
    static char path[PATH_MAX];
    const char *folder = getenv("QUADLINK_TEST_DATA");
    snprintf(path, sizeof path, "%s/%s", folder ? folder : SOURCE_FOLDER "/../shared/data", name);
    if (access(path, R_OK) != 0) {
        print_message("skipped: the public data set %s is not there\n", path);
        skip();
    }
    return path;
}

/* glibc 2.28 does not have the call that replaces mallinfo. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
size_t heap_in_use(void) {
    return (unsigned)mallinfo().uordblks;
}
