#include "support/property.h"

#include <inttypes.h>
#include <stdlib.h>

uint64_t roll(dice *rolls) {
    uint64_t high = (uint32_t)jrand48(rolls->state);
    return high << 32 | (uint32_t)jrand48(rolls->state);
}

int roll_between(dice *rolls, int least, int most) {
    return least + (int)(roll(rolls) % (uint64_t)(most - least + 1));
}

int roll_size(dice *rolls, int least, int most) {
    int span = most - least, bits = 0;
    while (span >> bits)
        bits++;
    return least + roll_between(rolls, 0, span >> roll_between(rolls, 0, bits ? bits - 1 : 0));
}

bool roll_one_in(dice *rolls, int cases) {
    return roll_between(rolls, 1, cases) == 1;
}

double roll_share(dice *rolls) {
    return (double)(roll(rolls) >> 11) * 0x1p-53;
}

void try_property(void **state) {
    property *tried = *state;
    const char *replayed = getenv("QUADLINK_TEST_SEED"), *cases = getenv("QUADLINK_TEST_CASES");
    const char *from = replayed ? replayed : getenv("QUADLINK_TEST_FIRST");
    uint64_t first = from ? strtoull(from, NULL, 10) : 0;
    uint64_t count = replayed ? 1 : cases ? strtoull(cases, NULL, 10) : tried->cases;
    for (tried->seed = first; tried->seed - first < count; tried->seed++) {
        /* Cubed, because neighbouring states of this generator give related numbers. */
        uint64_t spread = (tried->seed + 1) * UINT64_C(0x9E3779B97F4A7C15);
        spread *= spread * spread;
        tried->check(&(dice){{(uint16_t)(spread >> 16), (uint16_t)(spread >> 32), (uint16_t)(spread >> 48)}});
    }
    tried->held = true;
}

int name_failed_case(void **state) {
    const property *tried = *state;
    if (!tried->held)
        print_error("QUADLINK_TEST_SEED=%" PRIu64 " replays this failure\n", tried->seed);
    return 0;
}
