#include "steps.h"

#include "manual.h"
#include "runs.h"

#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const step_starter *starter;

static program *run_tasks(int status, const char *const *arguments) {
    return finish(start_quadlink(arguments, &(launch_options){.wrapper = manual_launcher(starter->label)}),
                  status);
}

static void the_manuals_line_makes_one_run(void **state) {
    (void)state;
    write_text_file("job.yaml", BRIEF_JOB);
    finish(type_line("%s", manual_command(starter->label)), 0);
    take_only_run();
    assert_int_equal(count_working_hosts(), 4);
    check_finished_run();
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
                              &(launch_options){.wrapper = manual_launcher(starter->label)});
    assert_int_equal(kill(host_with(starter->rank_variable, 1), SIGKILL), 0);
    await_text(step, "lost host 1");
    await_work(host_with(starter->rank_variable, 3));
    await_generations();
    assert_int_equal(kill(host_with(starter->rank_variable, 0), SIGINT), 0);
    finish(step, 128 + SIGINT);
    check_stopped_run(1);
}

static void a_task_takes_over_from_a_root_that_is_killed(void **state) {
    (void)state;
    program *step =
        start_run(FUNCTION_JOB, WORDS(RUN), &(launch_options){.wrapper = manual_launcher(starter->label)});
    pid_t host = host_with(starter->rank_variable, 3);
    assert_int_equal(kill(host_with(starter->rank_variable, 0), SIGKILL), 0);
    await_text(step, "takes the run over");
    await_text(step, "joined with");
    await_work(host);
    quadlink("stop", "run");
    finish(step, 0);
    assert_int_equal(count_working_hosts(), 4);
    check_stopped_run(0);
}

static void a_root_that_was_only_frozen_fails_neither_the_step_nor_its_successor(void **state) {
    (void)state;
    program *step = start_run(FUNCTION_JOB, WORDS(RUN, SHORT_TIMEOUT),
                              &(launch_options){.wrapper = manual_launcher(starter->label)});
    pid_t root = host_with(starter->rank_variable, 0), host = host_with(starter->rank_variable, 3);
    assert_int_equal(kill(root, SIGSTOP), 0);
    await_text(step, "takes the run over");
    await_text(step, "joined with");
    assert_int_equal(kill(root, SIGCONT), 0);
    shell("timeout 60 sh -c 'while [ -e /proc/%d ]; do sleep 0.02; done'", (int)root);
    await_work(host);
    quadlink("stop", "run");
    finish(step, 0);
}

static void without_lingering_no_task_outlives_the_root(void **state) {
    (void)state;
    start_run(FUNCTION_JOB, WORDS(RUN, "--set", "topology.timeout=1h", "--set", "topology.linger=0s"),
              &(launch_options){.wrapper = manual_launcher(starter->label)});
    assert_int_equal(kill(host_with(starter->rank_variable, 0), SIGKILL), 0);
    await_empty_lab(AT_ONCE_S);
    check_stopped_run(0);
}

static program *run_with_own_seeds(int status, const char *flags) {
    char line[256];
    snprintf(line, sizeof line, "%s", manual_command(starter->label));
    *strstr(line, "quadlink") = '\0';
    return finish(type_line("%s sh -c 'quadlink run job.yaml --seed $%s --out run$%s %s'", line,
                            starter->rank_variable, starter->rank_variable, flags),
                  status);
}

static void tasks_with_different_commands_are_refused_unless_kept_apart(void **state) {
    (void)state;
    write_text_file("job.yaml", BRIEF_JOB);
    const char *complaint = run_with_own_seeds(2, "")->err;
    assert_contains(complaint, "task 0 was given \"run job.yaml --seed 0 --out run0\"");
    assert_contains(complaint, "--hosts 1");
    shell("test \"$(ls -A)\" = job.yaml");
    run_with_own_seeds(0, "--hosts 1");
    assert_int_equal(result_number("run3", "seed"), 3);
}

void check_solver(const char *fitness, int ranks) {
    shell("cat >job.yaml <<'END'\nparameters: {x: {integer: [1, 4]}}\n%s\n"
          "search: {population: 4, seed: 1, shares: equal}\nstop: {evaluations: 4}\nEND",
          fitness);
    finish(type_line("%s", manual_command(starter->label)), 0);
    take_only_run();
    shell("awk -F , 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; next }"
          " { right += $at[\"status\"] == \"ok\" && $at[\"fitness\"] == %d * $at[\"x\"] }"
          " END { exit right != 4 }' run/evaluations.csv || ! cat run/evaluations.csv",
          ranks);
    shell("rm -r run");
}

static void a_fitness_that_is_linked_with_mpi_runs_alone(void **state) {
    (void)state;
    if (SANITIZED)
        skip();
    /* Copies of Open MPI that start at once in one temporary folder may remove each other's files. */
    check_solver("fitness: {command: TMPDIR=$QL_SCRATCH solver}", 1);
}

static void a_fitness_may_be_a_run_of_its_own(void **state) {
    (void)state;
    write_text_file("inner.yaml", BRIEF_JOB);
    check_solver(
        "fitness: {command: quadlink run inner.yaml --out $QL_SCRATCH/run && echo RESULT $QL_PARAM_x}", 1);
}

int run_step_tests(const step_starter *tested) {
    starter = tested;
    const struct CMUnitTest tests[] = {
        lab_test(the_manuals_line_makes_one_run),
        lab_test(four_tasks_give_the_result_of_one),
        lab_test(a_node_program_spans_the_tasks),
        lab_test(a_mistake_is_told_once_and_ends_every_task),
        lab_test(the_run_outlives_a_task),
        lab_test(a_task_takes_over_from_a_root_that_is_killed),
        lab_test(a_root_that_was_only_frozen_fails_neither_the_step_nor_its_successor),
        lab_test(without_lingering_no_task_outlives_the_root),
        lab_test(tasks_with_different_commands_are_refused_unless_kept_apart),
        lab_test(a_fitness_that_is_linked_with_mpi_runs_alone),
        lab_test(a_fitness_may_be_a_run_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
