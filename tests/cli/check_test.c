/* quadlink check. */
#include "evaluations.h"

#include <math.h>
#include <signal.h>
#include <string.h>
#include <time.h>

static void it_shows_the_exchange_of_one_evaluation_and_makes_no_run(void **state) {
    (void)state;
    write_program_job("command",
                      "echo >>calls; echo meshing; printf 'odd \\033[2J\\n' >&2; echo RESULT 0.25 mass=3",
                      ", keep: a", "parameters: {n: {integer: [7, 8]}}");
    const char *out = quadlink("check", "job.yaml")->out;
    static const char *const parts[] = {" given | QL_PARAM_n=",
                                        " stdin | {\"id\": 0, ",
                                        "stdout | meshing\n",
                                        "stderr | odd \\x1b[2J\n",
                                        "  fitness: 0.25\n  note mass: 3\n",
                                        "Nothing matched fitness.keep",
                                        "up to 1,000 evaluations"};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        assert_contains(out, parts[i]);
    shell("[ $(wc -l <calls) = 1 ] && [ ! -e runs ]");
    assert_contains(quadlink_exits(2, "check", "job.yaml", "--set", "fitness.timeot=1s")->err,
                    "did you mean \"timeout\"");

    write_text_file("fit.sh", "seq 100000; echo RESULT 1");
    out = quadlink("check", "job.yaml")->out;
    assert_contains(out, "more are not shown");
    assert_in_range(strlen(out), 0, 10000);
}

static void it_scores_the_runs_first_candidate_and_counts_whole_turns(void **state) {
    (void)state;
    write_program_job("command", "echo RESULT $QL_SEED", "",
                      ONE_INTEGER "search: {seed: 5, population: 10}\nstop: {evaluations: 25}");
    json_t *trial = json_loads(quadlink("check", "job.yaml", "--json", "--topology", "tree:4")->out, 0, NULL);
    double fitness, each, all;
    int n, nodes, evaluations;
    assert_int_equal(json_unpack(trial, "{s{si} s{sf} sf s{si si sf}}", "params", "n", &n, "values",
                                 "fitness", &fitness, "seconds", &each, "estimate", "nodes", &nodes,
                                 "evaluations", &evaluations, "seconds", &all),
                     0);
    json_decref(trial);
    assert_true(nodes == 4 && evaluations == 25 && fabs(all / each - (3 + 3 + 2)) < 1e-6);
    run_job(0, "--set", "stop.evaluations=1");
    assert_true(result_number("out", "best.params.n") == n &&
                result_number("out", "best.values.fitness") == fitness);
}

/* A number from the JSON that `check` printed, at the top or in its estimate. */
static double number_in(const program *check, bool in_estimate, const char *name) {
    json_t *trial = json_loads(check->out, 0, NULL);
    json_t *member = json_object_get(in_estimate ? json_object_get(trial, "estimate") : trial, name);
    assert_true(json_is_number(member));
    double number = json_number_value(member);
    json_decref(trial);
    return number;
}

static void it_counts_every_island(void **state) {
    (void)state;
    write_program_job("command", "echo RESULT 1", "",
                      "parameters: {x: {real: [0, 1], count: 4}}\ntopology: ring:4\n"
                      "search: {seed: 1, model: islands, population: 5}\nstop: {generations: 2}");
    const program *check = quadlink("check", "job.yaml", "--json");
    assert_true(number_in(check, true, "evaluations") == 4 * 5 * 3);
    assert_true(fabs(number_in(check, true, "seconds") / number_in(check, false, "seconds") - 5 * 3) < 1e-6);
    run_job(0, "--set", "fitness={builtin: sphere}");
    assert_true(result_number("out", "evaluations") == 4 * 5 * 3);
}

static double seconds_now(void) {
    struct timespec now;
    assert_int_equal(clock_gettime(CLOCK_MONOTONIC, &now), 0);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* An expensive fitness is scored once, and that cannot have taken longer than the whole command, however busy
 * the machine is. */
static void it_counts_a_cost_once(void **state) {
    (void)state;
    write_text_file("job.yaml", ONE_INTEGER "fitness: {builtin: sphere, cost: 200ms, expensive: true}\n"
                                            "stop: {evaluations: 10}\ntopology: tree:1");
    double start = seconds_now();
    const program *check = quadlink("check", "job.yaml", "--json");
    double elapsed = seconds_now() - start, each = number_in(check, false, "seconds");
    assert_true(each > 0.199 && each <= elapsed);
    assert_true(fabs(number_in(check, true, "seconds") / each - 10) < 1e-6);
}

static void it_takes_networks_and_built_in_functions(void **state) {
    (void)state;
    assert_contains(quadlink("check", EXAMPLE("fruit.yaml"))->out, "  loss: ");
    assert_contains(quadlink("check", EXAMPLE("rastrigin.yaml"), "--set", "stop={fitness: 0}")->out,
                    "cannot be estimated");
}

static void ctrl_c_ends_a_worker_that_never_answers(void **state) {
    (void)state;
    open_news();
    write_program_job("worker", "read -r line; echo 1 >\"$NEWS\"; sleep 600", "", ONE_INTEGER);
    program *check = start_quadlink(WORDS("check", "job.yaml"), NULL);
    next_news(true);
    send_signal(check, SIGINT);
    assert_contains(finish(check, 128 + SIGINT)->out, " stdin | ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        program_test(it_shows_the_exchange_of_one_evaluation_and_makes_no_run),
        program_test(it_scores_the_runs_first_candidate_and_counts_whole_turns),
        program_test(it_counts_every_island),
        program_test(it_counts_a_cost_once),
        program_test(it_takes_networks_and_built_in_functions),
        program_test(ctrl_c_ends_a_worker_that_never_answers),
    };
    return cmocka_run_group_tests(tests, adopt_orphans, NULL);
}
