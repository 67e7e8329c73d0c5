#include "search/cache.h"

#include <stdlib.h>
#include <xxhash.h>

static size_t notes_size(const ql_problem *problem) {
    return problem->genome_size - ql_space_identity_size(problem->space);
}

static size_t entry_size(const ql_problem *problem) {
    return sizeof(ql_cached) + (problem->value_count + (notes_size(problem) + 7) / 8) * sizeof(double);
}

static ql_cached *entry_at(const ql_cache *cache, const ql_problem *problem, size_t number) {
    return (ql_cached *)(cache->entries.data + (number - 1) * entry_size(problem));
}

static XXH128_hash_t digest_of(const ql_problem *problem, const ql_scored *candidate) {
    return XXH3_128bits_withSeed(candidate->genome->data, ql_space_identity_size(problem->space),
                                 problem->noisy ? candidate->id : 0);
}

/* The digest's slot, or the empty one where it would go. */
static uint32_t *slot_of(const ql_cache *cache, const ql_problem *problem, uint64_t low, uint64_t high) {
    for (size_t at = low;; at++) {
        uint32_t *slot = &cache->slots[at & (cache->capacity - 1)];
        const ql_cached *entry = *slot ? entry_at(cache, problem, *slot) : NULL;
        if (!entry || (entry->digest[0] == low && entry->digest[1] == high))
            return slot;
    }
}

void ql_cache_clear(ql_cache *cache) {
    ql_writer_free(&cache->entries);
    free(cache->slots);
    *cache = (ql_cache){0};
}

ql_cached *ql_cache_find(const ql_cache *cache, const ql_problem *problem, const ql_scored *candidate) {
    XXH128_hash_t digest = digest_of(problem, candidate);
    uint32_t number = cache->count ? *slot_of(cache, problem, digest.low64, digest.high64) : 0;
    return number ? entry_at(cache, problem, number) : NULL;
}

static ql_status grow(ql_cache *cache, const ql_problem *problem) {
    size_t capacity = cache->capacity ? 2 * cache->capacity : 1024;
    uint32_t *slots = capacity <= UINT32_MAX ? calloc(capacity, sizeof *slots) : NULL;
    if (!slots)
        return ql_out_of_memory();
    free(cache->slots);
    cache->slots = slots;
    cache->capacity = capacity;
    for (uint32_t number = 1; number <= cache->count; number++) {
        const ql_cached *entry = entry_at(cache, problem, number);
        *slot_of(cache, problem, entry->digest[0], entry->digest[1]) = number;
    }
    return QL_OK;
}

ql_status ql_cache_put(ql_cache *cache, const ql_problem *problem, const ql_scored *candidate) {
    if (2 * (cache->count + 1) > cache->capacity)
        QL_TRY(grow(cache, problem));
    XXH128_hash_t digest = digest_of(problem, candidate);
    uint32_t *slot = slot_of(cache, problem, digest.low64, digest.high64);
    if (!*slot) {
        ql_cached *added = ql_put_space(&cache->entries, entry_size(problem));
        if (!added)
            return ql_out_of_memory();
        *added = (ql_cached){.digest = {digest.low64, digest.high64}, .id = candidate->id};
        *slot = (uint32_t)++cache->count;
    }
    ql_cached *entry = entry_at(cache, problem, *slot);
    if (!candidate->values)
        return QL_OK;
    entry->scored = true;
    entry->failed = candidate->failed;
    memcpy(entry->values, candidate->values, problem->value_count * sizeof(double));
    memcpy(entry->values + problem->value_count,
           candidate->genome->data + ql_space_identity_size(problem->space), notes_size(problem));
    return QL_OK;
}

void ql_cache_copy(const ql_cached *entry, const ql_problem *problem, ql_scored *candidate, double *values) {
    candidate->failed = entry->failed;
    memcpy(values, entry->values, problem->value_count * sizeof(double));
    memcpy(candidate->genome->data + ql_space_identity_size(problem->space),
           entry->values + problem->value_count, notes_size(problem));
}
