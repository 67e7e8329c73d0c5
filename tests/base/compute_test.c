#include "support/property.h"

#include <quadlink/internal/compute.h>
#include <quadlink/internal/error.h>

typedef struct {
    size_t grain, covered;
} coverage;

static void cover(size_t begin, size_t end, void *arg) {
    coverage *so_far = arg;
    assert_int_equal(begin, so_far->covered);
    assert_in_range(end - begin, 1, so_far->grain);
    so_far->covered = end;
}

static void count_call(void *calls) {
    ++*(int *)calls;
}

static void without_a_runtime_the_chunks_cover_the_range_once(dice *rolls) {
    size_t count = (size_t)roll_size(rolls, 0, 500);
    coverage so_far = {.grain = roll_one_in(rolls, 10) ? SIZE_MAX : (size_t)roll_size(rolls, 1, 600)};
    assert_ok(ql_compute_in_parallel(count, so_far.grain, cover, &so_far));
    assert_int_equal(so_far.covered, count);
}

static void without_a_runtime_a_long_call_runs_in_the_caller(void **state) {
    (void)state;
    int calls = 0;
    ql_compute_pace();
    assert_ok(ql_compute_on_own_thread(count_call, &calls));
    assert_int_equal(calls, 1);
}

static int paces;

static bool count_pace(void) {
    paces++;
    return true;
}

static ql_status do_first_chunk(size_t count, size_t grain, ql_compute_body *body, void *arg) {
    body(0, grain, arg);
    return ql_fail(QL_CANCELLED, "cancelled with %zu left", count - grain);
}

static ql_status call_twice(void (*call)(void *), void *arg) {
    call(arg);
    call(arg);
    return ql_fail(QL_SYSTEM, "no thread");
}

static void a_runtime_takes_over_every_call_and_its_status_comes_back(void **state) {
    (void)state;
    static const ql_compute_calls runtime = {count_pace, do_first_chunk, call_twice};
    ql_compute_use(&runtime);
    ql_compute_pace();
    assert_int_equal(paces, 1);
    coverage so_far = {.grain = 3};
    assert_fails(ql_compute_in_parallel(10, 3, cover, &so_far), QL_CANCELLED, "with 7 left");
    assert_int_equal(so_far.covered, 3);
    int calls = 0;
    assert_fails(ql_compute_on_own_thread(count_call, &calls), QL_SYSTEM, "no thread");
    assert_int_equal(calls, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        property_test(without_a_runtime_the_chunks_cover_the_range_once, 500),
        cmocka_unit_test(without_a_runtime_a_long_call_runs_in_the_caller),
        /* Last, since a runtime's calls stay in use for ever. */
        cmocka_unit_test(a_runtime_takes_over_every_call_and_its_status_comes_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
