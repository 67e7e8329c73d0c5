/* Evaluations in steps, with cores and GPUs of their own. */
#include "evaluations.h"

#include <quadlink/job.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#define ONE_REAL "parameters: {x: {real: [0, 1]}}\n"
#define HERE "\"$TMPDIR/..\""
/* Each step fails unless it finds what the one before left. */
#define SCRIPT                                                                                               \
    "echo $1 $QL_ID >>" HERE "/log\n"                                                                        \
    "[ ! -e " HERE "/hook ] || . " HERE "/hook\n"                                                            \
    "case $1 in\n"                                                                                           \
    "mesh) mkdir d; echo $QL_PARAM_x >d/x; ln -s $PWD/d/x link; head -c 1200000 /dev/zero >big; rm gone\n"   \
    "  echo 1 >$QL_SCRATCH/s; echo RESULT cells=12 ;;\n"                                                     \
    "solve) [ ! -e gone ] && [ $(wc -c <big) = 1200000 ] && cat link >out && rm -r d ;;\n"                   \
    "extract) [ ! -e d ] && [ -s $QL_SCRATCH/s ] && echo RESULT fitness=$(cat out) ;;\n"                     \
    "esac\n"

static void write_steps(const char *solve_keys, const char *keys, const char *more) {
    char text[1000];
    shell("mkdir -p job && touch job/gone");
    write_text_file("job/step.sh", SCRIPT);
    snprintf(text, sizeof text,
             ONE_REAL
             "fitness: {steps: [{name: mesh, command: sh step.sh mesh}, {name: solve, command: sh step.sh "
             "solve%s}, {name: extract, command: sh step.sh extract}]%s}\n%s\n",
             solve_keys, keys, more);
    write_text_file("job/job.yaml", text);
}

#define SMALL_SEARCH "search: {seed: 1, parallel: 3}\nstop: {evaluations: 5}"
#define RUN(out, ...) WORDS("run", "job/job.yaml", "--quiet", "--out", out, __VA_ARGS__)
#define run_steps(status, ...) finish(start_quadlink(RUN(__VA_ARGS__), NULL), status)

static void files_and_results_follow_a_trial_to_any_host(void **state) {
    (void)state;
    write_steps(", cores: 2, gpus: 1", ", keep: out", SMALL_SEARCH);
    assert_contains(quadlink("check", "job/job.yaml")->out, "note cells: 12");
    run_steps(0, "one", "--cores", "2", "--gpus", "1");
    /* Only the root has a GPU, and it is sent none of the first steps that another host has room for. */
    run_steps(0, "three", "--cores", "2", "--gpus", "5,", "--hosts", "3");
    assert_same_result("one", "three");
    assert_true(result_number("three", "failures") + extra_runs("three") == 0);
    assert_true(result_number("three", "best.notes.cells") == 12);
    assert_true(result_number("three", "best.values.fitness") == result_number("three", "best.params.x"));
    assert_true(result_number("three", "hosts.0.gpus") == 1 && result_number("three", "hosts.2.cores") == 2);
    shell("[ -s three/evaluations/4/out ] && [ ! -e three/steps ] && [ -e job/gone ] && [ ! -e job/out ]");
    quadlink("eval", "three", "best", "--in", "again");
    shell("[ -s again/out ] && [ -s again/big ]");
}

static void each_gpu_has_one_user_and_each_host_stays_within_its_cores(void **state) {
    (void)state;
    write_steps(", cores: 2, gpus: 1", "", "search: {seed: 1, population: 8}\nstop: {evaluations: 8}");
    write_text_file("hook", "echo + $QL_CORES ${CUDA_VISIBLE_DEVICES-unset} >>" HERE "/uses; sleep 0.02\n"
                            "echo - $QL_CORES $CUDA_VISIBLE_DEVICES >>" HERE "/uses\n");
    finish(start_quadlink(RUN("out", "--cores", "5"),
                          &(launch_options){.environment = WORDS("CUDA_VISIBLE_DEVICES=3,GPU-a")}),
           0);
    shell("awk '{ sign = $1 == \"+\" ? 1 : -1; cores += sign * $2; users[$3] += sign }\n"
          "cores > 5 || ($2 == 1 ? NF != 2 : $3 !~ /^(3|GPU-a)$/ || users[$3] > 1) { bad = 1 }\n"
          "END { exit bad || NR != 48 }' uses");
}

