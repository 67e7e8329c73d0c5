/* The winner's id, notes and files. */
#include "evaluations.h"

#include <stdio.h>
#include <stdlib.h>

#define ONE_REAL "parameters: {x: {real: [0, 1]}}\n"
#define WRITE_X "echo $QL_PARAM_x >$QL_SCRATCH/f\n"
#define KEPT "$(ls out/evaluations | sort -n | xargs)"
/* The ids of the best rows that stand, by the column after the one parameter, in order of id. */
#define BEST_ROWS(count, filter)                                                                             \
    "$(awk -F, '$5 == \"ok\" && " filter "' out/evaluations.csv | sort -t, -k8,8g -k1,1n | head -" #count    \
    " | cut -d, -f1 | sort -n | xargs)"

/* Sets $BEST, and makes sure that its row and its kept file have the best's parameter. */
static uint64_t assert_winner_has_files(void) {
    char text[64];
    uint64_t id = (uint64_t)result_number("out", "best.id");
    snprintf(text, sizeof text, "%llu", (unsigned long long)id);
    assert_int_equal(setenv("BEST", text, 1), 0);
    shell("grep -q \"^$BEST,.*,ok,[^,]*,$(cat out/evaluations/$BEST/f),\" out/evaluations.csv");
    snprintf(text, sizeof text, "evaluations/%llu/f", (unsigned long long)id);
    char *kept = read_run_file("out", text);
    assert_true(strtod(kept, NULL) == result_number("out", "best.params.x"));
    free(kept);
    return id;
}

static void the_best_has_its_id_and_notes(void **state) {
    (void)state;
    write_program_job("command",
                      WRITE_X "echo RESULT $QL_PARAM_x n=$QL_ID r=-1.5e3 part=007 tag='<b>' big=1e999",
                      ", keep: f", ONE_REAL "stop: {evaluations: 5}");
    const char *summary = run_job(0, "--quiet")->out;
    assert_contains(summary, "r=-1500, part=007, tag=<b>");
    assert_contains(summary, "its kept files are in out/evaluations/");
    for (int pass = 0; pass < 2; pass++) {
        assert_true(result_number("out", "best.notes.n") == (double)assert_winner_has_files());
        assert_true(result_number("out", "best.notes.r") == -1500);
        assert_result_text("out", "best.notes.part", "007");
        assert_result_text("out", "best.notes.big", "1e999");
        assert_file_contains("out/report.html", "&#60;b&#62;");
        shell("rm out/result.json out/report.html");
        quadlink("resume", "out");
    }
    write_text_file("known.csv", "x,fitness\n0.5,-1\n");
    assert_contains(quadlink("run", "job.yaml", "--out", "next", "--set", "search.known=known.csv")->out,
                    "It is one of the known results");
    assert_true(result_number("next", "best.id") == 3e12);
}

static void the_files_of_the_best_and_of_the_first_failures_stay(void **state) {
    (void)state;
    write_program_job("command",
                      WRITE_X
                      "[ $(ls \"$TMPDIR/../out/evaluations\" | wc -l) -le 6 ] || touch \"$TMPDIR/../full\"\n"
                      "[ $QL_ID -gt 9 -o $((QL_ID % 3)) != 1 ] || exec echo FAIL\n"
                      "echo RESULT $(echo $QL_PARAM_x | cut -c1-3) c=$((QL_ID % 2))",
                      ", keep: f, keep_best: 2, constraints: [c]",
                      ONE_REAL "search: {seed: 1, population: 8}\nstop: {evaluations: 20}\ntopology: tree:1");
    run_job(0, "--quiet");
    assert_winner_has_files();
    shell("[ ! -e full ] && [ \"" KEPT
          "\" = \"$(printf '%s\\n' 1 4 " BEST_ROWS(2, "$9 == 0") " | sort -n | xargs)\" ]");
    quadlink("resume", "out", "--set", "stop.evaluations=24", "--retry-failed");
    assert_winner_has_files();
    write_text_file("fit.sh", WRITE_X "echo RESULT -$QL_PARAM_x c=0");
    quadlink("resume", "out", "--accept-changes");
    assert_true(assert_winner_has_files() >= 2000000000000);
    shell("[ \"" KEPT "\" = \"" BEST_ROWS(2, "1") "\" ]");
}

/* Trial 1 meets the goal only once the better trial 2 has ended. */
static void a_trial_beyond_the_stop_rule_waits_for_an_extension(void **state) {
    (void)state;
    write_program_job(
        "command",
        WRITE_X
        "[ $QL_ID != 1 ] || until grep -q ^2, \"$TMPDIR/../out/evaluations.csv\"; do sleep 0.02; done\n"
        "echo RESULT $((QL_ID > 2 ? 0 : -QL_ID))",
        ", keep: f, keep_best: 1",
        ONE_REAL "search: {seed: 1, parallel: 3}\nstop: {fitness: -1, evaluations: 6}\ntopology: tree:3");
    run_job(0, "--quiet");
    assert_int_equal(assert_winner_has_files(), 1);
    shell("[ \"" KEPT "\" = 1 ]");
    quadlink("resume", "out", "--set", "stop={evaluations: 6}");
    assert_int_equal(assert_winner_has_files(), 2);
    shell("[ \"" KEPT "\" = 2 ] && [ ! -e out/uncounted ]");
}

