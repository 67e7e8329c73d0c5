/* A folder's changes, made again elsewhere from their stream. */
#include "support/property.h"

#include "files/changes.h"

#include <quadlink/internal/files.h>
#include <quadlink/internal/tree.h>

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Few names, so that one is often a file first and a folder or a link later. Most changes may fail. */
static void change_something(dice *rolls) {
    static const char *const names[] = {"a", "b", "a/a", "a/b", "b/a", "a/a/c d", "a.b"};
    static char bytes[200000];
    char path[64], other[64];
    snprintf(path, sizeof path, "from/%s", roll_among(rolls, names));
    snprintf(other, sizeof other, "from/%s", roll_among(rolls, names));
    int kind = roll_between(rolls, 0, 9), file = -1;
    size_t size = roll_one_in(rolls, 2) ? 1 : (size_t)roll_size(rolls, 1, sizeof bytes) - 1;
    memset(bytes, roll_between(rolls, 0, 255), size);
    if (kind < 4 && (file = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | (kind ? 0 : O_APPEND), 0644)) >= 0) {
        assert_int_equal(write(file, bytes, size), size);
        close(file);
    }
    if (kind == 4)
        ql_tree_remove(path);
    bool done = kind == 5 || kind == 6 ? mkdir(path, 0750) == 0
                : kind == 7            ? symlink("a.b", path) == 0
                : kind == 8            ? rename(path, other) == 0
                                       : chmod(path, 0711) == 0;
    (void)done;
}

static void assert_same_file(const ql_listed_file *original, const ql_listed_file *copy) {
    assert_string_equal(original->path, copy->path);
    assert_int_equal(original->mode, copy->mode);
    assert_int_equal(original->stamp.size, copy->stamp.size);
    if (!S_ISREG(original->mode))
        return;
    assert_memory_equal(&original->stamp.modified, &copy->stamp.modified, sizeof(struct timespec));
    ql_writer contents[2] = {0};
    for (size_t i = 0; i < 2; i++) {
        char path[PATH_MAX];
        assert_ok(ql_path_join(path, i ? "to" : "from", original->path));
        assert_ok(ql_file_read(path, SIZE_MAX / 2, &contents[i]));
    }
    assert_true(memcmp(ql_writer_text(contents), ql_writer_text(contents + 1), contents->size) == 0);
    ql_writer_free(contents);
    ql_writer_free(contents + 1);
}

static void put_step(const ql_listing *before, ql_listing *after, ql_writer *stream) {
    assert_ok(ql_listing_take(after, "from"));
    ql_change_writer changes = {.folder = "from", .before = before, .after = after};
    while (ql_changes_remain(&changes))
        assert_ok(ql_changes_put(&changes, stream));
    ql_changes_put_mark(&(ql_writer){0}, stream);
}

/* Whether the stream was whole. */
static bool make_copy(dice *rolls, const ql_writer *stream) {
    ql_tree_remove("to");
    assert_int_equal(mkdir("to", 0700), 0);
    ql_change_reader changes = {.folder = "to"};
    ql_status status = QL_OK;
    for (size_t at = 0, size; at < stream->size && status == QL_OK; at += size) {
        size = (size_t)roll_size(rolls, 1, (int)(stream->size - at));
        status = ql_changes_apply(&changes, ql_reader_of(stream->data + at, size));
    }
    assert_true(status == QL_OK || status == QL_INVALID);
    ql_change_reader_clear(&changes);
    return status == QL_OK && changes.at_mark;
}

static void the_copy_is_the_same_and_any_damage_shows(dice *rolls) {
    ql_tree_remove("from");
    assert_int_equal(mkdir("from", 0700), 0);
    ql_listing before = {0}, after = {0};
    ql_writer stream = {0};
    for (int step = 0; step < 3; step++) {
        for (int count = roll_between(rolls, 0, 12); count > 0; count--)
            change_something(rolls);
        put_step(&before, &after, &stream);
        assert_ok(ql_listing_take(&before, "from"));
    }
    assert_true(make_copy(rolls, &stream));
    assert_ok(ql_listing_take(&after, "to"));
    assert_int_equal(after.count, before.count);
    for (size_t i = 0; i < before.count; i++)
        assert_same_file(&before.items[i], &after.items[i]);
    stream.data[roll(rolls) % stream.size] ^= 1;
    assert_false(make_copy(rolls, &stream));
    ql_listing_clear(&before);
    ql_listing_clear(&after);
    ql_writer_free(&stream);
}

static void what_has_not_changed_is_not_sent(void **state) {
    (void)state;
    ql_tree_remove("from");
    assert_int_equal(mkdir("from", 0700), 0);
    write_text_file("from/mesh", "the mesh");
    write_text_file("from/deck", "old deck");
    ql_listing before = {0}, after = {0};
    assert_ok(ql_listing_take(&before, "from"));
    write_text_file("from/deck", "new deck");
    ql_writer stream = {0};
    put_step(&before, &after, &stream);
    assert_non_null(memmem(stream.data, stream.size, "new deck", 8));
    assert_true(before.items[1].is_recent || !memmem(stream.data, stream.size, "the mesh", 8));
    ql_listing_clear(&before);
    ql_listing_clear(&after);
    ql_writer_free(&stream);
}

/* A group's state would replace that of each test, so the folder is kept here. */
static void *scratch;

static int enter(void **state) {
    (void)state;
    return enter_scratch_folder(&scratch);
}

static int leave(void **state) {
    (void)state;
    return leave_scratch_folder(&scratch);
}

int main(void) {
    const struct CMUnitTest tests[] = {property_test(the_copy_is_the_same_and_any_damage_shows, 40),
                                       cmocka_unit_test(what_has_not_changed_is_not_sent)};
    return cmocka_run_group_tests(tests, enter, leave);
}
