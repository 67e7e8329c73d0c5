/* `fitness.expensive` gives a library, a callback and a built-in function what a command always has. */
#include "evaluations.h"

#include <quadlink/job.h>

#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define TIMELINE "<h2>Timeline"
/* A node reports together what ends within 2 ms, so a fitness that must be reported at once takes 3. */
#define SEARCH "search: {seed: 1, population: 12}\nstop: {evaluations: 40}\ntopology: tree:1\n"

static void build_library(const char *body) {
    char source[1024];
    snprintf(source, sizeof source,
             "#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n"
             "int quadlink_fitness(const double *x, size_t count, double *values) { %s }\n",
             body);
    write_text_file("fit.c", source);
    shell("cc -shared -fPIC fit.c -o fit.so");
}

/* Each candidate was evaluated once, took at least `seconds`, and has its row. */
static json_t *assert_all_recorded(const char *folder, double seconds) {
    json_t *rows = read_evaluations(folder);
    assert_true((double)json_array_size(rows) == result_number(folder, "evaluations"));
    assert_true((double)count_rows(rows, "status", "failed") == result_number(folder, "failures"));
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        assert_int_equal(count_rows(rows, "n", cell_text(row, "n")), 1);
        assert_true(cell_number(row, "seconds") > seconds);
    }
    char *page = read_run_file(folder, "report.html");
    assert_contains(page, TIMELINE);
    free(page);
    return rows;
}

static void a_library_finds_what_a_command_finds(void **state) {
    (void)state;
    write_program_job("command", "[ $QL_PARAM_n -gt 30 ] && echo RESULT $QL_PARAM_n", "", ONE_INTEGER SEARCH);
    quadlink("run", "job.yaml", "--out", "command");
    assert_file_contains("command/job.yaml", "expensive: true");

    build_library("usleep(1000); printf(\"at %g\\n\", x[0]); values[0] = x[0]; return x[0] > 30 ? 0 : 7;");
    run_job(0, "--set", "fitness={library: fit.so, expensive: true}", "--topology", "tree:3", "--hosts", "2");
    assert_same_result("out", "command");
    assert_true(count_rows(assert_all_recorded("out", 0.001), "status", "failed") > 0);
    shell("for log in out/failures/*; do n=$(sed -n 's/^{\"n\": \\(.*\\)}/\\1/p' $log) && "
          "grep -qx 'quadlink_fitness returned 7' $log && [ \"$(grep '^at' $log)\" = \"at $n\" ] && "
          "! grep -q RESULT $log || exit 1; done");

    quadlink("run", "job.yaml", "--out", "cheap", "--set", "fitness={library: fit.so}");
    assert_file_contains("cheap/job.yaml", "expensive: false");
    assert_false(file_exists("cheap/evaluations.csv"));
    shell("! grep -q '" TIMELINE "' cheap/report.html");
    assert_contains(quadlink_exits(2, "resume", "cheap", "--set", "fitness.expensive=true")->err,
                    "fitness.expensive is false there, and true here");
}

static void a_killed_run_of_a_library_repeats_only_what_was_under_way(void **state) {
    (void)state;
    open_news();
    write_text_file("job.yaml",
                    ONE_INTEGER "fitness: {library: fit.so, expensive: true, in_place: true}\n" SEARCH);
    /* The sixth call stops for good once the five before it have been written down. */
    build_library(
        "static int calls; FILE *log = fopen(\"calls\", \"a\"); fputs(\"x\\n\", log); fclose(log);"
        "if (++calls == 6 && fopen(\"hung\", \"wx\")) {"
        "  system(\"until [ $(wc -l <out/evaluations.csv) -gt 5 ]; do sleep .01; done; echo 1 >news\");"
        "  pause(); }"
        "usleep(3000); values[0] = x[0]; return 0;");
    program *run = start_quadlink(WORDS("run", "job.yaml", "--out", "out"), NULL);
    next_news(true);
    send_signal(run, SIGKILL);
    finish(run, -SIGKILL);
    await_orphans();
    quadlink("resume", "out");
    assert_int_equal(json_array_size(assert_all_recorded("out", 0)), 40);
    shell("[ $(wc -l <calls) = 41 ]");
    quadlink("run", "job.yaml", "--out", "whole");
    assert_same_result("out", "whole");
}

static void a_builtin_has_its_cost_as_its_seconds(void **state) {
    (void)state;
    write_text_file("job.yaml",
                    ONE_INTEGER "fitness: {builtin: sphere, expensive: true, cost: 1ms}\n" SEARCH);
    run_job(0, "--quiet");
    assert_all_recorded("out", 0.00099);
    quadlink("run", "job.yaml", "--out", "simulated", "--machine", "t800", "--topology", "tree:3");
    assert_same_result("out", "simulated");
    quadlink("run", "job.yaml", "--out", "islands", "--set", "search.model=islands", "--topology", "tree:2");
    assert_all_recorded("islands", 0.00099);
    quadlink("run", "job.yaml", "--out", "overflow", "--set", "parameters.n={real: [0, 2e154]}");
    assert_true(count_rows(assert_all_recorded("overflow", 0.00099), "status", "failed") > 0);
    shell("grep -qx 'the fitness gave fitness as inf' overflow/failures/*");
}

