/* quadlink plan. */
#include "evaluations.h"

#include <quadlink/internal/units.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PEPTIDE EXAMPLE("plans/peptide.yaml")

static void write_plan(int population, int offspring, int processors, const char *steps) {
    char text[512];
    snprintf(text, sizeof text, "population: %d\noffspring: %d\nprocessors: %d\nseed: 1\nsteps:\n%s\n",
             population, offspring, processors, steps);
    write_text_file("p.yaml", text);
}

static void assert_near(const char *folder, const char *path, double expected, double share) {
    double actual = result_number(folder, path);
    if (fabs(actual - expected) > share * expected)
        fail_msg("%s: %s is %.12g, not %.12g", folder, path, actual, expected);
}

static void assert_file(const char *path, const char *expected) {
    char *text = read_text_file(path);
    assert_string_equal(text, expected);
    free(text);
}

static void a_generation_waits_for_the_slowest_of_eight(void **state) {
    (void)state;
    write_plan(8, 80, 8, "- {time: {normal: [100s, 20s]}}");
    const char *out = quadlink("plan", "p.yaml", "--set", "repeats=1000", "--json", "--out", "a")->out;
    assert_file("a/result.json", out);
    assert_near("a", "generational.mean_s", 1285, 0.01);
    assert_near("a", "steady_state.mean_s", 1051, 0.01);
    assert_near("a", "speedup", 1285.0 / 1051, 0.01);
    /* The greatest of eight standard normal numbers has a variance of 0.3729. */
    assert_near("a", "generational.sd_s", 20 * sqrt(10 * 0.3729), 0.07);
    assert_near("a", "generational.utilization", 1000.0 / 1285, 0.01);
    assert_near("a", "generational.idle_to_active", 0.285, 0.02);
}

static double row_figure(int row, const char *model, const char *name) {
    char path[64];
    snprintf(path, sizeof path, "rows.%d.%s.%s", row, model, name);
    return result_number("a", path);
}

static void assert_manual_has_row(int row) {
    char line[160], *manual = read_text_file(SOURCE_FOLDER "/docs/plans.md");
    snprintf(line, sizeof line, "| %.0f | %s | %.2f | %s | %.2f |", row_figure(row, "values", "processors"),
             ql_figure_duration(row_figure(row, "generational", "mean_s")).text,
             row_figure(row, "generational", "idle_to_active"),
             ql_figure_duration(row_figure(row, "steady_state", "mean_s")).text,
             row_figure(row, "steady_state", "idle_to_active"));
    assert_contains(manual, line);
    free(manual);
}

static void more_processors_help_only_once_the_long_step_is_wide(void **state) {
    (void)state;
    enum { NARROW_76, NARROW_128, WIDE_76, WIDE_128 };
    const char *out = quadlink("plan", PEPTIDE, "--vary", "steps.simulate.parallel=4,20", "--vary",
                               "processors=76,128", "--out", "a")
                          ->out;
    assert_contains(out, "Case 2: steps.simulate.parallel=4, processors=128\n");
    for (int i = 0; i < 4; i++)
        assert_manual_has_row(i);
    for (const char *const *model = WORDS("generational", "steady_state"); *model; model++) {
        double time[4], idle[4];
        for (int i = 0; i < 4; i++) {
            time[i] = row_figure(i, *model, "mean_s");
            idle[i] = row_figure(i, *model, "idle_to_active");
        }
        assert_true(time[NARROW_128] == time[NARROW_76] && idle[NARROW_128] > idle[NARROW_76]);
        assert_true(time[WIDE_76] < 0.6 * time[NARROW_76] && time[WIDE_128] < 0.8 * time[WIDE_76]);
        assert_true(idle[WIDE_76] < idle[NARROW_76] / 2 && idle[WIDE_128] < idle[NARROW_128] / 2);
    }
    quadlink("plan", "a/case-4/plan.yaml", "--out", "b");
    shell("diff -r a/case-4/steady_state b/steady_state && [ $(ls b/generational | wc -l) = 128 ]");
    quadlink("plan", "a/case-4/plan.yaml", "--out", "c", "--seed", "2");
    assert_true(result_number("b", "speedup") != result_number("c", "speedup"));
}

