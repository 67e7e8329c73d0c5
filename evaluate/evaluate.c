/* What every kind of problem's evaluations have in common. */
#include "kind.h"

#include <quadlink/internal/pace.h>
#include <quadlink/internal/processor.h>
#include <quadlink/internal/trace.h>

/* A list on its way to a problem's `evaluate`. */
typedef struct {
    const ql_problem *problem;
    void *workspace;
    uint64_t seed;
    ql_evaluation *list;
    size_t count;
    ql_time due; /* by ql_real_now; once it has passed, an expensive problem begins no further evaluation */
    ql_status status;
} request;

static int64_t cost_of(const ql_problem *problem, const ql_evaluation *evaluation) {
    return evaluation->unfinished ? 0 : problem->cost_ns;
}

/* Leaves an evaluation of an expensive problem as the journal needs it. */
static ql_status complete_trace(const ql_problem *problem, ql_evaluation *evaluation, int64_t lasted_ns) {
    if (!evaluation->trace) {
        ql_status verdict = evaluation->failed
                                ? ql_fail(QL_FAILED, "the fitness could not score the candidate")
                                : ql_check_finite(problem, evaluation->values, "the fitness");
        if (verdict != QL_OK)
            QL_TRY(ql_record_failure(evaluation));
    }
    if (evaluation->failed)
        memset(evaluation->values, 0, problem->value_count * sizeof *evaluation->values);
    ql_blob *given = evaluation->trace;
    ql_trace trace = {.status = "ok", .cause = ""};
    if (given) {
        ql_reader in = ql_reader_of(given->data, given->size);
        ql_trace_get(&in, &trace);
    }
    /* A kind that times itself can leave out the start of its program. */
    if (trace.seconds > 0 && cost_of(problem, evaluation) == 0)
        return QL_OK;
    trace.seconds += (double)((trace.seconds > 0 ? 0 : lasted_ns) + cost_of(problem, evaluation)) / QL_SECOND;
    evaluation->trace = ql_trace_blob(&trace);
    ql_blob_release(given);
    return evaluation->trace ? QL_OK : ql_out_of_memory();
}

/* The machine could not run the user's code, or spoilt its answer. That may pass, or not happen elsewhere. */
static ql_status record_void(ql_evaluation *evaluation) {
    QL_TRY(ql_error_text_status());
    ql_blob_release(evaluation->trace);
    evaluation->failed = true;
    evaluation->trace = ql_trace_blob(&(ql_trace){.status = QL_TRACE_VOID, .cause = ql_error_text()});
    return evaluation->trace ? QL_OK : ql_out_of_memory();
}

static ql_status evaluate_until_due(const request *self) {
    const ql_problem *problem = self->problem;
    size_t done = 0;
    ql_time now = ql_real_now();
    do {
        ql_time begun = now;
        ql_evaluation *next = &self->list[done];
        size_t count = 1;
        ql_status status =
            problem->type->evaluate_some && now < self->due
                ? problem->type->evaluate_some(self->workspace, self->seed, next, self->count - done, &count)
                : problem->type->evaluate(problem, self->workspace, self->seed, next, 1);
        QL_TRY(status == QL_SYSTEM && ql_fitness_is_users(problem) ? record_void(&next[count - 1]) : status);
        now = ql_real_now();
        for (size_t i = 0; i < count; i++)
            QL_TRY(complete_trace(problem, &next[i], now - begun));
        done += count;
    } while (done < self->count && now < self->due && !self->list[done - 1].kept_folder);
    for (; done < self->count; done++)
        self->list[done].deferred = true;
    return QL_OK;
}

static void evaluate_list(void *argument) {
    request *self = argument;
    const ql_problem *problem = self->problem;
    self->status = problem->expensive ? evaluate_until_due(self)
                                      : problem->type->evaluate(problem, self->workspace, self->seed,
                                                                self->list, self->count);
}

static ql_status compute_for(int64_t cost_ns) {
    ql_time start = ql_work_clock();
    do {
        if (!ql_pace())
            return ql_fail(QL_CANCELLED, "the evaluation was cancelled");
    } while (ql_work_clock() - start < cost_ns);
    return QL_OK;
}

/* Tells a simulated machine how long the list took. */
static ql_status charge(const ql_problem *problem, const ql_evaluation *list, size_t count) {
    enum { EVALUATIONS_IN_A_GRADIENT = 3 };
    double evaluations = (double)count;
    for (size_t i = 0; i < count; i++) {
        evaluations += EVALUATIONS_IN_A_GRADIENT * (double)list[i].gradient_passes;
        QL_TRY(ql_charge(cost_of(problem, &list[i])));
    }
    return ql_charge_operations(evaluations * problem->operations);
}

ql_status ql_problem_evaluate(const ql_problem *problem, void *workspace, uint64_t seed, ql_evaluation *list,
                              size_t count) {
    if (count == 0)
        return QL_OK;
    bool simulated = ql_clock_is_virtual();
    request work = {problem, workspace, seed, list, count, .due = 0};
    /* A simulation defers nothing, since its course must not depend on the real clock. */
    if (simulated)
        work.due = QL_FOREVER;
    else if (problem->type->batching_ns > 0 && problem->cost_ns == 0)
        work.due = ql_real_now() + problem->type->batching_ns;
    for (size_t i = 0; i < count && list[i].improved; i++)
        memmove(list[i].improved, list[i].genome, problem->genome_size);

    if (problem->type->blocks) {
        ql_time began = ql_real_now();
        QL_TRY(ql_blocking(evaluate_list, &work));
        ql_note_outside_work(ql_real_now() - began);
    } else {
        evaluate_list(&work);
    }
    QL_TRY(work.status);
    if (simulated)
        QL_TRY(charge(problem, list, count));
    for (size_t i = 0; i < count && !list[i].deferred; i++) {
        list[i].failed |= !ql_values_are_finite(problem, list[i].values);
        if (list[i].failed)
            list[i].solved = false;
        if (cost_of(problem, &list[i]) > 0 && !simulated)
            QL_TRY(compute_for(problem->cost_ns));
    }
    return QL_OK;
}
