/* `quadlink compare`. pages_test.c has how its page looks. */
#include "evaluations.h"

#include <signal.h>
#include <string.h>

#define COUNTDOWN                                                                                            \
    "parameters: {x: {real: [0, 1]}}\nsearch: {seed: 1, method: random}\nstop: {evaluations: 8}\n"           \
    "fitness: {command: 'echo RESULT lift=$((QL_ID * QL_ID))', objectives: {lift: maximize}}\n"

static void run_as(const char *folder, const char *setting) {
    quadlink("run", "job.yaml", "--out", folder, "--topology", "tree:1", "--set", setting);
}

static void runs_are_ranked_and_set_level_by_budget(void **state) {
    (void)state;
    write_text_file("job.yaml", COUNTDOWN);
    run_as("short", "stop.evaluations=4");
    run_as("long", "stop.evaluations=8");
    run_as("é", "search.seed=2");
    const char *out = quadlink("compare", "short", "long", "é")->out;
    assert_contains(out, "  Run    Status    lift  Best at 4  Evaluations  Last improved  Failures  Time\n"
                         "  short  finished  9     9          4            4              0  ");
    assert_contains(out, "\n  é      finished  49    9          8 ");
    assert_contains(out, "long and é share the best lift; more is better.");
    assert_contains(out, "  search.seed       1      1     2\n  stop.evaluations  4      8     8\n\n");
    assert_contains(out, "\n  lift  9 ");
    assert_file_contains("comparison.html", "short: a line from 0 at 1 to 9 at 4.");
    assert_contains(quadlink("compare", "short", "long")->out, "long has the best lift");
}

static void runs_that_seek_different_things_are_not_ranked(void **state) {
    (void)state;
    write_text_file("job.yaml", COUNTDOWN);
    run_as("up", "search.seed=1");
    run_as("down", "fitness.objectives.lift=minimize");
    run_as("other", "fitness.command=echo RESULT lift=1000");
    const char *out = quadlink("compare", "up", "down")->out;
    assert_contains(out, "different objectives, so they are not ranked");
    assert_null(strstr(out, "has the best"));
    assert_contains(quadlink("compare", "up", "other")->out,
                    "differ in fitness.command, so the scores may not");
}

static void fronts_are_compared_by_what_is_unbeaten(void **state) {
    (void)state;
    write_text_file("job.yaml", "parameters: {n: {integer: [0, 3]}}\nsearch: {method: grid}\n"
                                "fitness: {objectives: {a: minimize, b: maximize}}\n");
    run_as("one", "fitness.command=echo RESULT a=$QL_PARAM_n b=$((2 * QL_PARAM_n))");
    run_as("other", "fitness.command=echo RESULT a=$QL_PARAM_n b=$((QL_PARAM_n * QL_PARAM_n))");
    const char *out = quadlink("compare", "one", "other")->out;
    assert_contains(out, "cannot be compared; search.reference");
    assert_null(strstr(out, "has the best"));
    /* One is beaten at n = 3, and the other at n = 1. */
    assert_contains(strstr(strstr(out, "75%") + 1, "  other "), "75%");
    assert_file_contains("comparison.html", "other: 4 points from 0 to 9.");
}

static void a_run_that_is_going_can_be_compared(void **state) {
    (void)state;
    write_text_file("job.yaml", "parameters: {x: {real: [-5, 5], count: 3}}\nfitness: {builtin: "
                                "sphere}\nsearch: {seed: 5, population: 32}\n");
    run_as("ended", "stop.generations=3");
    program *run = start_quadlink(WORDS("run", "job.yaml", "--out", "going", "--topology", "tree:1", "--set",
                                        "stop.generations=1e9", "--set", "fitness.cost=100us"),
                                  NULL);
    await_text(run, "a second");
    assert_contains(quadlink("compare", "ended", "going")->out, "  going  running ");
    send_signal(run, SIGINT);
    finish(run, 128 + SIGINT);
}

static void bad_input_is_refused_and_no_file_is_lost(void **state) {
    (void)state;
    write_text_file("job.yaml", COUNTDOWN);
    run_as("one", "stop.evaluations=2");
    assert_contains(quadlink_exits(2, "compare", "one")->err, "compare needs more than one");
    assert_contains(quadlink_exits(2, "compare", "one", "absent")->err, "absent");
    assert_false(file_exists("comparison.html"));
    assert_contains(quadlink_exits(2, "compare", "one", "one", "--out", "job.yaml")->err,
                    "job.yaml is not a page");
    assert_file_contains("job.yaml", COUNTDOWN);
    assert_contains(quadlink("compare", "one", "one")->out, "The jobs are the same.");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(runs_are_ranked_and_set_level_by_budget),
        scratch_test(runs_that_seek_different_things_are_not_ranked),
        scratch_test(fronts_are_compared_by_what_is_unbeaten),
        scratch_test(a_run_that_is_going_can_be_compared),
        scratch_test(bad_input_is_refused_and_no_file_is_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
