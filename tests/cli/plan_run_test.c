/* quadlink plan on a run's folder, and the keys that describe a run. */
#include "evaluations.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void assert_near(const char *folder, const char *path, double expected, double share) {
    double actual = result_number(folder, path);
    if (fabs(actual - expected) > share * expected)
        fail_msg("%s: %s is %.12g, not %.12g", folder, path, actual, expected);
}

static void assert_plan_has(const char *folder, const char *text) {
    char path[64];
    snprintf(path, sizeof path, "%s/plan.yaml", folder);
    char *plan = read_text_file(path);
    assert_contains(plan, text);
    free(plan);
}

static void write_job(const char *command) {
    char text[256];
    snprintf(text, sizeof text,
             "parameters: {x: {real: [0, 1]}}\nfitness: {command: '%s', cores: 2}\nstop: {evaluations: "
             "12}\ntopology: tree:3\n",
             command);
    write_text_file("j.yaml", text);
}

static void a_run_gives_a_plan_that_repeats_its_forecast(void **state) {
    (void)state;
    write_job("echo RESULT $QL_PARAM_x");
    quadlink("run", "j.yaml", "--out=r", "--seed=1", "--parallel=3");
    const char *out = quadlink("plan", "r/", "--cores=200", "--set=repeats=5", "--out=a")->out;
    assert_ptr_equal(strstr(out, "Forecast: "), out);
    assert_contains(out, "for 12 trials on 200 cores");
    assert_contains(out, "The limit is the number of trials at once (search.parallel), and not the cores");
    assert_contains(out, "hosts 34");
    assert_near("a", "run.seconds", result_number("r", "seconds"), 1e-5);
    assert_near("a", "run.processors", 6, 0);
    assert_plan_has("a", "window: auto");
    assert_int_equal(rename("r", "moved"), 0);
    quadlink("plan", "a/plan.yaml", "--out=b");
    shell("cmp a/result.json b/result.json");

    /* With times of its own: four rounds of three trials, on two cores each. */
    quadlink("plan", "moved", "--set=steps.evaluation.time=20s", "--set=repeats=1", "--minimum", "--out=c");
    assert_near("c", "forecast_s", 40, 0);
    assert_near("c", "steady_state.processors", 6, 0);

    shell("rm moved/result.json && sed -i 's/evaluations: 12/evaluations: 30/' moved/job.yaml && printf half "
          ">>moved/journal");
    out = quadlink("plan", "moved", "--set=repeats=1", "--out=d")->out;
    assert_contains(out, "for 30 trials on 6 cores");
    assert_contains(out, "has so far taken");
}

static void each_kind_of_search_releases_trials_in_its_own_way(void **state) {
    (void)state;
    write_job("echo RESULT $QL_PARAM_x; [ $QL_ID != 5 ]");
    quadlink("run", "j.yaml", "--out=r", "--set=search={method: de, population: 4, seed: 1}");
    quadlink("plan", "r", "--set=repeats=1", "--out=a");
    assert_result_text("a", "selection", "generational");
    assert_plan_has("a", "population: 4\n");
    assert_plan_has("a", "ends_early: 0.0833333\n");

    quadlink("run", "j.yaml", "--out=t", "--set=search={method: ga, model: steady-state, seed: 1}");
    quadlink("plan", "t", "--set=repeats=1", "--out=c");
    assert_plan_has("c", "population: all\noffspring: 12\n");

    quadlink("run", "j.yaml", "--out=s", "--set=search={method: sobol, seed: 1}");
    quadlink("plan", "s", "--set=repeats=1", "--set=steps.1.time=20s", "--set=steps.1.ends_early=0",
             "--vary=processors=6,12,24", "--out=b");
    assert_near("b", "rows.0.forecast_s", 40, 0);
    assert_near("b", "rows.1.forecast_s", 20, 0);
    assert_result_text("b", "rows.1.limit", "processors");
    assert_result_text("b", "rows.2.limit", "offspring");
}

