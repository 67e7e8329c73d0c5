/* Jobs with several objectives, as a user runs them. */
#include "program.h"

#include <math.h>
#include <quadlink/job.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ZDT3 "parameters: {x: {real: [0, 1], count: 4}}\nfitness: {builtin: zdt3}\n"
/* Its front is full within a few generations. */
#define SMALL_FRONT ZDT3 "search: {population: 25, front_size: 12, seed: 3}\n"

static void front_and_history_are_the_same_everywhere(void **state) {
    (void)state;
    static const char *const ways[][4] = {
        {"--topology", "tree:16", "--set", "search.shares=equal"},
        {"--topology", "torus:3x3", "--set", "search.shipping=on-demand"},
        {"--topology", "ring:5", "--hosts", "3"},
        {"--hosts", "2", "--set", "search.shipping=on-demand"},
    };
    write_text_file("job.yaml", SMALL_FRONT "stop: {evaluations: 1234}\n");
    quadlink("run", "job.yaml", "--topology", "tree:1", "--out", "one");
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
        char folder[] = {(char)('a' + i), 0};
        quadlink("run", "job.yaml", "--out", folder, ways[i][0], ways[i][1], ways[i][2], ways[i][3]);
        assert_same_result("one", folder);
    }
    assert_true(result_number("one", "front.size") == 12);
    quadlink("run", "job.yaml", "--seed", "4", "--out", "other");
    assert_non_null(result_difference("one", "other"));
}

static void a_run_that_is_extended_twice_is_one_longer_run(void **state) {
    (void)state;
    static const char *const models[] = {"search.model=global", "search.model=islands"};
    write_text_file("job.yaml", SMALL_FRONT "stop: {evaluations: 610}\ntopology: ring:3\n");
    for (int i = 0; i < 2; i++) {
        const char *parts = i ? "islands-in-parts" : "parts", *whole = i ? "islands" : "whole";
        quadlink("run", "job.yaml", "--set", models[i], "--out", parts);
        quadlink("resume", parts, "--set", "stop.evaluations=900");
        quadlink("resume", parts, "--set", "stop.evaluations=1510");
        quadlink("run", "job.yaml", "--set", models[i], "--set", "stop.evaluations=1510", "--out", whole);
        assert_same_result(parts, whole);
        assert_contains(quadlink("resume", parts)->out, "Pareto front: 12 candidates");
        assert_same_result(parts, whole);
    }
}

static void an_interrupted_run_has_its_front_and_resumes(void **state) {
    (void)state;
    write_text_file("job.yaml", SMALL_FRONT "stop: {generations: 1e9}\n");
    program *running =
        start_quadlink(WORDS("run", "job.yaml", "--out", "run", "--set", "fitness.cost=200us"), NULL);
    await_text(running, "), hypervolume ");
    send_signal(running, SIGINT);
    assert_contains(finish(running, 128 + SIGINT)->out, "Pareto front: ");
    char limit[64];
    snprintf(limit, sizeof limit, "stop.generations=%.0f", result_number("run", "generations") + 3);
    quadlink("resume", "run", "--set", limit);
    quadlink("run", "job.yaml", "--set", limit, "--out", "undisturbed");
    assert_same_result("run", "undisturbed");
}

enum { MOST_ROWS = 200 };

typedef struct {
    double numbers[MOST_ROWS], last;
    size_t count;
} column;

/* Columns are counted from the last, which is 0. */
static column read_column(const char *folder, const char *name, int from_end) {
    char *text = read_run_file(folder, name), *rest = strchr(text, '\n');
    column read = {0};
    for (char *line; (line = strtok_r(NULL, "\n", &rest));) {
        for (int i = 0; i < from_end; i++)
            *strrchr(line, ',') = '\0';
        assert_true(read.count < MOST_ROWS);
        read.numbers[read.count++] = read.last = strtod(strrchr(line, ',') + 1, NULL);
    }
    free(text);
    return read;
}

static void under_every_model_the_history_rises_to_the_volume_of_the_front(void **state) {
    (void)state;
    static const char *const models[] = {"search.model=global", "search.model=islands",
                                         "search.model=steady-state"};
    write_text_file("job.yaml", SMALL_FRONT "stop: {evaluations: 2510}\ntopology: tree:2\n");
    for (int i = 0; i < 3; i++) {
        const char *folder = models[i];
        quadlink("run", "job.yaml", "--set", models[i], "--out", folder);
        column f1 = read_column(folder, "front.csv", 2), f2 = read_column(folder, "front.csv", 1);
        column history = read_column(folder, "history.csv", 2);
        double volume = 0;
        for (size_t row = 0; row < f1.count; row++)
            volume +=
                (result_number(folder, "front.reference.f1") - f1.numbers[row]) *
                ((row ? f2.numbers[row - 1] : result_number(folder, "front.reference.f2")) - f2.numbers[row]);
        for (size_t row = 1; row < history.count; row++)
            assert_true(history.numbers[row] >= history.numbers[row - 1]);
        assert_true(history.last > history.numbers[0] && fabs(history.last - volume) < 1e-12 * volume);
        assert_true(history.last == result_number(folder, "front.hypervolume"));
        assert_true(result_number(folder, "front.objectives.f2.best") == f2.last);
        json_t *result = read_result(folder);
        assert_true(json_is_null(json_object_get(result, "best")));
        json_decref(result);
    }
}