static void the_logs_show_a_schedule_worked_out_by_hand(void **state) {
    (void)state;
    write_plan(2, 3, 3, "- {name: wide, time: 20s, parallel: 2}\n- {name: tail, time: 5s}");
    const char *out = quadlink("plan", "p.yaml")->out;
    assert_contains(out, "generational    40.0 s      0 s   40.0 s   40.0 s       62.5%        0.60\n");
    assert_contains(out, "█");
    assert_near("runs/p-1", "steady_state.mean_s", 35, 0);
    shell("cd runs/p-1/steady_state && tail -qn+2 *.csv | LC_ALL=C sort | uniq -c | tr -s ' ' >../../../all");
    assert_file("all", " 2 0,10,0,0,wide\n 1 10,15,0,0,tail\n 2 10,20,1,1,wide\n 1 20,25,1,1,tail\n"
                       " 2 20,30,0,2,wide\n 1 30,35,0,2,tail\n");
    shell("head -1 runs/p-1/generational/processor-2.csv | grep -qx start,stop,individual,mutation,step");
}

static void backfill_fills_gaps_and_no_processor_does_two_things(void **state) {
    (void)state;
    write_plan(12, 60, 10,
               "- {time: {lognormal: [1h, 20m]}}\n- {time: {uniform: [4h, 8h]}, parallel: 7}\n"
               "- {time: {normal: [20m, 5m]}, parallel: 2}");
    quadlink("plan", "p.yaml", "--vary", "scheduler=fifo,backfill", "--set", "repeats=20", "--out", "a");
    assert_result_text("a", "rows.1.value", "backfill");
    assert_true(row_figure(1, "steady_state", "mean_s") < 0.95 * row_figure(0, "steady_state", "mean_s"));
    shell("awk -F, 'FNR == 1 {free = 0; next} $1 < free || $2 <= $1 {bad = 1} {free = $2; rows++}"
          " END {exit bad || rows != 4 * 60 * 10}' a/case-*/*/*.csv");
}

static void each_distribution_has_its_mean_and_spread(void **state) {
    (void)state;
    write_plan(1, 50, 1, "- {time: 1s}");
    const char *err =
        quadlink("plan", "p.yaml", "--set", "repeats=400", "--out", "a", "--vary",
                 "steps.1.time={uniform: [10s, 70s]},{lognormal: [40s, 30s]},{normal: [0, 50s]}")
            ->err;
    assert_contains(err, "negative and drawn again");
    const double means[] = {40, 40, 50 * sqrt(2 / M_PI)};
    const double deviations[] = {60 / sqrt(12), 30, 50 * sqrt(1 - 2 / M_PI)};
    for (int i = 0; i < 3; i++) {
        assert_true(fabs(row_figure(i, "generational", "mean_s") / 50 / means[i] - 1) < 0.02);
        assert_true(fabs(row_figure(i, "generational", "sd_s") / sqrt(50) / deviations[i] - 1) < 0.12);
    }
}

static void the_minimum_is_the_first_count_within_one_percent(void **state) {
    (void)state;
    write_plan(6, 18, 30, "- {time: {normal: [10h, 2h]}}\n- {time: {normal: [5h, 1h]}, parallel: 5}");
    quadlink("plan", "p.yaml", "--set", "repeats=10", "--minimum", "--out", "least");
    char counts[128] = "processors=5";
    for (int count = 6; count <= 30; count++)
        snprintf(strchr(counts, '\0'), sizeof counts - strlen(counts), ",%d", count);
    quadlink("plan", "p.yaml", "--set", "repeats=10", "--vary", counts, "--out", "a");
    for (const char *const *model = WORDS("generational", "steady_state"); *model; model++) {
        int row = 0;
        while (row_figure(row, *model, "mean_s") > 1.01 * row_figure(25, *model, "mean_s"))
            row++;
        assert_in_range(row, 2, 23);
        char path[64];
        snprintf(path, sizeof path, "%s.processors", *model);
        assert_near("least", path, 5 + row, 0);
    }
}

static void null_removes_a_key(void **state) {
    (void)state;
    write_plan(1, 2, 4, "- {time: 8s, parallel: 4}\nrepeats: 1");
    quadlink("plan", "p.yaml", "--out", "wide");
    quadlink("plan", "p.yaml", "--set", "steps.1.parallel=null", "--set", "seed=null", "--out", "narrow");
    assert_near("narrow", "generational.mean_s", 4 * result_number("wide", "generational.mean_s"), 0);
    assert_contains(quadlink_exits(2, "plan", "p.yaml", "--set", "sed=null")->err,
                    "--set sed: the plan has no such key to remove");
}

