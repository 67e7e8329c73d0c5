/* Every kind of page, as a browser shows it. browse.py does the looking, and explore.py the clicking. */
#include "evaluations.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXPLORE "python3 -B '" SOURCE_FOLDER "/tests/cli/explore.py' "
#define BROWSE "python3 -B '" SOURCE_FOLDER "/tests/cli/browse.py' "
#define MARKUP "</script><b>"
#define MARKUP_FILE "<b>.yaml"
#define LONG_WORD "wwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwww"

enum { SKIPPED = 77 };

static void the_browser_finds_faults(void **state) {
    (void)state;
    write_text_file("bad.html", "<meta name=viewport content='width=device-width'><b>" LONG_WORD
                                "</b><link rel=stylesheet href=other.css>");
    shell("! " BROWSE "bad.html 2>faults");
    assert_file_contains("faults", "on a phone: the page overflows");
    assert_file_contains("faults", "there is an element B");
    assert_file_contains("faults", "it asks for file://");
}

static void write_reports(void) {
    write_text_file(
        "job.yaml",
        "parameters:\n  '" MARKUP "': {real: [0, 1]}\n  " LONG_WORD ": {choice: ['&lt;', '&amp;']}\n"
        "fitness: {command: sh score.sh}\nsearch: {seed: 1, population: 10}\nstop: {evaluations: 30}\n");
    write_text_file("score.sh",
                    "test $QL_ID = 3 && echo '</pre><img src=x>' >&2 && exit 1\necho RESULT $QL_SEED\n");
    quadlink("run", "job.yaml", "--out", "<i>", "--topology", "ring:5");
    quadlink("run", "job.yaml", "--out", "front", "--topology", "torus:4x4", "--set",
             "fitness.objectives={a: minimize, b: maximize, c: minimize}", "--set",
             "fitness.command=echo RESULT a=$QL_ID b=$QL_ID c=-$QL_SEED");
    quadlink("run", EXAMPLE("encdec.yaml"), "--out", "network", "--topology", "tree:100");
}

static void write_predictions(void) {
    write_text_file("plan.yaml", "population: 8\noffspring: 40\nprocessors: 76\nsteps:\n  - {name: '" MARKUP
                                 "', time: 1h}\n  - {name: " LONG_WORD ", time: 9h, parallel: 4}\n");
    quadlink("plan", "plan.yaml", "--out", "plan", "--vary", "processors=8,76,200", "--minimum");
    quadlink("run", EXAMPLE("encdec.yaml"), "--out", "simulated", "--topology", "chain:20", "--machine",
             "t800");
    write_text_file(MARKUP_FILE, "parameters: {'" MARKUP "': {real: [0, 1]}}\nfitness: {builtin: sphere}\n");
    quadlink("ratio", MARKUP_FILE, "--out", "ratio", "--machine", "t800", "--nodes", "1,4,16,64", "--vary",
             "search.population=16,64,256", "--generations", "2");
}

static void pages_fit_a_phone_fetch_nothing_and_keep_text_as_text(void **state) {
    (void)state;
    write_reports();
    write_predictions();
    shell("mkdir '<b>' && cp -r '<i>' twin");
    quadlink("compare", "<i>", "twin", "--out", "<b>/comparison.html");
    shell("rm -r twin");
    shell(BROWSE "*/*.html");
    assert_file_contains("<i>/report.html.txt", "Run: <i>");
    assert_file_contains("<i>/report.html.txt", "\n" MARKUP "\t0.");
    assert_file_contains("<i>/report.html.txt", "&amp;");
    assert_file_contains("<i>/report.html.txt", "</pre><img src=x>");
    assert_file_contains("ratio/ratio.html.txt", MARKUP_FILE);
    assert_file_contains("plan/plan.html.txt", MARKUP);
    assert_file_contains("simulated/report.html.txt", "Simulated on the machine “t800”");
    assert_file_contains("front/report.html.txt", "\t" MARKUP "\t");
    assert_file_contains("<b>/comparison.html.txt", "<i>\tfinished");
}

static void trials_are_picked_sorted_and_filtered(void **state) {
    (void)state;
    write_text_file(
        "job.yaml",
        "parameters:\n  x: {real: [0, 1], count: 9}\n  n: {integer: [0, 99]}\n  kind: {choice: [a, '" MARKUP
        "']}\n"
        "fitness: {command: sh score.sh, objectives: {up: maximize, down: minimize}, constraints: [load <= "
        "80], keep: ['*.txt']}\n"
        "search: {seed: 1, population: 10}\nstop: {evaluations: 30}\n");
    write_text_file(
        "score.sh",
        "test $QL_ID = 3 && echo 'FAIL " MARKUP "' && exit\necho $QL_ID >'<b> #1.txt'\n"
        "echo RESULT up=$QL_PARAM_n down=$((QL_PARAM_n * QL_PARAM_n + QL_ID)) load=$QL_PARAM_n 'note=" MARKUP
        "'\n");
    quadlink("run", "job.yaml", "--out", "it's here");
    shell(EXPLORE "ended \"it's here\"");
}

/* Each gate holds back the trials from its number on, until explore.py opens it. */
static void an_open_page_follows_its_run(void **state) {
    (void)state;
    write_text_file("job.yaml", "parameters: {x: {real: [0, 1]}}\nfitness: {command: sh score.sh}\nsearch: "
                                "{seed: 1, method: random}\nstop: {evaluations: 9}\n");
    write_text_file("score.sh",
                    "case $QL_ID in 3|6) read -r _ <\"$GATES/$QL_ID\";; esac\necho RESULT $QL_PARAM_x\n");
    shell("mkfifo 3 6");
    char gates[PATH_MAX + 8] = "GATES=";
    assert_non_null(getcwd(gates + strlen(gates), PATH_MAX));
    program *run = start_quadlink(WORDS("run", "job.yaml", "--out", "run", "--topology", "tree:1"),
                                  &(launch_options){.environment = WORDS(gates)});
    shell(EXPLORE "live run");
    finish(run, 0);
}

int main(void) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    const char *obstacle = "the plain build's tests look at the same pages";
#else
    const char *obstacle = system("command -v chromium >/dev/null") != 0 ? "chromium is not installed" : NULL;
#endif
    if (obstacle) {
        printf("Skipped: %s\n", obstacle);
        return SKIPPED;
    }
    const struct CMUnitTest tests[] = {
        scratch_test(the_browser_finds_faults),
        scratch_test(pages_fit_a_phone_fetch_nothing_and_keep_text_as_text),
        scratch_test(trials_are_picked_sorted_and_filtered),
        scratch_test(an_open_page_follows_its_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
