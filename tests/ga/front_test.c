/* The archive of the Pareto front, against plain and slow calculations. */
#include "tradeoff.h"

#include <float.h>
#include <math.h>
#include <quadlink/internal/front.h>

static tradeoff job;
static ql_front *front;
static ql_random stream;
static const ql_scored *members;

static void begin(const char *goals, const char *search) {
    assert_ok(tradeoff_start(&job, goals, search));
    assert_ok(ql_front_new(job.method, &front));
    ql_random_start(&stream, 1, 0, 0, QL_RANDOM_MAKE);
}

static void end(void) {
    ql_front_free(front);
    tradeoff_end(&job);
}

static size_t offer(const ql_scored *candidate) {
    assert_ok(ql_front_add(front, candidate, 1));
    return ql_front_members(front, &members);
}

static void assert_near(double actual, double expected, double share) {
    if (!(fabs(actual - expected) <= share * fabs(expected)))
        fail_msg("%.17g is not within %g of %.17g", actual, share, expected);
}

/* By inclusion and exclusion over the members from `first` on, within the box that `depths` spans. */
static double union_volume(size_t first, size_t count, const double *depths) {
    double sum = 0;
    for (size_t member = first; member < count; member++) {
        double inner[MOST_VALUES] = {0}, box = 1;
        for (size_t i = 0; i < job.problem.objective_count; i++) {
            double depth = ql_front_reference(front)[i] - members[member].values[i];
            inner[i] =
                fmax(0, fmin(depths ? depths[i] : INFINITY, job.objectives[i].maximize ? -depth : depth));
            box *= inner[i];
        }
        sum += box > 0 ? box - union_volume(member + 1, count, inner) : 0;
    }
    return sum;
}

static void it_holds_exactly_the_undominated_with_their_equals(void **state) {
    (void)state;
    static const char *const goals[] = {"--", "+-c", "-+-", "--++cc", "-------"};
    for (size_t kind = 0; kind < sizeof goals / sizeof *goals; kind++) {
        begin(goals[kind], "");
        for (int i = 0; i < 400; i++)
            offer(tradeoff_random_candidate(&job, &stream, i < 200 && kind % 2 ? 0 : 6));
        assert_ok(ql_front_add(front, job.candidates, job.count));
        size_t count = ql_front_members(front, &members), expected = 0;
        for (size_t i = 0; i < job.count; i++) {
            bool dominated = false, held = false;
            for (size_t other = 0; other < job.count; other++)
                dominated |= tradeoff_dominates(&job, &job.candidates[other], &job.candidates[i]);
            for (size_t member = 0; member < count; member++)
                held |= members[member].id == i;
            assert_int_equal(held, !dominated);
            expected += held;
        }
        assert_int_equal(count, expected);
        for (size_t i = 1; i < count; i++)
            assert_true(
                (members[i].values[0] - members[i - 1].values[0]) * (goals[kind][0] == '+' ? -1 : 1) >= 0);
        end();
    }
}

static void the_least_violating_stands_alone_until_one_is_feasible(void **state) {
    (void)state;
    begin("--c", "");
    assert_int_equal(offer(tradeoff_candidate(&job, NULL)), 0);
    assert_int_equal(offer(&(ql_scored){0}), 0);
    offer(CANDIDATE(&job, 1, 1, 5));
    offer(CANDIDATE(&job, 9, 9, 2));
    assert_true(ql_front_has_advanced(front));
    assert_true(ql_front_hypervolume(front) == 0);
    assert_int_equal(offer(CANDIDATE(&job, 0, 0, 3)), 1);
    assert_false(ql_front_has_advanced(front));
    assert_int_equal(members[0].id, 2);
    assert_null(ql_front_reference(front));
    offer(CANDIDATE(&job, 20, 20, 0));
    assert_int_equal(offer(CANDIDATE(&job, 0, 0, 1e-300)), 1);
    assert_int_equal(members[0].id, 4);
    assert_true(ql_front_hypervolume(front) > 0);
    end();
}

static void a_given_reference_point_has_the_users_signs(void **state) {
    (void)state;
    begin("-+", "reference: {b: 1, a: 10}");
    offer(CANDIDATE(&job, 2, 3));
    offer(CANDIDATE(&job, 6, 5));
    assert_int_equal(offer(CANDIDATE(&job, 12, 50)), 3);
    assert_true(ql_front_hypervolume(front) == 8 * 2 + 4 * 2);
    assert_true(ql_front_reference(front)[0] == 10 && ql_front_reference(front)[1] == 1);
    end();
}

static void otherwise_it_moves_only_to_stay_beyond_the_front(void **state) {
    (void)state;
    begin("-+", "");
    offer(CANDIDATE(&job, 1e9, -1e9));
    offer(CANDIDATE(&job, 2, 4));
    offer(CANDIDATE(&job, 6, 6));
    ql_front_hypervolume(front);
    assert_true(ql_front_reference(front)[0] == 8 && ql_front_reference(front)[1] == 3);
    offer(CANDIDATE(&job, 7, 7));
    offer(CANDIDATE(&job, 0, 2));
    ql_front_hypervolume(front);
    assert_true(ql_front_reference(front)[0] == 8 && ql_front_reference(front)[1] == -0.5);
    end();
}

