/* Nothing is paid for twice: the cache, the journal, and resuming a run whose fitness is a program. */
#include "evaluations.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_IDS = 4096 };

#define GRID "parameters: {a: {integer: [0, 99]}, b: {integer: [0, 99]}}\n"
/* It tells each id as it begins, and fails now and then. */
#define BOWL                                                                                                 \
    "echo $QL_ID >\"$NEWS\"; a=$((QL_PARAM_a - 30)) b=$((QL_PARAM_b - 60))\n"                                \
    "[ $((a % 7)) != 3 ] && echo RESULT $((a * a + b * b)) sum=$((a + b))\n"

static size_t drain_news(void) {
    size_t count = 0;
    while (next_news(false) >= 0)
        count++;
    return count;
}

static void assert_no_point_twice(const char *folder, size_t count) {
    json_t *rows = read_evaluations(folder), *row;
    bool seen[100][100] = {0};
    size_t index;
    json_array_foreach(rows, index, row) {
        bool *point = &seen[(int)cell_number(row, "a")][(int)cell_number(row, "b")];
        assert_false(*point);
        *point = true;
    }
    assert_int_equal(json_array_size(rows), count);
    assert_true(result_number(folder, "evaluations") == (double)count);
    assert_true(result_number(folder, "failures") == (double)count_rows(rows, "status", "failed"));
}

static void no_point_is_evaluated_twice_and_a_duplicate_is_not_counted(void **state) {
    (void)state;
    open_news();
    write_program_job("command", BOWL, "", GRID "search: {seed: 1, population: 8}\nstop: {evaluations: 150}");
    run_job(0, "--topology", "tree:8");
    assert_int_equal(drain_news(), 150 + extra_runs("out"));
    assert_no_point_twice("out", 150);
    assert_true(8 * result_number("out", "generations") > 150);

    /* Here twins are under way at once from the very first population. */
    quadlink("run", "job.yaml", "--out", "small", "--topology", "tree:8", "--set",
             "parameters.a.integer=[0, 1]", "--set", "parameters.b.integer=[0, 2]");
    assert_result_text("small", "stopped_by", "exhausted");
    assert_int_equal(drain_news(), 6);
    assert_no_point_twice("small", 6);
}

static void the_result_is_the_same_on_any_hosts_and_when_extended(void **state) {
    (void)state;
    write_program_job("worker", "while " NEXT_CANDIDATE "; do echo RESULT $(((n - 300) * (n - 300))); done",
                      "",
                      "parameters: {x: {real: [0, 1]}, c: {choice: [p, q]}, n: {integer: [0, 999]}}\nstop: "
                      "{evaluations: 200}");
    run_job(0, "--topology", "tree:1");
    quadlink("run", "job.yaml", "--out", "spread", "--hosts", "3", "--topology", "ring:5");
    assert_same_result("out", "spread");
    quadlink("run", "job.yaml", "--out", "steps", "--set", "stop.evaluations=50");
    quadlink("resume", "steps", "--set", "stop.evaluations=121", "--hosts", "2");
    quadlink("resume", "steps", "--set", "stop.evaluations=200", "--set", "fitness.timeout=1h");
    assert_same_result("out", "steps");
    assert_int_equal(json_array_size(read_evaluations("steps")), 200);
}

/* Kills the run each time that a few more evaluations have begun. Gives how many were begun in all. */
static size_t run_through_kills(const char *model, int kills) {
    const char *const *arguments = WORDS("run", "job.yaml", "--out", "out", "--resume", "--set", model,
                                         "--checkpoint-every", "20ms", "--topology", "tree:2");
    bool finished[MOST_IDS] = {0};
    unsigned chance = 1;
    size_t begun = 0;
    for (int round = 0; round <= kills; round++) {
        program *run = start_quadlink(arguments, NULL);
        for (int wanted = round < kills ? 1 + rand_r(&chance) % 16 : 0; wanted > 0; wanted--, begun++)
            assert_false(finished[next_news(true) % MOST_IDS]);
        if (round < kills)
            send_signal(run, SIGKILL);
        finish(run, round < kills ? -SIGKILL : 0);
        await_orphans();
        for (long id; (id = next_news(false)) >= 0; begun++)
            assert_false(finished[id % MOST_IDS]);
        json_t *rows = read_evaluations("out");
        for (size_t i = 0; i < json_array_size(rows); i++)
            finished[(size_t)cell_number(json_array_get(rows, i), "id") % MOST_IDS] = true;
    }
    return begun;
}

