/* What a run says about its ending and its answer is true. */
#include "program.h"

#include <signal.h>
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

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(time_ends_a_first_generation_that_hangs),
        scratch_test(an_infeasible_value_is_never_called_the_best),
        scratch_test(parameters_without_effect_are_pointed_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
