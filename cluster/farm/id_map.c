#include "farm/id_map.h"

#include <stdlib.h>

static size_t home_of(const ql_id_map *map, uint64_t id) {
    return (size_t)((id * UINT64_C(0x9e3779b97f4a7c15)) >> 32) & (map->capacity - 1);
}

/* The id's slot, or the empty one where it would go. The table is never more than half full. */
static size_t find(const ql_id_map *map, uint64_t id) {
    size_t at = home_of(map, id);
    while (map->slots[at].id && map->slots[at].id != id)
        at = (at + 1) & (map->capacity - 1);
    return at;
}

void *ql_id_map_get(const ql_id_map *map, uint64_t id) {
    return map->count ? map->slots[find(map, id)].value : NULL;
}

static bool grow(ql_id_map *map) {
    ql_id_map larger = {.capacity = map->capacity ? 2 * map->capacity : 16, .count = map->count};
    larger.slots = calloc(larger.capacity, sizeof *larger.slots);
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].id)
            larger.slots[find(&larger, map->slots[i].id)] = map->slots[i];
    free(map->slots);
    *map = larger;
    return true;
}

bool ql_id_map_add(ql_id_map *map, uint64_t id, void *value) {
    if (2 * (map->count + 1) > map->capacity && !grow(map))
        return false;
    map->slots[find(map, id)] = (ql_id_slot){id, value};
    map->count++;
    return true;
}

void *ql_id_map_remove(ql_id_map *map, uint64_t id) {
    if (!map->count)
        return NULL;
    size_t hole = find(map, id), mask = map->capacity - 1;
    void *value = map->slots[hole].value;
    if (!map->slots[hole].id)
        return NULL;
    /* Closing the gap, instead of marking it, keeps look-ups short through a week of changing ids. */
    for (size_t at = (hole + 1) & mask; map->slots[at].id; at = (at + 1) & mask) {
        if (((at - home_of(map, map->slots[at].id)) & mask) >= ((at - hole) & mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    }
    map->slots[hole] = (ql_id_slot){0};
    map->count--;
    return value;
}

void ql_id_map_clear(ql_id_map *map) {
    free(map->slots);
    *map = (ql_id_map){0};
}
