/* Commands and workers that behave: what they are given, what they may answer, and their files. */
#include "evaluations.h"

#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SIX "stop: {evaluations: 6}\n"

static void a_command_gets_each_candidate_on_stdin_and_in_its_environment(void **state) {
    (void)state;
    write_program_job(
        "command",
        "cat /dev/stdin >\"$QL_ID.json\"\n"
        "echo \"RESULT $QL_PARAM_x seed=$QL_SEED node=$QL_NODE rate=$QL_PARAM_learning_rate"
        " threads=$QL_CORES/$OMP_NUM_THREADS tour=\\\"$QL_PARAM_tour\\\" old=${QL_PARAM_old-none}\"",
        ", cores: 3",
        "parameters: {x: {real: [0.0001, 4]}, learning-rate: {integer: [1, 3]}, tour: {permutation: 3}}\n"
        "search: {seed: 1, population: 8}\nstop: {evaluations: 24}\ntopology: tree:3");
    program *run =
        start_quadlink(WORDS("run", "job.yaml", "--out", "out"),
                       &(launch_options){.environment = WORDS("QL_PARAM_old=1", "OMP_NUM_THREADS=9")});
    assert_contains(finish(run, 0)->err, "\"learning-rate\" is QL_PARAM_learning_rate");
    json_t *rows = read_evaluations("out"), *row;
    size_t index;
    json_array_foreach(rows, index, row) {
        char path[32];
        snprintf(path, sizeof path, "%s.json", cell_text(row, "id"));
        json_t *request = json_load_file(path, 0, NULL), *parents, *tour;
        int id, seed, rate;
        double x;
        assert_int_equal(json_unpack(request, "{si si so s{sf si so!}!}", "id", &id, "seed", &seed, "parents",
                                     &parents, "params", "x", &x, "learning-rate", &rate, "tour", &tour),
                         0);
        assert_true(id == cell_number(row, "id") && seed == cell_number(row, "seed"));
        assert_true(x == cell_number(row, "x") && x == cell_number(row, "fitness") && x >= 0.0001 && x <= 4);
        assert_true(rate == cell_number(row, "rate") && json_array_size(tour) == 3);
        assert_int_equal(json_array_size(parents) > 0, id >= 8);
        assert_int_equal(json_integer_value(json_array_get(parents, 0)),
                         strtol(cell_text(row, "parents"), NULL, 10));
        assert_string_equal(cell_text(row, "note node"), cell_text(row, "node"));
        assert_string_equal(cell_text(row, "note tour"), cell_text(row, "tour"));
        json_decref(request);
    }
    assert_int_equal(count_rows(rows, "threads", "3/3"), 24);
    assert_int_equal(count_rows(rows, "old", "none"), 24);
}

static void answers_are_understood_as_programs_really_print_them(void **state) {
    (void)state;
    static const char *const answers[] = {
        "printf 'RESULT 1.5\\r\\n'",
        "printf ' RESULT   1.5D+00  \\n'",
        "printf 'RESULTS 7\\n10%%\\r100%%\\rRESULT\\t15e-1\\nFAILED tests: 0\\n'",
        "printf 'RES'; printf 'ULT fitness=  1.5 empty= text=\"a b\" bad=\\377\\0\\n'",
        "echo RESULT 9 >&2; echo RESULT 1.5",
    };
    for (size_t i = 0; i < 2 * sizeof answers / sizeof *answers; i++) {
        char script[256];
        snprintf(script, sizeof script, i % 2 ? "while read -r line; do %s; done" : "%s", answers[i / 2]);
        write_program_job(i % 2 ? "worker" : "command", script, "", ONE_INTEGER SIX);
        run_job(0, "--quiet");
        json_t *rows = read_evaluations("out");
        assert_int_equal(count_rows(rows, "fitness", "1.5"), 6);
        if (i / 2 == 3)
            assert_true(count_rows(rows, "empty", "") == 6 && count_rows(rows, "text", "a b") == 6 &&
                        count_rows(rows, "bad", "??") == 6);
        shell("rm -r out");
    }
    write_program_job("command", "echo RESULT 3; printf 'RESULT 2'", "", ONE_INTEGER SIX);
    run_job(0, "--quiet");
    assert_true(result_number("out", "best.values.fitness") == 2);
}

static void a_commands_seconds_cover_all_of_its_life(void **state) {
    (void)state;
    write_program_job("command", "sleep 0.01; echo RESULT 1", "", "parameters: {x: {real: [0, 1]}}\n" SIX);
    quadlink("run", "job.yaml", "--out", "out");
    json_t *rows = read_evaluations("out");
    for (size_t i = 0; i < 6; i++)
        assert_true(strtod(cell_text(json_array_get(rows, i), "seconds"), NULL) >= 0.01);
}