static void names_stay_text(void **state) {
    (void)state;
    write_plan(
        1, 1, 1,
        "- {name: '=1+1,\"x\"', time: 1s}\n- {name: \"</script><b>\\e[2J\", time: {normal: [1s, 9s]}}");
    program *ran = quadlink("plan", "p.yaml", "--out", "a");
    assert_contains(ran->err, "</script><b>\\x1b[2J");
    char *log = read_text_file("a/generational/processor-0.csv"), *page = read_text_file("a/plan.html");
    assert_contains(log, "\n0,1,0,0,\"'=1+1,\"\"x\"\"\"\n");
    assert_contains(page, "&#60;/script&#62;&#60;b&#62;");
    assert_null(strstr(page, "</script>"));
    free(log);
    free(page);
}

static void bad_plans_are_refused_and_leave_nothing(void **state) {
    (void)state;
    static const struct {
        const char *steps, *flag, *complaint;
    } cases[] = {
        {"- {name: md, time: 1h, parallel: 9}", NULL,
         "p.yaml:6:34: step \"md\" takes 9 processors at once, but the cluster has 8"},
        {"- {time: 1h}", "--vary=steps.1.parallel=8,9", "--vary steps.1.parallel: step \"step 1\" takes 9"},
        {"- {time: 1h}", "--set=steps.md.time=1h", "--set steps.md.time: no step has this key"},
        {"- {time: 1h}", "--vary=procesors=1,2", "did you mean \"processors\""},
        {"- {time: 1h}\nformat: 2", NULL, "p.yaml:7:9: format must be"},
        {"- {time: 1h}", "--set=population=5000", "from 1 to 4096"},
        {"- {time: 1h}", "--set=offspring=1e6", "repeats x offspring x steps is 100000000, past the limit"},
        {"- {time: 20000d}", NULL, "p.yaml:6:10: step \"step 1\" takes the plan past the clock's limit"},
        {"- {time: {normal: [1h, 100000d]}}", NULL, "past the clock's limit"},
        {"- {time: 60}", NULL, "needs a unit"},
        {"- {time: {normal: 1h}}", NULL, "normal takes two durations"},
        {"- {time: {uniform: [2h, 1h]}}", NULL, "the least time first"},
        {"- {time: {lognormal: [0, 1h]}}", NULL, "more than 0"},
        {"- {time: {norml: [2h, 1h]}}", NULL, "did you mean \"normal\""},
        {"- time: normal(2h, 1h)", NULL, "such as {normal: [2h, 10m]}"},
        {"- {name: a}", NULL, "p.yaml:6:3: a step needs \"time\""},
        {"- {name: a, time: 1h}\n- {name: a, time: 1h}", NULL, "p.yaml:7:10: two steps are called"},
        {"  []", NULL, "a list of one or more"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        write_plan(8, 80, 8, cases[i].steps);
        assert_contains(quadlink_exits(2, "plan", "p.yaml", "--out=a", cases[i].flag)->err,
                        cases[i].complaint);
        assert_false(file_exists("a"));
    }
    assert_contains(quadlink_exits(2, "plan", EXAMPLE("onemax.yaml"))->err, "a job, not a plan");
    write_text_file("plan.yaml", "mine");
    assert_contains(quadlink_exits(2, "plan", PEPTIDE, "--out", ".")->err, "never overwritten");
    assert_file("plan.yaml", "mine");
}

int main(void) {
#ifdef __SANITIZE_THREAD__
    puts("skipped: a plan runs on one thread, and ThreadSanitizer makes its many processes expensive");
    return 77;
#endif
    const struct CMUnitTest tests[] = {
        scratch_test(a_generation_waits_for_the_slowest_of_eight),
        scratch_test(more_processors_help_only_once_the_long_step_is_wide),
        scratch_test(the_logs_show_a_schedule_worked_out_by_hand),
        scratch_test(backfill_fills_gaps_and_no_processor_does_two_things),
        scratch_test(each_distribution_has_its_mean_and_spread),
        scratch_test(the_minimum_is_the_first_count_within_one_percent),
        scratch_test(null_removes_a_key),
        scratch_test(names_stay_text),
        scratch_test(bad_plans_are_refused_and_leave_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
