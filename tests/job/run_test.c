/* Running jobs through <quadlink/job.h>, and the files that they leave. */
#include "support/testing.h"

#include <quadlink/job.h>

#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SPHERE                                                                                               \
    "parameters: {x: {real: [-1, 1], count: 3}}\nfitness: {builtin: sphere}\nsearch: {population: 8}\n"

static ql_job *parsed(const char *yaml) {
    ql_job *job = NULL;
    assert_ok(ql_job_parse("job", yaml, &job));
    return job;
}

/* The result outlives its job. */
static ql_result *result_of(const char *yaml, const ql_job_settings *settings) {
    ql_job *job = parsed(yaml);
    ql_result *result = NULL;
    assert_ok(ql_job_run(job, settings, &result));
    ql_job_free(job);
    return result;
}

static void assert_members(const json_t *object, const char *expected) {
    char names[256] = "";
    for (void *at = json_object_iter((json_t *)object); at; at = json_object_iter_next((json_t *)object, at))
        snprintf(names + strlen(names), sizeof names - strlen(names), " %s", json_object_iter_key(at));
    assert_string_equal(names + 1, expected);
}

static void the_best_parameters_give_the_best_value(void **state) {
    (void)state;
    ql_result *result = result_of(SPHERE "stop: {generations: 5}", &(ql_job_settings){.no_folder = true});
    double x = ql_result_number(result, "best.params.x.0"), y = ql_result_number(result, "best.params.x.1"),
           z = ql_result_number(result, "best.params.x.2");
    assert_true(fabs(x * x + y * y + z * z - ql_result_number(result, "best.values.fitness")) < 1e-12);
    assert_true(ql_result_number(result, "best.feasible") == 1 &&
                ql_result_number(result, "generations") == 5);
    assert_int_equal(ql_result_count(result, "best.params.x"), 3);
    assert_string_equal(ql_result_text(result, "stopped_by"), "generations");

    assert_true(isnan(ql_result_number(result, "best.params.x.3")));
    assert_true(isnan(ql_result_number(result, "best.params.x.first")));
    assert_true(isnan(ql_result_number(result, "baseline.train.accuracy")));
    assert_null(ql_result_text(result, "seed"));
    assert_null(ql_result_model(result));
    assert_null(ql_result_folder(result));
    assert_int_not_equal(access("runs", F_OK), 0);
    ql_result_free(result);
}

static void a_networks_folder_holds_its_result_and_model(void **state) {
    (void)state;
    ql_result *result = result_of("network: {data: 'encdec:4', hidden: [2]}\nsearch: {seed: 1}", NULL);
    assert_string_equal(ql_result_folder(result), "runs/job-1");
    assert_true(ql_result_number(result, "train.accuracy") == 1);
    assert_true(ql_result_number(result, "baseline.train.accuracy") == 0.25);
    char *model = read_text_file("runs/job-1/model.json");
    assert_string_equal(model, ql_result_model(result));
    free(model);

    json_t *stored = json_load_file("runs/job-1/result.json", 0, NULL);
    assert_members(stored, "format status stopped_by seed generations evaluations gradient_passes failures "
                           "hosts_lost seconds simulated machine best train ratio nodes data baseline");
    assert_members(json_object_get(stored, "best"), "values feasible");
    assert_members(json_object_get(stored, "train"), "loss rows accuracy");
    assert_members(
        json_array_get(json_object_get(stored, "nodes"), 0),
        "id host evaluations compute_s communicate_s idle_s bytes_sent bytes_received parent limits");
    json_decref(stored);
    ql_result_free(result);
}

static double next_cell(char **cursor, char separator) {
    double value = strtod(*cursor, cursor);
    assert_int_equal(*(*cursor)++, separator);
    return value;
}

