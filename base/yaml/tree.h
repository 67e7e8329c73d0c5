/* Building and measuring the tree, for the parser and the editing calls. */
#ifndef BASE_YAML_TREE_H
#define BASE_YAML_TREE_H

#include <quadlink/internal/yaml.h>
#include <stdatomic.h>

enum { QL_YAML_SIZE_LIMIT = 1 << 20, QL_YAML_LEVEL_LIMIT = 32 };

/* Shared by the nodes that came from it, which may end up in several documents. */
typedef struct ql_yaml_source {
    atomic_size_t references;
    char *folder; /* absolute, where its relative paths start; NULL means the working folder */
    char name[];
} ql_yaml_source;

/* NULL when out of memory. */
ql_yaml_source *ql_yaml_source_new(const char *name);
void ql_yaml_source_release(const ql_yaml_source *source);

/* A node with the source, line and column of `place`. `text` is NULL except for a scalar. NULL when out of
 * memory. */
ql_yaml *ql_yaml_new(ql_yaml_kind kind, const char *text, const ql_yaml *place);
/* Gives a whole tree the source, line and column of `place`. */
void ql_yaml_move(ql_yaml *node, const ql_yaml *place);
/* Takes both over, even on failure. A list has no `key`. Any other NULL means that memory ran out. */
ql_status ql_yaml_append(ql_yaml *parent, ql_yaml *key, ql_yaml *value);

/* Levels of lists and maps; 0 for a scalar. */
size_t ql_yaml_levels(const ql_yaml *node);
/* About the fewest bytes in which the tree could be written without aliases. */
size_t ql_yaml_bulk(const ql_yaml *node);

/* Whether nothing was written for it, as in `key:`. */
static inline bool ql_yaml_is_blank(const ql_yaml *node) {
    return node->kind == QL_YAML_SCALAR && !node->quoted && !node->text[0];
}

#endif
