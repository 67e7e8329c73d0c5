#include "study/cache.h"

#include <xxhash.h>

static size_t notes_size(const ql_problem *problem) {
    return problem->genome_size - ql_space_identity_size(problem->space);
}

static size_t numbers_each(const ql_problem *problem) {
    return problem->value_count + (notes_size(problem) + sizeof(double) - 1) / sizeof(double);
}

static double *numbers_of(const ql_cache *cache, const ql_problem *problem, const ql_cached *entry) {
    return cache->numbers.items + (size_t)(entry - cache->entries.items) * numbers_each(problem);
}

static ql_cached entry_for(const ql_problem *problem, const ql_scored *trial) {
    XXH128_hash_t digest = XXH3_128bits_withSeed(trial->genome->data, ql_space_identity_size(problem->space),
                                                 problem->noisy ? trial->id : 0);
    return (ql_cached){{digest.low64, digest.high64}, trial->id, QL_TRIAL_WAITING};
}

/* The digest's slot, or the empty one where it would go. */
static uint32_t *slot_of(const ql_cache *cache, const uint64_t *digest) {
    for (size_t at = digest[0];; at++) {
        uint32_t *slot = &cache->slots[at & (cache->capacity - 1)];
        if (!*slot || memcmp(cache->entries.items[*slot - 1].digest, digest, 2 * sizeof *digest) == 0)
            return slot;
    }
}

void ql_cache_clear(ql_cache *cache) {
    ql_list_free(&cache->entries);
    ql_list_free(&cache->numbers);
    free(cache->slots);
    *cache = (ql_cache){0};
}

const ql_cached *ql_cache_find(const ql_cache *cache, const ql_problem *problem, const ql_scored *trial) {
    uint32_t number = cache->entries.count ? *slot_of(cache, entry_for(problem, trial).digest) : 0;
    return number ? &cache->entries.items[number - 1] : NULL;
}

static ql_status grow(ql_cache *cache) {
    size_t capacity = cache->capacity ? 2 * cache->capacity : 1024;
    uint32_t *slots = capacity <= UINT32_MAX ? calloc(capacity, sizeof *slots) : NULL;
    if (!slots)
        return ql_out_of_memory();
    free(cache->slots);
    cache->slots = slots;
    cache->capacity = capacity;
    for (uint32_t i = 0; i < cache->entries.count; i++)
        *slot_of(cache, cache->entries.items[i].digest) = i + 1;
    return QL_OK;
}

/* The entry with that digest, which is added if there is none. */
static ql_status enter(ql_cache *cache, const ql_problem *problem, ql_cached wanted, ql_cached **entry) {
    if (2 * (cache->entries.count + 1) > cache->capacity)
        QL_TRY(grow(cache));
    uint32_t *slot = slot_of(cache, wanted.digest);
    if (!*slot) {
        QL_TRY(ql_list_reserve(&cache->numbers, numbers_each(problem)));
        QL_TRY(ql_list_append(&cache->entries, wanted));
        memset(cache->numbers.items + cache->numbers.count, 0, numbers_each(problem) * sizeof(double));
        cache->numbers.count += numbers_each(problem);
        *slot = (uint32_t)cache->entries.count;
    }
    *entry = &cache->entries.items[*slot - 1];
    return QL_OK;
}

ql_status ql_cache_put(ql_cache *cache, const ql_problem *problem, const ql_scored *trial,
                       ql_trial_state state) {
    ql_cached *entry;
    QL_TRY(enter(cache, problem, entry_for(problem, trial), &entry));
    if (state == QL_TRIAL_WAITING)
        return QL_OK;
    entry->state = state;
    memcpy(mempcpy(numbers_of(cache, problem, entry), trial->values, problem->value_count * sizeof(double)),
           trial->genome->data + ql_space_identity_size(problem->space), notes_size(problem));
    return QL_OK;
}

void ql_cache_recall(const ql_cache *cache, const ql_problem *problem, ql_scored *trial, double *values) {
    const ql_cached *entry = ql_cache_find(cache, problem, trial);
    trial->values = memset(values, 0, problem->value_count * sizeof *values);
    trial->failed = !entry || entry->state != QL_TRIAL_DONE;
    if (!entry)
        return;
    const double *numbers = numbers_of(cache, problem, entry);
    memcpy(values, numbers, problem->value_count * sizeof *values);
    memcpy(trial->genome->data + ql_space_identity_size(problem->space), numbers + problem->value_count,
           notes_size(problem));
}

/* Ask and tell, which alone saves a cache, takes no notes. */
void ql_cache_save(const ql_cache *cache, const ql_problem *problem, ql_writer *out) {
    ql_put_u64(out, cache->entries.count);
    for (size_t i = 0; i < cache->entries.count; i++) {
        const ql_cached *entry = &cache->entries.items[i];
        ql_put_raw(out, entry->digest, sizeof entry->digest);
        ql_put_u64(out, entry->id);
        ql_put_u8(out, (uint8_t)entry->state);
        ql_put_raw(out, numbers_of(cache, problem, entry), problem->value_count * sizeof(double));
    }
}

ql_status ql_cache_load(ql_cache *cache, const ql_problem *problem, ql_reader *in) {
    for (size_t left = ql_get_count(in, problem->value_count * sizeof(double)); left > 0 && !in->failed;
         left--) {
        ql_cached stored, *entry;
        ql_get_into(in, stored.digest, sizeof stored.digest);
        stored.id = ql_get_u64(in);
        stored.state = ql_get_u8(in);
        QL_TRY(enter(cache, problem, stored, &entry));
        double *values = numbers_of(cache, problem, entry);
        *entry = stored;
        ql_get_into(in, values, problem->value_count * sizeof *values);
        in->failed |= stored.state > QL_TRIAL_WAITING ||
                      (stored.state == QL_TRIAL_DONE && !ql_values_are_finite(problem, values));
    }
    return QL_OK;
}
