/* What a run says about its ending and its answer is true. */
#include "program.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void assert_file_has(const char *name, const char *text) {
    char *all = read_run_file("run", name);
    assert_non_null(strstr(all, text));
    free(all);
}

static void time_ends_a_first_generation_that_hangs(void **state) {
    (void)state;
    write_text_file("job.yaml", "parameters: {x: {real: [0, 10]}}\nfitness: {command: sleep 1000}\n"
                                "stop: {time: 50ms}\n");
    assert_non_null(strstr(quadlink_exits(1, "run", "job.yaml", "--out", "run")->err, "stop.time passed"));
    assert_result_text("run", "stopped_by", "time");
}

static void time_ends_a_finalist_that_hangs(void **state) {
    (void)state;
    write_text_file(
        "job.yaml",
        "parameters: {x: {real: [0, 10]}}\nstop: {time: 2s, evaluations: 40}\ntopology: chain:2\n"
        "fitness:\n  noisy: true\n  command: 'case $QL_ID in 10000000*01) sleep 1000;; esac; echo "
        "RESULT $QL_PARAM_x'\n");
    quadlink("run", "job.yaml", "--out", "run");
    assert_result_text("run", "stopped_by", "time");
    assert_true(result_number("run", "best.count") == 3);
}

static void an_infeasible_value_is_never_called_the_best(void **state) {
    (void)state;
    write_text_file("job.yaml",
                    "parameters: {x: {real: [0, 10]}}\n"
                    "fitness: {command: 'sleep 0.01; echo RESULT $QL_PARAM_x spec=3', constraints: [spec]}\n"
                    "search: {population: 4}\nstop: {generations: 100000}\n");
    program *running = start_quadlink(WORDS("run", "job.yaml", "--out", "run"), NULL);
    await_text(running, "best infeasible by 3");
    send_signal(running, SIGINT);
    assert_non_null(strstr(finish(running, 130)->out, "Infeasible fitness: "));
    assert_file_has("history.csv", "\n0,4,infeasible,");
    assert_file_has("report.html", "every candidate was infeasible");
}

static void parameters_without_effect_are_pointed_out(void **state) {
    (void)state;
    write_text_file("job.yaml", "parameters: {x: {real: [0, 10]}}\nfitness: {command: echo RESULT 1}\n"
                                "search: {population: 8}\nstop: {generations: 100000}\n");
    program *running = start_quadlink(WORDS("run", "job.yaml", "--out", "endless"), NULL);
    await_text(running, "no parameter has had an effect");
    send_signal(running, SIGINT);
    finish(running, 130);

    quadlink("run", "job.yaml", "--out", "run", "--set", "stop.generations=1");
    assert_non_null(strstr(quadlink("resume", "run")->out, "No parameter has had an effect"));
    assert_true(result_number("run", "no_effect") == 1);
    assert_file_has("report.html", "No parameter has had an effect");
    program *sound = quadlink("run", "job.yaml", "--out", "sound", "--set", "stop.generations=1", "--set",
                              "fitness.command=echo RESULT $QL_PARAM_x");
    assert_null(strstr(sound->out, "effect"));
}

static void a_narrow_range_gets_enough_digits(void **state) {
    (void)state;
    write_text_file("known.csv", "w\n1550.0013\n");
    write_text_file("job.yaml", "parameters: {w: {real: [1550.001, 1550.002]}}\nfitness: {builtin: sphere}\n"
                                "search: {start: known.csv}\nstop: {evaluations: 1}\n");
    assert_non_null(strstr(quadlink("run", "job.yaml", "--out", "run")->out, "w: 1550.0013\n"));
    assert_file_has("report.html", ">1550.0013<");
}

static void the_last_guess_of_a_long_table_is_tried_by_every_model(void **state) {
    (void)state;
    write_text_file("known.csv", "x\n1\n2\n3\n4\n5\n6\n7\n8\n9\n1.5\n2.5\n3.5\n4.5\n0\n");
    write_text_file("job.yaml",
                    "parameters: {x: {real: [-9, 9]}}\nfitness: {builtin: sphere}\ntopology: ring:3\n"
                    "search: {start: known.csv, population: 4, seed: 1}\nstop: {generations: 3}\n");
    for (const char *const *key = WORDS("search.model=global", "search.model=islands",
                                        "search.shipping=on-demand", "search.local_generations=1");
         *key; key++) {
        quadlink("run", "job.yaml", "--out", *key, "--set", *key);
        assert_true(result_number(*key, "best.params.x") == 0);
    }
}

static void the_default_budget_counts_every_island(void **state) {
    (void)state;
    write_text_file("job.yaml",
                    "parameters: {x: {real: [0, 1]}}\nfitness: {command: echo RESULT $QL_PARAM_x}\n"
                    "search: {model: islands}\ntopology: ring:64\n");
    const char *said = quadlink("check", "job.yaml")->out;
    assert_non_null(strstr(said, "2048 candidates a generation"));
    assert_non_null(strstr(said, "evaluations 20480"));
}

static void the_mean_of_a_generation_cut_short_is_the_populations(void **state) {
    (void)state;
    write_text_file("job.yaml", "parameters: {x: {real: [-5, 5]}}\nfitness: {builtin: sphere}\n"
                                "search: {population: 10}\nstop: {evaluations: 13}\n");
    quadlink("run", "job.yaml", "--out", "run");
    char *history = read_run_file("run", "history.csv"), first[32], last[32];
    assert_int_equal(sscanf(history, "%*s 0,10,%*[^,],%31[^,]%*s 1,13,%*[^,],%31[^,]", first, last), 2);
    assert_string_equal(first, last);
    free(history);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(time_ends_a_first_generation_that_hangs),
        scratch_test(time_ends_a_finalist_that_hangs),
        scratch_test(an_infeasible_value_is_never_called_the_best),
        scratch_test(parameters_without_effect_are_pointed_out),
        scratch_test(a_narrow_range_gets_enough_digits),
        scratch_test(the_last_guess_of_a_long_table_is_tried_by_every_model),
        scratch_test(the_default_budget_counts_every_island),
        scratch_test(the_mean_of_a_generation_cut_short_is_the_populations),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
