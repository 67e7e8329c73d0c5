/* A run as the user meets it: its streams, its folder, signals, and a disk that fills. */
#include "program.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define SPHERE                                                                                               \
    "parameters: {x: {real: [-1, 1], count: 4}}\nfitness: {builtin: sphere}\nsearch: {population: 8}\n"
#define SHORT_JOB SPHERE "stop: {generations: 3}\n"
#define ENDLESS_JOB                                                                                          \
    "network: {data: 'parity:6', hidden: [1]}\nsearch: {method: ga, population: 32}\nstop: {time: 1h}\n"

static void json_is_all_that_stdout_holds(void **state) {
    (void)state;
    write_text_file("job.yaml", SHORT_JOB);
    const program *run = quadlink("run", "job.yaml", "--json", "--quiet", "--out", "a/b/");
    char *stored = read_run_file("a/b", "result.json");
    assert_string_equal(run->out, stored);
    assert_string_equal(run->err, "");
    free(stored);
}

static void a_run_is_never_overwritten(void **state) {
    (void)state;
    write_text_file("my job.yaml", SHORT_JOB);
    assert_contains(quadlink("run", "my job.yaml", "--seed", "1")->out, "Saved in runs/my-job-1\n");
    assert_contains(quadlink("run", "my job.yaml", "--seed", "2")->out, "Saved in runs/my-job-2\n");
    assert_contains(quadlink_exits(2, "run", "my job.yaml", "--out", "runs/my-job-1")->err,
                    "already holds a run");
    assert_true(result_number("runs/my-job-1", "seed") == 1);

    assert_int_equal(rename("runs/my-job-1", "kept"), 0);
    assert_contains(quadlink("run", "my job.yaml")->out, "Saved in runs/my-job-3\n");
    assert_int_equal(mkdir("empty", 0777), 0);
    quadlink("run", "my job.yaml", "--out", "empty");
}

static void no_file_that_a_run_would_write_is_overwritten(void **state) {
    (void)state;
    write_text_file("job.yaml", SHORT_JOB);
    assert_int_equal(mkdir("out", 0777), 0);
    for (const char *const *path = WORDS("out/front.csv", "out/evaluations.csv", "out/journal"); *path;
         path++) {
        write_text_file(*path, "mine\n");
        assert_contains(quadlink_exits(2, "run", "job.yaml", "--out", "out")->err, *path + strlen("out/"));
        assert_int_equal(remove(*path), 0);
    }
    write_text_file("out/ratio.csv", "mine\n");
    assert_contains(quadlink_exits(2, "ratio", "job.yaml", "--out", "out")->err, "already holds ratio.csv");
}

static void a_job_without_a_stop_prints_its_budget(void **state) {
    (void)state;
    write_text_file("job.yaml", SPHERE);
    assert_contains(quadlink("run", "job.yaml", "--set", "search.population=1000", "--out", "run")->err,
                    "stop: evaluations 100000 (the default budget");
    assert_result_text("run", "stopped_by", "evaluations");
}

static void check_signal(int number, const char *folder) {
    program *running =
        start_quadlink(WORDS("run", "job.yaml", "--topology", "tree:4", "--out", folder), NULL);
    await_text(running, ": generation ");
    send_signal(running, number);
    assert_contains(finish(running, 128 + number)->out, "Interrupted after ");
    assert_null(strchr(running->err, '\r'));
    assert_result_text(folder, "status", "interrupted");
    assert_true(result_number(folder, "best.values.loss") > 0);
    free(read_run_file(folder, "model.json"));

    char *history = read_run_file(folder, "history.csv");
    const char *last_row = memrchr(history, '\n', strlen(history) - 1);
    assert_true(strtod(last_row + 1, NULL) == result_number(folder, "generations"));
    free(history);
}

static void a_signal_saves_the_best_so_far(void **state) {
    (void)state;
    write_text_file("job.yaml", ENDLESS_JOB);
    check_signal(SIGINT, "interrupted");
    check_signal(SIGTERM, "terminated");
}

static void a_signal_ends_the_first_generation_too(void **state) {
    (void)state;
    write_text_file("job.yaml", SHORT_JOB);
    program *running =
        start_quadlink(WORDS("run", "job.yaml", "--set", "fitness.cost=1h", "--out", "run"), NULL);
    await_text(running, "folder: run\n");
    send_signal(running, SIGINT);
    assert_contains(finish(running, 128 + SIGINT)->out, "no best");
    json_t *result = read_result("run");
    assert_true(json_is_null(json_object_get(result, "best")));
    json_decref(result);
}

static const char *watch_on_a_terminal(const char *variable) {
    program *running = start_quadlink(
        WORDS("run", "job.yaml"), &(launch_options){.terminal_columns = 100, .environment = WORDS(variable)});
    await_text(running, " left\033[K");
    send_signal(running, SIGINT);
    return finish(running, 128 + SIGINT)->err;
}

static void a_terminal_gets_a_live_bar(void **state) {
    (void)state;
    write_text_file("job.yaml", ENDLESS_JOB);
    const char *screen = watch_on_a_terminal(NULL);
    assert_contains(screen, "░");
    assert_contains(screen, " evals/s  best ");
    assert_contains(screen, "\033[0m");
    assert_null(strstr(watch_on_a_terminal("NO_COLOR=1"), "\033[0m"));
}

static void lost_output_is_a_failure(void **state) {
    (void)state;
    write_text_file("job.yaml", SHORT_JOB);
    const launch_options full = {.output = "/dev/full"}, closed = {.closed_output = true};
    assert_contains(finish(start_quadlink(WORDS("topology", "tree:999", "--json"), &full), 1)->err,
                    "standard output: No space left");
    assert_contains(finish(start_quadlink(WORDS("run", "job.yaml", "--out", "run"), &closed), 1)->err,
                    "standard output");
    assert_result_text("run", "status", "finished");
}

static void a_history_that_cannot_grow_fails_the_run_and_keeps_the_best(void **state) {
    (void)state;
    write_text_file("job.yaml", SPHERE "stop: {generations: 1e9}\ntopology: tree:1\n");
    const program *run = finish(
        start_quadlink(WORDS("run", "job.yaml", "--out", "run"), &(launch_options){.file_size_limit = 4000}),
        1);
    assert_contains(run->err, "run/history.csv: cannot write the file: File too large");
    assert_result_text("run", "status", "failed");
    assert_true(result_number("run", "best.values.fitness") >= 0);
    char *history = read_run_file("run", "history.csv");
    assert_int_equal(history[strlen(history) - 1], '\n');
    free(history);
}

static void a_folder_that_cannot_be_started_is_taken_away(void **state) {
    (void)state;
    write_text_file("job.yaml", SHORT_JOB);
    const program *run = finish(
        start_quadlink(WORDS("run", "job.yaml", "--out", "run"), &(launch_options){.file_size_limit = 64}),
        1);
    assert_contains(run->err, "run/checkpoint: cannot write");
    assert_false(file_exists("run"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(json_is_all_that_stdout_holds),
        scratch_test(a_run_is_never_overwritten),
        scratch_test(no_file_that_a_run_would_write_is_overwritten),
        scratch_test(a_job_without_a_stop_prints_its_budget),
        scratch_test(a_signal_saves_the_best_so_far),
        scratch_test(a_signal_ends_the_first_generation_too),
        scratch_test(a_terminal_gets_a_live_bar),
        scratch_test(lost_output_is_a_failure),
        scratch_test(a_history_that_cannot_grow_fails_the_run_and_keeps_the_best),
        scratch_test(a_folder_that_cannot_be_started_is_taken_away),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
