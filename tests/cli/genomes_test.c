#include "program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MIXED_JOB                                                                                            \
    "parameters:\n"                                                                                          \
    "  r: {real: [1e-3, 1], scale: log}\n"                                                                   \
    "  n: {integer: [-4, 40], count: 3}\n"                                                                   \
    "  c: {choice: [cg, gmres, '=1+1']}\n"                                                                   \
    "  m: {bits: 9}\n"                                                                                       \
    "  t: {permutation: 7}\n"                                                                                \
    "  s: {sequence: amino-acids, length: [3, 9]}\n"                                                         \
    "fitness: {builtin: rosenbrock}\n"                                                                       \
    "search: {seed: 3, population: 25, start: known.csv}\n"                                                  \
    "stop: {generations: 12}\n"
#define KNOWN "r,n,c,m,t,s\n0.5,1 2 3,'=1+1,0 1 0 1 0 1 0 1 0,6 5 4 3 2 1 0,WAKE\n"

static void every_type_gives_one_result_on_any_placement_and_through_a_resume(void **state) {
    (void)state;
    write_text_file("job.yaml", MIXED_JOB);
    write_text_file("known.csv", KNOWN);
    quadlink("run", "job.yaml", "--out", "plain", "--topology", "tree:1");
    quadlink("run", "plain/job.yaml", "--out", "spread", "--topology", "ring:5", "--hosts", "2", "--set",
             "search.shipping=on-demand");
    assert_same_result("plain", "spread");
    quadlink("run", "job.yaml", "--out", "resumed", "--set", "stop.generations=5");
    assert_int_equal(rename("known.csv", "moved.csv"), 0);
    quadlink("resume", "resumed", "--set", "stop.generations=12", "--set", "search.start=moved.csv");
    assert_same_result("plain", "resumed");
    write_text_file("moved.csv", KNOWN "0.25,1 2 3,cg,0 1 0 1 0 1 0 1 0,6 5 4 3 2 1 0,WAKE\n");
    assert_contains(quadlink_exits(2, "resume", "resumed", "--set", "stop.generations=13")->err,
                    "moved.csv (search.start)");
}

static void one_start_row_is_used_and_the_rest_are_random(void **state) {
    (void)state;
    write_text_file("job.yaml", "parameters: {x: {real: [-5, 5], count: 3}}\nfitness: {builtin: sphere}\n"
                                "search: {population: 100, start: known.csv}\nstop: {generations: 0}\n");
    write_text_file("known.csv", "x\n0 0 0\n");
    assert_contains(quadlink("run", "job.yaml", "--out", "run")->err, "start: 1 candidate from");
    assert_true(result_number("run", "best.values.fitness") == 0);
    assert_true(result_number("run", "evaluations") == 100);
    /* A random candidate scores 25 on average, with a deviation of 13. */
    char *history = read_run_file("run", "history.csv");
    const char *row = strstr(history, "\n0,100,0,");
    assert_non_null(row);
    assert_in_range((int)strtod(row + strlen("\n0,100,0,"), NULL), 17, 33);
    free(history);
}

/* The shortest tour was found by dynamic programming over all subsets of the towns. */
static void the_tour_example_comes_close_to_the_shortest_tour(void **state) {
    (void)state;
    quadlink("run", EXAMPLE("tour/job.yaml"), "--out", "run");
    assert_in_range((int)result_number("run", "best.values.fitness"), 4520, 4600);
    quadlink("run", EXAMPLE("tour/job.yaml"), "--out", "again", "--set", "search.start=run/evaluations.csv",
             "--set", "stop.evaluations=64");
    assert_true(result_number("again", "best.values.fitness") == result_number("run", "best.values.fitness"));
}

/* Each reply marks the letters that are still wrong. Without that, the search needs twice this
 * budget. */
static void a_sites_note_steers_the_mutations(void **state) {
    (void)state;
    write_text_file("score.py",
                    "import json, sys\n"
                    "for line in sys.stdin:\n"
                    "    wrong = [int(letter != 'W') for letter in json.loads(line)['params']['s']]\n"
                    "    print(f'RESULT fitness={sum(wrong)} sites=' + ','.join(map(str, wrong)))\n");
    write_text_file(
        "job.yaml",
        "parameters: {s: {sequence: amino-acids, length: 40}}\nfitness: {worker: python3 score.py}\n"
        "search: {seed: 1}\nstop: {fitness: 0, evaluations: 2000}\n");
    quadlink("run", "job.yaml", "--out", "run");
    assert_result_text("run", "stopped_by", "fitness");
    quadlink("run", "job.yaml", "--out", "resumed", "--set", "stop.generations=9", "--topology", "chain:3");
    quadlink("resume", "resumed", "--set", "stop.generations=1000");
    assert_same_result("run", "resumed");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(every_type_gives_one_result_on_any_placement_and_through_a_resume),
        scratch_test(one_start_row_is_used_and_the_rest_are_random),
        scratch_test(the_tour_example_comes_close_to_the_shortest_tour),
        scratch_test(a_sites_note_steers_the_mutations),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
