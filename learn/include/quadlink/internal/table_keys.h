/* The keys that say how a table's file is laid out. The reader works each out for itself, except the charset;
 * they are for the files that could be read in two ways. */
#ifndef QUADLINK_INTERNAL_TABLE_KEYS_H
#define QUADLINK_INTERNAL_TABLE_KEYS_H

#include <quadlink/internal/settings.h>

/* Absent ones are NULL. */
typedef struct {
    ql_yaml *header, *separator, *decimal, *charset, *skip;
} ql_table_keys;

#define QL_NODE_SETTING(key, at, preset, text)                                                               \
    { .name = (key), .type = QL_SETTING_NODE, .offset = (at), .fallback = (preset), .help = (text) }

/* Their entries for a settings table whose struct holds a ql_table_keys at offset `at`. */
#define QL_TABLE_KEY(at, key, text) QL_NODE_SETTING(#key, (at) + offsetof(ql_table_keys, key), NULL, text)
#define QL_TABLE_SETTINGS(at)                                                                                \
    QL_TABLE_KEY(at, header, "whether the first row names the columns: yes or no"),                          \
        QL_TABLE_KEY(at, separator,                                                                          \
                     "what parts the cells: comma, semicolon, tab, space, bar, or the mark itself"),         \
        QL_TABLE_KEY(at, decimal, "the decimal mark: point or comma"),                                       \
        QL_TABLE_KEY(at, charset, "the table's encoding as iconv names it, if it is not UTF-8"),             \
        QL_TABLE_KEY(at, skip, "how many lines stand above the table")

#endif
