/* Running a stored candidate again. */
#include "evaluations.h"

#include <stdlib.h>

#define SNAPSHOT "find job out -printf '%p %s %T@\\n' | sort"
#define THREE "search: {seed: 1, method: random}\nstop: {evaluations: 3}\ntopology: tree:1\n"

static void run_in_own_folder(void) {
    shell("rm -rf job out in && mkdir job && mv job.yaml fit.sh job");
    quadlink("run", "job/job.yaml", "--out", "out");
    shell(SNAPSHOT " >before");
}

/* The run has left a large file, a folder in the way, and a counter under a lock. */
static void it_repeats_the_best_and_changes_nothing(void **state) {
    (void)state;
    for (const char *const *keys = WORDS("", ", in_place: true", ", files: [fit.sh], keep: deck"); *keys;
         keys++) {
        write_program_job(
            "command",
            "echo $QL_PARAM_n >deck; head -c 1100000 /dev/zero >big; mkdir run_$QL_ID || exit 1\n"
            "flock lock sh -c 'echo 1 >>count'; echo $QL_ID >run_$QL_ID/f; echo said\n"
            "echo s >$QL_SCRATCH/deck; echo t >$QL_SCRATCH/t; echo RESULT $QL_SEED id=$QL_ID",
            *keys, ONE_INTEGER THREE);
        run_in_own_folder();
        const char *out = quadlink("eval", "out", "best", "--in", "in")->out;
        assert_contains(out, "QL_SEED=");
        assert_contains(out, "The values are the same as in the run.\nIts files are in in\n");
        shell(SNAPSHOT
              " | cmp - before && grep -q \"\\\"n\\\": $(cat in/deck)$\" out/result.json && "
              "grep -q \"\\\"id\\\": $(cat in/run_*/f),\" out/result.json && [ -s in/big -a -s in/t ] && "
              "[ $(cat in/QL_SCRATCH/deck) = s ] && grep -q said in/quadlink.stdout");
    }
    assert_contains(quadlink_exits(2, "eval", "out", "best", "--in", "job")->err, "never overwritten");
    assert_contains(quadlink_exits(2, "eval", "out", "7")->err, "has no candidate 7");
    assert_contains(quadlink_exits(2, "eval", "out", "worst")->err, "write best, or an id");
    shell(SNAPSHOT " | cmp - before");
}

static void it_tells_of_failures_and_of_a_changed_program(void **state) {
    (void)state;
    write_program_job("worker",
                      "while " NEXT_CANDIDATE
                      "; do [ $id = 1 ] && echo FAIL no mesh || echo RESULT $n; done\n"
                      "echo bye >last",
                      "", ONE_INTEGER THREE);
    run_in_own_folder();
    assert_contains(quadlink_exits(1, "eval", "out", "1")->out, "In the run it failed: no mesh");
    shell("[ -s tmp/quadlink-eval-1-*/last ] && rm -r tmp/quadlink-eval-1-*");
    write_text_file("job/fit.sh", "read line; echo RESULT 0.5");
    const char *out = quadlink("eval", "out", "1", "--in", "in")->out;
    assert_contains(out, "fitness: 0.5 (recorded: none)");
    assert_contains(out, "The program has changed since the run: ");
    json_t *trial = json_loads(quadlink("eval", "out", "0", "--in", "a/b", "--json")->out, 0, NULL);
    assert_true(json_is_false(json_object_get(trial, "same")));
    assert_string_equal(json_string_value(json_object_get(trial, "folder")), "a/b");
    json_decref(trial);
}

