#include "steps.h"

#include "runs.h"

#include <glob.h>
#include <signal.h>
#include <string.h>

static const step_starter *starter;

static program *run_tasks(int status, const char *const *arguments) {
    return finish(start_quadlink(arguments, &(launch_options){.wrapper = starter->command}), status);
}

static void four_tasks_give_the_result_of_one(void **state) {
    (void)state;
    for (int variant = 0; variant < 2; variant++) {
        write_text_file("job.yaml", variant ? NETWORK_JOB : FUNCTION_JOB);
        const program *step =
            run_tasks(0, WORDS(RUN, BRIEFLY, "--json", "--set", "search.shares=equal", "--set",
                               variant ? "search.shipping=on-demand" : "search.shipping=whole"));
        json_t *printed = json_loads(step->out, 0, NULL), *saved = read_result("run");
        assert_true(json_equal(printed, saved));
        json_decref(printed);
        json_decref(saved);
        assert_int_equal(count_working_hosts(), 4);
        check_finished_run();
    }
    glob_t notices;
    assert_int_equal(glob(".quadlink*", 0, NULL, &notices), GLOB_NOMATCH);
    globfree(&notices);
}

static void a_node_program_spans_the_tasks(void **state) {
    (void)state;
    check_token(run_tasks(0, WORDS("launch", TOKEN)));
}

static void a_mistake_is_told_once_and_ends_every_task(void **state) {
    (void)state;
    write_text_file("job.yaml", FUNCTION_JOB "serach: {}\n");
    const char *complaint = strstr(run_tasks(2, WORDS(RUN))->err, "unknown key");
    assert_true(complaint && !strstr(complaint + 1, "unknown key"));
}

static void the_run_outlives_a_task(void **state) {
    (void)state;
    program *step = start_run(FUNCTION_JOB, WORDS(RUN, "--topology", "chain:4"),
                              &(launch_options){.wrapper = starter->tolerant});
    assert_int_equal(kill(host_with(starter->rank_variable, 1), SIGKILL), 0);
    await_text(step, "lost host 1");
    await_work(host_with(starter->rank_variable, 3));
    await_generations();
    assert_int_equal(kill(host_with(starter->rank_variable, 0), SIGINT), 0);
    finish(step, starter->status_after_kill);
    check_stopped_run(1);
}

static void no_task_outlives_the_root(void **state) {
    (void)state;
    start_run(FUNCTION_JOB, WORDS(RUN, "--set", "topology.timeout=1h"),
              &(launch_options){.wrapper = starter->tolerant});
    assert_int_equal(kill(host_with(starter->rank_variable, 0), SIGKILL), 0);
    await_empty_lab(AT_ONCE_S);
    check_stopped_run(0);
}

int run_step_tests(const step_starter *tested) {
    starter = tested;
    const struct CMUnitTest tests[] = {
        lab_test(four_tasks_give_the_result_of_one),
        lab_test(a_node_program_spans_the_tasks),
        lab_test(a_mistake_is_told_once_and_ends_every_task),
        lab_test(the_run_outlives_a_task),
        lab_test(no_task_outlives_the_root),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
