/* However a run is broken up, it comes to the result of one that was not. */
#include "program.h"

#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define REALS "parameters: {x: {real: [-5, 5], count: 10}}\nfitness: {builtin: rastrigin}\n"
#define PLAIN_JOB REALS "search: {population: 20, seed: 3}\n"
#define LOCAL_JOB REALS "search: {population: 24, seed: 3, local_generations: 2}\ntopology: tree:4\n"
#define MEMETIC_JOB                                                                                          \
    "network: {data: '" SOURCE_FOLDER "/examples/fruit.csv', target: fruit, ignore: [id], hidden: [4]}\n"    \
    "search: {population: 4, steps: 5, seed: 3}\n"
#define ENDLESS "stop: {generations: 1e9}\n"

static off_t history_size(void) {
    struct stat facts;
    return stat("run/history.csv", &facts) == 0 ? facts.st_size : 0;
}

/* Some rows are then on the disk, and the run is a checkpoint or more further on. */
static void await_growth(void) {
    enum { SEVERAL_ROWS = 200, PATIENCE_MS = 240000 };
    off_t awaited = history_size() + SEVERAL_ROWS;
    for (int waited = 0; history_size() < awaited; waited++) {
        assert_true(waited < PATIENCE_MS);
        usleep(1000);
    }
}

static void assert_no_temporary_file(void) {
    glob_t found;
    assert_int_equal(glob("run/*.tmp", 0, NULL, &found), GLOB_NOMATCH);
    globfree(&found);
}

/* Takes the endless run a little further than it has come, and compares it with one that was left alone. */
static void check_conclusion(void) {
    char *history = read_run_file("run", "history.csv"), limit[64];
    int rows = 0;
    for (const char *at = history; *at; at++)
        rows += *at == '\n';
    free(history);
    snprintf(limit, sizeof limit, "stop.generations=%d", rows + 2);
    assert_int_equal(rename("run", "moved"), 0);
    assert_contains(quadlink("resume", "moved", "--set", limit)->err, "resumed: after generation");
    quadlink("run", "job.yaml", "--set", limit, "--out", "undisturbed");
    assert_same_result("moved", "undisturbed");
    assert_int_equal(rename("moved", "run"), 0);
    assert_no_temporary_file();
}

/* The moments fall in starting up, in taking the folder up, in generations, and in and between checkpoints.
 */
static void check_kills(const char *job, unsigned seed) {
    static const char *const topologies[] = {"tree:1", "ring:5", "tree:7", "torus:3x3", "tree:2"};
    static const char *const intervals[] = {"1us", "1us", "2ms"};
    enum { KILLS = 20, LATEST_US = 8000 };
    write_text_file("job.yaml", job);
    for (int round = 0; round < KILLS; round++) {
        const char *every = intervals[round % 3];
        program *running =
            start_quadlink(round == 0 ? WORDS("run", "job.yaml", "--out", "run", "--checkpoint-every", every)
                                      : WORDS("resume", "run", "--topology", topologies[round % 5],
                                              "--checkpoint-every", every),
                           NULL);
        if (round % 2 == 0) {
            await_text(running, "folder: run\n");
            await_growth();
        }
        usleep((unsigned)rand_r(&seed) % LATEST_US);
        send_signal(running, SIGKILL);
        finish(running, -SIGKILL);
    }
    check_conclusion();
}

static void the_genetic_algorithm_survives_kills(void **state) {
    (void)state;
    check_kills(PLAIN_JOB ENDLESS, 1);
}

static void the_memetic_method_survives_kills(void **state) {
    (void)state;
    check_kills(MEMETIC_JOB ENDLESS, 2);
}

static void local_generations_survive_kills_and_keep_their_first_topology(void **state) {
    (void)state;
    check_kills(LOCAL_JOB ENDLESS, 3);
}

static void a_signal_saves_and_prints_the_command_that_resumes(void **state) {
    (void)state;
    write_text_file("job.yaml", MEMETIC_JOB ENDLESS);
    quadlink("run", "job.yaml", "--out", "run", "--set", "stop.generations=1");
    for (int round = 0; round < 2; round++) {
        int number = round ? SIGTERM : SIGINT;
        program *running = start_quadlink(WORDS("run", "job.yaml", "--resume", "--out", "run", "--threads",
                                                "2", "--checkpoint-every", "1h"),
                                          NULL);
        await_text(running, ": generation ");
        assert_false(file_exists("run/result.json"));
        assert_contains(quadlink_exits(2, "resume", "run")->err, "run is in use");
        send_signal(running, number);
        assert_contains(finish(running, 128 + number)->out, "quadlink resume run --threads 2\n");
        assert_contains(running->out, "Training:");
    }
    double evaluations = result_number("run", "evaluations"), seconds = result_number("run", "seconds");
    check_conclusion();
    assert_true(result_number("run", "before_resume.seconds") == seconds);
    assert_true(result_number("run", "before_resume.evaluations") >= evaluations - 4);
    assert_true(result_number("run", "seconds") > seconds);
}

