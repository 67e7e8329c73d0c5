/* A hash table from ids, which are never 0, to pointers. All zero is an empty one. */
#ifndef CLUSTER_FARM_ID_MAP_H
#define CLUSTER_FARM_ID_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t id; /* 0: the slot is empty */
    void *value;
} ql_id_slot;

typedef struct {
    ql_id_slot *slots;
    size_t capacity, count;
} ql_id_map;

/* NULL if the id is absent. */
void *ql_id_map_get(const ql_id_map *map, uint64_t id);
/* The id must be absent. False if memory is short. */
bool ql_id_map_add(ql_id_map *map, uint64_t id, void *value);
/* Gives the value that was removed, or NULL. A later entry may move into the freed slot. */
void *ql_id_map_remove(ql_id_map *map, uint64_t id);
void ql_id_map_clear(ql_id_map *map);

#endif