static void a_run_that_is_killed_again_and_again_repeats_nothing_finished(void **state) {
    (void)state;
    enum { KILLS = 8, AT_RISK = 6 }; /* for each of two nodes: one under way, and a report on its way */
    open_news();
    write_program_job("command", BOWL, "",
                      GRID "search: {seed: 1, population: 12}\nstop: {evaluations: 240}");
    quadlink("run", "job.yaml", "--out", "plain");
    drain_news();
    assert_in_range(run_through_kills("search.model=global", KILLS), 240, 240 + KILLS * AT_RISK);
    assert_same_result("out", "plain");
    assert_no_point_twice("out", 240);
    shell("rm -r out");
    assert_in_range(run_through_kills("search.model=steady-state", KILLS), 240, 240 + KILLS * AT_RISK);
    assert_no_point_twice("out", 240);
    assert_result_text("out", "depends_on_timing.0", "search.model");
}

/* The first row is the optimum. It is still running when the other node is well past the first population. */
static void a_start_row_that_was_running_is_scored_after_a_resume(void **state) {
    (void)state;
    enum { LAST_ID = 7 }; /* the script waits from this one on, too */
    open_news();
    write_text_file("start.csv", "x\n0\n1\n2\n3\n");
    write_program_job("command",
                      "echo $QL_ID >\"$NEWS\"\n"
                      "[ -e resumed ] || { [ $QL_ID != 0 ] && [ $QL_ID -lt 7 ]; } || sleep 600\n"
                      "echo RESULT ${QL_PARAM_x#-}",
                      "",
                      "parameters: {x: {real: [-5, 5]}}\nstop: {evaluations: 20}\ntopology: tree:2\n"
                      "search: {seed: 1, population: 4, model: steady-state, start: start.csv}");
    static const int signals[] = {SIGINT, SIGKILL};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
        program *run = start_quadlink(WORDS("run", "job.yaml", "--out", "out"), NULL);
        for (bool first_began = false, last_began = false; !first_began || !last_began;) {
            long id = next_news(true);
            first_began |= id == 0;
            last_began |= id >= LAST_ID;
        }
        send_signal(run, signals[i]);
        finish(run, signals[i] == SIGINT ? 128 + SIGINT : -SIGKILL);
        await_orphans();
        assert_int_equal(count_rows(read_evaluations("out"), "id", "0"), 0);

        write_text_file("resumed", "");
        quadlink("resume", "out");
        assert_int_equal(count_rows(read_evaluations("out"), "id", "0"), 1);
        assert_true(result_number("out", "evaluations") == 20);
        assert_true(result_number("out", "best.params.x") == 0);
        drain_news();
        shell("rm -r out resumed");
    }
}

static void a_torn_tail_costs_only_its_own_entry(void **state) {
    (void)state;
    static const struct {
        const char *damage;
        size_t redone;
    } cases[] = {{"truncate -s -5 out/journal", 1},
                 {"head -c 4096 /dev/zero >>out/journal", 0},
                 {"printf '\\377\\377\\377\\377\\377\\377\\377\\377x' >>out/journal", 0},
                 {"truncate -s -9 out/journal; printf 123456789 >>out/journal; rm out/evaluations.csv", 1}};
    open_news();
    write_program_job("command", BOWL, "", GRID "search: {seed: 1, population: 8}\nstop: {evaluations: 8}");
    quadlink("run", "job.yaml", "--out", "early");
    shell("cp -r early plain");
    quadlink("resume", "plain", "--set", "stop.evaluations=20");
    drain_news();
    /* A journal that has gone beyond its checkpoint, as a crash leaves it. */
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        shell("rm -rf out && cp -r early out && cp plain/journal out");
        shell(cases[i].damage);
        quadlink("resume", "out", "--set", "stop.evaluations=20");
        assert_int_equal(drain_news(), cases[i].redone);
        assert_same_result("out", "plain");
        assert_no_point_twice("out", 20);
    }
    shell("truncate -s 300 out/journal");
    assert_contains(quadlink_exits(2, "resume", "out", "--set", "stop.evaluations=30")->err,
                    "journal is missing, or damaged");
    quadlink("resume", "out", "--set", "stop.evaluations=30", "--accept-changes");
}

static void a_resume_that_is_killed_still_knows_how_long_the_journal_was(void **state) {
    (void)state;
    open_news();
    write_program_job("command", "[ $QL_ID -lt 8 ] || { echo $QL_ID >\"$NEWS\"; sleep 1000; }; echo RESULT 1",
                      "", GRID "search: {seed: 1, population: 8}\nstop: {evaluations: 8}");
    run_job(0, "--quiet");
    program *resumed = start_quadlink(WORDS("resume", "out", "--set", "stop.evaluations=20"), NULL);
    next_news(true);
    send_signal(resumed, SIGKILL);
    finish(resumed, -SIGKILL);
    await_orphans();
    shell("truncate -s 300 out/journal");
    assert_contains(quadlink_exits(2, "resume", "out")->err, "journal is missing, or damaged");
}

static void what_ended_before_the_time_ran_out_counts_after_a_resume(void **state) {
    (void)state;
    write_program_job("command", "[ $QL_ID -lt 11 ] || sleep 1000; echo RESULT -$QL_ID", "",
                      GRID "search: {seed: 1, population: 8}\nstop: {time: 700ms}");
    run_job(0, "--topology", "tree:1");
    shell("cp -r out before");
    quadlink("resume", "out", "--set", "stop.evaluations=1000");
    assert_same_result("out", "before");
}

