/* A hash table whose items carry their own links, so that adding one cannot fail. All zero is an empty one.
 */
#ifndef RUNTIME_OBJECTS_HASH_TABLE_H
#define RUNTIME_OBJECTS_HASH_TABLE_H

#include <stddef.h>
#include <stdint.h>

/* The first member of an item. */
typedef struct ql_hash_table_item {
    struct ql_hash_table_item *next;
    uint64_t hash;
} ql_hash_table_item;

typedef struct {
    ql_hash_table_item **chains; /* NULL while `only_chain` serves */
    ql_hash_table_item *only_chain;
    size_t mask, count;
} ql_hash_table;

/* Mixes the bytes into `hash`. */
uint64_t ql_hash_bytes(uint64_t hash, const void *bytes, size_t size);
/* The items that have this hash, one by one: the first with `after` NULL. */
ql_hash_table_item *ql_hash_table_find(ql_hash_table *table, uint64_t hash, const ql_hash_table_item *after);
void ql_hash_table_add(ql_hash_table *table, ql_hash_table_item *item, uint64_t hash);
void ql_hash_table_remove(ql_hash_table *table, ql_hash_table_item *item);
/* Empties it. Unless `dispose` is NULL, it gets each item. */
void ql_hash_table_clear(ql_hash_table *table, void (*dispose)(void *item));

#endif