static void set_changes_parameters(void **state) {
    (void)state;
    write_program_job("command", "echo RESULT 1 got=\\\"$QL_PARAM_x $QL_PARAM_k $QL_PARAM_g\\\"", "",
                      "parameters: {x: {real: [0, 9], count: 2}, k: {choice: [a, 'b,c']}, "
                      "g: {integer: [1, 5], when: k != \"a\"}}\n"
                      "search: {seed: 1, start: [{x: [1, 2], k: a}]}\nstop: {evaluations: 1}");
    run_job(0, "--quiet");
    assert_contains(quadlink("eval", "out", "0", "--in", "in", "--set", "x=[3, 4]", "--set", "x[1]=5",
                             "--set", "k=b,c", "--set", "g=2")
                        ->out,
                    "note got: 3 5 b,c 2 (recorded: 1 2 a )");
    static const char *const cases[][2] = {{"g=2", "does not apply"},
                                           {"k=b,c", "add --set g=VALUE"},
                                           {"k=z", "--set k=z: "},
                                           {"x=1", "--set x=1: "},
                                           {"x[0]=10", "--set x[0]=10"},
                                           {"x[2]=1", "has 2 values"},
                                           {"width=1", "no parameter \"width\""},
                                           {"x", "NAME=VALUE"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_contains(quadlink_exits(2, "eval", "out", "0", "--set", cases[i][0])->err, cases[i][1]);
}

static void a_deck_is_kept_and_left(void **state) {
    (void)state;
    write_text_file("deck.in", "n = {{n}}\n");
    write_program_job("command", "cp deck log",
                      ", templates: {deck: deck.in}, keep: [deck, log], "
                      "read: {fitness: {file: log, pattern: 'n = (.*)'}, m: {file: log, pattern: '(n)'}}",
                      ONE_INTEGER THREE);
    run_job(0, "--quiet");
    quadlink("eval", "out", "1", "--in", "in");
    shell("[ -s in/deck ] && cmp in/deck out/evaluations/1/deck && cmp in/log out/evaluations/1/log");
}

static void it_works_beside_a_run_that_is_going(void **state) {
    (void)state;
    write_program_job("command", "[ $QL_ID != 2 ] || { echo 2 >\"$NEWS\"; sleep 100; }; echo RESULT -$QL_ID",
                      "", ONE_INTEGER THREE);
    open_news();
    program *run = start_quadlink(WORDS("run", "job.yaml", "--out", "out"), NULL);
    next_news(true);
    shell("until grep -q ^1, out/evaluations.csv; do sleep 0.02; done");
    assert_contains(quadlink("eval", "out", "best", "--in", "in")->out, "fitness: -1 (recorded: -1)");
    send_signal(run, 15);
    finish(run, 143);
}

static void it_opens_the_runs_of_the_first_release(void **state) {
    (void)state;
    shell("cp -R " SOURCE_FOLDER "/tests/cli/stored/format-1/* . && chmod -R u+w .");
    for (const char *const *run = WORDS("runs/cmaes", "runs/islands"); *run; run++)
        assert_contains(quadlink("eval", *run, "best")->out, "are the same");
    assert_contains(
        quadlink("eval", "runs/command", "best", "--set", "fitness.folder=inputs", "--in", "in")->out,
        "are the same");
    assert_contains(quadlink_exits(2, "eval", "runs/gd", "best")->err, "quadlink predict");
    assert_contains(quadlink_exits(2, "eval", "runs/nsga2", "best")->err, "front.csv");
    quadlink("resume", "runs/nsga2");
    shell("tail -1 runs/nsga2/front.csv | sed 's/.*,//' | tr -d '\\n' >id");
    char *id = read_run_file(".", "id");
    assert_contains(quadlink("eval", "runs/nsga2", id)->out, "are the same");
    free(id);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        program_test(it_repeats_the_best_and_changes_nothing),
        program_test(it_tells_of_failures_and_of_a_changed_program),
        program_test(set_changes_parameters),
        program_test(a_deck_is_kept_and_left),
        program_test(it_works_beside_a_run_that_is_going),
        program_test(it_opens_the_runs_of_the_first_release),
    };
    return cmocka_run_group_tests(tests, adopt_orphans, NULL);
}
