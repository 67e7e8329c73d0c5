#include "program/batches.h"

#include "program/environment.h"
#include "program/verdict.h"

#include <quadlink/internal/pace.h>
#include <quadlink/internal/trace.h>

#include <sys/mman.h>
#include <unistd.h>

enum { BATCH_BYTES = 1 << 20 };

static size_t row_length(const ql_runner *runner) {
    const ql_problem *problem = &runner->program->problem;
    return ql_loader_row_length(ql_space_gene_count(problem->space), ql_answer_length(problem));
}

static size_t rows_in_batch(const ql_runner *runner) {
    return BATCH_BYTES / sizeof(double) / row_length(runner) + 1;
}

static double *row_at(const ql_runner *runner, size_t row) {
    return runner->batch->rows + row * row_length(runner);
}

/* ---- Loading ---- */

static ql_status share_memory(ql_runner *runner) {
    if (runner->batch)
        return QL_OK;
    size_t size = sizeof *runner->batch + rows_in_batch(runner) * row_length(runner) * sizeof(double);
    size_t residual_count = runner->program->problem.residual_count;
    runner->residuals.count = 0;
    QL_TRY(ql_list_reserve(&runner->residuals, residual_count));
    runner->residuals.count = residual_count;
    int descriptor = runner->batch_descriptor = memfd_create("candidates", MFD_CLOEXEC);
    void *memory = descriptor >= 0 && ftruncate(descriptor, (off_t)size) == 0
                       ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0)
                       : MAP_FAILED;
    if (memory == MAP_FAILED)
        return ql_fail(QL_SYSTEM, "cannot share memory with the library: %m");
    runner->batch = memory;
    runner->batch_bytes = size;
    ql_put_u8(&runner->request, '\n');
    return ql_writer_status(&runner->request);
}

/* The private copy, if the library is among the files. */
static ql_status locate(const ql_runner *runner, char path[PATH_MAX]) {
    const ql_program *program = runner->program;
    char name[PATH_MAX];
    ql_bundle_name(program->keys.folder, program->keys.text, name);
    return ql_bundle_find(&program->bundle, name) ? ql_path_join(path, runner->work, name)
                                                  : ql_path_join(path, "", program->keys.text);
}

static ql_status start_loader(ql_runner *runner) {
    const ql_program *program = runner->program;
    QL_TRY(share_memory(runner));
    QL_TRY(ql_runner_prepare(runner, (uint64_t)runner->node));
    QL_TRY(locate(runner, runner->batch->library));
    runner->batch->gene_count = ql_space_gene_count(program->problem.space);
    runner->batch->value_count = ql_answer_length(&program->problem);
    ql_runner_plan(runner, NULL);
    ql_output_reset(&runner->output);
    runner->request_sent = runner->request.size;
    QL_TRY(ql_runner_start(runner));

    int64_t patience_ns = QL_TIMEOUTS_TO_START * program->keys.timeout_ns, least_ns = 30 * QL_SECOND;
    ql_status status = ql_runner_converse(runner, true,
                                          patience_ns ? ql_stopwatch_read(&runner->watch) +
                                                            (patience_ns > least_ns ? patience_ns : least_ns)
                                                      : QL_FOREVER);
    if (status == QL_TIMEOUT)
        return ql_fail_by_timeout(runner, "");
    QL_TRY(status);
    QL_TRY(ql_writer_status(&runner->output.answer));
    if (runner->output.answer_count == 0)
        return ql_fail_by_ending(runner, "");
    const char *answer = ql_writer_text(&runner->output.answer);
    return answer[0] == 'R' ? QL_OK : ql_fail(QL_FAILED, "%s", answer + strlen("FAIL "));
}

ql_status ql_library_load(ql_runner *runner) {
    ql_status status = ql_await_verdict(runner, start_loader(runner), 0);
    return status == QL_FAILED ? ql_fail(status, "cannot load the library: %s", ql_error_text()) : status;
}

/* ---- Scoring ---- */

/* The timeout runs from the start of whichever candidate is being scored. The loader's clock cannot leave out
 * the time for which the run was stopped, so a candidate that began during a wait is allowed all that the
 * wait lost. */
static ql_status await_batch(ql_runner *runner) {
    int64_t timeout_ns = runner->program->keys.timeout_ns, behind_ns = runner->watch.behind;
    for (;;) {
        int64_t begun = runner->batch->begun_ns, deadline = begun - behind_ns + timeout_ns;
        int64_t behind_before_ns = runner->watch.behind;
        ql_status status = ql_runner_converse(runner, true, timeout_ns ? deadline : QL_FOREVER);
        if (status != QL_TIMEOUT || runner->batch->begun_ns == begun)
            return status;
        behind_ns = behind_before_ns;
    }
}

/* Scores rows from `*next` to `end`, and moves `*next` past those that the library returned from. QL_FAILED
 * means that the library crashed or timed out on row `*next`. */