static void check_extension(const char *job, const char *const *limits) {
    static int serial;
    char parts[16], whole[16];
    snprintf(parts, sizeof parts, "parts-%d", serial);
    snprintf(whole, sizeof whole, "whole-%d", serial++);
    write_text_file("job.yaml", job);
    quadlink("run", "job.yaml", "--set", limits[0], "--out", parts);
    quadlink("resume", parts, "--set", limits[1], "--set", "search.shares=equal", "--topology", "ring:3");
    quadlink("resume", parts, "--set", limits[2], "--set", "search.shipping=whole");
    quadlink("run", "job.yaml", "--set", limits[2], "--out", whole);
    assert_same_result(parts, whole);

    double evaluations = result_number(parts, "before_resume.evaluations");
    for (const char *const *node = WORDS("nodes.0.evaluations", "nodes.1.evaluations", "nodes.2.evaluations");
         *node; node++)
        evaluations += result_number(parts, *node);
    assert_true(evaluations == result_number(parts, "evaluations"));
    char *recorded = read_run_file(parts, "job.yaml");
    assert_contains(recorded, "shares: equal");
    assert_contains(recorded, strchr(limits[2], '=') + 1);
    free(recorded);
}

static void two_extensions_equal_one_longer_run(void **state) {
    (void)state;
    for (const char *const *job = WORDS(PLAIN_JOB, LOCAL_JOB, MEMETIC_JOB); *job; job++) {
        check_extension(*job, WORDS("stop.generations=3", "stop.generations=5", "stop.generations=7"));
        check_extension(*job, WORDS("stop.evaluations=3", "stop.evaluations=131", "stop.evaluations=257"));
    }
    check_extension(PLAIN_JOB, WORDS("stop.stall=1", "stop.stall=2", "stop.stall=9"));
}

static void a_finished_run_reports_its_result_again(void **state) {
    (void)state;
    for (const char *const *limit = WORDS("stop.evaluations=10", "stop.time=50ms"); *limit; limit++) {
        write_text_file("job.yaml", MEMETIC_JOB);
        const char *first = quadlink("run", "job.yaml", "--set", *limit, "--out", *limit, "--json")->out;
        assert_string_equal(quadlink("resume", *limit, "--json")->out, first);
        assert_string_equal(
            quadlink("run", "job.yaml", "--set", *limit, "--out", *limit, "--resume", "--json")->out, first);
    }
    assert_int_equal(unlink("stop.time=50ms/result.json"), 0);
    assert_contains(quadlink("resume", "stop.time=50ms")->err, "finished already");
    assert_result_text("stop.time=50ms", "stopped_by", "time");

    /* The time is summed, so this limit is spent already. */
    quadlink("resume", "stop.time=50ms", "--set", "stop.time=40ms");
    assert_true(result_number("stop.time=50ms", "nodes.0.evaluations") == 0);
}

static void one_command_starts_or_continues(void **state) {
    (void)state;
    /* What a run leaves that is killed in its first checkpoint. */
    assert_int_equal(mkdir("run", 0777), 0);
    write_text_file("run/lock", "");
    write_text_file("run/checkpoint.123-0.tmp", "QLCH");
#define TRAIN "train", EXAMPLE("fruit.csv"), "--target", "fruit", "--ignore", "id", "--set", "search.steps=5"
    quadlink(TRAIN, "--resume", "--out", "run", "--set", "stop.generations=1");
    assert_no_temporary_file();
    assert_contains(quadlink(TRAIN, "--resume", "--out", "run", "--set", "stop.generations=3")->err,
                    "resumed: after generation 1");
    quadlink("run", "run/job.yaml", "--out", "undisturbed");
    assert_same_result("run", "undisturbed");
    assert_true(result_number("run", "generations") == 3);
}

static void a_full_disk_keeps_the_last_checkpoint(void **state) {
    (void)state;
    write_text_file("job.yaml", PLAIN_JOB ENDLESS);
    quadlink("run", "job.yaml", "--out", "run", "--set", "stop.generations=2");
    const char *const *again =
        WORDS("run", "job.yaml", "--out", "run", "--resume", "--checkpoint-every", "1us");
    assert_contains(finish(start_quadlink(again, &(launch_options){.file_size_limit = 1000}), 1)->err,
                    "run/checkpoint: cannot write the file");
    assert_no_temporary_file();
    assert_result_text("run", "status", "finished");

    const program *run = finish(start_quadlink(again, &(launch_options){.file_size_limit = 6000}), 1);
    assert_contains(run->err, "run/history.csv: cannot write the file");
    assert_contains(run->out, "To resume:");
    assert_no_temporary_file();
    assert_result_text("run", "status", "failed");
    check_conclusion();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(the_genetic_algorithm_survives_kills),
        scratch_test(the_memetic_method_survives_kills),
        scratch_test(local_generations_survive_kills_and_keep_their_first_topology),
        scratch_test(a_signal_saves_and_prints_the_command_that_resumes),
        scratch_test(two_extensions_equal_one_longer_run),
        scratch_test(a_finished_run_reports_its_result_again),
        scratch_test(one_command_starts_or_continues),
        scratch_test(a_full_disk_keeps_the_last_checkpoint),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
