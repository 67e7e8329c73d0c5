#include "support/testing.h"

#include <quadlink/internal/codec.h>

#include <stdlib.h>

static void numbers_are_little_endian(void **state) {
    (void)state;
    ql_writer writer = {0};
    ql_put_u8(&writer, 7);
    ql_put_u32(&writer, 0x01020304);
    ql_put_padding(&writer, 8);
    ql_put_f64(&writer, 1.0);
    assert_int_equal(writer.size, 16);
    assert_memory_equal(writer.data, "\7\4\3\2\1\0\0\0\0\0\0\0\0\0\xf0\x3f", 16);
    ql_writer_free(&writer);
}

static bool read_record(const void *data, size_t size) {
    ql_reader reader = ql_reader_of(data, size);
    bool right = ql_get_i64(&reader) == -5;
    right &= strcmp(ql_get_text(&reader), "tree:16") == 0;
    ql_get_padding(&reader, 16);
    right &= ql_get_f64(&reader) == 0.1;
    assert_int_equal(right, ql_reader_status(&reader, "the record") == QL_OK);
    return right;
}

static void a_record_reads_whole_and_fails_when_cut_anywhere(void **state) {
    (void)state;
    ql_writer writer = {0};
    ql_put_i64(&writer, -5);
    ql_put_text(&writer, "tree:16");
    ql_put_padding(&writer, 16);
    ql_put_f64(&writer, 0.1);
    assert_true(read_record(writer.data, writer.size));
    for (size_t size = 0; size < writer.size; size++)
        assert_false(read_record(writer.data, size));
    ql_writer_free(&writer);
}

static void a_count_larger_than_the_data_is_refused(void **state) {
    (void)state;
    const uint64_t data[] = {3, 0, 0};
    ql_reader reader = ql_reader_of(data, sizeof data);
    assert_int_equal(ql_get_count(&reader, 8), 0);
    assert_fails(ql_reader_status(&reader, "the list"), QL_INVALID, "the list is damaged");
}

static void a_failed_write_is_sticky(void **state) {
    (void)state;
    ql_writer writer = {0};
    ql_put_u8(&writer, 1);
    assert_null(ql_put_space(&writer, SIZE_MAX - 1));
    ql_put_u8(&writer, 2);
    assert_int_equal(writer.size, 1);
    assert_fails(ql_writer_status(&writer), QL_NO_MEMORY, "out of memory");
    ql_writer_free(&writer);
}

static void taken_text_is_ended_and_leaves_the_writer_empty(void **state) {
    (void)state;
    ql_writer writer = {0};
    for (size_t size = 0; size < 300; size++) {
        for (size_t i = 0; i < size; i++)
            ql_put_u8(&writer, 'x');
        char *text;
        assert_ok(ql_writer_take_text(&writer, &text));
        assert_int_equal(strlen(text), size);
        assert_int_equal(strspn(text, "x"), size);
        assert_null(writer.data);
        assert_int_equal(writer.size, 0);
        free(text);
    }
}

static void a_failed_writer_gives_no_text(void **state) {
    (void)state;
    ql_writer writer = {0};
    ql_put_format(&writer, "half of it");
    assert_null(ql_put_space(&writer, SIZE_MAX - 1));
    char stale, *text = &stale;
    assert_fails(ql_writer_take_text(&writer, &text), QL_NO_MEMORY, "out of memory");
    assert_null(text);
    assert_null(writer.data);
    assert_ok(ql_writer_status(&writer));
}

static void texts_and_decimals_join_into_one_text(void **state) {
    (void)state;
    ql_writer writer = {0};
    ql_put_decimal(&writer, 0);
    ql_put_chars(&writer, "");
    ql_put_chars(&writer, " to ");
    ql_put_decimal(&writer, UINT64_MAX);
    assert_string_equal(ql_writer_text(&writer), "0 to 18446744073709551615");
    assert_int_equal(writer.size, strlen(ql_writer_text(&writer)));
    ql_writer_free(&writer);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_little_endian),
        cmocka_unit_test(a_record_reads_whole_and_fails_when_cut_anywhere),
        cmocka_unit_test(a_count_larger_than_the_data_is_refused),
        cmocka_unit_test(a_failed_write_is_sticky),
        cmocka_unit_test(taken_text_is_ended_and_leaves_the_writer_empty),
        cmocka_unit_test(a_failed_writer_gives_no_text),
        cmocka_unit_test(texts_and_decimals_join_into_one_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
