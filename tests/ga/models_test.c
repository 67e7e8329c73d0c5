/* The parts of method auto that have known answers. */
#include "methods/auto/leaders.h"
#include "methods/auto/process.h"
#include "methods/auto/quadratic.h"
#include "methods/auto/subproblem.h"
#include "methods/auto/worth.h"

#include "algebra/matrix.h"
#include "support/property.h"

enum { MOST_AXES = 5, MOST_POINTS = 60 };

static void assert_near(double actual, double expected, double tolerance) {
    if (!(fabs(actual - expected) <= tolerance))
        fail_msg("%.12g is not within %g of %.12g", actual, tolerance, expected);
}

static double roll_signed(dice *rolls) {
    return 2 * roll_share(rolls) - 1;
}

static void a_quadratic_is_recovered_with_its_slopes_and_curvature(dice *rolls) {
    size_t d = (size_t)roll_between(rolls, 1, MOST_AXES);
    double gradient[MOST_AXES], hessian[MOST_AXES * MOST_AXES], found[MOST_AXES * MOST_AXES];
    for (size_t i = 0; i < d; i++) {
        gradient[i] = roll_signed(rolls);
        for (size_t j = 0; j <= i; j++)
            hessian[i * d + j] = hessian[j * d + i] = roll_signed(rolls);
    }
    ql_pool pool = {0};
    ql_quadratic model;
    ql_quadratic_start(&model, &pool, d, MOST_POINTS, 1);
    assert_ok(ql_pool_status(&pool));
    ql_matrix_reset(model.to_axes, 1, d);
    model.importance[0] = 1;
    model.count = (d + 1) * (d + 2);
    for (size_t i = 0; i <= model.count; i++) {
        double *z = model.z + i * d;
        model.y[i] = 1000;
        for (size_t j = 0; j < d; j++)
            z[j] = roll_signed(rolls);
        ql_matrix_apply(hessian, z, found, d);
        for (size_t j = 0; j < d; j++)
            model.y[i] += z[j] * (gradient[j] + found[j] / 2);
    }
    ql_variances variances = {{0}}, means = {{0}}, deviations;
    for (size_t part = 0; part < QL_PART_COUNT; part++)
        deviations.of[part] = 30;
    for (int lesson = 0; lesson < 40; lesson++) {
        assert_true(ql_quadratic_fit(&model, &variances));
        ql_quadratic_learn(&model, &variances, &means, &deviations);
    }
    const double *fresh = model.z + model.count * d;
    double value, slopes[MOST_AXES];
    ql_quadratic_values(&model, fresh, &value);
    assert_near(value, model.y[model.count], 1e-5);
    ql_quadratic_slopes(&model, fresh, slopes);
    ql_matrix_apply(hessian, fresh, found, d);
    for (size_t i = 0; i < d; i++)
        assert_near(slopes[i], gradient[i] + found[i], 1e-4);
    ql_quadratic_curvature(&model, fresh, &(double){1}, found);
    for (size_t i = 0; i < d * d; i++)
        assert_near(found[i], hessian[i], 1e-3);
    ql_pool_clear(&pool);
}

/* The least of -x - y within the ball, then behind a plane too, and then with x^2 <= 0.04. */
static void a_step_ends_on_whatever_holds_it_back(void **state) {
    (void)state;
    ql_pool pool = {0};
    ql_subproblem step;
    ql_subproblem_start(&step, &pool, 2, 1, 1);
    assert_ok(ql_pool_status(&pool));
    step.radius = 1;
    step.gradients[0] = step.gradients[1] = -1;
    step.normals[1] = 1;
    step.offsets[0] = 0.6;
    step.hessians[4] = 2;
    step.penalties[1] = 100;
    const double expected[][2] = {{M_SQRT1_2, M_SQRT1_2}, {0.8, 0.6}, {0.2, 0.6}};
    for (size_t i = 0; i < 3; i++) {
        step.plane_count = i > 0;
        step.constants[1] = i < 2 ? -4 : -0.04;
        double z[2] = {0, 0};
        ql_subproblem_solve(&step, z);
        assert_near(z[0], expected[i][0], 1e-6);
        assert_near(z[1], expected[i][1], 1e-6);
    }
    assert_near(step.multipliers[1], 2.5, 0.5);
    ql_pool_clear(&pool);
}

