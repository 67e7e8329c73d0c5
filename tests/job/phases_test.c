/* A network is scored, and then trained on all its rows: with every method, and however the run is broken
 * off.
 */
#include "support/testing.h"

#include <quadlink/internal/job.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HIDDEN "network: {data: table.csv, target: y, hidden: [2]}\nstop: {generations: 2}\n"

static const char *const jobs[] = {
    HIDDEN "search: {method: memetic, population: 4, steps: 5, validation: 0.2}",
    HIDDEN "search: {method: ga, population: 8}",
    HIDDEN "search: {method: gd, shards: 2}",
    HIDDEN "search: {method: sgd, shards: 2}",
    HIDDEN "search: {method: hogwild, shards: 1}",
    "network: {data: table.csv, target: y, hidden: []}\nsearch: {method: exact, shards: 2}",
};
enum { JOB_COUNT = sizeof jobs / sizeof *jobs };

static void write_table(int offset) {
    FILE *table = fopen("table.csv", "w");
    assert_non_null(table);
    fputs("x,kind,y\n", table);
    for (int row = 0; row < 40; row++)
        fprintf(table, "%d.5,%c,%d\n", row * 17 % 40, 'a' + row % 3, row * 17 % 40 * 2 + row % 3 + offset);
    assert_int_equal(fclose(table), 0);
}

static ql_job *job_with(const char *yaml, const char *key, const char *value) {
    ql_job *job = NULL;
    assert_ok(ql_job_parse("job", yaml, &job));
    assert_ok(ql_job_set(job, "search.seed", "3", NULL));
    assert_ok(ql_job_set(job, "topology", "tree:2", NULL));
    assert_ok(ql_job_set(job, key, value, NULL));
    return job;
}

static ql_result *run_and_free(ql_job *job, ql_job_settings settings) {
    ql_result *result = NULL;
    settings.no_folder = !settings.folder;
    settings.threads = 1;
    assert_ok(ql_job_run(job, &settings, &result));
    ql_job_free(job);
    return result;
}

static ql_result *resumed(const char *folder, const char *key, const char *value, bool accept_changes) {
    ql_job *job = NULL;
    assert_ok(ql_job_load_run(folder, &job));
    assert_ok(ql_job_set(job, key, value, NULL));
    return run_and_free(
        job, (ql_job_settings){.folder = folder, .resume = true, .accept_changes = accept_changes});
}

static bool agree(const ql_result *a, const ql_result *b, const char *name) {
    return json_equal(json_object_get(ql_result_document(a), name),
                      json_object_get(ql_result_document(b), name));
}