static void what_has_no_times_is_refused(void **state) {
    (void)state;
    shell("mkdir r");
    assert_contains(quadlink_exits(2, "plan", "r")->err, "give a run's folder, or a plan's file");
    write_text_file("r/job.yaml", "fitness: {steps: [{name: mesh, command: x}]}\n");
    assert_contains(quadlink_exits(2, "plan", "r")->err, "has no journal");
    write_text_file("r/journal", "");
    assert_contains(quadlink_exits(2, "plan", "r")->err, "no trial has finished the step \"mesh\"");
    assert_false(file_exists("runs"));
}

static void a_step_stays_within_one_host_and_its_gpus(void **state) {
    (void)state;
    write_text_file("p.yaml", "{population: 12, offspring: 12, repeats: 1, scheduler: run, hosts: [{cores: "
                              "6, gpus: 1, count: 2}], steps: [{time: 40s, parallel: 4}]}");
    quadlink("plan", "p.yaml", "--minimum", "--out=a");
    assert_near("a", "generational.mean_s", 60, 0);
    assert_near("a", "generational.processors", 11 * 6 + 4, 0);
    quadlink("plan", "p.yaml", "--set=steps.1.gpus=1", "--set=steps.1.parallel=1", "--cores=18", "--out=b");
    assert_near("b", "generational.mean_s", 160, 0);
    assert_contains(quadlink_exits(2, "plan", "p.yaml", "--set=steps.1.gpus=2")->err, "none has so many");
    assert_contains(quadlink_exits(2, "plan", "p.yaml", "--set=hosts=[{gpus: 1}]")->err,
                    "a host needs \"cores\"");
}

/* A window of 1 allows no overlap, so the time is the sum of all that ran. */
static void a_window_holds_trials_back_and_early_endings_skip_steps(void **state) {
    (void)state;
    write_text_file("p.yaml",
                    "{population: 4, offspring: 400, processors: 4, window: 1, repeats: 10, seed: 1, steps: "
                    "[{time: {measured: [5s, 15s]}, ends_early: 0.5, early_time: 2s}, {time: 20s}]}");
    quadlink("plan", "p.yaml", "--out=a");
    assert_near("a", "steady_state.mean_s", 400 * (2 + 10 + 20) / 2.0, 0.04);
    assert_near("a", "steady_state.utilization", 0.25, 1e-9);
}

/* With 8 cores throughout, 8 trials take 3 s. */
static void steps_with_their_own_cores_are_twice_as_fast(void **state) {
    (void)state;
    write_text_file("p.yaml", "{population: 1, offspring: 128, window: auto, repeats: 3, seed: 1, scheduler: "
                              "run, hosts: {cores: 16, count: 4}, steps: [{time: {normal: [1s, 10ms]}}, "
                              "{time: {normal: [8s, 80ms]}, parallel: 8}, {time: {normal: [1s, 10ms]}}]}");
    quadlink("plan", "p.yaml", "--vary=population=24,32,64", "--out=a");
    assert_true(result_number("a", "rows.0.steady_state.mean_s") < 24);
    assert_true(result_number("a", "rows.1.steady_state.mean_s") < 24);
    assert_true(result_number("a", "rows.2.steady_state.mean_s") < 21);
    assert_true(result_number("a", "rows.2.generational.mean_s") < 21);
}

int main(void) {
#ifdef __SANITIZE_THREAD__
    puts("skipped: a plan runs on one thread, and ThreadSanitizer makes its many processes expensive");
    return 77;
#endif
    const struct CMUnitTest tests[] = {
        scratch_test(a_run_gives_a_plan_that_repeats_its_forecast),
        scratch_test(each_kind_of_search_releases_trials_in_its_own_way),
        scratch_test(what_has_no_times_is_refused),
        scratch_test(a_step_stays_within_one_host_and_its_gpus),
        scratch_test(a_window_holds_trials_back_and_early_endings_skip_steps),
        scratch_test(steps_with_their_own_cores_are_twice_as_fast),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
