/* What a user's program prints. Its answer must not depend on how the pipe cuts it up, and is read for a job
 * with one objective and for one with several and a sequence. */
#include "harness.h"

#include "program/output.h"
#include "program/reply.h"

#include <quadlink/internal/problem.h>

#include <math.h>
#include <stdlib.h>

static const char *const jobs[] = {
    "parameters: {x: {real: [0, 1]}}\nfitness: {command: c}",
    "parameters: {s: {sequence: ACGT, length: [2, 4]}}\n"
    "fitness: {worker: w, objectives: {mass: minimize, lift: maximize}, constraints: [load]}",
};
enum { JOB_COUNT = sizeof jobs / sizeof *jobs, MOST_VALUES = 3 };

static const ql_problem *problem_of(size_t job) {
    static ql_yaml *documents[JOB_COUNT];
    static ql_problem *problems[JOB_COUNT];
    if (!problems[job]) {
        CHECK_OK(ql_yaml_parse("job", jobs[job], strlen(jobs[job]), &documents[job]));
        CHECK_OK(ql_problem_read(ql_yaml_get(documents[job], "parameters"),
                                 ql_yaml_get(documents[job], "fitness"), &problems[job]));
    }
    return problems[job];
}

static ql_output hear(ql_reader input, size_t piece, bool with_residuals) {
    ql_output output = {.wants_residuals = with_residuals, .progress.problem = problem_of(!with_residuals)};
    for (size_t left; (left = ql_reader_left(&input)) > 0;) {
        size_t size = left < piece ? left : piece;
        const char *text = ql_get_raw(&input, size);
        ql_output_add(&output, text, size);
        ql_output_add_errors(&output, text, size);
    }
    ql_output_finish(&output);
    return output;
}

static void check_presentable(const char *text) {
    CHECK(is_utf8(text, strlen(text)) && !strpbrk(text, "\n\r\033"));
}

static bool read_answer(const ql_problem *problem, const char *answer) {
    ql_blob *genome = ql_blob_new(problem->genome_size);
    char *line = strdup(answer);
    CHECK(genome && line);
    ql_random random;
    ql_random_start(&random, 1, 0, 0, QL_RANDOM_PROGRAM);
    ql_space_draw(problem->space, &random, genome->data);
    double values[MOST_VALUES];
    ql_evaluation evaluation = {.genome = genome->data, .improved = genome->data, .values = values};
    ql_writer notes = {0};
    ql_results results = {.problem = problem, .evaluation = &evaluation, .notes = &notes};
    ql_results_begin(&results);
    bool used = accepted(ql_results_take_line(&results, line)) && accepted(ql_results_finish(&results));
    CHECK(!(used && results.declined));
    for (size_t i = 0; used && i < problem->value_count; i++)
        CHECK(isfinite(values[i]));
    for (ql_reader in = contents_of(&notes); ql_reader_left(&in) > 0;) {
        check_presentable(ql_get_text(&in));
        CHECK(!in.failed);
    }
    if (!used) {
        char *cause = strdup(ql_error_text());
        CHECK(cause);
        ql_make_presentable(cause);
        check_presentable(cause);
        free(cause);
    }
    ql_writer_free(&notes);
    ql_blob_release(genome);
    free(line);
    return used;
}

static bool read_residuals(ql_reader input) {
    ql_output whole = hear(input, SIZE_MAX, true),
              pieces = hear(input, 1 + ql_reader_left(&input) % 13, true);
    CHECK(whole.answer_count == pieces.answer_count && same_bytes(&whole.residuals, &pieces.residuals));
    double sum = 0;
    ql_residual_list residuals = {0};
    bool used = whole.residuals_count > 0 &&
                accepted(ql_results_take_residuals(
                    &(ql_results){.problem = problem_of(0), .evaluation = &(ql_evaluation){.values = &sum}},
                    (char *)whole.residuals.data, &residuals));
    CHECK(!used || (residuals.count > 0 && sum >= 0 && isfinite(sum)));
    ql_list_free(&residuals);
    ql_output_clear(&whole);
    ql_output_clear(&pieces);
    return used;
}

static bool run(ql_reader input) {
    ql_output whole = hear(input, SIZE_MAX, false),
              pieces = hear(input, 1 + ql_reader_left(&input) % 13, false);
    CHECK(whole.answer_count == pieces.answer_count && same_bytes(&whole.answer, &pieces.answer));
    CHECK(whole.doubt == pieces.doubt && same_bytes(&whole.doubtful, &pieces.doubtful));
    ql_writer reports[2] = {0};
    ql_progress_describe(&whole.progress, &reports[0]);
    ql_progress_describe(&pieces.progress, &reports[1]);
    CHECK(same_bytes(&reports[0], &reports[1]) && whole.progress.questions == pieces.progress.questions);
    ql_writer_free(&reports[0]);
    ql_writer_free(&reports[1]);
    size_t size;
    const char *last = ql_tail_last_line(&pieces.errors, &size);
    CHECK(!memchr(last, '\n', size));
    ql_writer log = {0};
    ql_output_put_log(&pieces, &log);
    ql_writer_free(&log);
    bool used = read_residuals(input);
    for (size_t job = 0; job < JOB_COUNT && whole.answer_count > 0; job++)
        used |= read_answer(problem_of(job), (const char *)whole.answer.data);
    ql_output_clear(&whole);
    ql_output_clear(&pieces);
    return used;
}

const fuzz_target fuzz_reply = {"reply", run, .is_text = true};