static void a_worker_has_a_gpu_to_itself(void **state) {
    (void)state;
    write_program_job("worker",
                      "echo $CUDA_VISIBLE_DEVICES >>" HERE "/starts\n"
                      "while " NEXT_CANDIDATE "; do echo RESULT $n gpu=$CUDA_VISIBLE_DEVICES; done",
                      ", gpus: 2", ONE_INTEGER "search: {seed: 1, population: 8}\nstop: {evaluations: 16}");
    run_job(0, "--cores", "8", "--gpus", "5");
    shell("[ \"$(sort starts | xargs)\" = '0,1 2,3' ] && grep -q 'tree:2' out/job.yaml");
}

/* The hook of trial 1 waits in this step, once, and tells the pid of its host. */
static void hold_in(const char *step) {
    char text[300];
    snprintf(
        text, sizeof text,
        "if [ $1$QL_ID = %s1 ] && mkdir " HERE "/held 2>/dev/null; then\n"
        "  echo spoilt >out; host=$PPID\n"
        "  until [ $(cat /proc/$host/comm) = quadlink ]; do host=$(cut -d' ' -f4 /proc/$host/stat); done\n"
        "  echo $host >\"$NEWS\"; sleep 999\nfi\n",
        step);
    write_text_file("hook", text);
    shell("rm -rf held out log");
}

static void a_death_in_any_step_repeats_only_that_step(void **state) {
    (void)state;
    static const char *const steps[] = {"mesh", "solve", "extract"}, *const logs[] = {
                                                                         "mesh mesh solve extract",
                                                                         "mesh solve solve extract",
                                                                         "mesh solve extract extract"};
    write_steps("", "", SMALL_SEARCH);
    run_steps(0, "calm", "--cores", "2");
    open_news();
    for (size_t i = 0; i < 6; i++) {
        hold_in(steps[i % 3]);
        program *root = start_quadlink(
            RUN("out", "--cores", "1", "--hosts", i < 3 ? "1" : "3", "--set", "topology.linger=0s"), NULL);
        pid_t host = (pid_t)next_news(true);
        assert_int_equal(kill(host, SIGKILL), 0);
        finish(root, host == root->pid ? -SIGKILL : 0);
        await_orphans();
        quadlink("resume", "out", "--cores", "2");
        assert_same_result("calm", "out");
        assert_int_equal(setenv("STEPS", logs[i % 3], 1), 0);
        shell("[ \"$(sed -n 's/ 1$//p' log | xargs)\" = \"$STEPS\" ] && [ ! -e out/steps ]");
    }
}

static void a_trial_whose_files_are_damaged_begins_again(void **state) {
    (void)state;
    static const char *const damages[] = {
        "rm -r out/steps", "truncate -s -1 out/steps/1",
        "echo x | dd of=out/steps/1 bs=1 seek=600000 conv=notrunc status=none"};
    write_steps("", "", "search: {seed: 1, parallel: 1}\nstop: {evaluations: 2}");
    run_steps(0, "calm", "--cores", "1");
    open_news();
    for (size_t i = 0; i < sizeof damages / sizeof *damages; i++) {
        hold_in("extract");
        program *root = start_quadlink(RUN("out", "--cores", "1"), NULL);
        next_news(true);
        send_signal(root, SIGTERM);
        finish(root, 128 + SIGTERM);
        shell(damages[i]);
        assert_contains(quadlink("resume", "out")->err, "evaluation 1 are missing or damaged");
        assert_same_result("calm", "out");
    }
}

