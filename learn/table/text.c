#include "table/text.h"

#include <quadlink/internal/files.h>
#include <quadlink/internal/memory.h>

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <unistd.h>
#include <utf8proc.h>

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

static ql_status read_standard_input(size_t limit, ql_writer *out) {
    while (ql_writer_reserve(out, CHUNK)) {
        ssize_t got = read(STDIN_FILENO, out->data + out->size, CHUNK);
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return ql_fail(QL_INVALID, "cannot read standard input: %m");
        out->size += got > 0 ? (size_t)got : 0;
        if (out->size > limit)
            return ql_fail(QL_INVALID, "standard input holds more than %zu MiB, a third of the memory",
                           limit >> 20);
    }
    return ql_writer_status(out);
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
    QL_TRY(strcmp(path, "-") == 0 ? read_standard_input(limit, text) : ql_file_read(path, limit, text));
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
