/* The parallel loop: its schedules and its sums. */
#include "scenario.h"

#include <quadlink/internal/pace.h>

#include <sched.h>
#include <stdatomic.h>

enum { ITEMS = 1003, WIDTH = 19, TERMS = 50021 };
#define SCHEDULES 3

typedef struct {
    size_t grain;
    int visits[ITEMS];
} tally;

static void visit(size_t begin, size_t end, void *arg) {
    tally *counts = arg;
    expect(begin < end && end <= ITEMS);
    expect(!counts->grain || (begin % counts->grain == 0 && (end - begin == counts->grain || end == ITEMS)));
    for (size_t i = begin; i < end; i++)
        counts->visits[i]++;
}

static void every_schedule_covers_each_item_once(void *unused) {
    (void)unused;
    const size_t grains[] = {0, 1, 17, 400, ITEMS, SIZE_MAX};
    for (size_t i = 0; i < sizeof grains / sizeof *grains; i++) {
        tally counts = {.grain = grains[i]};
        expect_ok(ql_parallel_for(0, grains[i], visit, &counts));
        expect_ok(ql_parallel_for(ITEMS, grains[i], visit, &counts));
        for (ql_loop_schedule schedule = 0; schedule < SCHEDULES; schedule++)
            expect_ok(ql_parallel_for_scheduled(ITEMS, grains[i], schedule, visit, &counts));
        for (size_t item = 0; item < ITEMS; item++)
            expect(counts.visits[item] == 1 + SCHEDULES);
    }
}

typedef struct {
    atomic_int arrived;
    size_t firsts[3]; /* the chunk with which each thread began */
} meeting;

static void meet_the_other_threads(size_t begin, size_t end, void *arg) {
    (void)end;
    meeting *met = arg;
    int place = met->arrived++;
    if (place < 3)
        met->firsts[place] = begin;
    while (met->arrived < 3)
        sched_yield();
}

static void three_threads_begin_where_the_schedule_says(void *unused) {
    (void)unused;
    const size_t starts[SCHEDULES][3] = {[QL_SCHEDULE_DYNAMIC] = {0, 1, 2},
                                         [QL_SCHEDULE_STATIC] = {0, 21, 42},
                                         [QL_SCHEDULE_GUIDED] = {0, 11, 20}};
    for (ql_loop_schedule schedule = 0; schedule < SCHEDULES; schedule++) {
        meeting met = {0};
        expect_ok(ql_parallel_for_scheduled(62, 1, schedule, meet_the_other_threads, &met));
        expect(met.arrived == 62);
        for (size_t i = 0; i < 3; i++) {
            size_t start = starts[schedule][i];
            expect(met.firsts[0] == start || met.firsts[1] == start || met.firsts[2] == start);
        }
    }
}

static void pace_once(size_t begin, size_t end, void *unused) {
    (void)begin, (void)end, (void)unused;
    ql_pace();
}

static void loop_for_ever(void *schedule) {
    expect_status(ql_parallel_for_scheduled(SIZE_MAX, 1, *(ql_loop_schedule *)schedule, pace_once, NULL),
                  QL_CANCELLED);
}

static void every_schedule_can_be_cancelled(void *unused) {
    (void)unused;
    for (ql_loop_schedule schedule = 0; schedule < SCHEDULES; schedule++) {
        ql_group *group = start("loop", loop_for_ever, &schedule);
        expect_ok(ql_sleep(2 * QL_MILLISECOND));
        ql_group_free(group);
    }
}

/* The first sum is exact in any order, and the last is not. */
static void add_terms(size_t begin, size_t end, double *sums, void *unused) {
    (void)unused;
    expect((uintptr_t)sums % 128 == 0 && sums[0] == 0 && sums[WIDTH - 1] == 0 && begin % 7 == 0);
    for (size_t i = begin; i < end; i++) {
        sums[0] += (double)i;
        sums[WIDTH - 1] += (i % 3 ? 1e9 : -2e9) / (double)(i + 1);
    }
}

static void sum_by_every_schedule(void *expected) {
    for (ql_loop_schedule schedule = 0; schedule < SCHEDULES; schedule++) {
        double totals[WIDTH];
        expect_ok(ql_parallel_sum(TERMS, 7, schedule, add_terms, NULL, totals, WIDTH));
        for (size_t i = 0; i < WIDTH; i++)
            expect(totals[i] == ((double *)expected)[i]);
    }
}

static void sums_have_the_same_bits_on_any_threads(void **state) {
    (void)state;
    double totals[WIDTH] = {1};
    assert_ok(ql_parallel_sum(0, 0, QL_SCHEDULE_STATIC, add_terms, NULL, totals, WIDTH));
    assert_true(totals[0] == 0);
    assert_ok(ql_parallel_sum(TERMS, 7, QL_SCHEDULE_STATIC, add_terms, NULL, totals, WIDTH));
    assert_true(totals[0] == TERMS * (TERMS - 1.0) / 2);
    run_everywhere(sum_by_every_schedule, totals);
    run_with(sum_by_every_schedule, totals, (ql_settings){.threads = 7});
}

static void misuse_is_refused(void **state) {
    (void)state;
    double total = 5;
    assert_fails(ql_parallel_for_scheduled(9, 1, SCHEDULES, pace_once, NULL), QL_MISUSE, "not a schedule");
    assert_fails(ql_parallel_sum(9, 1, SCHEDULES, add_terms, NULL, &total, 1), QL_MISUSE, "not a schedule");
    assert_fails(ql_parallel_sum(9, 1, QL_SCHEDULE_STATIC, add_terms, NULL, NULL, 1), QL_MISUSE, "NULL");
    assert_fails(ql_parallel_sum(9, 1, QL_SCHEDULE_STATIC, add_terms, NULL, &total, 0), QL_MISUSE, "0 sums");
    assert_true(total == 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        everywhere(every_schedule_covers_each_item_once),
        on_threads(3, three_threads_begin_where_the_schedule_says),
        on_threads(3, every_schedule_can_be_cancelled),
        cmocka_unit_test(sums_have_the_same_bits_on_any_threads),
        cmocka_unit_test(misuse_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
