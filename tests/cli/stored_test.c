/* What users stored with a release opens whole in every later one. The folders under stored/ were written by
 * the first release of their format, and are never changed or made again: a new format gets a new folder. */
#include "evaluations.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FORMAT_1 SOURCE_FOLDER "/tests/cli/stored/format-1"
#define FORMAT_2 SOURCE_FOLDER "/tests/cli/stored/format-2"

typedef struct {
    const char *name;
    const char *moved; /* a setting that says where its input is now, or that changes nothing */
} stored_run;

static const stored_run runs[] = {
    {"cmaes", "topology=tree:1"},
    {"de", "topology=tree:1"},
    {"nsga2", "topology=tree:1"},
    {"islands", "topology=tree:2"},
    {"command", "fitness.folder=inputs"},
    {"gd", "network.data=inputs/fruit.csv"},
    {"memetic", "network.data=inputs/fruit.csv"},
};
enum { RUN_COUNT = sizeof runs / sizeof *runs };

/* Gives the path of the original, which is valid until the next call. The copy has the run's name. */
static const char *copy_run(const stored_run *run) {
    static char original[PATH_MAX];
    snprintf(original, sizeof original, FORMAT_1 "/runs/%s", run->name);
    assert_int_equal(setenv("ORIGINAL", original, 1), 0);
    shell("cp -R \"$ORIGINAL\" \"$ORIGINAL/../../inputs\" . && chmod -R u+w .");
    return original;
}

static void a_finished_run_gives_its_result_again(void **state) {
    (void)state;
    for (const stored_run *run = runs; run < runs + RUN_COUNT; run++) {
        const char *original = copy_run(run);
        shell("rm -f ./*/result.json ./*/model.json ./*/front.csv");
        quadlink("resume", run->name, "--set", run->moved);
        assert_same_result(run->name, original);
    }
}

static void an_extended_run_equals_its_job_run_anew(void **state) {
    (void)state;
    for (const stored_run *run = runs; run < runs + RUN_COUNT; run++) {
        char job[PATH_MAX + 16];
        const char *original = copy_run(run);
        snprintf(job, sizeof job, "%s/job.yaml", original);
        quadlink("resume", run->name, "--set", run->moved, "--set", "stop={generations: 6}");
        quadlink("run", job, "--out", "anew", "--set", run->moved, "--set", "stop={generations: 6}", "--set",
                 strncmp(run->moved, "network.", 8) == 0 ? "network.refit=false" : run->moved, "--set",
                 strncmp(run->moved, "network.", 8) == 0 ? "network.literal=true" : run->moved);
        assert_true(result_number(run->name, "generations") == 6);
        assert_true(result_number(run->name, "before_resume.evaluations") > 0);
        assert_same_result(run->name, "anew");
        shell("rm -r anew");
    }
}

/* The run stopped within a generation, so some of its journal lies beyond its checkpoint. A row holds the
 * time that its evaluation took, and so differs if that is done again. */
static void no_evaluation_in_a_journal_is_repeated(void **state) {
    (void)state;
    char *stored = read_run_file(copy_run(&(stored_run){.name = "command"}), "evaluations.csv");
    shell("rm command/evaluations.csv");
    quadlink("resume", "command", "--set", "fitness.folder=inputs", "--set", "stop={generations: 6}");
    char *extended = read_run_file("command", "evaluations.csv");
    assert_true(strlen(extended) > strlen(stored));
    assert_memory_equal(extended, stored, strlen(stored));
    free(stored);
    free(extended);
}

/* Each was killed while the evaluation with the id `held` was running, and long after its checkpoint.
 * Resuming must begin with that one, and keep the row of every other. */
static void resume_killed_run(const char *format, const char *name, int held) {
    char original[PATH_MAX], first_call[64];
    snprintf(original, sizeof original, "%s/runs/%s", format, name);
    assert_int_equal(setenv("ORIGINAL", original, 1), 0);
    shell("rm -rf killed inputs && cp -R \"$ORIGINAL\" killed && cp -R \"$ORIGINAL/../../inputs\" . && "
          "chmod -R u+w .");
    size_t finished = json_array_size(read_evaluations("killed"));
    shell("rm killed/evaluations.csv");
    quadlink("resume", "killed", "--set", "fitness.folder=inputs", "--topology", "tree:1");

    char *stored = read_run_file(original, "evaluations.csv");
    char *resumed = read_run_file("killed", "evaluations.csv");
    assert_true(strlen(resumed) > strlen(stored));
    assert_memory_equal(resumed, stored, strlen(stored));
    free(stored);
    free(resumed);
    assert_true(result_number("killed", "before_resume.evaluations") == (double)finished);
    assert_true(result_number("killed", "evaluations") == 24);
    snprintf(first_call, sizeof first_call, "[ $(head -n 1 inputs/calls) = %d ]", held);
    shell(first_call);
    shell("[ $(grep -v '.\\{13\\}' inputs/calls | sort -u | wc -l) = $((25 - $(wc -l "
          "<\"$ORIGINAL/evaluations.csv\"))) ]");
}

static void a_killed_run_reaches_what_its_release_reached(void **state) {
    (void)state;
    resume_killed_run(FORMAT_1, "killed", 13);
    assert_same_result("killed", FORMAT_1 "/runs/not-killed");
    resume_killed_run(FORMAT_2, "killed", 13);
    assert_same_result("killed", FORMAT_2 "/runs/not-killed");
}

static void a_killed_steady_state_takes_up_the_trial_that_was_running(void **state) {
    (void)state;
    resume_killed_run(FORMAT_2, "killed-steady", 8);
}

static void a_report_is_made_of_each(void **state) {
    (void)state;
    for (const stored_run *run = runs; run < runs + RUN_COUNT; run++) {
        copy_run(run);
        quadlink("report", run->name);
        char *page = read_run_file(run->name, "report.html");
        assert_contains(page, "<svg");
        assert_contains(page, "</html>");
        free(page);
    }
}

static void assert_predicts(const char *model, const char *predictions) {
    char *expected = read_text_file(predictions);
    assert_string_equal(quadlink("predict", model, FORMAT_1 "/inputs/fruit.csv")->out, expected);
    free(expected);
}

static void a_model_predicts_what_it_did(void **state) {
    (void)state;
    assert_predicts(FORMAT_1 "/runs/gd/model.json", FORMAT_1 "/predictions/gd.csv");
    assert_predicts(FORMAT_1 "/runs/memetic/model.json", FORMAT_1 "/predictions/memetic.csv");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_finished_run_gives_its_result_again),
        scratch_test(an_extended_run_equals_its_job_run_anew),
        scratch_test(no_evaluation_in_a_journal_is_repeated),
        scratch_test(a_killed_run_reaches_what_its_release_reached),
        scratch_test(a_killed_steady_state_takes_up_the_trial_that_was_running),
        scratch_test(a_report_is_made_of_each),
        scratch_test(a_model_predicts_what_it_did),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