static void a_fault_while_the_population_is_scored_again_loses_nothing(void **state) {
    (void)state;
    write_program_job("command", "echo RESULT $QL_PARAM_n", "",
                      ONE_INTEGER "search: {seed: 1, population: 8}\nstop: {evaluations: 16}");
    run_job(0, "--quiet");
    write_text_file("fit.sh", "[ -e tmp/down ] && echo no licence >&2 || echo RESULT $((QL_PARAM_n + 1000))");
    shell("cp -r out plain");
    quadlink("resume", "plain", "--accept-changes");
    shell("touch tmp/down");
    assert_contains(quadlink_exits(1, "resume", "out", "--accept-changes")->err, "no licence");
    shell("rm tmp/down");
    quadlink("resume", "out");
    assert_same_result("out", "plain");
}

static void an_edited_script_is_refused_and_once_accepted_outdates_the_cache(void **state) {
    (void)state;
    static const char *const models[] = {"search.model=global", "search.model=steady-state"};
    for (size_t i = 0; i < 2; i++) {
        write_program_job("command", "echo RESULT $QL_PARAM_n", "",
                          ONE_INTEGER "search: {seed: 1, population: 8}\nstop: {evaluations: 20}");
        run_job(0, "--set", models[i]);
        write_text_file("fit.sh", "echo RESULT $((QL_PARAM_n + 1000))");
        assert_contains(quadlink_exits(2, "resume", "out")->err, "fit.sh (fitness.command)");
        quadlink("resume", "out", "--accept-changes", "--set", "stop.evaluations=30");
        quadlink("resume", "out", "--set", "stop.evaluations=40");
        assert_true(result_number("out", "evaluations") == 40);
        assert_true(result_number("out", "best.values.fitness") ==
                    result_number("out", "best.params.n") + 1000);
        json_t *rows = read_evaluations("out"), *row;
        assert_int_equal(count_rows(rows, "status", "outdated"), 20);
        size_t index;
        json_array_foreach(rows, index, row) {
            assert_int_equal(cell_number(row, "fitness") < 1000, index < 20);
        }
        shell("! cut -d , -f 4 out/history.csv | tail -n 1 | grep -qv '^10' && rm -r out");
    }
}

static void files_are_watched_but_by_products_and_moves_are_not_changes(void **state) {
    (void)state;
    shell("mkdir -p job/mesh && cd job && echo 1 >mesh/a && echo 'echo RESULT 1' >fit.sh && touch calls.log");
    write_text_file("job/logged.yaml",
                    ONE_INTEGER "fitness: {command: 'sh fit.sh | tee -a calls.log'}\nstop: {evaluations: 2}");
    quadlink("run", "job/logged.yaml", "--out", "logged");
    quadlink("resume", "logged", "--set", "stop.evaluations=3");

    write_text_file("job/job.yaml",
                    ONE_INTEGER "fitness: {command: sh fit.sh, files: [.]}\nstop: {evaluations: 2}");
    quadlink("run", "job/job.yaml", "--out", "job/runs/out");
    shell("mkdir job/__pycache__ && touch job/__pycache__/fit.pyc job/mesh/a && mv job moved");
    assert_contains(quadlink_exits(2, "resume", "logged")->err, "--set fitness.folder=DIR");
    quadlink("resume", "logged", "--set", "fitness.folder=moved");
    quadlink("run", "moved/job.yaml", "--out", "moved/runs/out", "--resume", "--set", "stop.evaluations=3");

    static const char *const edits[][2] = {
        {"echo 2 >moved/mesh/a", "mesh/a (fitness.files)"},
        {"mv moved/mesh/a moved/mesh/b", "mesh/a (fitness.files, gone) and mesh/b (fitness.files, new)"}};
    for (size_t i = 0; i < 2; i++) {
        shell(edits[i][0]);
        assert_contains(quadlink_exits(2, "resume", "moved/runs/out")->err, edits[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        program_test(no_point_is_evaluated_twice_and_a_duplicate_is_not_counted),
        program_test(the_result_is_the_same_on_any_hosts_and_when_extended),
        program_test(a_run_that_is_killed_again_and_again_repeats_nothing_finished),
        program_test(a_start_row_that_was_running_is_scored_after_a_resume),
        program_test(a_torn_tail_costs_only_its_own_entry),
        program_test(a_resume_that_is_killed_still_knows_how_long_the_journal_was),
        program_test(what_ended_before_the_time_ran_out_counts_after_a_resume),
        program_test(a_fault_while_the_population_is_scored_again_loses_nothing),
        program_test(an_edited_script_is_refused_and_once_accepted_outdates_the_cache),
        program_test(files_are_watched_but_by_products_and_moves_are_not_changes),
    };
    return cmocka_run_group_tests(tests, adopt_orphans, NULL);
}