/* Long enough to fill the history's buffer. */
static void the_history_has_every_generation_and_exact_numbers(void **state) {
    (void)state;
    ql_result *result = result_of(SPHERE "stop: {generations: 1500}\ntopology: tree:1", NULL);
    char *history = read_text_file("runs/job-1/history.csv"), *cursor = strchr(history, '\n');
    *cursor++ = '\0';
    assert_string_equal(history, "generation,evaluations,best,mean,seconds");
    double evaluations = 0, best = INFINITY, seconds = 0;
    for (int generation = 0; generation <= 1500; generation++) {
        double best_before = best, seconds_before = seconds;
        assert_true(next_cell(&cursor, ',') == generation);
        evaluations = next_cell(&cursor, ',');
        best = next_cell(&cursor, ',');
        assert_true(best <= best_before && next_cell(&cursor, ',') >= best * (1 - 1e-12));
        seconds = next_cell(&cursor, '\n');
        assert_true(seconds >= seconds_before);
    }
    assert_string_equal(cursor, "");
    assert_true(evaluations == ql_result_number(result, "evaluations"));
    assert_true(best == ql_result_number(result, "best.values.fitness"));
    assert_true(seconds > 0 && seconds <= ql_result_number(result, "seconds"));
    free(history);
    ql_result_free(result);
}

typedef struct {
    ql_job *job;
    int calls;
    ql_progress first, last;
} watcher;

static void interrupt_after_a_generation(const ql_progress *progress, void *context) {
    watcher *watching = context;
    if (watching->calls++ == 0)
        watching->first = *progress;
    watching->last = *progress;
    if (progress->generation >= 0)
        ql_job_interrupt(watching->job);
}

static void an_interrupt_ends_one_run(void **state) {
    (void)state;
    watcher watching = {.job = parsed(SPHERE "stop: {time: 1h}")};
    ql_job_settings settings = {
        .no_folder = true, .progress = interrupt_after_a_generation, .context = &watching};
    ql_result *result = NULL;
    assert_ok(ql_job_run(watching.job, &settings, &result));
    assert_string_equal(ql_result_text(result, "status"), "interrupted");
    assert_true(watching.first.generation == -1 && isnan(watching.first.best));
    assert_true(watching.last.fraction > 0 && watching.last.fraction < 1);
    assert_true(ql_result_number(result, "best.values.fitness") <= watching.last.best);
    ql_result_free(result);

    assert_ok(ql_job_set(watching.job, "stop.time", "250ms", NULL));
    assert_ok(ql_job_run(watching.job, &(ql_job_settings){.no_folder = true}, &result));
    assert_string_equal(ql_result_text(result, "stopped_by"), "time");
    ql_result_free(result);
    ql_job_free(watching.job);
}

static void a_run_is_extended_from_its_folder(void **state) {
    (void)state;
    ql_job_settings settings = {.folder = "run", .resume = true};
    ql_result *extended = NULL, *whole = NULL;
    ql_job *job = parsed(SPHERE "stop: {generations: 2}");
    assert_ok(ql_job_run(job, &settings, &extended));
    ql_result_free(extended);
    ql_job_free(job);

    assert_ok(ql_job_load_run("run", &job));
    assert_ok(ql_job_set(job, "stop.generations", "9", NULL));
    assert_ok(ql_job_run(job, &settings, &extended));
    assert_ok(ql_job_run(job, &(ql_job_settings){.no_folder = true}, &whole));
    assert_true(ql_result_number(extended, "before_resume.evaluations") > 0);
    assert_true(ql_result_number(extended, "best.values.fitness") ==
                ql_result_number(whole, "best.values.fitness"));
    ql_result_free(extended);
    ql_result_free(whole);
    assert_fails(ql_job_run(job, &(ql_job_settings){.resume = true}, &whole), QL_MISUSE, "needs a folder");
    ql_job_free(job);
}

static void bad_settings_leave_nothing(void **state) {
    (void)state;
    ql_job *job = parsed(SPHERE);
    ql_result *result = NULL;
    assert_fails(ql_job_run(job, &(ql_job_settings){.threads = -1}, &result), QL_INVALID, "threads");
    assert_fails(ql_job_run(job, &(ql_job_settings){.folder = ""}, &result), QL_INVALID, "empty");
    assert_fails(ql_job_run(job, &(ql_job_settings){.reserved = {1}}, &result), QL_MISUSE, "reserved");
    assert_null(result);
    assert_int_not_equal(access("runs", F_OK), 0);
    ql_job_free(job);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(the_best_parameters_give_the_best_value),
        scratch_test(a_networks_folder_holds_its_result_and_model),
        scratch_test(the_history_has_every_generation_and_exact_numbers),
        scratch_test(an_interrupt_ends_one_run),
        scratch_test(a_run_is_extended_from_its_folder),
        scratch_test(bad_settings_leave_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
