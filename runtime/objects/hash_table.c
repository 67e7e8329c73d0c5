#include "objects/hash_table.h"

#include <stdlib.h>
#include <string.h>

uint64_t ql_hash_bytes(uint64_t hash, const void *bytes, size_t size) {
    for (size_t at = 0; at < size; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + at, size - at < sizeof word ? size - at : sizeof word);
        hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
        hash = (hash ^ hash >> 32) * UINT64_C(0xbf58476d1ce4e5b9);
        hash ^= hash >> 32;
    }
    return hash;
}

static ql_hash_table_item **chain_of(ql_hash_table *table, uint64_t hash) {
    return table->chains ? &table->chains[hash & table->mask] : &table->only_chain;
}

static void push(ql_hash_table *table, ql_hash_table_item *item) {
    ql_hash_table_item **chain = chain_of(table, item->hash);
    item->next = *chain;
    *chain = item;
}

/* If memory is short, the chains only get longer. */
static void grow(ql_hash_table *table) {
    size_t chains = 4 * (table->mask + 1);
    ql_hash_table larger = {.chains = (ql_hash_table_item **)calloc(chains, sizeof(ql_hash_table_item *)),
                            .mask = chains - 1,
                            .count = table->count};
    if (!larger.chains)
        return;
    for (size_t i = 0; i <= table->mask; i++)
        for (ql_hash_table_item *item = *chain_of(table, i), *next; item; item = next) {
            next = item->next;
            push(&larger, item);
        }
    free((void *)table->chains);
    *table = larger;
}

ql_hash_table_item *ql_hash_table_find(ql_hash_table *table, uint64_t hash, const ql_hash_table_item *after) {
    ql_hash_table_item *item = after ? after->next : *chain_of(table, hash);
    while (item && item->hash != hash)
        item = item->next;
    return item;
}

void ql_hash_table_add(ql_hash_table *table, ql_hash_table_item *item, uint64_t hash) {
    if (table->count++ > table->mask)
        grow(table);
    item->hash = hash;
    push(table, item);
}

void ql_hash_table_remove(ql_hash_table *table, ql_hash_table_item *item) {
    ql_hash_table_item **link = chain_of(table, item->hash);
    while (*link != item)
        link = &(*link)->next;
    *link = item->next;
    table->count--;
}

void ql_hash_table_clear(ql_hash_table *table, void (*dispose)(void *item)) {
    for (size_t i = 0; dispose && i <= table->mask; i++)
        for (ql_hash_table_item *item = *chain_of(table, i), *next; item; item = next) {
            next = item->next;
            dispose(item);
        }
    free((void *)table->chains);
    *table = (ql_hash_table){0};
}
