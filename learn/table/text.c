#include "table/text.h"

#include <quadlink/internal/memory.h>

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utf8proc.h>
#include <zlib.h>

enum { CHUNK = 1 << 16 };

const char *ql_text_origin(const char *path) {
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

const char *ql_text_next_line(const char *at, const char *end) {
    at += strcspn(at, "\r\n");
    if (at >= end)
        return end;
    return at + (at[0] == '\r' && at[1] == '\n' ? 2 : 1);
}

static size_t line_at(const ql_writer *text, size_t offset) {
    size_t line = 1;
    for (size_t i = 0; i < offset; i++)
        line += text->data[i] == '\r' || (text->data[i] == '\n' && (i == 0 || text->data[i - 1] != '\r'));
    return line;
}

static ql_status too_large(const char *origin, size_t limit) {
    return ql_fail(QL_INVALID, "%s: the table is larger than the limit of %zu MiB, a third of the memory",
                   origin, limit >> 20);
}

static ql_status read_stream(gzFile file, const char *origin, size_t limit, ql_writer *out) {
    for (int got = 1; got > 0 && ql_writer_reserve(out, CHUNK);) {
        got = gzread(file, out->data + out->size, CHUNK);
        out->size += got > 0 ? (size_t)got : 0;
        if (out->size > limit)
            return too_large(origin, limit);
    }
    int fault;
    gzerror(file, &fault);
    if (fault == Z_ERRNO)
        return ql_fail(QL_INVALID, "%s: cannot read the file: %m", origin);
    if (fault == Z_MEM_ERROR)
        return ql_out_of_memory();
    return fault == Z_OK ? ql_writer_status(out)
                         : ql_fail(QL_INVALID, "%s: the compressed file is damaged or cut short", origin);
}

/* zlib expands a gzip file, and passes any other through. */
static ql_status read_bytes(const char *path, const char *origin, size_t limit, ql_writer *out) {
    int descriptor =
        strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return ql_fail(QL_INVALID, "%s: cannot read the file: %m", origin);
    gzFile file = gzdopen(descriptor, "rb");
    if (!file) {
        close(descriptor);
        return ql_out_of_memory();
    }
    struct stat facts;
    size_t expected = fstat(descriptor, &facts) == 0 && S_ISREG(facts.st_mode) ? (size_t)facts.st_size : 0;
    ql_status status = expected > limit                           ? too_large(origin, limit)
                       : ql_writer_reserve(out, expected + CHUNK) ? read_stream(file, origin, limit, out)
                                                                  : ql_out_of_memory();
    gzclose(file);
    return status;
}

/* Advice on charsets would be wrong for these. */
static ql_status refuse_other_formats(const char *origin, const ql_writer *text) {
    static const char *const formats[][2] = {
        {"PK\3\4",
         "a spreadsheet (.xlsx or .ods) or a zip archive; save the sheet as CSV, or unpack the archive"},
        {"\xd0\xcf\x11\xe0", "a spreadsheet (.xls); save the sheet as CSV"},
        {"PAR1\x15", "a Parquet file; save the table as CSV"},
        {"SQLite format 3", "an SQLite database; export the table as CSV"},
        {"\x89HDF", "an HDF5 file; save the table as CSV"},
        {"\x93NUMPY", "a NumPy array; save it as CSV"},
        {"BZh91AY", "compressed by bzip2; unpack it, or compress it with gzip"},
        {"\xfd\x37zXZ", "compressed by xz; unpack it, or compress it with gzip"},
        {"\x28\xb5\x2f\xfd", "compressed by zstd; unpack it, or compress it with gzip"}};
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        if (text->size >= strlen(formats[i][0]) &&
            memcmp(text->data, formats[i][0], strlen(formats[i][0])) == 0)
            return ql_fail(QL_INVALID, "%s: this is %s", origin, formats[i][1]);
    return QL_OK;
}

static ql_status convert(const char *origin, const char *charset, ql_writer *text) {
    iconv_t converter = iconv_open("UTF-8", charset);
    if ((intptr_t)converter == -1)
        return ql_fail(QL_INVALID, "unknown charset \"%s\"; `iconv --list` names them", ql_shown(charset));
    ql_writer out = {0};
    ql_status status = QL_OK;
    char *from = (char *)text->data;
    size_t left = text->size;
    while (status == QL_OK && left > 0 && ql_writer_reserve(&out, left + CHUNK)) {
        char *to = (char *)out.data + out.size;
        size_t room = left + CHUNK;
        bool stuck = iconv(converter, &from, &left, &to, &room) == (size_t)-1 && errno != E2BIG;
        out.size = (size_t)(to - (char *)out.data);
        if (stuck)
            status =
                ql_fail(QL_INVALID, "%s:%zu: this is not %s text; set charset (--charset) to its encoding",
                        origin, line_at(&out, out.size), charset);
    }
    iconv_close(converter);
    ql_writer_free(text);
    *text = out;
    return status;
}

/* How many bytes from the start are UTF-8. */
static size_t valid_size(const unsigned char *text, size_t size) {
    size_t at = 0;
    while (at < size) {
        uint64_t eight = UINT64_MAX;
        if (size - at >= sizeof eight)
            memcpy(&eight, text + at, sizeof eight);
        utf8proc_int32_t character;
        utf8proc_ssize_t step = eight & 0x8080808080808080
                                    ? utf8proc_iterate(text + at, (utf8proc_ssize_t)(size - at), &character)
                                    : (utf8proc_ssize_t)sizeof eight;
        if (step < 0)
            break;
        at += (size_t)step;
    }
    return at;
}

ql_status ql_text_load(const char *path, const char *charset, ql_writer *text) {
    enum { MEBIBYTE = 1 << 20 };
    const char *origin = ql_text_origin(path);
    /* The text must leave room for the numbers that are made of it. */
    size_t limit = ql_memory_limit() / 3 / MEBIBYTE * MEBIBYTE;
    QL_TRY(read_bytes(path, origin, limit, text));
    QL_TRY(refuse_other_formats(origin, text));
    if (charset)
        QL_TRY(convert(origin, charset, text));
    if (!ql_writer_reserve(text, 0))
        return ql_out_of_memory();
    text->data[text->size] = '\0';

    size_t before_zero = strlen(ql_writer_text(text)), valid = valid_size(text->data, before_zero);
    if (valid < text->size)
        return ql_fail(QL_INVALID,
                       "%s:%zu: %s; save the table as CSV in UTF-8, or set charset (--charset) to its "
                       "encoding, such as windows-1252 or utf-16",
                       origin, line_at(text, valid),
                       valid < before_zero ? "this is not UTF-8 text"
                                           : "a zero byte is not part of any text");
    if (strncmp(ql_writer_text(text), "\xef\xbb\xbf", 3) == 0) {
        text->size -= 3;
        memmove(text->data, text->data + 3, text->size + 1);
    }
    return QL_OK;
}

/* A point before a digit and a sign carry meaning: 1.5 is not 15, nor A- the same as A. */
static bool only_joins(const char *at) {
    return *at == ' ' || *at == '_' || (*at == '.' && !isdigit((unsigned char)at[1])) ||
           (*at == '-' && at[1] >= 'a' && at[1] <= 'z');
}

char *ql_text_fold(const char *word) {
    char *folded = (char *)utf8proc_NFKC_Casefold((const utf8proc_uint8_t *)word);
    if (!folded)
        return strdup(word); /* a word from the command line need not be UTF-8 */
    char *to = folded;
    for (const char *from = folded; *from; from++)
        if (!only_joins(from))
            *to++ = *from;
    *to = '\0';
    return folded;
}

ql_excerpt ql_text_excerpt(const char *word) {
    ql_excerpt excerpt = {{0}};
    size_t size = strnlen(word, sizeof excerpt.text);
    if (size == sizeof excerpt.text) {
        size -= sizeof "...";
        while (size > 0 && (word[size] & 0xc0) == 0x80)
            size--;
        memcpy(excerpt.text + size, "...", sizeof "...");
    }
    for (size_t i = 0; i < size; i++)
        excerpt.text[i] = (char)((unsigned char)word[i] < ' ' || word[i] == 0x7f ? ' ' : word[i]);
    return excerpt;
}
