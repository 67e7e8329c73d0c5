#include <quadlink/internal/codec.h>
#include <quadlink/internal/error.h>

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static bool fail_writer(ql_writer *writer) {
    writer->failed = true;
    writer->capacity = writer->size; /* sends every later write back here */
    return false;
}

bool ql_writer_reserve(ql_writer *writer, size_t extra) {
    if (writer->failed || extra >= SIZE_MAX / 2 - writer->size)
        return fail_writer(writer);
    size_t needed = writer->size + extra + 1;
    if (needed <= writer->capacity)
        return true;
    size_t capacity = writer->capacity ? 2 * writer->capacity : 128;
    if (capacity < needed)
        capacity = needed;
    unsigned char *data = realloc(writer->data, capacity);
    if (!data)
        return fail_writer(writer);
    writer->data = data;
    writer->capacity = capacity;
    return true;
}

ql_status ql_writer_status(const ql_writer *writer) {
    return writer->failed ? ql_out_of_memory() : QL_OK;
}

void ql_writer_free(ql_writer *writer) {
    free(writer->data);
    *writer = (ql_writer){0};
}

ql_status ql_writer_take_text(ql_writer *writer, char **text) {
    *text = NULL;
    if (!ql_writer_reserve(writer, 0)) {
        ql_writer_free(writer);
        return ql_out_of_memory();
    }
    writer->data[writer->size] = '\0';
    *text = (char *)writer->data;
    *writer = (ql_writer){0};
    return QL_OK;
}

static size_t gap_after(size_t offset, size_t alignment) {
    return (alignment - offset % alignment) % alignment;
}

void ql_put_padding(ql_writer *writer, size_t alignment) {
    size_t gap = gap_after(writer->size, alignment);
    void *space = gap ? ql_put_space(writer, gap) : NULL;
    if (space)
        memset(space, 0, gap);
}

void ql_get_padding(ql_reader *reader, size_t alignment) {
    ql_get_raw(reader, gap_after((size_t)(reader->at - reader->start), alignment));
}

void ql_put_bytes(ql_writer *writer, const void *data, size_t size) {
    ql_put_u64(writer, size);
    ql_put_raw(writer, data, size);
}

const void *ql_get_bytes(ql_reader *reader, size_t *size) {
    *size = ql_get_count(reader, 1);
    return ql_get_raw(reader, *size);
}

void ql_put_text(ql_writer *writer, const char *text) {
    ql_put_bytes(writer, text, strlen(text) + 1);
}

const char *ql_get_text(ql_reader *reader) {
    size_t size;
    const char *text = ql_get_bytes(reader, &size);
    if (text && size > 0 && text[size - 1] == '\0')
        return text;
    reader->failed = true;
    return "";
}

void ql_put_word(ql_writer *writer, const char *word) {
    ql_put_raw(writer, word, strlen(word) + 1);
}

void ql_put_decimal(ql_writer *writer, uint64_t number) {
    char digits[24], *first = digits + sizeof digits - 1;
    *first = '\0';
    do
        *--first = (char)('0' + number % 10);
    while ((number /= 10) > 0);
    ql_put_chars(writer, first);
}

void ql_put_format(ql_writer *writer, const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        fail_writer(writer);
        return;
    }
    ql_put_raw(writer, text, (size_t)length + 1);
    if (!writer->failed)
        writer->size--;
    free(text);
}

size_t ql_get_count(ql_reader *reader, size_t item_size) {
    uint64_t count = ql_get_u64(reader);
    if (count <= ql_reader_left(reader) / (item_size ? item_size : 1))
        return count;
    reader->failed = true;
    return 0;
}

ql_status ql_reader_status(const ql_reader *reader, const char *what) {
    return reader->failed ? ql_fail(QL_INVALID, "%s is damaged or cut short", what) : QL_OK;
}
