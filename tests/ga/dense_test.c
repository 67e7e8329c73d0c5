#include "algebra/dense.h"

#include "support/property.h"

#include <math.h>
#include <quadlink/internal/simd.h>
#include <string.h>

enum { LARGEST = 70, MOST_COLUMNS = 30 };

typedef struct {
    double matrix[LARGEST * LARGEST], factor[LARGEST * LARGEST], inverse[LARGEST * LARGEST];
    double right[LARGEST * MOST_COLUMNS], solution[LARGEST * MOST_COLUMNS];
} linear_system;

static void solve(linear_system *system, size_t n, size_t columns) {
    static double scratch[LARGEST * LARGEST];
    memcpy(system->factor, system->matrix, sizeof system->factor);
    memcpy(system->solution, system->right, sizeof system->solution);
    assert_true(ql_cholesky(system->factor, n));
    ql_solve_transposed(system->factor, n, system->solution, columns);
    ql_solve(system->factor, n, system->solution, columns);
    ql_invert(system->factor, n, system->inverse, scratch);
}

static void check_by_plain_sums(const linear_system *system, size_t n, size_t columns) {
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n || j < columns; j++) {
            double unit = 0, right = 0;
            for (size_t k = 0; k < n; k++) {
                unit +=
                    j < n ? system->matrix[i * n + k] * system->inverse[k < j ? k * n + j : j * n + k] : 0;
                right += j < columns ? system->matrix[i * n + k] * system->solution[k * columns + j] : 0;
            }
            assert_true(fabs(unit - (i == j)) < 1e-10);
            assert_true(j >= columns || fabs(right - system->right[i * columns + j]) < 1e-10);
        }
}

static void a_system_is_solved_to_the_same_bits_by_every_instruction_set(dice *rolls) {
    static linear_system plain, wide;
    static double root[LARGEST * LARGEST];
    size_t n = (size_t)roll_size(rolls, 1, LARGEST), columns = (size_t)roll_size(rolls, 1, MOST_COLUMNS);
    for (size_t i = 0; i < n * n; i++)
        root[i] = roll_share(rolls) - 0.5;
    for (size_t i = 0; i < n * columns; i++)
        plain.right[i] = roll_share(rolls);
    ql_multiply_transposed(root, root, plain.matrix, n, n, n);
    for (size_t i = 0; i < n; i++)
        plain.matrix[i * n + i] += 0.1;
    wide = plain;
    assert_true(ql_simd_force(QL_SIMD_SCALAR));
    solve(&plain, n, columns);
    check_by_plain_sums(&plain, n, columns);
    for (ql_simd level = QL_SIMD_SCALAR + 1; level < QL_SIMD_LEVELS && ql_simd_force(level); level++) {
        solve(&wide, n, columns);
        assert_memory_equal(&plain, &wide, sizeof plain);
    }
}

static void only_a_positive_definite_matrix_has_a_factor(void **state) {
    (void)state;
    double definite[] = {4, 2, NAN, 10}, indefinite[] = {1, 2, 2, 1}, undefined[] = {1, NAN, NAN, 1};
    assert_true(ql_cholesky(definite, 2) && definite[0] == 2 && definite[1] == 1 && definite[3] == 3);
    assert_false(ql_cholesky(indefinite, 2));
    assert_false(ql_cholesky(undefined, 2));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        property_test(a_system_is_solved_to_the_same_bits_by_every_instruction_set, 200),
        cmocka_unit_test(only_a_positive_definite_matrix_has_a_factor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
