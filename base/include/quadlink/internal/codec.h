/* The byte codec behind every message and stored binary file. Numbers are little-endian and unaligned.
 *
 * Failure is sticky: after a failed allocation or a read past the end, further calls do nothing and give
 * zeros, so a caller codes a whole record and checks once. */
#ifndef QUADLINK_INTERNAL_CODEC_H
#define QUADLINK_INTERNAL_CODEC_H

#include <quadlink/status.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Genomes and tables travel as arrays, copied whole. A big-endian port must swap them as well as the numbers.
 */
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the codec needs a little-endian processor");

/* All zero is an empty writer. */
typedef struct {
    unsigned char *data; /* from malloc; whoever takes it over zeroes the writer */
    size_t size, capacity;
    bool failed;
} ql_writer;

typedef struct {
    const unsigned char *start, *at, *end;
    bool failed;
} ql_reader;

/* Makes room for `extra` more bytes. */
bool ql_writer_reserve(ql_writer *writer, size_t extra);
/* QL_NO_MEMORY if any write failed. */
ql_status ql_writer_status(const ql_writer *writer);
void ql_writer_free(ql_writer *writer);

/* What was written, as a text: it must end as ql_put_format or ql_put_word leaves it. "" if nothing was. */
static inline const char *ql_writer_text(const ql_writer *writer) {
    return writer->data ? (const char *)writer->data : "";
}

/* Gives what was written to the caller, as a text from malloc, and leaves the writer empty. If any write
 * failed, the answer is QL_NO_MEMORY and *text is NULL. */
ql_status ql_writer_take_text(ql_writer *writer, char **text);

/* Appends `size` bytes for the caller to fill before the next write. NULL on failure. */
static inline void *ql_put_space(ql_writer *writer, size_t size) {
    if (writer->capacity - writer->size <= size && !ql_writer_reserve(writer, size))
        return NULL;
    writer->size += size;
    return writer->data + writer->size - size;
}

static inline void ql_put_raw(ql_writer *writer, const void *data, size_t size) {
    void *space = ql_put_space(writer, size);
    if (space && size)
        memcpy(space, data, size);
}

static inline ql_reader ql_reader_of(const void *data, size_t size) {
    const unsigned char *start = data ? data : (const void *)"";
    return (ql_reader){start, start, start + size, false};
}

static inline size_t ql_reader_left(const ql_reader *reader) {
    return (size_t)(reader->end - reader->at);
}

/* The next `size` bytes, in place. NULL past the end. */
static inline const void *ql_get_raw(ql_reader *reader, size_t size) {
    if (reader->failed || size > ql_reader_left(reader)) {
        reader->failed = true;
        return NULL;
    }
    reader->at += size;
    return reader->at - size;
}

static inline void ql_get_into(ql_reader *reader, void *out, size_t size) {
    const void *data = ql_get_raw(reader, size);
    if (data && size)
        memcpy(out, data, size);
    else if (size)
        memset(out, 0, size);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type */
#define QL_CODEC_NUMBER(name, type)                                                                          \
    static inline void ql_put_##name(ql_writer *writer, type value) {                                        \
        ql_put_raw(writer, &value, sizeof value);                                                            \
    }                                                                                                        \
    static inline type ql_get_##name(ql_reader *reader) {                                                    \
        type value;                                                                                          \
        ql_get_into(reader, &value, sizeof value);                                                           \
        return value;                                                                                        \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
QL_CODEC_NUMBER(u8, uint8_t)
QL_CODEC_NUMBER(u32, uint32_t)
QL_CODEC_NUMBER(u64, uint64_t)
QL_CODEC_NUMBER(i64, int64_t)
QL_CODEC_NUMBER(f64, double)
#undef QL_CODEC_NUMBER

/* Pads to a multiple of `alignment` from the start, so that an array can be used where it lies. */
void ql_put_padding(ql_writer *writer, size_t alignment);
void ql_get_padding(ql_reader *reader, size_t alignment);

/* Bytes with their length. The reader's are in place, and NULL on failure. */
void ql_put_bytes(ql_writer *writer, const void *data, size_t size);
const void *ql_get_bytes(ql_reader *reader, size_t *size);

/* A C string. The reader's is in place, and "" on failure. */
void ql_put_text(ql_writer *writer, const char *text);
const char *ql_get_text(ql_reader *reader);

/* A C string and its zero byte with no length before them, as in a list of arguments. */
void ql_put_word(ql_writer *writer, const char *word);
/* Appends text as printf makes it, with a zero byte after it that `size` does not count. */
void ql_put_format(ql_writer *writer, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* The same for one text, and for one whole number, in a fraction of the time. */
static inline void ql_put_chars(ql_writer *writer, const char *text) {
    ql_put_raw(writer, text, strlen(text) + 1);
    writer->size -= !writer->failed;
}
void ql_put_decimal(ql_writer *writer, uint64_t number);

/* Reads a u64 that counts items of at least `item_size` bytes each, and fails if the rest cannot hold them.
 * The result is therefore safe to allocate for. */
size_t ql_get_count(ql_reader *reader, size_t item_size);

/* QL_INVALID, saying that `what` is damaged, if any read failed. */
ql_status ql_reader_status(const ql_reader *reader, const char *what);

#endif
