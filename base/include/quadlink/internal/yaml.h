/* A YAML document as a tree in which every node knows its place. Scalars stay text until a setting gives them
 * a type, so the letters N and Y are never mistaken for booleans. */
#ifndef QUADLINK_INTERNAL_YAML_H
#define QUADLINK_INTERNAL_YAML_H

#include <quadlink/internal/codec.h>
#include <quadlink/internal/error.h>

typedef enum { QL_YAML_SCALAR, QL_YAML_LIST, QL_YAML_MAP } ql_yaml_kind;

typedef struct ql_yaml ql_yaml;
struct ql_yaml {
    ql_yaml_kind kind;
    char *text;                          /* a scalar's; NULL otherwise */
    bool quoted;                         /* a quoted scalar is text even where it looks like a number */
    size_t count;                        /* of a list's items or a map's entries */
    ql_yaml **items;                     /* a list's items or a map's values, in the order written */
    ql_yaml **keys;                      /* a map's keys, which are distinct scalars */
    const struct ql_yaml_source *source; /* the file or flag that it came from */
    unsigned line, column;               /* from 1; 0 where the source has no lines */
};

/* Both refuse more than 1 MiB or 32 levels, with aliases counted as expanded, and repeated keys. An empty
 * document is an empty map. `origin` names the text in errors, as in "--set search.seed". */
ql_status ql_yaml_load(const char *path, ql_yaml **root);
ql_status ql_yaml_parse(const char *origin, const char *text, size_t size, ql_yaml **root);
/* Appends YAML that parses to the same tree, with a zero byte after it that `out->size` does not count.
 * QL_INVALID if `out` would then be too large to parse. */
ql_status ql_yaml_emit(const ql_yaml *root, ql_writer *out);
/* NULL when out of memory. */
ql_yaml *ql_yaml_copy(const ql_yaml *node);
void ql_yaml_free(ql_yaml *root);

/* Gives `node` the content and place of `value`, which it takes over. */
void ql_yaml_replace(ql_yaml *node, ql_yaml *value);
/* QL_INVALID, with the likely cause, unless the node is a map. An empty scalar becomes an empty map. `name`
 * is what the error calls the node, and may be NULL. */
ql_status ql_yaml_map(ql_yaml *node, const char *name);

/* The value of a key; NULL if it is absent, or if `map` is NULL or not a map. It looks at each key in turn,
 * so walk `keys` and `items` to visit a whole map. */
ql_yaml *ql_yaml_get(const ql_yaml *map, const char *key);

/* The items of a key that takes a list, or one value in place of a list of one. An absent key has none. */
size_t ql_listed_count(const ql_yaml *node);
ql_yaml *ql_listed_item(const ql_yaml *node, size_t index);

/* These take a dotted path such as "search.seed", and create the maps along it. A map in a list
 * is reached by its `name`. */
/* Takes `value` over, even on failure. */
ql_status ql_yaml_put(ql_yaml *map, const char *path, ql_yaml *value);
/* Stores literal text, which is not parsed. It counts as unquoted, and as a path it starts from the
 * working folder. */
ql_status ql_yaml_put_text(ql_yaml *map, const char *path, const char *text);
/* Stores the YAML that `format` gives, unless the path has a value already. */
ql_status ql_yaml_default(ql_yaml *map, const char *path, const char *format, ...) QL_PRINTF(3, 4);
/* False if the path has no value. */
bool ql_yaml_remove(ql_yaml *map, const char *path);

/* Whether it is an unquoted `null` or `~`, with which an override asks for its key's removal. */
bool ql_yaml_is_null(const ql_yaml *value);

/* Records "FILE:LINE:COLUMN: text" and gives QL_INVALID. With a NULL node there is no place. As
 * with ql_fail, the arguments may include ql_error_text(). */
#define ql_yaml_fail(node, ...) (ql_yaml_error((node), __VA_ARGS__), (ql_status)QL_INVALID)
void ql_yaml_error(const ql_yaml *node, const char *format, ...) QL_PRINTF(2, 3);

#endif