/* The volume is recomputed here, so a fall cannot hide behind the largest value so far. */
static void a_full_front_never_loses_volume(void **state) {
    (void)state;
    static const char *const cases[][2] = {{"-+", "front_size: 7"},
                                           {"--", "front_size: 2, reference: [0.9, 0.9]"},
                                           {"-+-", "front_size: 8"},
                                           {"---", "front_size: 6, reference: [0.9, 0.8, 2]"}};
    for (size_t kind = 0; kind < sizeof cases / sizeof *cases; kind++) {
        begin(cases[kind][0], cases[kind][1]);
        size_t count = 0;
        for (int i = 0; i < 600; i++) {
            const ql_scored *candidate = tradeoff_random_candidate(&job, &stream, 0);
            count = offer(i % 5 ? candidate : tradeoff_candidate(&job, job.values[job.count / 2]));
            assert_true(count <= (size_t)job.method->front_size);
            double volume = ql_front_hypervolume(front);
            assert_near(volume, union_volume(0, count, NULL), 1e-11);
        }
        assert_int_equal(count, job.method->front_size);
        end();
    }
}

static void volumes_are_exact_where_many_values_are_equal(void **state) {
    (void)state;
    begin("---", "reference: [7, 6, 5], front_size: 9");
    for (int i = 0; i < 200; i++) {
        double a = ql_random_below(&stream, 5), b = ql_random_below(&stream, 5);
        size_t count = offer(CANDIDATE(&job, a, b, 7 - a - b + ql_random_below(&stream, 2)));
        double volume = ql_front_hypervolume(front);
        assert_true(volume == union_volume(0, count, NULL));
    }
    end();
}

static void equals_leave_a_full_front_first(void **state) {
    (void)state;
    begin("--", "front_size: 3");
    for (int i = 0; i < 5; i++)
        offer(CANDIDATE(&job, 1, 1));
    offer(CANDIDATE(&job, 0, 2));
    assert_int_equal(offer(CANDIDATE(&job, 1.001, 0.999)), 3);
    assert_true(members[0].values[0] == 0 && members[1].values[0] == 1 && members[2].values[0] == 1.001);
    end();
}

static void a_front_that_spreads_is_kept_evenly(void **state) {
    (void)state;
    static const char *const goals[] = {"--", "---", "-----"};
    for (size_t kind = 0; kind < sizeof goals / sizeof *goals; kind++) {
        begin(goals[kind], "front_size: 21");
        for (int i = 0; i <= 1000; i++) {
            double along = (2 * ql_random_uniform(&stream) - 1) * fmin(2 * i, 1000);
            offer(CANDIDATE(&job, along, -along, 1, 1, 1));
            if (i % 100 == 0)
                ql_front_hypervolume(front);
        }
        assert_int_equal(ql_front_members(front, &members), 21);
        assert_true(members[0].values[0] < -850 && members[20].values[0] > 850);
        for (size_t i = 1; i < 21; i++)
            assert_in_range(members[i].values[0] - members[i - 1].values[0], 40, 170);
        end();
    }
}

static void more_objectives_are_estimated_closely(void **state) {
    (void)state;
    static const char *const goals[] = {"-+--", "---+--", "--------"};
    for (size_t kind = 0; kind < sizeof goals / sizeof *goals; kind++) {
        begin(goals[kind], "");
        size_t count = 0;
        for (int i = 0; i < 14; i++) {
            count = offer(tradeoff_random_candidate(&job, &stream, 0));
            ql_front_hypervolume(front);
        }
        assert_near(ql_front_hypervolume(front), union_volume(0, count, NULL), 0.04);
        assert_true(ql_front_is_estimated(front));
        end();
    }
}

static void a_huge_penalty_hides_no_gain(void **state) {
    (void)state;
    static const double penalties[] = {1e6, 1e30, DBL_MAX};
    for (size_t i = 0; i < 6; i++) {
        begin("--", "");
        offer(CANDIDATE(&job, 0, penalties[i / 2]));
        /* Every other time, the reference point is first placed by the penalty alone. */
        if (i % 2)
            assert_true(ql_front_hypervolume(front) >= 0 && ql_front_reference(front)[1] > 1e5);
        offer(CANDIDATE(&job, 1, 3));
        offer(CANDIDATE(&job, 3, 1));
        assert_near(ql_front_hypervolume(front), 3.5 + 1.5 * 2, 1e-12);
        assert_int_equal(offer(CANDIDATE(&job, 2, 2)), 4);
        assert_near(ql_front_hypervolume(front), 3.5 + 1.5 * 2 + 1, 1e-12);
        end();
    }
}

