/* A pairing heap (Fredman, Sedgewick, Sleator and Tarjan, 1986), known by its top, which has the least rank.
 * NULL is an empty one. It allocates nothing, so putting an item back cannot fail. */
#ifndef RUNTIME_OBJECTS_HEAP_H
#define RUNTIME_OBJECTS_HEAP_H

#include <stdint.h>

typedef struct ql_heap_item {
    uint64_t rank;
    struct ql_heap_item *child, *next;
    struct ql_heap_item *before; /* the previous sibling, or else the parent */
} ql_heap_item;

void ql_heap_add(ql_heap_item **top, ql_heap_item *item);
void ql_heap_remove(ql_heap_item **top, ql_heap_item *item);

#endif