/* Frees the second. */
static void assert_same(const ql_result *expected, ql_result *result) {
    assert_string_equal(ql_result_text(result, "status"), "finished");
    assert_string_equal(ql_result_model(result), ql_result_model(expected));
    static const char *const names[] = {"train", "test", "baseline", "best", "data", "evaluations"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        assert_true(agree(expected, result, names[i]));
    double spent = ql_result_number(result, "nodes.0.evaluations");
    spent += ql_result_count(result, "nodes") > 1 ? ql_result_number(result, "nodes.1.evaluations") : 0;
    spent +=
        ql_result_count(result, "before_resume") ? ql_result_number(result, "before_resume.evaluations") : 0;
    assert_true(spent == ql_result_number(result, "evaluations"));
    ql_result_free(result);
}

static void the_scores_are_of_one_model_and_the_saved_one_has_every_row(void **state) {
    (void)state;
    write_table(0);
    for (size_t i = 0; i < JOB_COUNT; i++) {
        ql_job *job = job_with(jobs[i], "network.test", "0.25");
        ql_result *both = NULL;
        assert_ok(ql_job_run(job, &(ql_job_settings){.no_folder = true}, &both));
        assert_same(both, run_and_free(job, (ql_job_settings){0}));
        job = job_with(jobs[i], "network.test", "0.25");
        assert_ok(ql_job_set(job, "network.refit", "false", NULL));
        ql_result *scored = run_and_free(job, (ql_job_settings){0});
        ql_result *whole = run_and_free(job_with(jobs[i], "network.test", "0"), (ql_job_settings){0});

        assert_string_equal(ql_result_model(both), ql_result_model(whole));
        assert_string_not_equal(ql_result_model(both), ql_result_model(scored));
        assert_true(agree(both, whole, "train"));
        assert_true(ql_result_number(both, "test.rmse") == ql_result_number(scored, "test.rmse"));
        assert_string_equal(ql_result_text(both, "test.model"), "holdout");
        assert_string_equal(ql_result_text(scored, "test.model"), "saved");
        ql_result_free(both);
        ql_result_free(scored);
        ql_result_free(whole);
    }
    ql_result *apart = run_and_free(job_with(jobs[0], "network.test", "table.csv"), (ql_job_settings){0});
    assert_string_equal(ql_result_text(apart, "test.model"), "saved");
    assert_int_equal(ql_result_count(apart, "trainings"), 0);
    ql_result_free(apart);
}

typedef struct {
    ql_job *job;
    const char *training;
    bool copied;
} breaking;

/* The copy is what kill -9 would have left. */
static void break_off(const ql_progress *progress, void *context) {
    breaking *plan = context;
    if (plan->copied || strcmp(progress->training, plan->training) != 0)
        return;
    /* NOLINTNEXTLINE(cert-env33-c): a fixed command */
    plan->copied = system("mkdir killed && cp run/checkpoint run/history.csv run/job.yaml killed") == 0;
    ql_job_interrupt(plan->job);
}

static void remove_runs(void) {
    assert_int_equal(system("rm -rf run killed"), 0); /* NOLINT(cert-env33-c): a fixed command */
}

static void a_run_resumes_from_any_training(void **state) {
    (void)state;
    static const char *const trainings[] = {"training 2 of 3, to score fold 2",
                                            "training 3 of 3, on all the rows"};
    write_table(0);
    for (size_t i = 0; i < JOB_COUNT; i++) {
        ql_result *expected = run_and_free(job_with(jobs[i], "network.folds", "2"), (ql_job_settings){0});
        breaking plan = {.job = job_with(jobs[i], "network.folds", "2"), .training = trainings[i % 2]};
        ql_result *broken = run_and_free(
            plan.job, (ql_job_settings){.folder = "run", .progress = break_off, .context = &plan});
        assert_string_equal(ql_result_text(broken, "status"), "interrupted");
        assert_non_null(ql_result_model(broken));
        assert_true(ql_result_number(broken, "train.rows") == 20);
        assert_contains(ql_result_json(broken), "has learnt from 20 of them");
        ql_result_free(broken);
        assert_same(expected, resumed("run", "topology", "tree:1", false));
        assert_same(expected, resumed("run", "topology", "tree:1", false));
        assert_same(expected, resumed("killed", "topology", "tree:2", false));
        ql_result_free(expected);
        remove_runs();
    }
}

static void other_limits_and_other_rows_reach_every_training(void **state) {
    (void)state;
    for (size_t i = 0; i < 3; i++) {
        write_table(0);
        ql_job *longer = job_with(jobs[i], "network.folds", "2");
        assert_ok(ql_job_set(longer, "stop.generations", "4", NULL));
        ql_result *expected = run_and_free(longer, (ql_job_settings){0});
        ql_result *first =
            run_and_free(job_with(jobs[i], "network.folds", "2"), (ql_job_settings){.folder = "run"});
        ql_result *extended = resumed("run", "stop.generations", "4", false);
        assert_true(ql_result_number(extended, "before_resume.evaluations") ==
                    ql_result_number(first, "evaluations"));
        assert_same(expected, extended);
        char *history = read_text_file("run/history.csv");
        size_t lines = 0;
        for (const char *at = history; (at = strchr(at, '\n')); at++)
            lines++;
        assert_int_equal(lines, 6);
        free(history);
        ql_result_free(expected);
        ql_result_free(first);

        write_table(1000);
        longer = job_with(jobs[i], "network.folds", "2");
        assert_ok(ql_job_set(longer, "stop.generations", "4", NULL));
        expected = run_and_free(longer, (ql_job_settings){0});
        ql_result *changed = resumed("run", "topology", "tree:1", true);
        assert_true(agree(expected, changed, "test"));
        assert_true(ql_result_number(changed, "train.rmse") < 100);
        ql_result_free(expected);
        ql_result_free(changed);
        remove_runs();
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_scores_are_of_one_model_and_the_saved_one_has_every_row),
        cmocka_unit_test(a_run_resumes_from_any_training),
        cmocka_unit_test(other_limits_and_other_rows_reach_every_training),
    };
    return run_in_memory_folder(tests);
}
