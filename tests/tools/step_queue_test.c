/* The schedulers of plans. */
#include "support/testing.h"

#include "plan/queue.h"

#include <stdlib.h>

/* The individual whose step starts, or -1. */
static int next(ql_step_queue *queue, ql_time now) {
    uint32_t individual;
    return ql_step_queue_start(queue, now, &individual) ? (int)individual : -1;
}

/* Of ten processors, six are taken until 100, and the oldest waiting step needs nine. */
static ql_step_queue *blocked_queue(bool backfill) {
    ql_step_queue *queue = ql_step_queue_new(6, 10, backfill);
    ql_step_queue_add(queue, 0, 6, 100);
    assert_int_equal(next(queue, 0), 0);
    ql_step_queue_add(queue, 1, 9, 50);
    ql_step_queue_add(queue, 2, 2, 101);
    ql_step_queue_add(queue, 3, 2, 100);
    ql_step_queue_add(queue, 4, 1, 500);
    ql_step_queue_add(queue, 5, 1, 500);
    return queue;
}

static void under_fifo_nothing_passes(void **state) {
    (void)state;
    ql_step_queue *queue = blocked_queue(false);
    assert_int_equal(next(queue, 0), -1);
    ql_step_queue_finish(queue, 0);
    assert_int_equal(next(queue, 100), 1);
    assert_int_equal(next(queue, 100), -1);
    ql_step_queue_free(queue);
}

static void backfill_uses_the_gap_and_the_spare_processors(void **state) {
    (void)state;
    ql_step_queue *queue = blocked_queue(true);
    assert_int_equal(next(queue, 0), 3);
    assert_int_equal(next(queue, 0), 4);
    assert_int_equal(next(queue, 0), -1);
    ql_step_queue_finish(queue, 4);
    assert_int_equal(next(queue, 60), 5);
    ql_step_queue_finish(queue, 0);
    ql_step_queue_finish(queue, 3);
    assert_int_equal(next(queue, 100), 1);
    ql_step_queue_free(queue);
}

/* Narrow steps keep coming, and each takes up to ten times what was expected. */
static void steps_that_overrun_do_not_starve_a_wide_one(void **state) {
    (void)state;
    enum { NARROW = 200, WIDE = NARROW, EXPECTED = 10, LONGEST = 100 };
    ql_step_queue *queue = ql_step_queue_new(NARROW + 1, 100, true);
    ql_time stops[NARROW] = {0}, now = 0;
    unsigned seed = 1;
    int passed = 0;
    for (uint32_t i = 0; i < NARROW; i++) {
        if (i == 100)
            ql_step_queue_add(queue, WIDE, 60, EXPECTED);
        ql_step_queue_add(queue, i, 1, EXPECTED);
    }
    for (int started = -1; started != WIDE; now++) {
        assert_in_range(now, 0, EXPECTED + LONGEST);
        for (uint32_t i = 0; i < NARROW; i++)
            if (now && stops[i] == now) {
                ql_step_queue_finish(queue, i);
                ql_step_queue_add(queue, i, 1, EXPECTED);
            }
        while ((started = next(queue, now)) >= 0 && started != WIDE) {
            stops[started] = now + 1 + rand_r(&seed) % LONGEST;
            passed += now > 0;
        }
    }
    assert_true(passed > 0);
    ql_step_queue_free(queue);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(under_fifo_nothing_passes),
        cmocka_unit_test(backfill_uses_the_gap_and_the_spare_processors),
        cmocka_unit_test(steps_that_overrun_do_not_starve_a_wide_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
