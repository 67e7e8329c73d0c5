#include "support/testing.h"

#include "algebra/matrix.h"

#include <float.h>
#include <math.h>
#include <string.h>
#include <xxhash.h>

enum { MOST = 100 };

static void the_eigensolver_finds_a_known_spectrum(void **state) {
    (void)state;
    double matrix[] = {2, -1, 0, -1, 2, -1, 0, -1, 2}, original[9], rebuilt[9] = {0};
    double values[3], vectors[9], scratch[3 * QL_EIGEN_SCRATCH_VECTORS];
    memcpy(original, matrix, sizeof matrix);
    assert_true(ql_matrix_eigen(matrix, values, vectors, scratch, 3));
    assert_true(fabs(fmin(values[0], fmin(values[1], values[2])) - (2 - sqrt(2))) < 1e-14);
    assert_true(fabs(fmax(values[0], fmax(values[1], values[2])) - (2 + sqrt(2))) < 1e-14);
    for (size_t i = 0; i < 3; i++)
        ql_matrix_add_outer(rebuilt, values[i], vectors + 3 * i, 3);
    for (size_t i = 0; i < 9; i++)
        assert_true(fabs(rebuilt[i] - original[i]) < 1e-14);
    original[1] = original[3] = NAN;
    assert_false(ql_matrix_eigen(original, values, vectors, scratch, 3));
}

/* A hash of the values and vectors of seeded matrices: dense, nearly the identity, graded, and sparse. */
static uint64_t hash_of_answers(size_t n) {
    static double matrix[MOST * MOST], answers[MOST + MOST * MOST], scratch[MOST * QL_EIGEN_SCRATCH_VECTORS];
    uint64_t hash = 0, random = n;
    for (int kind = 0; kind < 4; kind++) {
        for (size_t row = 0; row < n; row++)
            for (size_t column = 0; column <= row; column++) {
                random = random * 6364136223846793005U + 1442695040888963407U;
                double x = (double)(random >> 11) * 0x1p-53 - 0.5, unit = row == column;
                double kinds[] = {x, unit + x / 1024, ldexp(x, -3 * (int)(row + column)), x > 0.3 ? x : unit};
                matrix[row * n + column] = matrix[column * n + row] = kinds[kind];
            }
        assert_true(ql_matrix_eigen(matrix, answers, answers + n, scratch, n));
        hash = XXH3_64bits_withSeed(answers, (n + n * n) * sizeof *answers, hash);
    }
    return hash;
}

/* These are the answers of GSL 2.7.1 on x86-64, with which stored searches of CMA-ES were made. */
static void it_gives_the_same_bits_everywhere(void **state) {
    (void)state;
    assert_int_equal(hash_of_answers(1), 0xb6a89eb656adecec);
    assert_int_equal(hash_of_answers(2), 0x0ff534015b5bc642);
    assert_int_equal(hash_of_answers(3), 0xe6183326c8a7e1e6);
    assert_int_equal(hash_of_answers(10), 0x441b083740288d21);
    assert_int_equal(hash_of_answers(37), 0xf29114744be64b28);
    assert_int_equal(hash_of_answers(100), 0x45c0c76354c5d03a);
}

static void overflow_is_a_failure_and_not_a_loop(void **state) {
    (void)state;
    double matrix[9], values[3], vectors[9], scratch[3 * QL_EIGEN_SCRATCH_VECTORS];
    for (size_t i = 0; i < 9; i++)
        matrix[i] = DBL_MAX;
    assert_false(ql_matrix_eigen(matrix, values, vectors, scratch, 3));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_eigensolver_finds_a_known_spectrum),
        cmocka_unit_test(it_gives_the_same_bits_everywhere),
        cmocka_unit_test(overflow_is_a_failure_and_not_a_loop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