static void text_stays_text(void **state) {
    (void)state;
    write_program_job(
        "command", "printf '%s' \"$QL_PARAM_c\" >\"$QL_ID.txt\"; echo 'RESULT 1 remark=@SUM(A1)'", "",
        "parameters: {c: {choice: ['a b; $(touch x)', '=1+1']}, v: {integer: [-9, -1], count: 2}}\n"
        "stop: {evaluations: 16}");
    run_job(0, "--quiet");
    json_t *rows = read_evaluations("out"), *row;
    size_t index, formulas = count_rows(rows, "c", "'=1+1");
    assert_in_range(formulas, 1, 15);
    assert_int_equal(count_rows(rows, "c", "a b; $(touch x)"), 16 - formulas);
    assert_int_equal(count_rows(rows, "remark", "'@SUM(A1)"), 16);
    json_array_foreach(rows, index, row) {
        char name[32], *end;
        snprintf(name, sizeof name, "%s.txt", cell_text(row, "id"));
        char *received = read_text_file(name);
        const char *choice = cell_text(row, "c"), *list = cell_text(row, "v");
        assert_string_equal(received, choice + (choice[0] == '\''));
        free(received);
        assert_true(list[0] == ' ' && strtol(list, &end, 10) < 0 && strtol(end, &end, 10) < 0 && !*end);
    }
    assert_false(file_exists("x"));
}

static void a_long_candidate_reaches_a_command_whether_or_not_it_reads(void **state) {
    (void)state;
    write_program_job(
        "command",
        "if [ \"$QL_ID\" = 0 ]; then echo \"RESULT $(wc -c) v=${QL_PARAM_v-none}\"; else echo RESULT 0; fi",
        ", objectives: {size: maximize}", "parameters: {v: {bits: 100000}}\nstop: {evaluations: 2}");
    run_job(0, "--quiet");
    assert_true(result_number("out", "failures") == 0 && result_number("out", "best.values.size") > 300000);
    assert_int_equal(count_rows(read_evaluations("out"), "note v", "none"), 1);
}

static void a_python_worker_need_not_flush_and_starts_once_on_each_node(void **state) {
    (void)state;
    write_text_file("fit.py", "import json, os, sys\n"
                              "for line in sys.stdin:\n"
                              "    print('RESULT', json.loads(line)['params']['n'], f'pid={os.getpid()}')\n"
                              "open('ended' + os.environ['QL_NODE'], 'w')\n");
    write_text_file("job.yaml", ONE_INTEGER "fitness: {worker: python3 fit.py}\nstop: {evaluations: 20}");
    run_job(0, "--topology", "tree:2", "--set", "search.shares=equal");
    json_t *rows = read_evaluations("out");
    assert_int_equal(count_rows(rows, "pid", cell_text(json_array_get(rows, 0), "pid")), 10);
    assert_true(file_exists("ended0") && file_exists("ended1"));
}

static void each_command_has_fresh_private_files_and_keeps_its_own(void **state) {
    (void)state;
    shell(
        "mkdir -p mesh/fine mesh/empty && echo 5 >mesh/fine/cells && echo 'echo ran' >tool && chmod +x tool");
    write_program_job(
        "command",
        "set -e; [ ! -e out.txt ]; [ ! -e job.yaml ]; [ -d mesh/empty ]; [ \"$(./tool)\" = ran ]\n"
        "[ -z \"$(ls -A \"$QL_SCRATCH\")\" ]; read -r cells <mesh/fine/cells; echo 6 >mesh/fine/cells\n"
        "echo \"$QL_ID\" >out.txt; mkdir -p plots/a; echo >plots/a/p.png; echo >\"$QL_SCRATCH/s.log\"\n"
        "rm -r mesh/empty; chmod -x tool; chmod 500 plots/a; echo \"RESULT $cells in=$PWD\"",
        ", files: [fit.sh, mesh/, ./tool], keep: [out.txt, plots, '*.log', absent]",
        ONE_INTEGER "stop: {evaluations: 8}\ntopology: tree:3");
    run_job(0, "--hosts", "2");
    json_t *rows = read_evaluations("out"), *row;
    assert_int_equal(count_rows(rows, "fitness", "5"), 8);
    size_t index;
    json_array_foreach(rows, index, row) {
        char test[160];
        snprintf(
            test, sizeof test,
            "id=%s; cd out/evaluations/$id && [ $(cat out.txt) = $id ] && ls plots/a/p.png s.log >/dev/null",
            cell_text(row, "id"));
        shell(test);
        assert_int_equal(count_rows(rows, "in", cell_text(row, "in")), 1);
    }
    assert_false(file_exists("out.txt"));
    assert_file_contains("mesh/fine/cells", "5");
}

