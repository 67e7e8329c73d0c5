/* The keys that say how a table's file is laid out. The reader works each out for itself, except the charset;
 * they are for the files that could be read in two ways. */
#ifndef QUADLINK_INTERNAL_TABLE_KEYS_H
#define QUADLINK_INTERNAL_TABLE_KEYS_H

#include <quadlink/internal/settings.h>

/* Absent ones are NULL. */
typedef struct {
    ql_yaml *header, *separator, *decimal, *charset, *skip, *dates;
    /* No key. Unless it is NULL, it keeps the table's text, and once it has that it is read in place of the
     * file, which may be a pipe or may have changed. */
    ql_writer *kept_text;
} ql_table_keys;

/* Their entries for a settings table whose struct holds a ql_table_keys at offset `at`. */
/* clang-format off */
#define QL_TABLE_KEY(at, key, ...) {#key, QL_SETTING_NODE, (at) + offsetof(ql_table_keys, key), __VA_ARGS__}
#define QL_CELL_SETTINGS(at)                                                                                 \
    QL_TABLE_KEY(at, separator, .form = "`comma`, `semicolon`, `tab`, `space`, `bar`, or the mark itself",   \
                 .usual = "worked out", .help = "what stands between the cells"),                            \
    QL_TABLE_KEY(at, decimal, .form = "`point` or `comma`", .usual = "worked out",                           \
                 .help = "the decimal mark"),                                                                \
    QL_TABLE_KEY(at, charset, .form = "a name from `iconv --list`", .usual = "UTF-8",                        \
                 .help = "the table's encoding, which is never guessed")
#define QL_TABLE_SETTINGS(at)                                                                                \
    QL_TABLE_KEY(at, header, .form = "`yes` or `no`", .usual = "worked out",                                 \
                 .help = "whether the first row names the columns"),                                         \
    QL_CELL_SETTINGS(at),                                                                                    \
    QL_TABLE_KEY(at, dates, .form = "`day-first`, `month-first` or `year-first`", .usual = "worked out",     \
                 .help = "how to read a date such as 01/02/03"),                                             \
    QL_TABLE_KEY(at, skip, .form = "a whole number", .usual = "worked out",                                  \
                 .help = "how many lines stand above the table")
/* clang-format on */

#endif
