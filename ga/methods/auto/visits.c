#include "methods/auto/visits.h"

#include <quadlink/internal/error.h>

#include <stdlib.h>
#include <xxhash.h>

static uint64_t digest_of(const double *x, size_t size) {
    uint64_t digest = 0;
    for (size_t axis = 0; axis < size; axis++) {
        double value = x[axis] + 0.0; /* turns -0 into 0 */
        digest = XXH3_64bits_withSeed(&value, sizeof value, digest);
    }
    return digest ? digest : 1;
}

/* The capacity is a power of two, and at least half of the slots are free. */
static ql_visit *slot_for(const ql_visits *visits, uint64_t digest) {
    size_t mask = visits->capacity - 1, place = digest & mask;
    while (visits->slots[place].digest && visits->slots[place].digest != digest)
        place = (place + 1) & mask;
    return &visits->slots[place];
}

ql_status ql_visits_reserve(ql_visits *visits) {
    enum { FIRST_CAPACITY = 256 };
    if (2 * (visits->count + 1) <= visits->capacity)
        return QL_OK;
    ql_visits larger = {NULL, visits->capacity ? 2 * visits->capacity : FIRST_CAPACITY, visits->count};
    if (!(larger.slots = calloc(larger.capacity, sizeof *larger.slots)))
        return ql_out_of_memory();
    for (size_t i = 0; i < visits->capacity; i++)
        if (visits->slots[i].digest)
            *slot_for(&larger, visits->slots[i].digest) = visits->slots[i];
    free(visits->slots);
    *visits = larger;
    return QL_OK;
}

ql_visit *ql_visits_at(ql_visits *visits, const double *x, size_t size) {
    uint64_t digest = digest_of(x, size);
    ql_visit *visit = slot_for(visits, digest);
    visits->count += !visit->digest;
    visit->digest = digest;
    return visit;
}

ql_visit ql_visits_find(const ql_visits *visits, const double *x, size_t size) {
    return visits->count > 0 ? *slot_for(visits, digest_of(x, size)) : (ql_visit){0};
}

void ql_visits_clear(ql_visits *visits) {
    free(visits->slots);
    *visits = (ql_visits){0};
}