static void a_killed_run_leaves_the_same_files(void **state) {
    (void)state;
    write_program_job(
        "command",
        WRITE_X "[ $QL_ID = 7 -a -p \"$NEWS\" ] && echo 7 >\"$NEWS\" && sleep 100; echo RESULT $QL_PARAM_x",
        ", keep: f, keep_best: 2",
        ONE_REAL "search: {seed: 1, method: random}\nstop: {evaluations: 12}\ntopology: tree:3");
    open_news();
    program *run = start_quadlink(WORDS("run", "job.yaml", "--out", "out"), NULL);
    next_news(true);
    send_signal(run, 9);
    finish(run, -9);
    await_orphans();
    shell("rm \"$NEWS\" && mkdir -p out/evaluations/99");
    quadlink("resume", "out");
    assert_winner_has_files();
    shell("[ \"" KEPT "\" = \"" BEST_ROWS(2, "1") "\" ]");
}

static void under_noise_the_winner_is_a_fresh_score(void **state) {
    (void)state;
    write_program_job("command", WRITE_X "echo RESULT $((QL_SEED % 100)) n=$QL_ID",
                      ", keep: f, keep_best: 1, noisy: true",
                      ONE_REAL "search: {seed: 1, population: 8}\nstop: {evaluations: 30}");
    run_job(0, "--quiet");
    for (int pass = 0; pass < 2; pass++) {
        uint64_t id = assert_winner_has_files();
        assert_true(id >= 1000000000000 && result_number("out", "best.notes.n") == (double)id);
        shell("[ $(ls out/evaluations | wc -l) = 2 ]");
        quadlink("resume", "out");
    }
}

static void the_front_has_ids_and_keeps_its_files(void **state) {
    (void)state;
    write_program_job("command", WRITE_X "echo RESULT a=$QL_PARAM_x b=$((QL_SEED % 100))",
                      ", keep: f, keep_best: 1, objectives: {a: minimize, b: minimize}",
                      ONE_REAL "search: {seed: 1, population: 8}\nstop: {evaluations: 20}");
    run_job(0, "--quiet");
    assert_true(result_number("out", "front.size") > 1);
    shell("[ $(head -1 out/front.csv) = x,a,b,id ] && "
          "[ \"" KEPT "\" = \"$(sed 1d out/front.csv | cut -d, -f4 | sort -n | xargs)\" ]");
    assert_contains(quadlink("check", "job.yaml", "--set", "search.known=out/front.csv")->out, "known: ");

    write_text_file("cheap.yaml", "parameters: {id: {real: [0, 1], count: 2}}\nfitness: {builtin: zdt1}\n"
                                  "search: {seed: 1, population: 8}\nstop: {generations: 1}");
    quadlink("run", "cheap.yaml", "--out", "cheap");
    assert_file_contains("cheap/front.csv", "id,f1,f2,trial_id\n");
    quadlink("check", "cheap.yaml", "--set", "search.start=cheap/front.csv");
}

static void keep_best_needs_keep_and_spares_the_users_folders(void **state) {
    (void)state;
    write_program_job("command", "echo RESULT 1", ", keep_best: 1", ONE_REAL);
    assert_contains(run_job(2, "--quiet")->err, "keep_best needs keep");
    shell("mkdir -p out/evaluations/5");
    assert_contains(run_job(2, "--set", "fitness.keep=f")->err, "already holds evaluations");
    shell("[ -d out/evaluations/5 ]");
}

#define WRITE_IF_EVEN "[ $((id % 2)) = 1 ] || { echo $id >a.raw; mkdir -p d; echo $id >d/b; }; echo RESULT 1"

static void a_mirror_gives_only_what_the_evaluation_wrote(void **state) {
    (void)state;
    static const char *const programs[][2] = {
        {"command", "id=$QL_ID; " WRITE_IF_EVEN},
        {"worker", "while " NEXT_CANDIDATE "; do " WRITE_IF_EVEN "; done"}};
    for (size_t i = 0; i < 2; i++) {
        shell("rm -rf out d && echo mine >a.raw && echo mine >mine.raw");
        write_program_job(programs[i][0], programs[i][1], ", keep: ['*.raw', ./d/]",
                          ONE_INTEGER
                          "search: {seed: 1, method: grid}\nstop: {evaluations: 6}\ntopology: tree:2");
        run_job(0, "--quiet");
        shell("cd out/evaluations && [ \"$(grep -r . * | sort | xargs)\" = "
              "'0/a.raw:0 0/d/b:0 2/a.raw:2 2/d/b:2 4/a.raw:4 4/d/b:4' ]");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        program_test(the_best_has_its_id_and_notes),
        program_test(the_files_of_the_best_and_of_the_first_failures_stay),
        program_test(a_trial_beyond_the_stop_rule_waits_for_an_extension),
        program_test(a_killed_run_leaves_the_same_files),
        program_test(under_noise_the_winner_is_a_fresh_score),
        program_test(the_front_has_ids_and_keeps_its_files),
        program_test(keep_best_needs_keep_and_spares_the_users_folders),
        program_test(a_mirror_gives_only_what_the_evaluation_wrote),
    };
    return cmocka_run_group_tests(tests, adopt_orphans, NULL);
}
