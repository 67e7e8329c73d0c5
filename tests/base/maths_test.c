#include "support/testing.h"

#include <float.h>
#include <math.h>
#include <quadlink/internal/maths.h>
#include <quadlink/internal/random.h>

static void check_close(double actual, long double expected, double units) {
    if (!(fabsl(actual - expected) <= units * DBL_EPSILON * fabsl(expected)))
        fail_msg("%a differs from %La", actual, expected);
}

static void functions_agree_with_long_double(void **state) {
    (void)state;
    ql_random random;
    ql_random_start(&random, 1, 0, 0, QL_RANDOM_MAKE);
    for (int i = 0; i < 20000; i++) {
        double x = (2 * ql_random_uniform(&random) - 1) * (i % 2 ? 700 : 1);
        check_close(ql_exp(x), expl(x), 2);
        double positive = ql_exp(x);
        check_close(ql_log(positive), logl(positive), 2);
        check_close(ql_log1p(positive), log1pl(positive), 3);
        check_close(ql_pow(positive, 0.3), powl(positive, 0.3), 2 + fabs(x));
        assert_true(fabsl(ql_cos_turns(x) - cosl(2 * M_PIl * (x - roundl(x)))) <= 0x1p-51);
    }
}

static void edges_are_exact(void **state) {
    (void)state;
    assert_true(ql_exp(0) == 1 && ql_exp(710) == INFINITY && ql_exp(-746) == 0 && ql_exp(-INFINITY) == 0);
    assert_true(ql_log(1) == 0 && ql_log(0) == -INFINITY && ql_log(INFINITY) == INFINITY);
    assert_true(ql_log1p(-1) == -INFINITY && ql_log1p(1e-300) == 1e-300);
    assert_true(ql_pow(0, 2) == 0 && ql_pow(0, 0) == 1 && ql_pow(0, -1) == INFINITY);
    assert_true(ql_cos_turns(0) == 1 && ql_cos_turns(0.25) == 0 && ql_cos_turns(-3.5) == -1 &&
                ql_cos_turns(1e300) == 1);
    assert_true(isnan(ql_exp(NAN)) && isnan(ql_log(NAN)) && isnan(ql_log(-1)) &&
                isnan(ql_cos_turns(INFINITY)));
    check_close(ql_log(DBL_TRUE_MIN), logl(DBL_TRUE_MIN), 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_agree_with_long_double),
        cmocka_unit_test(edges_are_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
