/* Noise, constraints, and the steady state's journal, with a real worker. */
#include "program.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The worker knows x, the candidate c, and a generator r with the candidate's seed. */
static void write_job(const char *statements, const char *fitness, const char *rest) {
    char text[1024];
    snprintf(text, sizeof text,
             "import json, os, random, sys\n"
             "for line in sys.stdin:\n"
             "    c = json.loads(line); x = c['params']['x']; r = random.Random(c['seed'])\n"
             "    sphere = sum(v * v for v in x)\n"
             "    %s\n",
             statements);
    write_text_file("worker.py", text);
    snprintf(text, sizeof text,
             "parameters: {x: {real: [-5, 5], count: 2}}\nfitness: {worker: python3 -S worker.py, %s}\n%s\n",
             fitness, rest);
    write_text_file("job.yaml", text);
}

static double sphere_of_best(const char *folder) {
    return pow(result_number(folder, "best.params.x.0"), 2) +
           pow(result_number(folder, "best.params.x.1"), 2);
}

static void under_noise_the_winner_is_reported_by_fresh_scores(void **state) {
    (void)state;
    write_job("print('RESULT', sphere + r.gauss(0, 5))", "noisy: true", "search: {seed: 1}");
    quadlink("run", "job.yaml", "--out", "one", "--topology", "tree:1");
    assert_true(result_number("one", "evaluations") == 1000);
    assert_true(result_number("one", "best.count") == 50);
    assert_true(result_number("one", "finalists.4.count") == 10);
    double error = result_number("one", "best.standard_error");
    assert_true(error > 0.5 && error < 1);
    /* The luckiest single score lies some three deviations, or twenty of these errors, below the truth. */
    assert_true(fabs(result_number("one", "best.mean") - sphere_of_best("one")) < 4 * error);

    quadlink("run", "job.yaml", "--out", "parts", "--hosts", "2", "--set", "stop.evaluations=400");
    quadlink("resume", "parts", "--set", "stop.evaluations=1000");
    assert_same_result("one", "parts");
}

static void a_constraint_holds_the_best_at_its_edge(void **state) {
    (void)state;
    write_job("print(f'RESULT fitness={sphere} gap={2 - x[0]}')", "constraints: [gap]", "search: {seed: 1}");
    quadlink("run", "job.yaml", "--out", "run");
    assert_true(result_number("run", "best.feasible") == 1);
    assert_true(result_number("run", "best.params.x.0") >= 2);
    assert_true(result_number("run", "best.values.fitness") < 4.1);
}

static void with_nothing_feasible_the_least_violating_is_reported(void **state) {
    (void)state;
    write_job("print(f'RESULT fitness={sphere} gap={9 - x[0]}')", "constraints: [gap]",
              "search: {seed: 1}\nstop: {fitness: 1000, evaluations: 500}");
    assert_contains(quadlink("run", "job.yaml", "--out", "run")->out, "feasible");
    assert_result_text("run", "stopped_by", "evaluations");
    assert_true(result_number("run", "best.feasible") == 0);
    assert_true(result_number("run", "best.values.gap") < 4.01);
}

static size_t count_lines(char *text) {
    size_t lines = 0;
    for (const char *at = text; (at = strchr(at, '\n')); at++)
        lines++;
    free(text);
    return lines;
}

/* The evaluations take some milliseconds, since quicker ones are sent and recorded several at a time. */
static void a_killed_steady_state_pays_for_nothing_twice(void **state) {
    (void)state;
    enum { NODES = 3 };
    write_job("open('calls', 'a').write('.\\n'); pid = open('root').read() if c['id'] >= 150 else ''\n"
              "    if pid: open('root', 'w').close(); os.kill(int(pid), 9)\n"
              "    __import__('time').sleep(0.004); print('RESULT', sphere)",
              "in_place: true",
              "search: {seed: 1, model: steady-state}\nstop: {evaluations: 300}\ntopology: tree:3");
    const launch_options telling_its_pid = {.wrapper = WORDS("sh", "-c", "echo $$ >root; exec \"$@\"", "sh")};
    finish(start_quadlink(WORDS("run", "job.yaml", "--out", "run"), &telling_its_pid), -9);
    quadlink("resume", "run");
    assert_true(result_number("run", "evaluations") == 300);
    assert_int_equal(count_lines(read_run_file("run", "evaluations.csv")), 301);
    assert_in_range(count_lines(read_text_file("calls")), 301, 300 + NODES);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(under_noise_the_winner_is_reported_by_fresh_scores),
        scratch_test(a_constraint_holds_the_best_at_its_edge),
        scratch_test(with_nothing_feasible_the_least_violating_is_reported),
        scratch_test(a_killed_steady_state_pays_for_nothing_twice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