static void a_command_may_do_what_it_likes_to_its_folders(void **state) {
    (void)state;
    shell("mkdir precious && touch precious/a.txt");
    write_program_job("command",
                      "[ -z \"$(ls -A \"$QL_SCRATCH\")\" ] && [ ! -L \"$QL_SCRATCH\" ] && echo RESULT 1\n"
                      "case $QL_ID in 0) rm -r \"${QL_SCRATCH%/*}\" ;; 1) chmod 0 \"$QL_SCRATCH\" ;;\n"
                      "2) ln -s \"$PWD/precious\" \"$QL_SCRATCH/link\" ;;\n"
                      "3) rmdir \"$QL_SCRATCH\"; ln -s \"$PWD/precious\" \"$QL_SCRATCH\" ;; esac",
                      ", keep: [link/a.txt, a.txt]", ONE_INTEGER SIX "topology: tree:1");
    run_job(0, "--quiet");
    assert_true(result_number("out", "failures") == 0 && file_exists("out/evaluations/2/link/a.txt"));
    assert_true(file_exists("precious/a.txt"));
}

static void files_reach_a_host_although_the_originals_are_gone(void **state) {
    (void)state;
    shell("mkdir job && echo 'rm -rf \"$TMPDIR/../job\"; echo RESULT 1' >job/fit.sh");
    write_text_file("job/job.yaml", ONE_INTEGER SIX "fitness: {command: sh fit.sh, files: fit.sh}");
    quadlink("run", "job/job.yaml", "--out", "out", "--hosts", "3", "--topology", "chain:3", "--set",
             "search.shares=equal");
    assert_true(!file_exists("job") && result_number("out", "nodes.2.evaluations") == 2);
    assert_true(result_number("out", "failures") == 0);
}

static void a_workers_kept_file_belongs_to_one_candidate(void **state) {
    (void)state;
    write_program_job("worker",
                      "while " NEXT_CANDIDATE
                      "; do [ $id = 1 ] && echo $id >\"$QL_SCRATCH/out.txt\"; echo RESULT 1; done",
                      ", keep: out.txt", ONE_INTEGER SIX "topology: tree:1");
    run_job(0, "--quiet");
    shell("[ \"$(cd out && echo evaluations/*/*)\" = evaluations/1/out.txt ]");
}

static void as_many_evaluations_run_at_once_as_there_are_nodes(void **state) {
    (void)state;
    open_news();
    write_program_job(
        "command", "exec 3<>gate; echo 1 >\"$NEWS\"; read -r go <&3; echo RESULT 1", "",
        "parameters: {x: {real: [0, 1]}}\nsearch: {}\nstop: {evaluations: 9}\ntopology: tree:9");
    shell("mkfifo gate");
    program *run = start_quadlink(WORDS("run", "job.yaml", "--out", "out", "--threads", "1"), NULL);
    for (int i = 0; i < 9; i++)
        next_news(true);
    write_text_file("gate", "\n\n\n\n\n\n\n\n\n");
    finish(run, 0);
}