static void a_step_has_its_own_retries_and_timeout(void **state) {
    (void)state;
    write_steps(", retries: 1", ", timeout: 1h", SMALL_SEARCH);
    write_text_file("hook", "[ $1 != mesh ] || echo coarse mesh\n"
                            "[ $1$QL_ID$QL_RETRY != solve10 ] || { rm -r d; exit 3; }\n"
                            "[ $1$QL_ID != extract2 ] || { echo no table >&2; exit 4; }\n");
    run_steps(0, "out", "--cores", "2");
    assert_true(result_number("out", "failures") == 1);
    assert_file_contains("out/failures/2.log",
                         "step extract exited with status 4; its last line was: no table");
    assert_file_contains("out/failures/2.log", "stdout of the earlier step mesh:\ncoarse mesh");
    shell("[ $(grep -c '^mesh [12]$' log) = 2 ]");
    write_text_file("hook", "[ $1 != solve ] || sleep 999\n");
    assert_contains(
        quadlink_exits(1, "check", "job/job.yaml", "--set", "fitness.steps.solve.timeout=50ms")->err,
        "step solve ran past its timeout of 50ms");
}

/* The first step works there, which must not be taken as proof that the second does. */
static void a_host_that_lacks_one_steps_program_fails_no_candidate(void **state) {
    (void)state;
    write_steps("", "", "search: {seed: 1, population: 8}\nstop: {evaluations: 16}");
    run_steps(0, "calm", "--cores", "2");
    write_text_file("hook", "[ $1$QL_NODE != solve1 ] || { echo no solver; exit 1; }\n");
    run_steps(0, "out", "--cores", "1", "--hosts", "2");
    assert_same_result("calm", "out");
    assert_true(result_number("out", "failures") == 0 && extra_runs("out") > 0);
}

/* Only the root has the GPU that a control would need. */
static void nor_do_hosts_that_are_too_small_for_a_control(void **state) {
    (void)state;
    write_steps(", gpus: 1", "", "search: {seed: 1, population: 8}\nstop: {evaluations: 16}");
    run_steps(0, "calm", "--cores", "2", "--gpus", "2");
    write_text_file("hook", "[ $1 != extract -o $QL_NODE = 0 ] || { echo no numpy; exit 1; }\n");
    run_steps(0, "out", "--cores", "1", "--gpus", "0,", "--hosts", "3");
    assert_same_result("calm", "out");
    assert_true(result_number("out", "failures") == 0 && extra_runs("out") > 0);
}

static void a_finalist_keeps_its_finished_steps_too(void **state) {
    (void)state;
    write_steps("", ", noisy: true", "search: {seed: 1, parallel: 1}\nstop: {evaluations: 20}");
    open_news();
    write_text_file("hook", "if [ $1 = solve -a $QL_ID -gt 99 ] && mkdir " HERE "/held; then\n"
                            "  echo $QL_ID >" HERE "/id; echo 1 >\"$NEWS\"; sleep 999\nfi\n");
    program *root = start_quadlink(RUN("out", "--cores", "1"), NULL);
    next_news(true);
    send_signal(root, SIGKILL);
    finish(root, -SIGKILL);
    await_orphans();
    quadlink("resume", "out");
    shell("[ \"$(sed -n \"s/ $(cat id)$//p\" log | xargs)\" = 'mesh solve solve extract' ]");
}

/* The second try of a step finds a folder that was made again from what was stored. */
static void a_folder_that_stayed_is_like_one_that_moved(void **state) {
    (void)state;
    write_steps(", retries: 1", "", "search: {seed: 1}\nstop: {evaluations: 1}");
    write_text_file(
        "hook", "[ $1 != mesh ] || { echo 1 >a; ln a b; mkfifo pipe; touch -d '1 hour ago' old; }\n"
                "[ $1 != solve ] || { echo 2 >>a; echo $(cat b; ls) $([ old -nt step.sh ]; echo $?) >>" HERE
                "/seen; [ $QL_RETRY = 1 ] || exit 1; }\n");
    run_steps(0, "out", "--cores", "1");
    shell("[ $(wc -l <seen) = 2 ] && [ \"$(uniq seen)\" = '1 a b big d job.yaml link old step.sh 0' ]");
}