static void stall_waits_for_a_front_that_has_yet_to_reach_the_reference_point(void **state) {
    (void)state;
    write_text_file("job.yaml", "parameters: {x: {real: [0, 1], count: 30}}\nfitness: {builtin: zdt1}\n"
                                "search: {reference: [1, 1], seed: 1}\nstop: {stall: 3, generations: 10}\n");
    quadlink("run", "job.yaml", "--out", "run");
    assert_result_text("run", "stopped_by", "generations");
    assert_true(result_number("run", "front.hypervolume") == 0);
    quadlink("run", "job.yaml", "--set", "parameters.x={real: [0, 1], count: 2, encoding: 'gray:2'}", "--out",
             "tiny");
    assert_result_text("tiny", "stopped_by", "stall");
}

static void each_function_has_its_published_values(void **state) {
    (void)state;
    static const char *const names[] = {"zdt1", "zdt2", "zdt3", "zdt4", "zdt6"};
    for (int i = 0; i < 5; i++) {
        ql_job *job;
        ql_result *result, *member;
        assert_ok(ql_job_parse("job",
                               "parameters: {a: {real: [0, 1]}, x: {real: [0, 1], count: 2}}\n"
                               "search: {seed: 1}\nstop: {generations: 0}\n",
                               &job));
        assert_ok(ql_job_set(job, "fitness.builtin", names[i], NULL));
        assert_ok(ql_job_run(job, &(ql_job_settings){.no_folder = true}, &result));
        ql_job_free(job);
        size_t count = (size_t)ql_result_number(result, "front.size");
        assert_true(count > 1);
        for (size_t row = 0; row < count; row++) {
            assert_ok(ql_result_front_member(result, row, &member));
            double a = ql_result_number(member, "params.a"), x = ql_result_number(member, "params.x.0"),
                   y = ql_result_number(member, "params.x.1");
            double f1 = i == 4 ? 1 - exp(-4 * a) * pow(sin(6 * M_PI * a), 6) : a;
            double g = i == 3 ? 21 + x * x + y * y - 10 * cos(4 * M_PI * x) - 10 * cos(4 * M_PI * y)
                              : 1 + 9 * pow((x + y) / 2, i == 4 ? 0.25 : 1);
            double h =
                1 - pow(f1 / g, i == 1 || i == 4 ? 2 : 0.5) - (i == 2 ? f1 / g * sin(10 * M_PI * f1) : 0);
            assert_true(fabs(ql_result_number(member, "values.f1") - f1) < 1e-12);
            assert_true(fabs(ql_result_number(member, "values.f2") - g * h) < 1e-12);
            ql_result_free(member);
        }
        assert_fails(ql_result_front_member(result, count, &member), QL_INVALID, "the front has");
        ql_result_free(result);
    }
}

/* A worker that answers for an integer n, among parameters of every other type. */
static void write_worker_job(const char *answer, const char *rest) {
    char text[1024];
    snprintf(text, sizeof text,
             "while read -r line; do n=${line##*\\\"n\\\":}; n=$((${n%%%%[,\\}]*})); %s; done\n", answer);
    write_text_file("worker.sh", text);
    snprintf(text, sizeof text,
             "parameters:\n  n: {integer: [0, 9]}\n%s"
             "fitness: {worker: sh worker.sh, files: [worker.sh], objectives: {a: minimize, b: maximize}, "
             "constraints: [c]}\n"
             "search: {population: 25, seed: 1}\nstop: {evaluations: 100}\ntopology: tree:2\n",
             rest);
    write_text_file("job.yaml", text);
}

static void assert_front(const char *folder, const char *expected) {
    char *front = read_run_file(folder, "front.csv");
    drop_last_column(front);
    assert_string_equal(front, expected);
    free(front);
}

