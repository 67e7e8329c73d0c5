/* A table's file as UTF-8, and the users' words in our messages. */
#ifndef LEARN_TABLE_TEXT_H
#define LEARN_TABLE_TEXT_H

#include <quadlink/internal/codec.h>
#include <quadlink/internal/error.h>

/* What messages call the file. */
const char *ql_text_origin(const char *path);

/* Fills an empty writer with the file, or with standard input for "-", as valid UTF-8 that has no byte-order
 * mark and ends at its only zero byte. A gzip file is expanded. `charset` is NULL for UTF-8. */
ql_status ql_text_load(const char *path, const char *charset, ql_writer *text);

/* The first byte of the next line, or `end`. */
const char *ql_text_next_line(const char *at, const char *end);

/* The word without its letter case, spaces and joining punctuation, so that "Body Mass" and "body_mass" fold
 * alike. The caller frees it. NULL when out of memory. */
char *ql_text_fold(const char *word);

/* The start of a word, cut at a whole character and harmless to a terminal. */
typedef struct {
    char text[64];
} ql_excerpt;
ql_excerpt ql_text_excerpt(const char *word);
/* Valid until the end of the full expression. */
#define ql_shown(word) (ql_text_excerpt(word).text)

static inline const char *ql_plural(size_t count) {
    return count == 1 ? "" : "s";
}

#endif