static void cores_size_the_default_topology(void **state) {
    (void)state;
    cpu_set_t allowed;
    assert_int_equal(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    char cores[40];
    snprintf(cores, sizeof cores, ", cores: %d", CPU_COUNT(&allowed));
    write_program_job("command", "echo RESULT 1", cores, ONE_INTEGER SIX);
    assert_contains(run_job(0, "--json")->err, "on tree:1\n");
    assert_contains(quadlink("run", "job.yaml", "--hosts", "2")->err, "on tree:2\n");
}

static void a_sites_note_steers_the_childrens_mutations(void **state) {
    (void)state;
    write_program_job(
        "worker", "while read -r line; do echo RESULT 1 sites=0,0,1,0,0,0; done", "",
        "parameters: {s: {sequence: amino-acids, length: 6}}\n"
        "search: {seed: 1, population: 8, crossover: none}\nstop: {evaluations: 30}\ntopology: tree:1");
    run_job(0, "--quiet");
    json_t *rows = read_evaluations("out"), *row;
    assert_int_equal(json_array_size(rows), 30);
    size_t index;
    json_array_foreach(rows, index, row) {
        const char *child = cell_text(row, "s");
        size_t alike = 0;
        for (size_t first = 0; first < 8; first++) {
            const char *ancestor = cell_text(json_array_get(rows, first), "s");
            alike += strncmp(child, ancestor, 2) == 0 && strcmp(child + 3, ancestor + 3) == 0;
        }
        assert_int_equal(alike, 1);
    }
}

static void a_job_that_cannot_work_is_refused_with_the_cause(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"fitness.worker=a", NULL, "both command and worker"},
        {"fitness.command=[a, b]", NULL, "one text for the shell"},
        {"fitness.command=' '", NULL, "command is empty"},
        {"fitness.objectives=[a]", NULL, "a name and a direction"},
        {"fitness.objectives={a: minimise}", NULL, "did you mean \"minimize\""},
        {"fitness.objectives={seconds: minimize}", NULL, "has a column \"seconds\""},
        {"fitness.objectives={a b: minimize}", NULL, "cannot be written in a RESULT line"},
        {"fitness.constraints=[fitness]", NULL, "are named \"fitness\""},
        {"fitness.constraints=[n]", NULL, "both a parameter and a value"},
        {"parameters.id={bits: 1}", NULL, "has a column \"id\""},
        {"parameters.a-b={bits: 1}", "parameters.a_b={bits: 1}", "would share one QL_PARAM_ variable"},
        {"fitness.files=[absent]", NULL, "absent: No such file"},
        {"fitness.files=['*.py']", NULL, "names, not patterns"},
        {"fitness.files=[huge]", NULL, "limit of 512 MiB"},
        {"fitness.files=[a/x, b/x]", "fitness.folder=tmp", "would both be x"},
        {"fitness.keep=[../x]", NULL, "inside the evaluation's private folder"},
        {"fitness.folder=absent", NULL, "there is no folder"},
        {"fitness.timeout=0s", NULL, "timeout must be at least"},
        {"fitness={callback: true}", NULL, "a function in a C program"},
    };
    write_program_job("command", "echo RESULT 1", "", ONE_INTEGER);
    shell("truncate -s 600M huge && mkdir a b && echo 1 >a/x && echo 2 >b/x");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_contains(run_job(2, "--set", cases[i][0], cases[i][1] ? "--set" : NULL, cases[i][1])->err,
                        cases[i][2]);
    assert_false(file_exists("out"));
}

static void the_examples_reach_their_goals(void **state) {
    (void)state;
    quadlink("run", EXAMPLE("shell/beam.yaml"), "--out", "beam");
    assert_result_text("beam", "best.params.material", "aluminium");
    double mass = result_number("beam", "best.values.mass");
    assert_true(mass > 13.6 && mass < 15 && result_number("beam", "best.values.overload") <= 0);
    quadlink("run", EXAMPLE("worker/decay.yaml"), "--out", "decay");
    assert_result_text("decay", "stopped_by", "fitness");
    assert_true(fabs(result_number("decay", "best.params.frequency") - 3) < 0.02);
}

static void the_example_loop_turns_an_exception_into_a_failure(void **state) {
    (void)state;
    shell("cp '" SOURCE_FOLDER "/examples/worker/decay.py' .");
    write_text_file("fit.py", "from decay import serve\nserve(lambda params: 1 / params['n'])\n");
    write_text_file(
        "job.yaml",
        "parameters: {n: {integer: [0, 2]}}\nfitness: {worker: python3 fit.py}\ntopology: tree:1");
    assert_contains(run_job(0, "--seed", "1")->out, ": ZeroDivisionError: division by zero");
    assert_true(result_number("out", "failures") == 1 && result_number("out", "best.values.fitness") == 0.5);
    shell("grep -q Traceback out/failures/*.log");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        program_test(a_command_gets_each_candidate_on_stdin_and_in_its_environment),
        program_test(answers_are_understood_as_programs_really_print_them),
        program_test(a_commands_seconds_cover_all_of_its_life),
        program_test(text_stays_text),
        program_test(a_long_candidate_reaches_a_command_whether_or_not_it_reads),
        program_test(a_python_worker_need_not_flush_and_starts_once_on_each_node),
        program_test(each_command_has_fresh_private_files_and_keeps_its_own),
        program_test(a_command_may_do_what_it_likes_to_its_folders),
        program_test(files_reach_a_host_although_the_originals_are_gone),
        program_test(a_workers_kept_file_belongs_to_one_candidate),
        program_test(as_many_evaluations_run_at_once_as_there_are_nodes),
        program_test(cores_size_the_default_topology),
        program_test(a_sites_note_steers_the_childrens_mutations),
        program_test(a_job_that_cannot_work_is_refused_with_the_cause),
        program_test(the_examples_reach_their_goals),
        program_test(the_example_loop_turns_an_exception_into_a_failure),
    };
    return cmocka_run_group_tests(tests, adopt_orphans, NULL);
}