static void a_resume_minds_the_files_that_the_steps_use_and_no_others(void **state) {
    (void)state;
    write_steps("", "", "search: {seed: 1}\nstop: {evaluations: 1}");
    write_text_file("job/notes.txt", "first");
    run_steps(0, "out", "--cores", "1");
    write_text_file("job/notes.txt", "second");
    write_text_file("job/slurm-7.log", "new");
    quadlink("resume", "out", "--set", "stop.evaluations=2", "--set", "fitness.steps.solve.retries=2");
    assert_contains(quadlink_exits(2, "resume", "out", "--set", "fitness.steps.solve.command=true")->err,
                    "fitness.steps.command is sh step.sh solve there, and true here");
    shell("echo >>job/step.sh");
    assert_contains(quadlink_exits(2, "resume", "out", "--set", "stop.evaluations=3")->err, "step.sh");
}

static void patterns_residuals_and_pruning_span_the_steps(void **state) {
    (void)state;
    write_text_file("deck.tpl", "x = {{x}}\n");
    write_text_file(
        "job.yaml", ONE_REAL
        "fitness:\n  templates: {deck: deck.tpl}\n  read: {fitness: 'x = (\\S+)', n: {file: n, pattern: "
        "'(.+)'}}\n"
        "  prune: true\n  files: []\n  steps:\n"
        "  - {name: a, command: 'cat deck; echo PROGRESS 1 $QL_PARAM_x; echo RESULT of its own = ='}\n"
        "  - {name: b, command: 'echo $QL_ID >>" HERE "/log; echo 7 >n'}\n"
        "search: {seed: 1, method: random}\nstop: {evaluations: 30}\n");
    run_job(0, "--cores", "3");
    json_t *rows = read_evaluations("out");
    char check[80];
    snprintf(check, sizeof check, "[ $(wc -l <log) = %zu ]", count_rows(rows, "status", "ok"));
    shell(check);
    assert_true(count_rows(rows, "status", "pruned") > 0 && result_number("out", "failures") == 0);
    assert_true(result_number("out", "best.notes.n") == 7);

    write_text_file("fit.yaml", ONE_REAL
                    "fitness: {residuals: true, files: [], constraints: [mass <= 2], steps: [\n"
                    "  {name: a, command: echo RESULT mass=1}, {name: b, command: echo RESIDUALS 3 4},\n"
                    "  {name: c, command: 'true'}]}\nstop: {evaluations: 2}\n");
    quadlink("run", "fit.yaml", "--out", "fit");
    assert_true(result_number("fit", "best.values.fitness") == 25 &&
                result_number("fit", "best.feasible") == 1);
}

static void a_step_that_counts_from_1_again_is_not_compared_with_the_one_before(void **state) {
    (void)state;
    write_text_file("job.yaml",
                    ONE_REAL "fitness: {prune: true, files: [], steps: [\n"
                             "  {name: coarse, command: 'for i in 1 2 4 8; do echo PROGRESS $i 1; done'},\n"
                             "  {name: fine, command: 'for i in 1 2 4 8; do echo PROGRESS $i 0; done; echo "
                             "RESULT $QL_PARAM_x'}]}\n"
                             "search: {seed: 1, parallel: 1}\nstop: {evaluations: 8}\n");
    run_job(0, "--quiet");
    assert_true(result_number("out", "pruned") == 0);
    assert_contains(quadlink("check", "job.yaml")->out, "progress at step 8: fitness=1");
}

static void an_old_output_is_no_trials_own_and_the_mended_run_resumes(void **state) {
    (void)state;
    write_steps("", ", keep: out", "search: {seed: 1}\nstop: {evaluations: 2}");
    write_text_file("job/out", "-5\n");
    write_text_file("hook", "[ $1 != solve ] || { rm -r d; exit 0; }\n");
    run_steps(1, "out", "--cores", "1");
    shell("rm hook; echo >>job/step.sh");
    quadlink("resume", "out");
    assert_true(result_number("out", "best.values.fitness") >= 0);
}