static void a_process_learns_which_axis_matters_and_doubts_less_where_a_point_is_pending(void **state) {
    (void)state;
    ql_pool pool = {0};
    ql_box box = {.ordered = 2, .size = 2};
    ql_gp_points design;
    ql_gp process;
    ql_gp_points_start(&design, &pool, &box, MOST_POINTS);
    ql_gp_start(&process, &pool, &design);
    assert_ok(ql_pool_status(&pool));
    for (dice rolls = {{1, 2, 3}}; design.count < 25;) {
        double x[2];
        x[0] = 0.7 * roll_share(&rolls);
        x[1] = roll_share(&rolls);
        process.y[design.known++] = sin(9 * x[0]);
        ql_gp_points_add(&design, x);
    }
    ql_gp_reset(&process, &design, false);
    ql_gp_learn(&process, &design, false, 16);
    assert_true(process.settings[1] > process.settings[0] + 2);
    const double points[] = {0.35, 0.5, 1, 0.5};
    double means[2][2], deviations[2][2];
    for (size_t round = 0; round < 2; round++) {
        assert_true(ql_gp_factor(&process, &design));
        ql_gp_fit(&process, &design);
        ql_gp_predict(&process, &design, points, 2, means[round], deviations[round]);
        ql_gp_points_add(&design, points + 2);
    }
    assert_near(means[0][0], sin(9 * 0.35), 0.01);
    assert_near(means[1][1], means[0][1], 1e-6);
    assert_true(deviations[0][1] > 10 * deviations[0][0] && deviations[1][1] < deviations[0][1] / 10);
    ql_pool_clear(&pool);
}

static void the_normal_distribution_is_right_far_into_its_tail(void **state) {
    (void)state;
    for (int tenths = -80; tenths <= 80; tenths++) {
        double z = tenths / 10.0, chance = erfc(-z * M_SQRT1_2) / 2;
        assert_near(ql_log_chance_below(z), log(chance), 3e-3);
        assert_near(ql_log_expected_gain(z), log(z * chance + exp(-z * z / 2) / sqrt(2 * M_PI)), 3e-3);
    }
    assert_true(ql_log_expected_gain(-1e6) > ql_log_expected_gain(-1.001e6));
}

/* In two objectives the rays' mean square is the area times 4 / pi. */
static void rays_measure_the_volume_that_a_point_adds(void **state) {
    (void)state;
    ql_pool pool = {0};
    ql_ray_set rays;
    ql_random random;
    ql_ray_set_start(&rays, &pool, 2);
    assert_ok(ql_pool_status(&pool));
    ql_random_start(&random, 1, 0, 0, QL_RANDOM_AUTO);
    ql_ray_set_draw(&rays, &random);
    ql_ray_set_add(&rays, (double[]){1, 0.5});
    assert_near(ql_ray_set_gain(&rays, (double[]){0.5, 1}) * M_PI / 4, 0.25, 0.04);
    assert_true(ql_ray_set_gain(&rays, (double[]){0.9, 0.4}) < 0);
    assert_true(ql_ray_set_gain(&rays, (double[]){0.5, 0.1}) < ql_ray_set_gain(&rays, (double[]){0.9, 0.4}));
    ql_pool_clear(&pool);
}

static void the_least_keys_come_first_and_in_order(dice *rolls) {
    ql_keyed items[MOST_POINTS];
    size_t count = (size_t)roll_between(rolls, 0, MOST_POINTS),
           least = (size_t)roll_between(rolls, 0, MOST_POINTS), sum = 0;
    for (size_t i = 0; i < count; i++)
        items[i] = (ql_keyed){roll_between(rolls, 0, 9), i};
    ql_sort_keyed(items, count, least);
    for (size_t i = 0; i < count; i++) {
        sum += items[i].index;
        for (size_t j = i + 1; j < count && i < least; j++)
            assert_true(items[i].key < items[j].key ||
                        (items[i].key == items[j].key && items[i].index < items[j].index));
    }
    assert_int_equal(2 * sum + count, count * count);
}

static void the_leaders_for_two_objectives_span_the_front(dice *rolls) {
    enum { TRIALS = 200 };
    static double values[TRIALS][2];
    ql_problem problem = {
        .objectives = (ql_objective[]){{"a", false}, {"b", true}}, .objective_count = 2, .value_count = 2};
    ql_leaders leaders = {0};
    for (size_t i = 0; i < TRIALS; i++) {
        values[i][0] = i > 0 ? roll_share(rolls) : 0;
        values[i][1] = values[i][0] - (double)(i % 2) * 2;
        ql_leaders_offer(&leaders, &problem, &(ql_scored){.id = i, .values = values[i]});
    }
    assert_int_equal(leaders.count, QL_LEADERS);
    double last = 0;
    for (size_t i = 0; i < QL_LEADERS; i++) {
        assert_true(leaders.members[i].values[0] - last < 0.2 && leaders.members[i].id % 2 == 0);
        last = leaders.members[i].values[0];
    }
    assert_true(last > 0.85);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        property_test(a_quadratic_is_recovered_with_its_slopes_and_curvature, 40),
        cmocka_unit_test(a_step_ends_on_whatever_holds_it_back),
        cmocka_unit_test(a_process_learns_which_axis_matters_and_doubts_less_where_a_point_is_pending),
        cmocka_unit_test(the_normal_distribution_is_right_far_into_its_tail),
        cmocka_unit_test(rays_measure_the_volume_that_a_point_adds),
        property_test(the_leaders_for_two_objectives_span_the_front, 20),
        property_test(the_least_keys_come_first_and_in_order, 200),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
