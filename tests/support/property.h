/* Seeded property tests. A property makes up its own input from the dice, and checks it with cmocka.
 *
 * The cases have the seeds 0, 1, 2 and so on, and a failure prints its own. QUADLINK_TEST_SEED=N replays that
 * case alone, and QUADLINK_TEST_CASES=N tries more or fewer, from QUADLINK_TEST_FIRST on. */
#ifndef TESTS_SUPPORT_PROPERTY_H
#define TESTS_SUPPORT_PROPERTY_H

#include "support/testing.h"

#include <stdbool.h>

typedef struct {
    unsigned short state[3]; /* of jrand48, whose numbers POSIX fixes */
} dice;

uint64_t roll(dice *rolls);
/* From `least` to `most`, both included. */
int roll_between(dice *rolls, int least, int most);
/* The same, with each doubling about equally likely, so that small sizes are common. */
int roll_size(dice *rolls, int least, int most);
bool roll_one_in(dice *rolls, int cases);
/* In [0, 1). */
double roll_share(dice *rolls);
#define roll_among(rolls, array) ((array)[roll(rolls) % (sizeof(array) / sizeof *(array))])

typedef struct {
    void (*check)(dice *rolls);
    uint64_t cases;
    uint64_t seed; /* of the case under way */
    bool held;
} property;

/* An entry of a cmocka list. */
#define property_test(body, count)                                                                           \
    {                                                                                                        \
        .name = #body, .test_func = try_property, .teardown_func = name_failed_case,                         \
        .initial_state = &(property){.check = (body), .cases = (count)},                                     \
    }
void try_property(void **state);
int name_failed_case(void **state);

#endif
