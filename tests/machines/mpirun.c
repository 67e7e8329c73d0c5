/* What is asked of every mpirun, beyond what is asked of srun too. */
#include "manual.h"
#include "runs.h"
#include "steps.h"

#include <signal.h>

static const step_starter *starter;
static int interrupted_status;

static void ctrl_c_saves_the_run(void **state) {
    (void)state;
    program *mpirun =
        start_run(FUNCTION_JOB, WORDS(RUN), &(launch_options){.wrapper = manual_launcher(starter->label)});
    send_signal(mpirun, SIGINT);
    finish(mpirun, interrupted_status);
    await_empty_lab(AT_ONCE_S);
    assert_result_text("run", "status", "interrupted");
    check_stopped_run(0);
}

/* MPICH's mpirun dies of it, and Open MPI's passes it on. */
static void a_warning_to_mpirun_saves_the_run(void **state) {
    (void)state;
    program *mpirun =
        start_run(FUNCTION_JOB, WORDS(RUN), &(launch_options){.wrapper = manual_launcher(starter->label)});
    send_signal(mpirun, SIGUSR2);
    await_empty_lab(AT_ONCE_S);
    assert_result_text("run", "status", "interrupted");
}

static void two_steps_in_one_folder_keep_apart(void **state) {
    (void)state;
    write_text_file("job.yaml", BRIEF_JOB);
    /* The first root cannot read its job until the second has come and gone, so its other tasks wait. */
    shell("mkfifo slow.yaml && mkdir first second");
    program *first = type_line("TMPDIR=$PWD/first mpirun -n 2 quadlink run slow.yaml --out slow");
    finish(type_line("exec 3>slow.yaml && TMPDIR=$PWD/second mpirun -n 2 quadlink run job.yaml --out run &&"
                     " cat job.yaml >&3"),
           0);
    finish(first, 0);
    assert_same_result("run", "slow");
    assert_int_equal(count_working_hosts(), 2);
}

static void a_fitness_may_call_mpirun(void **state) {
    (void)state;
    shell("ln -s \"$(command -v solver)\" solver");
    check_solver(manual_text("fitness: {command: mpirun", "\n"), 4);
}

int run_mpirun_tests(const char *rank_variable, int status_after_ctrl_c) {
    static step_starter mpirun = {.label = "The launcher of Open MPI or MPICH"};
    mpirun.rank_variable = rank_variable;
    starter = &mpirun;
    interrupted_status = status_after_ctrl_c;
    const struct CMUnitTest tests[] = {
        lab_test(ctrl_c_saves_the_run),
        lab_test(a_warning_to_mpirun_saves_the_run),
        lab_test(two_steps_in_one_folder_keep_apart),
        lab_test(a_fitness_may_call_mpirun),
    };
    int failures = run_step_tests(starter);
    return failures + (SANITIZED ? 0 : cmocka_run_group_tests(tests, NULL, NULL));
}