static void only_feasible_successes_reach_the_front(void **state) {
    (void)state;
    write_worker_job(
        "case $n in 1) echo FAIL;; 2) echo RESULT a=nan b=9 c=0;; *) echo RESULT a=$n b=$n c=$((n-4));; esac",
        "");
    quadlink("run", "job.yaml", "--out", "run");
    assert_front("run", "n,a,b,c\n0,0,0,-4\n3,3,3,-1\n4,4,4,0\n");
    assert_result_text("run", "stopped_by", "exhausted");
    assert_contains(quadlink_exits(2, "run", "job.yaml", "--set", "fitness.noisy=true")->err, "luckiest");
}

static void with_nothing_feasible_the_least_violating_is_reported(void **state) {
    (void)state;
    write_worker_job("echo RESULT a=$n b=-$n c=$((10-n))", "");
    assert_contains(quadlink("run", "job.yaml", "--out", "run")->out, "Nothing was feasible");
    assert_front("run", "n,a,b,c\n9,9,-9,1\n");
    json_t *result = read_result("run");
    assert_true(json_is_false(json_object_get(json_object_get(result, "front"), "feasible")));
    json_decref(result);
}

static void a_run_in_which_everything_fails_has_no_front(void **state) {
    (void)state;
    write_worker_job("echo FAIL no licence", "");
    assert_contains(quadlink_exits(1, "run", "job.yaml", "--out", "run")->err, "no licence");
    assert_true(result_number("run", "front.size") == 0);
}

static void accepting_changes_forgets_the_old_scores(void **state) {
    (void)state;
    write_worker_job("echo RESULT a=$n b=100 c=0", "");
    quadlink("run", "job.yaml", "--out", "run", "--set", "stop.generations=2");
    assert_front("run", "n,a,b,c\n0,0,100,0\n");
    write_worker_job("echo RESULT a=$((20-n)) b=1 c=0", "");
    quadlink("resume", "run", "--accept-changes", "--set", "stop.generations=9");
    assert_front("run", "n,a,b,c\n9,11,1,0\n");
}

static void a_front_of_every_type_starts_another_run(void **state) {
    (void)state;
    write_worker_job("echo RESULT a=$n b=$n c=$((n-1))",
                     "  r: {real: [1e-3, 1], scale: log}\n  k: {choice: ['=1+1', 'x, y']}\n  m: {bits: 5}\n"
                     "  p: {permutation: 4}\n  s: {sequence: ACGT, length: [1, 4]}\n");
    quadlink("run", "job.yaml", "--out", "first", "--set", "search.front_size=2");
    quadlink("run", "job.yaml", "--out", "second", "--set", "search.start=first/front.csv", "--set",
             "stop.evaluations=2");
    assert_true(result_number("first", "front.size") == 2);
    char *front = read_run_file("first", "front.csv");
    drop_last_column(front);
    assert_front("second", front);
    free(front);
}

static void unsuitable_jobs_are_refused(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"fitness.builtin=zdt1", "parameters.x={real: [-1, 1], count: 3}", "every value within [0, 1]"},
        {"fitness.builtin=zdt4", "parameters.x={real: [-5, 5], count: 3}", "its first value within [0, 1]"},
        {"fitness.builtin=zdt2", "parameters.x={bits: 8}", "takes only reals"},
        {"fitness.builtin=zdt6", "parameters.x={real: [0, 1]}", "at least 2 values"},
        {"fitness.builtin=zdt1", "fitness.shift=0.1", "a shift cannot move"},
        {"fitness.builtin=zdt1", "stop.fitness=1", "stop.stall"},
        {"fitness.builtin=zdt1", "search.method=ga", "use method: nsga2"},
        {"fitness.builtin=zdt1", "search.method=cmaes", "use method: nsga2"},
        {"fitness.builtin=zdt1", "search.method=de", "use method: nsga2"},
        {"fitness.builtin=sphere", "search.method=nsga2", "this job has one"},
    };
    write_text_file("job.yaml", ZDT3);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_contains(quadlink_exits(2, "run", "job.yaml", "--set", cases[i][0], "--set", cases[i][1])->err,
                        cases[i][2]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(front_and_history_are_the_same_everywhere),
        scratch_test(a_run_that_is_extended_twice_is_one_longer_run),
        scratch_test(an_interrupted_run_has_its_front_and_resumes),
        scratch_test(under_every_model_the_history_rises_to_the_volume_of_the_front),
        scratch_test(stall_waits_for_a_front_that_has_yet_to_reach_the_reference_point),
        scratch_test(each_function_has_its_published_values),
        scratch_test(only_feasible_successes_reach_the_front),
        scratch_test(with_nothing_feasible_the_least_violating_is_reported),
        scratch_test(a_run_in_which_everything_fails_has_no_front),
        scratch_test(accepting_changes_forgets_the_old_scores),
        scratch_test(a_front_of_every_type_starts_another_run),
        scratch_test(unsuitable_jobs_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