static void extreme_values_do_no_harm(void **state) {
    (void)state;
    static const double extremes[] = {-DBL_MAX, -1e300, -1, -0.0, 0, 5e-324, 1e-300, 1, 1e300, DBL_MAX};
    static const char *const goals[] = {"-+", "-+-", "-+-+"};
    for (size_t kind = 0; kind < sizeof goals / sizeof *goals; kind++) {
        begin(goals[kind], "front_size: 3");
        for (int i = 0; i < 200; i++) {
            double a = extremes[ql_random_below(&stream, 10)], b = extremes[ql_random_below(&stream, 10)];
            assert_in_range(offer(CANDIDATE(&job, a, a, b, b)), 1, 3);
            assert_true(ql_front_hypervolume(front) >= 0);
            ql_writer saved = {0};
            ql_front_save(front, &saved);
            ql_front_free(front);
            assert_ok(ql_front_new(job.method, &front));
            ql_reader in = ql_reader_of(saved.data, saved.size);
            assert_ok(ql_front_load(front, &in));
            ql_writer_free(&saved);
        }
        end();
    }
}

static ql_writer saved_form(const ql_front *which) {
    ql_writer out = {0};
    ql_front_save(which, &out);
    assert_ok(ql_writer_status(&out));
    return out;
}

static ql_status load(const ql_writer *saved, size_t size, ql_front **loaded) {
    ql_reader in = ql_reader_of(saved->data, size);
    assert_ok(ql_front_new(job.method, loaded));
    return ql_front_load(*loaded, &in);
}

static void a_copy_and_a_loaded_front_go_on_as_the_first(void **state) {
    (void)state;
    static const char *const goals[] = {"-+", "--+c", "-----"};
    for (size_t kind = 0; kind < sizeof goals / sizeof *goals; kind++) {
        begin(goals[kind], "front_size: 20");
        ql_front *moved;
        assert_ok(ql_front_copy(front, &moved));
        for (int i = 0; i < 300; i++) {
            const ql_scored *candidate = tradeoff_random_candidate(&job, &stream, 0);
            offer(candidate);
            assert_ok(ql_front_add(moved, candidate, 1));
            if (i % 7 == 0)
                assert_true(ql_front_hypervolume(moved) == ql_front_hypervolume(front));
            ql_writer ours = saved_form(front), theirs = saved_form(moved);
            assert_true(ours.size == theirs.size && memcmp(ours.data, theirs.data, ours.size) == 0);
            ql_front *old = moved;
            assert_ok(i % 2 ? load(&theirs, theirs.size, &moved) : ql_front_copy(old, &moved));
            ql_front_free(old);
            ql_writer_free(&ours);
            ql_writer_free(&theirs);
        }
        ql_front_free(moved);
        end();
    }
}

/* The checkpoint's checksum finds a changed value. What gets past the front's own checks must be safe. */
static void damaged_bytes_are_refused_or_harmless(void **state) {
    (void)state;
    begin("---c", "front_size: 5");
    for (int i = 0; i < 60; i++)
        offer(tradeoff_random_candidate(&job, &stream, 0));
    ql_front_hypervolume(front);
    ql_writer saved = saved_form(front);
    size_t refused = 0;
    for (size_t at = 0; at < saved.size; at++) {
        ql_front *loaded;
        assert_fails(load(&saved, at, &loaded), QL_INVALID, "the saved front");
        ql_front_free(loaded);
        saved.data[at] ^= 0xc0;
        if (load(&saved, saved.size, &loaded) == QL_OK) {
            assert_ok(ql_front_add(loaded, job.candidates, job.count));
            assert_true(ql_front_hypervolume(loaded) >= 0);
            assert_in_range(ql_front_members(loaded, &members), 1, 5);
        } else {
            refused++;
        }
        saved.data[at] ^= 0xc0;
        ql_front_free(loaded);
    }
    assert_true(refused > 30);
    ql_writer_free(&saved);
    end();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_holds_exactly_the_undominated_with_their_equals),
        cmocka_unit_test(the_least_violating_stands_alone_until_one_is_feasible),
        cmocka_unit_test(a_given_reference_point_has_the_users_signs),
        cmocka_unit_test(otherwise_it_moves_only_to_stay_beyond_the_front),
        cmocka_unit_test(a_full_front_never_loses_volume),
        cmocka_unit_test(volumes_are_exact_where_many_values_are_equal),
        cmocka_unit_test(equals_leave_a_full_front_first),
        cmocka_unit_test(a_front_that_spreads_is_kept_evenly),
        cmocka_unit_test(more_objectives_are_estimated_closely),
        cmocka_unit_test(a_huge_penalty_hides_no_gain),
        cmocka_unit_test(extreme_values_do_no_harm),
        cmocka_unit_test(a_copy_and_a_loaded_front_go_on_as_the_first),
        cmocka_unit_test(damaged_bytes_are_refused_or_harmless),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