static ql_status run_rows(ql_runner *runner, size_t *next, size_t end) {
    ql_loader_batch *batch = runner->batch;
    const ql_problem *problem = &runner->program->problem;
    for (size_t row = *next; row < end; row++)
        ql_answer_clear(problem, row_at(runner, row) + ql_space_gene_count(problem->space));
    batch->count = end;
    batch->next = *next;
    int64_t begun_ns = ql_stopwatch_read(&runner->watch);
    batch->begun_ns = runner->watch.read_at;
    runner->timed_out = false;
    ql_output_reset(&runner->output);
    ql_runner_send(runner);
    ql_status status = await_batch(runner);
    /* The count is checked, since a faulty library may have overwritten the shared memory. */
    size_t reached = batch->next;
    *next = reached >= *next && reached <= end ? reached : *next;
    if (status == QL_TIMEOUT)
        status = ql_fail_by_timeout(runner, "");
    else if (status == QL_OK && *next < end)
        status = ql_fail_by_ending(runner, "");
    /* Only an expensive library has a batch for each candidate, whose time and output are then its own. */
    bool expensive = problem->expensive;
    int64_t lasted_ns = expensive ? ql_stopwatch_read(&runner->watch) - begun_ns : 0;
    runner->spent_ns += lasted_ns;
    if (expensive || runner->listener.hear)
        ql_runner_drain(runner);
    return ql_await_verdict(runner, status == QL_FAILED && *next == end ? QL_OK : status, lasted_ns);
}

/* QL_FAILED if the library did not give a fitness. */
static ql_status read_row(ql_runner *runner, size_t row, ql_evaluation *evaluation) {
    const ql_problem *problem = &runner->program->problem;
    const double *values = row_at(runner, row) + ql_space_gene_count(problem->space);
    double returned = values[ql_answer_length(problem)];
    if (returned != 0)
        return ql_fail(QL_FAILED, "quadlink_fitness returned %.0f", returned);
    if (problem->residuals)
        memcpy(runner->residuals.items, values, problem->residual_count * sizeof *values);
    return ql_values_of_answer(problem, evaluation->genome, values, "quadlink_fitness", evaluation->values);
}

static ql_status load_if_need_be(ql_runner *runner) {
    ql_status status = ql_runner_is_running(runner) ? QL_OK : ql_library_load(runner);
    return status == QL_FAILED ? QL_SYSTEM : status;
}

/* Goes on from a first try that has failed. A cheap library may return millions of failures, so only its
 * crashes and timeouts get a log. */
static ql_status retry_or_fail(ql_runner *runner, size_t row, bool returned, ql_evaluation *evaluation) {
    ql_status status = QL_FAILED;
    int64_t retries = runner->program->problem.expensive ? 0 : runner->program->problem.retries;
    for (int64_t retry = 0; status == QL_FAILED && retry < retries; retry++) {
        size_t next = row;
        QL_TRY(load_if_need_be(runner));
        status = run_rows(runner, &next, row + 1);
        if ((returned = status == QL_OK))
            status = read_row(runner, row, evaluation);
    }
    if (status != QL_FAILED)
        return status;
    runner->remarks.size = 0;
    if (returned)
        runner->failure_kind = QL_TRACE_DECLINED;
    if (returned && !runner->program->problem.expensive) {
        runner->timed_out = false;
        ql_output_reset(&runner->output);
    } else {
        ql_put_format(&runner->remarks, "\nparameters:\n");
        ql_space_put_json(runner->program->problem.space, evaluation->genome, &runner->remarks);
        ql_put_u8(&runner->remarks, '\n');
    }
    return ql_record_verdict(runner, status, evaluation);
}

static ql_status evaluate_batch(ql_runner *runner, ql_evaluation *list, size_t count) {
    const ql_space *space = runner->program->problem.space;
    for (size_t i = 0; i < count; i++) {
        double *row = row_at(runner, i);
        memmove(row, ql_space_genes(space, list[i].genome, row), ql_space_gene_count(space) * sizeof *row);
    }
    for (size_t next = 0; next < count;) {
        size_t first = next;
        QL_TRY(load_if_need_be(runner));
        ql_status status = run_rows(runner, &next, count);
        size_t returned = next;
        if (status == QL_FAILED)
            status = retry_or_fail(runner, next++, false, &list[returned]);
        QL_TRY(status);
        for (size_t i = first; i < returned; i++)
            if (read_row(runner, i, &list[i]) != QL_OK)
                QL_TRY(retry_or_fail(runner, i, true, &list[i]));
    }
    return QL_OK;
}

ql_status ql_library_evaluate(const ql_problem *problem, void *runner, uint64_t seed, ql_evaluation *list,
                              size_t count) {
    (void)seed;
    ql_runner *self = runner;
    self->spent_ns = 0;
    QL_TRY(ql_runner_use_gpus(self, list->gpus));
    QL_TRY(share_memory(self));
    for (bool again = true; again;) {
        for (size_t first = 0, most = rows_in_batch(self); first < count; first += most)
            QL_TRY(evaluate_batch(self, list + first, count - first < most ? count - first : most));
        QL_TRY(ql_runner_settle(self, QL_OK, 0, &again));
        if (again) { /* only an expensive library has a mirror, and its list is of one */
            ql_blob_release(list->trace);
            list->trace = NULL;
            list->failed = false;
        }
    }
    return problem->expensive && !list->trace ? ql_record_verdict(self, QL_OK, list) : QL_OK;
}
