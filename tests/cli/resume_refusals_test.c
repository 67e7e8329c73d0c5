/* What a resumed run refuses, and the ways out. */
#include "program.h"

#include <quadlink/internal/files.h>

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define FITNESS "fitness: {builtin: sphere}\nstop: {generations: 2}\n"
#define JOB "parameters: {x: {real: [-1, 1]}, y: {real: [0, 2]}}\n" FITNESS
#define TABLE "x,y\n1,a\n2,a\n3,a\n4,b\n5,b\n6,b\n"
#define OTHER_TABLE "x,y\n1,a\n2,b\n3,a\n4,b\n5,a\n6,b\n"
#define TRAIN(data)                                                                                          \
    "train", (data), "--target", "y", "--hidden", "0", "--out", "run", "--set", "stop.generations=2"

static ql_writer read_folder(void) {
    ql_writer all = {0};
    glob_t found;
    assert_int_equal(glob("run/*", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        ql_put_text(&all, found.gl_pathv[i]);
        assert_ok(ql_file_read(found.gl_pathv[i], SIZE_MAX / 2, &all));
    }
    globfree(&found);
    return all;
}

static void check_refusal(const char *reason, const char *const *arguments) {
    ql_writer before = read_folder();
    assert_contains(finish(start_quadlink(arguments, NULL), 2)->err, reason);
    ql_writer after = read_folder();
    assert_int_equal(after.size, before.size);
    assert_memory_equal(after.data, before.data, before.size);
    ql_writer_free(&before);
    ql_writer_free(&after);
}
#define assert_refused(reason, ...) check_refusal((reason), WORDS(__VA_ARGS__))

static void start_job(void) {
    write_text_file("job.yaml", JOB);
    quadlink("run", "job.yaml", "--out", "run", "--set", "search.population=8");
}

static void a_damaged_or_newer_checkpoint_is_refused(void **state) {
    (void)state;
    enum { FORMAT_AT = 8 };
    start_job();
    ql_writer whole = {0};
    assert_ok(ql_file_read("run/checkpoint", SIZE_MAX / 2, &whole));
    const size_t places[] = {0, 5, 13, whole.size / 2, whole.size - 1};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        assert_ok(ql_file_replace("run/checkpoint", whole.data, places[i]));
        assert_refused("run/checkpoint: the checkpoint is damaged or truncated", "resume", "run");
        whole.data[places[i]] ^= 1;
        assert_ok(ql_file_replace("run/checkpoint", whole.data, whole.size));
        assert_refused("damaged", "run", "job.yaml", "--resume", "--out", "run", "--seed", "1",
                       "--accept-changes");
        whole.data[places[i]] ^= 1;
    }
    whole.data[FORMAT_AT] = 7;
    assert_ok(ql_file_replace("run/checkpoint", whole.data, whole.size));
    assert_refused("format 7, and this release reads up to format 1", "resume", "run");
    ql_writer_free(&whole);

    assert_int_equal(unlink("run/checkpoint"), 0);
    assert_refused("run has no checkpoint", "resume", "run");
    assert_refused("has no checkpoint", "run", "job.yaml", "--resume", "--out", "run");
    assert_refused("cannot open the run folder nowhere", "resume", "nowhere");
}

static void another_job_is_refused_by_its_first_difference(void **state) {
    (void)state;
    start_job();
    assert_refused("search.population is 8 there, and 9 here", "resume", "run", "--set",
                   "search.population=9");
    assert_refused("search.seed is ", "resume", "run", "--set", "search.seed=123456789");
    assert_refused("search.population is 8 there", "run", "job.yaml", "--resume", "--out", "run");
#define AGAIN "run", "job.yaml", "--resume", "--out", "run", "--set", "search.population=8"
    assert_refused("parameters.y.real is [0, 2] there, and [0, 3] here", AGAIN, "--set",
                   "parameters.y.real=[0,3]");
    quadlink(AGAIN);
    write_text_file("job.yaml", "parameters: {y: {real: [0, 2]}, x: {real: [-1, 1]}}\n" FITNESS);
    assert_refused("parameters are in another order", AGAIN);

    assert_refused("continue that run with --resume", "run", "job.yaml", "--out", "run");
    assert_refused("--resume needs --out", "run", "job.yaml", "--resume");
    assert_refused("--accept-changes is for resuming", "run", "job.yaml", "--accept-changes");
    assert_refused("--checkpoint-every", "resume", "run", "--checkpoint-every", "0s");
}

