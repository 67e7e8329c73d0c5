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
    return (ql_cached){{digest.low64, digest.high64}, trial->id, QL_TRIAL_WAITING, 0};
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
    for (size_t i = 0; i < cache->fitted.count; i++) {
        ql_blob_release(cache->fitted.items[i].genome);
        ql_blob_release(cache->fitted.items[i].residuals);
    }
    ql_list_free(&cache->fitted);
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
    trial->pruned = entry && entry->state == QL_TRIAL_PRUNED;
    if (!entry)
        return;
    const double *numbers = numbers_of(cache, problem, entry);
    memcpy(values, numbers, problem->value_count * sizeof *values);
    memcpy(trial->genome->data + ql_space_identity_size(problem->space), numbers + problem->value_count,
           notes_size(problem));
}

size_t ql_cache_residuals_size(const ql_cache *cache) {
    return cache->fitted.count > 0 ? cache->fitted.items->residuals->size : 0;
}

static ql_status attach(ql_cache *cache, ql_cached *entry, ql_blob *genome, ql_reader residuals) {
    size_t size = ql_reader_left(&residuals);
    if (size == 0 || entry->fitted || (cache->fitted.count > 0 && size != ql_cache_residuals_size(cache)))
        return QL_OK;
    QL_TRY(ql_list_reserve(&cache->fitted, 1));
    ql_blob *copy = ql_blob_copy(residuals.at, size);
    if (!copy)
        return ql_out_of_memory();
    cache->fitted.items[cache->fitted.count++] =
        (ql_scored){.id = entry->id, .genome = ql_blob_hold(genome), .residuals = copy};
    entry->fitted = (uint32_t)cache->fitted.count;
    return QL_OK;
}

ql_status ql_cache_keep_residuals(ql_cache *cache, const ql_problem *problem, const ql_scored *trial,
                                  ql_reader residuals) {
    ql_cached *entry;
    if (!problem->residuals || trial->failed)
        return QL_OK;
    QL_TRY(enter(cache, problem, entry_for(problem, trial), &entry));
    return attach(cache, entry, trial->genome, residuals);
}

ql_blob *ql_cache_residuals(const ql_cache *cache, const ql_problem *problem, const ql_scored *trial) {
    const ql_cached *entry =
        problem->residuals && !trial->failed ? ql_cache_find(cache, problem, trial) : NULL;
    return entry && entry->fitted ? cache->fitted.items[entry->fitted - 1].residuals : NULL;
}

static void save_residuals(const ql_cache *cache, const ql_cached *entry, ql_writer *out) {
    ql_put_u8(out, entry->fitted > 0);
    if (!entry->fitted)
        return;
    const ql_scored *trial = &cache->fitted.items[entry->fitted - 1];
    ql_put_raw(out, trial->genome->data, trial->genome->size);
    ql_put_raw(out, trial->residuals->data, trial->residuals->size);
}

static ql_status load_residuals(ql_cache *cache, const ql_problem *problem, ql_cached *entry, ql_reader *in) {
    if (!ql_get_u8(in))
        return QL_OK;
    ql_blob *genome = ql_blob_new(problem->genome_size);
    if (!genome)
        return ql_out_of_memory();
    ql_get_genome(in, problem, genome);
    size_t size = problem->residual_count * sizeof(double);
    const void *residuals = ql_get_raw(in, size);
    ql_status status = in->failed ? QL_OK : attach(cache, entry, genome, ql_reader_of(residuals, size));
    ql_blob_release(genome);
    return status;
}

/* Ask and tell, which alone saves a cache, takes no notes, and states its count of residuals. */
void ql_cache_save(const ql_cache *cache, const ql_problem *problem, ql_writer *out) {
    ql_put_u64(out, cache->entries.count);
    for (size_t i = 0; i < cache->entries.count; i++) {
        const ql_cached *entry = &cache->entries.items[i];
        ql_put_raw(out, entry->digest, sizeof entry->digest);
        ql_put_u64(out, entry->id);
        ql_put_u8(out, (uint8_t)entry->state);
        ql_put_raw(out, numbers_of(cache, problem, entry), problem->value_count * sizeof(double));
        if (problem->residuals)
            save_residuals(cache, entry, out);
    }
}

ql_status ql_cache_load(ql_cache *cache, const ql_problem *problem, ql_reader *in) {
    for (size_t left = ql_get_count(in, problem->value_count * sizeof(double)); left > 0 && !in->failed;
         left--) {
        ql_cached stored = {0}, *entry;
        ql_get_into(in, stored.digest, sizeof stored.digest);
        stored.id = ql_get_u64(in);
        stored.state = ql_get_u8(in);
        QL_TRY(enter(cache, problem, stored, &entry));
        double *values = numbers_of(cache, problem, entry);
        *entry = stored;
        ql_get_into(in, values, problem->value_count * sizeof *values);
        in->failed |= stored.state > QL_TRIAL_WAITING ||
                      ((stored.state == QL_TRIAL_DONE || stored.state == QL_TRIAL_PRUNED) &&
                       !ql_values_are_finite(problem, values));
        QL_TRY(problem->residuals ? load_residuals(cache, problem, entry, in) : QL_OK);
    }
    return QL_OK;
}
