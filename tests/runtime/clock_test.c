/* The virtual clock and its processors. */
#include "scenario.h"

#include <quadlink/internal/pace.h>
#include <quadlink/internal/processor.h>
#include <quadlink/internal/stopwatch.h>

#include <string.h>

static void sleep_for(void *duration) {
    ql_time expected = ql_after(*(ql_time *)duration);
    if (ql_sleep(*(ql_time *)duration) == QL_OK)
        expect(ql_now() == expected);
}

static void sleepers_wake_on_time_while_others_are_cancelled(void *unused) {
    (void)unused;
    ql_time durations[300];
    ql_group *kept = ql_group_new(), *dropped = ql_group_new();
    expect(ql_now() == 0 && ql_clock_is_virtual());
    for (int i = 0; i < 300; i++) {
        durations[i] = (i * 7919 % 300 + 1) * (3600 * QL_SECOND);
        expect_ok(ql_spawn(i % 3 == 1 ? dropped : kept, "sleeper", sleep_for, &durations[i]));
    }
    expect_ok(ql_sleep(QL_SECOND));
    ql_group_free(dropped);
    finish(kept);
    expect(ql_now() >= 299 * (3600 * QL_SECOND) && ql_after(QL_FOREVER) == QL_FOREVER);
}

static void charge_a_second(void *unused) {
    (void)unused;
    ql_time before = ql_work_clock();
    expect_ok(ql_charge(QL_SECOND));
    expect(ql_work_clock() - before == QL_SECOND);
}

static ql_time time_of_three_charges(void) {
    ql_time before = ql_now();
    ql_group *group = ql_group_new();
    for (int i = 0; i < 3; i++)
        expect_ok(ql_spawn(group, "worker", charge_a_second, NULL));
    finish(group);
    return ql_now() - before;
}

static void charge_too_long(void *unused) {
    (void)unused;
    expect_status(ql_charge(3600 * QL_SECOND), QL_CANCELLED);
}

static void processes_on_one_processor_take_turns(void *unused) {
    (void)unused;
    ql_processor *processor = ql_processor_new();
    expect(time_of_three_charges() == QL_SECOND);
    ql_processor_enter(processor);
    expect(time_of_three_charges() == 3 * QL_SECOND);

    ql_group *hog = start("hog", charge_too_long, NULL);
    expect_ok(ql_sleep(QL_SECOND));
    ql_group_free(hog);
    expect(time_of_three_charges() == 3 * QL_SECOND);
    ql_processor_enter(NULL);
    ql_processor_free(processor);
}

static void charge_twice(void *unused) {
    (void)unused;
    expect_ok(ql_charge(QL_SECOND));
    expect_ok(ql_charge(QL_SECOND));
}

static void a_blocking_call_can_charge(void *unused) {
    expect_ok(ql_blocking(charge_twice, unused));
    expect(ql_now() == 2 * QL_SECOND);
}

/* It would never end if the charge were slept. */
static void charging_is_free_on_the_real_clock(void *unused) {
    (void)unused;
    expect(!ql_clock_is_virtual());
    expect_ok(ql_charge(QL_FOREVER));
}

static char *trace_end;

static void sign_thrice(void *letter) {
    for (int i = 0; i < 3; i++) {
        *trace_end++ = *(char *)letter;
        expect_ok(ql_sleep(QL_SECOND));
    }
}

static void sign_in_parallel(void *trace) {
    static char letters[] = "abcde";
    trace_end = trace;
    ql_group *group = ql_group_new();
    for (char *letter = letters; *letter; letter++)
        expect_ok(ql_spawn(group, "signer", sign_thrice, letter));
    finish(group);
}

static void the_seed_decides_the_order(void **state) {
    (void)state;
    char traces[3][16] = {""};
    const uint64_t seeds[] = {1, 1, 2};
    for (size_t i = 0; i < 3; i++)
        run_with(sign_in_parallel, traces[i], (ql_settings){.virtual_clock = true, .seed = seeds[i]});
    assert_int_equal(strlen(traces[0]), 15);
    assert_string_equal(traces[0], traces[1]);
    assert_string_not_equal(traces[0], traces[2]);
}

/* To the stopwatch, this is the same as having been stopped for an hour since the last reading. */
static void set_back_an_hour(ql_stopwatch *watch) {
    watch->read_at -= 3600 * QL_SECOND;
    watch->behind -= 3600 * QL_SECOND;
}

static void a_stopwatch_leaves_out_a_suspension(void *unused) {
    (void)unused;
    ql_stopwatch watch = ql_stopwatch_start();
    expect(ql_stopwatch_next(&watch, QL_SECOND) == watch.read_at + QL_STOPWATCH_STEP);
    expect(ql_stopwatch_next(&watch, QL_MILLISECOND) == watch.read_at + QL_MILLISECOND);
    expect(ql_stopwatch_next(&watch, QL_FOREVER) == QL_FOREVER);
    set_back_an_hour(&watch);
    ql_time reading = ql_stopwatch_read(&watch);
    expect(reading > 0 && reading < QL_STOPWATCH_STEP);
    expect(ql_stopwatch_next(&watch, reading + QL_MILLISECOND) == watch.read_at + QL_MILLISECOND);
    expect_ok(ql_sleep(QL_MILLISECOND));
    expect(ql_stopwatch_read(&watch) >= reading + QL_MILLISECOND);
}

static void a_stopwatch_counts_all_virtual_time(void *unused) {
    (void)unused;
    expect_ok(ql_sleep(QL_SECOND));
    ql_stopwatch watch = ql_stopwatch_start(), real = {0};
    ql_time real_reading = ql_stopwatch_read(&real);
    expect_ok(ql_sleep_until(ql_stopwatch_next(&watch, 3600 * QL_SECOND)));
    expect(ql_stopwatch_read(&watch) == 3600 * QL_SECOND);
    expect(ql_stopwatch_read(&real) - real_reading <= 2 * QL_STOPWATCH_STEP);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        on_virtual_clock(sleepers_wake_on_time_while_others_are_cancelled),
        on_virtual_clock(processes_on_one_processor_take_turns),
        on_virtual_clock(a_blocking_call_can_charge),
        on_threads(1, charging_is_free_on_the_real_clock),
        on_threads(1, a_stopwatch_leaves_out_a_suspension),
        on_virtual_clock(a_stopwatch_counts_all_virtual_time),
        cmocka_unit_test(the_seed_decides_the_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