static void genomes_with_room_for_notes_come_back_whole(void **state) {
    (void)state;
    write_text_file("job.yaml", "parameters: {n: {sequence: ACGT, length: [4, 6]}}\n"
                                "fitness: {builtin: sphere, expensive: true}\n" SEARCH);
    run_job(0, "--quiet");
    assert_int_equal(json_array_size(assert_all_recorded("out", 0)), 40);
    build_library("for (size_t i = 0; i < count; i++) values[0] += x[i] * x[i]; return 0;");
    quadlink("run", "job.yaml", "--out", "library", "--set", "fitness={library: fit.so, expensive: true}");
    assert_same_result("out", "library");
}

static void what_cannot_be_is_refused(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {ONE_INTEGER "fitness: {command: c, expensive: false}",
         "job.yaml:2:34: fitness.command is always expensive"},
        {ONE_INTEGER "fitness: {worker: w, expensive: false}", "fitness.worker is always expensive"},
        {"parameters: {node: {bits: 1}}\nfitness: {builtin: sphere, expensive: true}",
         "job.yaml:1:14: evaluations.csv has a column \"node\""},
        {"parameters: {fitness: {bits: 1}}\nfitness: {builtin: sphere, expensive: true}",
         "column \"fitness\""},
        {ONE_INTEGER "fitness: {library: a.so, expensive: true, constraints: [seconds]}",
         "column \"seconds\""},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        write_text_file("job.yaml", cases[i][0]);
        assert_contains(quadlink_exits(2, "check", "job.yaml")->err, cases[i][1]);
    }
    write_text_file("job.yaml", "parameters: {node: {bits: 1}}\nfitness: {builtin: sphere}");
    quadlink("check", "job.yaml");
}

/* ---- A callback ---- */

typedef struct {
    atomic_int calls;
    int fatal_call; /* the one in which the process is killed; 0 for none */
} tally;

static int score(const double *x, size_t count, uint32_t seed, double *values, void *context) {
    (void)count, (void)seed;
    tally *counts = context;
    if (++counts->calls == counts->fatal_call)
        raise(SIGKILL);
    usleep(3000);
    values[0] = x[0] < 20 ? -NAN : x[0];
    return x[0] >= 80 ? 3 : 0;
}

static ql_status run_callback(const char *expensive, const char *folder, bool resume, tally *counts) {
    ql_job *job = NULL;
    ql_result *result = NULL;
    assert_ok(resume ? ql_job_load_run(folder, &job) : ql_job_parse("job", ONE_INTEGER SEARCH, &job));
    assert_ok(ql_job_set_fitness(job, score, counts));
    if (expensive)
        assert_ok(ql_job_set(job, "fitness.expensive", expensive, NULL));
    ql_status status = ql_job_run(job, &(ql_job_settings){.folder = folder, .resume = resume}, &result);
    ql_result_free(result);
    ql_job_free(job);
    return status;
}

static void a_callback_is_cached_journalled_and_resumed(void **state) {
    (void)state;
    pid_t child = fork();
    if (child == 0)
        _exit((int)run_callback("true", "killed", false, &(tally){.fatal_call = 20}));
    int ending = 0;
    assert_true(waitpid(child, &ending, 0) == child && WIFSIGNALED(ending) && WTERMSIG(ending) == SIGKILL);

    double finished = (double)json_array_size(read_evaluations("killed"));
    assert_true(finished > 0);
    tally rest = {0}, whole = {0};
    assert_ok(run_callback(NULL, "killed", true, &rest));
    assert_ok(run_callback("true", "whole", false, &whole));
    assert_true(whole.calls == 40 + extra_runs("whole"));
    double recalled = result_number("killed", "before_resume.evaluations");
    assert_true(recalled >= finished && rest.calls == 40 - recalled + extra_runs("killed"));
    assert_same_result("killed", "whole");
    assert_all_recorded("killed", 0);
    shell("grep -qx 'the fitness function returned 3' whole/failures/* && "
          "grep -qx 'the fitness function gave fitness as nan' whole/failures/*");
}

static void a_cheap_callback_has_no_journal_but_gives_its_first_cause(void **state) {
    (void)state;
    assert_ok(run_callback(NULL, "out", false, &(tally){0}));
    assert_false(file_exists("out/evaluations.csv") || file_exists("out/failures"));
    assert_file_contains("out/result.json", "\"cause\": \"the fitness function ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        program_test(a_library_finds_what_a_command_finds),
        program_test(a_killed_run_of_a_library_repeats_only_what_was_under_way),
        program_test(a_builtin_has_its_cost_as_its_seconds),
        program_test(genomes_with_room_for_notes_come_back_whole),
        program_test(what_cannot_be_is_refused),
        program_test(a_callback_is_cached_journalled_and_resumed),
        program_test(a_cheap_callback_has_no_journal_but_gives_its_first_cause),
    };
    return cmocka_run_group_tests(tests, adopt_orphans, NULL);
}
