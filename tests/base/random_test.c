#include "support/testing.h"

#include "numbers/philox.h"

#include <Random123/philox.h>
#include <math.h>
#include <quadlink/internal/random.h>
#include <quadlink/internal/simd.h>
#include <stdlib.h>

static void philox_gives_the_published_answers(void **state) {
    (void)state;
    for (ql_simd level = QL_SIMD_SCALAR; ql_simd_force(level); level++) {
        uint32_t words[QL_PHILOX_GROUP];
        ql_philox(0, (uint32_t[]){0, 0, 0, 0}, words, 1);
        assert_memory_equal(words, ((uint32_t[]){0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}), 16);
        ql_philox(0x299f31d0a4093822, (uint32_t[]){0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, words, 1);
        assert_memory_equal(words, ((uint32_t[]){0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}), 16);
    }
}

static void streams_match_random123_however_they_are_drawn(void **state) {
    (void)state;
    enum { COUNT = 400 };
    philox4x32_ctr_t expected[COUNT / 4];
    for (uint32_t block = 0; block < COUNT / 4; block++)
        expected[block] = philox4x32(((philox4x32_ctr_t){{block, 7 << 8 | QL_RANDOM_MAKE, 9, 5}}),
                                     ((philox4x32_key_t){{2, 1}}));
    for (ql_simd level = QL_SIMD_SCALAR; ql_simd_force(level); level++)
        for (size_t singles = 0; singles < 100; singles++) {
            ql_random random;
            uint32_t words[COUNT];
            ql_random_start(&random, 0x100000002, 7, 0x500000009, QL_RANDOM_MAKE);
            for (size_t i = 0; i < singles; i++)
                words[i] = ql_random_word(&random);
            ql_random_fill(&random, words + singles, 150);
            ql_random_fill(&random, words + singles + 150, COUNT - singles - 150);
            assert_memory_equal(words, expected, sizeof words);
        }
}

static void priming_changes_no_number(void **state) {
    (void)state;
    enum { MOST = 8, WORDS = 40 };
    for (ql_simd level = QL_SIMD_SCALAR; ql_simd_force(level); level++)
        for (size_t count = 1; count <= MOST; count++) {
            ql_random primed[MOST], plain[MOST];
            for (uint32_t i = 0; i < count; i++) {
                ql_random_start(&plain[i], 0x300000002, i, 0x500000009 * i, QL_RANDOM_MAKE);
                primed[i] = plain[i];
            }
            ql_random_prime(primed, count);
            for (size_t i = 0; i < count * WORDS; i++)
                assert_int_equal(ql_random_word(&primed[i / WORDS]), ql_random_word(&plain[i / WORDS]));
        }
}

static void bounded_integers_have_no_bias(void **state) {
    (void)state;
    ql_random random;
    ql_random_start(&random, 1, 0, 0, QL_RANDOM_SELECT);
    /* Without rejection, half of the draws below this bound would be multiples of three. */
    unsigned multiples = 0;
    for (int i = 0; i < 30000; i++)
        multiples += ql_random_below(&random, 3U << 30) % 3 == 0;
    assert_in_range(multiples, 9600, 10400);
    assert_int_equal(ql_random_below(&random, 1), 0);
}

static void normal_numbers_have_the_right_moments(void **state) {
    (void)state;
    enum { COUNT = 100001 };
    static float filled[COUNT];
    ql_random random;
    ql_random_start(&random, 1, 0, 0, QL_RANDOM_WEIGHTS);
    ql_random_fill_normal(&random, filled, COUNT, 2);
    for (int bulk = 0; bulk < 2; bulk++) {
        double sum = 0, squares = 0, fourths = 0;
        for (size_t i = 0; i < COUNT; i++) {
            double x = bulk ? filled[i] / 2 : ql_random_normal(&random);
            sum += x;
            squares += x * x;
            fourths += x * x * x * x;
        }
        assert_true(fabs(sum / COUNT) < 0.015 && fabs(squares / COUNT - 1) < 0.02 &&
                    fabs(fourths / COUNT - 3) < 0.15);
    }
}

static void shuffles_reach_every_order_equally(void **state) {
    (void)state;
    unsigned seen[3][3] = {{0}};
    for (uint64_t id = 0; id < 6000; id++) {
        ql_random random;
        uint32_t items[] = {0, 1, 2};
        ql_random_start(&random, 1, 0, id, QL_RANDOM_SHUFFLE);
        ql_random_shuffle(&random, items, 3);
        seen[items[0]][items[1]]++;
    }
    for (int first = 0; first < 3; first++)
        for (int step = 1; step < 3; step++)
            assert_in_range(seen[first][(first + step) % 3], 880, 1120);
}

static void candidates_get_seeds_of_their_own(void **state) {
    (void)state;
    uint32_t seed = ql_candidate_seed(1, 0, 0);
    assert_in_range(seed, 0, INT32_MAX);
    assert_int_not_equal(seed, ql_candidate_seed(2, 0, 0));
    assert_int_not_equal(seed, ql_candidate_seed(1, 1, 0));
    assert_int_not_equal(seed, ql_candidate_seed(1, 0, 1));
}

static void the_environment_caps_the_level(void **state) {
    (void)state;
    unsetenv("QUADLINK_SIMD");
    assert_ok(ql_simd_choose());
    ql_simd best = ql_simd_level();
    for (ql_simd cap = QL_SIMD_SCALAR; cap < QL_SIMD_LEVELS; cap++) {
        setenv("QUADLINK_SIMD", ql_simd_name(cap), 1);
        assert_ok(ql_simd_choose());
        assert_int_equal(ql_simd_level(), cap < best ? cap : best);
    }
    /* The other architecture's names cap the width too. */
    setenv("QUADLINK_SIMD", QL_SIMD_X86 ? "neon" : "avx2", 1);
    assert_ok(ql_simd_choose());
    assert_string_equal(ql_simd_name(ql_simd_level()), QL_SIMD_X86 ? "scalar" : "neon");
    setenv("QUADLINK_SIMD", "sse9", 1);
    assert_fails(ql_simd_choose(), QL_INVALID, "\"sse9\"; set it to avx512, avx2, neon or scalar");
    assert_int_equal(ql_simd_level(), best);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(philox_gives_the_published_answers),
        cmocka_unit_test(streams_match_random123_however_they_are_drawn),
        cmocka_unit_test(priming_changes_no_number),
        cmocka_unit_test(bounded_integers_have_no_bias),
        cmocka_unit_test(normal_numbers_have_the_right_moments),
        cmocka_unit_test(shuffles_reach_every_order_equally),
        cmocka_unit_test(candidates_get_seeds_of_their_own),
        cmocka_unit_test(the_environment_caps_the_level),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
