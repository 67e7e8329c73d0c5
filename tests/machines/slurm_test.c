#include "manual.h"
#include "runs.h"
#include "steps.h"

#include <quadlink/internal/procfs.h>
#include <quadlink/internal/threads.h>

#include <signal.h>
#include <unistd.h>

#define LABEL "A Slurm allocation"
#define SUBMIT "sbatch --quiet --output=log "

/* sbatch --wait looks only every few seconds. */
static void await_empty_queue(void) {
    shell("timeout 120 sh -c 'while squeue --noheader | grep -q .; do sleep 0.05; done'");
}

static void await_log(const char *text) {
    shell("timeout 60 sh -c 'until grep -qs \"%s\" log; do sleep 0.05; done' || ! cat log", text);
}

static void check_only_run(int hosts) {
    await_empty_queue();
    take_only_run();
    assert_int_equal(count_working_hosts(), hosts);
    shell("rm -r run");
}

/* With -m the shell controls jobs, as one that reads a terminal does. The other tasks have no terminal. */
static void type_in_terminal(const char *launcher, const char *line) {
    write_text_file("job.yaml", BRIEF_JOB);
    write_text_file("typed", line);
    finish(
        type_line("script -qec \"%s sh -mc 'test -t 0 || exit 0; . ./typed; exit'\" /dev/null >&2", launcher),
        0);
}

static void srun_makes_one_run_from_any_shell(void **state) {
    (void)state;
    type_in_terminal("SLURM_OVERLAP=1 srun -n 4 --pty", manual_command(LABEL));
    check_only_run(4);
    type_in_terminal("salloc -n 4 srun --interactive --preserve-env --pty", manual_command(LABEL));
    check_only_run(4);
    shell("echo '#!/bin/sh\n%s' >script", manual_command(LABEL));
    type_in_terminal("srun -n 1 --pty", SUBMIT "-n 4 script");
    check_only_run(4);
    finish(type_line("script -qec 'srun -n 4 --pty quadlink run job.yaml' /dev/null >&2"), 0);
    check_only_run(4);
}

static void without_srun_there_is_one_host(void **state) {
    (void)state;
    type_in_terminal("srun -n 4 --pty", "quadlink run job.yaml");
    check_only_run(1);
    /* The batch job has the shape of the step that submits it, and with exec nothing of its script is left.
     */
    finish(type_line("srun -n 4 sh -c 'test $SLURM_PROCID != 0 || " SUBMIT
                     "-n 4 --wrap \"exec quadlink run job.yaml\"'"),
           0);
    check_only_run(1);
    finish(type_line("mpirun -n 2 sh -c 'test $OMPI_COMM_WORLD_RANK != 0 || " SUBMIT
                     "--wrap \"quadlink run job.yaml\"'"),
           0);
    check_only_run(1);
}

static void a_task_takes_only_the_cores_that_it_was_given(void **state) {
    (void)state;
    write_text_file("job.yaml", BRIEF_JOB);
    finish(type_line("srun -n 1 -c 1 --cpu-bind=none quadlink run job.yaml --out run"), 0);
    assert_int_equal(count_nodes(), 1);
}

static void a_fitness_may_call_srun_or_mpirun(void **state) {
    (void)state;
    check_solver("fitness: {command: srun --nodelist=$SLURMD_NODENAME sh -c 'echo RESULT $QL_PARAM_x'}", 1);
    check_solver("fitness: {command: TMPDIR=$QL_SCRATCH mpirun -n 2 solver}", 2);
}

/* The root's own trials wait until each machine of the job has begun two. */
static void submit_makes_a_host_of_each_machine_and_empties_the_queue(void **state) {
    (void)state;
    write_text_file("job.yaml", "parameters: {x: {real: [0, 1]}}\nfitness: {command: sh fit.sh}\n"
                                "search: {method: random}\nstop: {evaluations: 5}\n");
    write_text_file("fit.sh",
                    "echo ${SLURMD_NODENAME-root} >>$MARKS\n"
                    "until [ $(wc -l <$MARKS) = 5 ]; do sleep 0.05; done; echo RESULT $QL_PARAM_x\n");
    program *root =
        finish(type_line("MARKS=$PWD/marks timeout 60 quadlink run job.yaml --out 'r%%j un' --cores 2 "
                         "--submit 'sbatch -N 2 -n 4 --time=1' --submit-limit 3"),
               0);
    assert_null(strstr(strstr(root->err, "submitted Slurm job") + 1, "submitted Slurm job"));
    shell("test \"$(sort marks | xargs)\" = 'node1 node1 node2 node2 root'");
    shell("test -z \"$(squeue --noheader)\" && test ! -e 'r%%j un/slurm.d'");
}

static void the_manuals_script_has_all_its_cores_and_outlives_a_machine(void **state) {
    (void)state;
    write_text_file("job.yaml", FUNCTION_JOB);
    write_text_file("script", manual_text("#!/bin/sh\n#SBATCH", "```"));
    shell("ln -s runs/wing run");
    finish(type_line(SUBMIT "--nodes=2 --cpus-per-task=2 script"), 0);
    await_log("folder: runs/wing");
    pid_t host = host_with("SLURM_PROCID", 1), guard = ql_procfs_status_of(host).parent;
    await_work(host);
    /* Nothing on a machine that fails tells srun of its task's end. */
    pid_t step_daemon = ql_procfs_status_of(guard).parent;
    assert_true(step_daemon > getpid());
    assert_int_equal(kill(step_daemon, SIGKILL), 0);
    assert_int_equal(kill(guard, SIGKILL), 0);
    shell("scontrol update nodename=node2 state=down reason=test");
    await_log("lost host 1");
    await_log("Node failure on node2");
    await_work(host_with("SLURM_PROCID", 0));
    shell("scancel --signal=USR1 $(squeue --noheader --format=%%i)");
    await_empty_queue();
    assert_result_text("run", "status", "interrupted");
    assert_int_equal(count_nodes(), ql_usable_cores() > 1 ? 4 : 2);
    check_stopped_run(1);
}

int main(int argc, char **argv) {
    (void)argc;
    enter_lab("with-slurm", argv);
    const struct CMUnitTest tests[] = {
        lab_test(srun_makes_one_run_from_any_shell),
        lab_test(without_srun_there_is_one_host),
        lab_test(a_task_takes_only_the_cores_that_it_was_given),
        lab_test(a_fitness_may_call_srun_or_mpirun),
        lab_test(submit_makes_a_host_of_each_machine_and_empties_the_queue),
        /* Last, since it leaves a machine down. */
        lab_test(the_manuals_script_has_all_its_cores_and_outlives_a_machine),
    };
    int failures = run_step_tests(&(step_starter){LABEL, "SLURM_PROCID"});
    return failures + (SANITIZED ? 0 : cmocka_run_group_tests(tests, NULL, NULL));
}
