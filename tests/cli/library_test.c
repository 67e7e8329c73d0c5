/* A shared object as fitness. */
#include "evaluations.h"

#include <signal.h>
#include <stdio.h>

static void build_library(const char *body) {
    char source[1024];
    snprintf(source, sizeof source,
             "#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n"
             "int quadlink_fitness(const double *x, size_t count, double *values) { %s }\n",
             body);
    write_text_file("fit.c", source);
    shell("cc -shared -fPIC fit.c -o fit.so");
}

static void the_example_finds_the_octahedron_on_any_hosts(void **state) {
    (void)state;
    shell("cp '" SOURCE_FOLDER
          "'/examples/library/charges.[cy]* . && cc -O2 -shared -fPIC charges.c -o charges.so -lm");
    quadlink("run", "charges.yaml", "--out", "here");
    assert_result_text("here", "stopped_by", "fitness");
    assert_true(result_number("here", "best.values.energy") > 9.985);
    quadlink("run", "charges.yaml", "--out", "spread", "--hosts", "2", "--set", "fitness.files=[charges.so]");
    assert_same_result("here", "spread");
}

static void a_crash_or_a_hang_costs_one_candidate(void **state) {
    (void)state;
    write_text_file("job.yaml", ONE_INTEGER
                    "fitness: {library: fit.so, timeout: 1s, retries: 1}\n"
                    "search: {seed: 1, population: 60}\nstop: {generations: 0}\ntopology: tree:2");
    build_library("values[0] = x[0]; return x[0] < 12;");
    assert_contains(quadlink("run", "job.yaml", "--out", "polite")->out, "quadlink_fitness returned 1");
    assert_true(result_number("polite", "failures") > 3 && !file_exists("polite/failures"));

    /* The same candidates fail, in worse ways. The very first try of any hangs, and its retry does not. */
    build_library(
        "values[0] = x[0]; puts(\"RESULT 0\"); if (fopen(\"hung\", \"wx\")) pause();"
        "if (x[0] >= 12) return 0; fputs(\"last words\\n\", stderr);"
        "if ((int)x[0] % 3 == 0) abort(); if ((int)x[0] % 3 == 1) exit(0); return *(volatile int *)0;");
    run_job(0, "--hosts", "2");
    assert_same_result("out", "polite");
    assert_true(result_number("out", "failures") == result_number("polite", "failures"));
    assert_true(result_number("out", "hosts_lost") == 0 && file_exists("hung"));
    shell("grep -q '^the library was ended by signal .*last words' out/failures/* && grep -q '^{\"n\": ' "
          "out/failures/*");
    assert_contains(quadlink_exits(2, "resume", "polite")->err, "fit.so (fitness.library)");

    shell("rm hung");
    assert_contains(
        quadlink_exits(1, "check", "job.yaml", "--set", "fitness={library: fit.so, timeout: 20ms}")->err,
        "ran past its timeout of 20ms");
}

static void a_hang_does_not_delay_ctrl_c(void **state) {
    (void)state;
    open_news();
    write_text_file("job.yaml", ONE_INTEGER "fitness: {library: fit.so}\ntopology: tree:1");
    build_library("system(\"echo 1 >news\"); for (;;) pause();");
    program *run = start_quadlink(WORDS("run", "job.yaml"), NULL);
    next_news(true);
    send_signal(run, SIGINT);
    finish(run, 128 + SIGINT);
}

static void a_library_that_cannot_be_loaded_is_refused(void **state) {
    (void)state;
    write_text_file("job.yaml", ONE_INTEGER "fitness: {library: fit.so}");
    assert_contains(run_job(2, "--quiet")->err, "job.yaml:2:20: cannot load the library");
    shell("echo 'int other;' >fit.c && cc -shared -fPIC fit.c -o fit.so");
    assert_contains(run_job(2, "--quiet")->err, "no function quadlink_fitness");
    assert_contains(run_job(2, "--set", "fitness.keep=[a]")->err, "unknown key \"keep\"");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        program_test(the_example_finds_the_octahedron_on_any_hosts),
        program_test(a_crash_or_a_hang_costs_one_candidate),
        program_test(a_hang_does_not_delay_ctrl_c),
        program_test(a_library_that_cannot_be_loaded_is_refused),
    };
    return cmocka_run_group_tests(tests, adopt_orphans, NULL);
}