static void the_cause_of_a_failure_is_not_what_mpirun_adds(void **state) {
    (void)state;
#define RULE "--------------------------------------------------------------------------\n"
#define NOTICE                                                                                               \
    RULE "Primary job  terminated normally, but\na non-zero exit code.\n" RULE RULE                          \
         "mpirun detected that one or more\n" RULE
    static const char *const cases[][2] = {
        {"no licence\n" NOTICE, "was: no licence"},
        {NOTICE, "was: on stdout"},
        {RULE "There are not enough slots\nin the system\n" RULE, "was: There are not enough slots"},
        {"diverged\n" RULE, "was: diverged"}};
    write_program_job("command", "echo on stdout; cat errors >&2; exit 1", "", ONE_REAL);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        write_text_file("errors", cases[i][0]);
        assert_contains(quadlink_exits(1, "check", "job.yaml")->err, cases[i][1]);
    }
}

static void faults_in_the_steps_are_named_before_a_folder_is_made(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"[]", "steps must be a list of 1 to 64"},
        {"[ls]", "a step needs a name and a command"},
        {"[{command: ls}]", "a step needs a name and a command"},
        {"[{name: a, comand: ls}]", "did you mean \"command\""},
        {"[{name: a, command: [ls]}]", "one text for the shell"},
        {"[{name: a, command: ls}, {name: a, command: ls}]", "two steps are called \"a\""},
        {"[{name: a, command: ls, cores: 3}]", "step a needs 3 cores, but no host offers more than 2"},
        {"[{name: a, command: ls, gpus: 2}]", "step a needs 2 GPUs, but no host offers more than 1"},
        {"[{name: a, command: ls}], command: ls", "fitness has both command and steps"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char text[200];
        snprintf(text, sizeof text, ONE_REAL "fitness: {steps: %s}\n", cases[i][0]);
        write_text_file("job.yaml", text);
        const char *error = run_job(2, "--cores", "2", "--gpus", "0,")->err;
        assert_contains(error, cases[i][1]);
        assert_contains(error, "job.yaml:2:");
        assert_false(file_exists("out"));
    }
}

static void steps_need_no_run_folder(void **state) {
    (void)state;
    write_steps(", retries: 1", "", SMALL_SEARCH);
    write_text_file("hook", "[ $1$QL_RETRY != solve0 ] || exit 1\n");
    ql_job *job = NULL;
    ql_result *result = NULL;
    assert_ok(ql_job_load("job/job.yaml", &job));
    assert_ok(ql_job_run(job, &(ql_job_settings){.no_folder = true, .cores = 2}, &result));
    assert_contains(ql_result_json(result), "\"failures\": 0,");
    ql_result_free(result);
    ql_job_free(job);
    shell("[ $(grep -c '^mesh .$' log) = 5 ]");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        program_test(files_and_results_follow_a_trial_to_any_host),
        program_test(each_gpu_has_one_user_and_each_host_stays_within_its_cores),
        program_test(a_worker_has_a_gpu_to_itself),
        program_test(a_death_in_any_step_repeats_only_that_step),
        program_test(a_trial_whose_files_are_damaged_begins_again),
        program_test(a_step_has_its_own_retries_and_timeout),
        program_test(a_host_that_lacks_one_steps_program_fails_no_candidate),
        program_test(nor_do_hosts_that_are_too_small_for_a_control),
        program_test(a_finalist_keeps_its_finished_steps_too),
        program_test(a_folder_that_stayed_is_like_one_that_moved),
        program_test(a_resume_minds_the_files_that_the_steps_use_and_no_others),
        program_test(patterns_residuals_and_pruning_span_the_steps),
        program_test(a_step_that_counts_from_1_again_is_not_compared_with_the_one_before),
        program_test(an_old_output_is_no_trials_own_and_the_mended_run_resumes),
        program_test(the_cause_of_a_failure_is_not_what_mpirun_adds),
        program_test(faults_in_the_steps_are_named_before_a_folder_is_made),
        program_test(steps_need_no_run_folder)};
    return cmocka_run_group_tests(tests, adopt_orphans, NULL);
}