static void edited_records_are_refused(void **state) {
    (void)state;
    start_job();
    char *record = read_run_file("run", "job.yaml");
    write_text_file("run/job.yaml", JOB);
    assert_refused("run/job.yaml has been edited", "resume", "run");
    assert_int_equal(unlink("run/job.yaml"), 0);
    quadlink("resume", "run");
    char *restored = read_run_file("run", "job.yaml");
    assert_string_equal(restored, record);
    free(restored);
    free(record);

    assert_int_equal(truncate("run/history.csv", 50), 0);
    assert_refused("run/history.csv is missing, truncated or edited", "resume", "run");
    quadlink("resume", "run", "--accept-changes", "--set", "stop.generations=3");
    char *history = read_run_file("run", "history.csv");
    assert_contains(history, "seconds\n3,32,");
    free(history);
}

static void changed_data_needs_consent_and_is_scored_again(void **state) {
    (void)state;
    write_text_file("data.csv", TABLE);
    write_text_file("test.csv", TABLE);
    quadlink(TRAIN("data.csv"), "--test", "test.csv");
    double easy_loss = result_number("run", "best.values.loss");

    write_text_file("test.csv", OTHER_TABLE);
    assert_refused("test.csv (network.test); put back", "resume", "run");
    assert_null(strstr(quadlink("resume", "run", "--accept-changes")->err, "scored again"));
    assert_true(result_number("run", "best.values.loss") == easy_loss);

    write_text_file("data.csv", "x,y\n1,a\n2,b\n3,c\n4,b\n5,a\n6,c\n");
    assert_refused("no longer fits the run: it gave 1 inputs and 1 outputs", "resume", "run",
                   "--accept-changes");
    write_text_file("data.csv", OTHER_TABLE);
    assert_refused("data.csv (network.data); put back", "resume", "run");
    assert_contains(quadlink("resume", "run", "--accept-changes", "--set", "stop.generations=4")->err,
                    "scored again");
    /* No line separates these rows, so a loss as low as before would be a stale one. */
    assert_true(easy_loss < 0.5 && result_number("run", "best.values.loss") > 0.6);

    assert_int_equal(rename("data.csv", "moved.csv"), 0);
    assert_refused("data.csv: cannot read", "resume", "run");
    quadlink("resume", "run", "--set", "network.data=moved.csv", "--set", "stop.generations=5");
    quadlink("resume", "run");
}

static void a_default_that_follows_the_data_stays_as_it_was(void **state) {
    (void)state;
    write_text_file("data.csv", TABLE);
    quadlink(TRAIN("data.csv"), "--set", "search.population=2");
    FILE *table = fopen("data.csv", "ae");
    assert_non_null(table);
    for (int row = 0; row < 2000; row++)
        fprintf(table, "%d,%s\n", row % 7, row % 7 < 4 ? "a" : "b");
    fclose(table);
    quadlink(TRAIN("data.csv"), "--set", "search.population=2", "--resume", "--accept-changes");
    char *record = read_run_file("run", "job.yaml");
    assert_contains(record, "steps: 200\n");
    free(record);
}

static void a_table_from_standard_input_is_asked_for_again(void **state) {
    (void)state;
    write_text_file("data.csv", TABLE);
    write_text_file("other.csv", OTHER_TABLE);
    const launch_options same = {.input = "data.csv"}, other = {.input = "other.csv"};
    finish(start_quadlink(WORDS(TRAIN("-")), &same), 0);
    assert_refused("read its table from standard input", "resume", "run");
    assert_contains(finish(start_quadlink(WORDS("resume", "run"), &other), 2)->err,
                    "has changed: the table on standard input");
    finish(start_quadlink(WORDS(TRAIN("-"), "--resume", "--set", "stop.generations=3"), &same), 0);
    quadlink("resume", "run", "--set", "network.data=data.csv", "--set", "stop.generations=4");
    assert_true(result_number("run", "generations") == 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_damaged_or_newer_checkpoint_is_refused),
        scratch_test(another_job_is_refused_by_its_first_difference),
        scratch_test(edited_records_are_refused),
        scratch_test(changed_data_needs_consent_and_is_scored_again),
        scratch_test(a_default_that_follows_the_data_stays_as_it_was),
        scratch_test(a_table_from_standard_input_is_asked_for_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
