/* The tasks that a search gives the farm. A task has the id of its first trial, or the number of its shard.
 *
 * GENOME     in: a genome.
 *            out: its fitness; if it is rewritten, u32 gradient passes and the new genome; any trace.
 * CANDIDATE  in: a ql_candidate_head, a genome, with steps a ql_step_order, and any bars of bars.h.
 *            out: with steps a ql_step_report; and unless that says `lost`, as for a genome. The pieces of
 * its kept files, and the messages about its steps' files, come first as its progress. RECIPE     in: a
 * ql_recipe up to its inputs, which are the task's blobs. out: as for a genome. The child stays on the host
 * as the task's product. PORTION    in: a ql_portion_head, then its genomes, each padded to 16 bytes. out: a
 * ql_effort, then as many survivors: a fitness and a genome each. SPAN       in: a ql_span, which points into
 * the master's memory; so only in a run on one host. out: a ql_effort. The children and their fitness are
 * left in the master's batch. SHARD      in: nothing but the blobs. out: the trainer's own.
 *
 * Once a training has left the phase that the farm was set up with, a task has its phase's number times
 * QL_TASK_PHASE_STEP added to its kind, and the encoded job of that phase as a further, last blob. */
#ifndef JOB_SEARCH_PROTOCOL_H
#define JOB_SEARCH_PROTOCOL_H

#include <quadlink/internal/batch.h>
#include <quadlink/internal/job.h>
#include <quadlink/internal/step_files.h>
#include <quadlink/internal/study.h>

#include <quadlink/internal/farm.h>
#include <quadlink/internal/processor.h>

enum { QL_TASK_GENOME, QL_TASK_CANDIDATE, QL_TASK_RECIPE, QL_TASK_PORTION, QL_TASK_SPAN, QL_TASK_SHARD };
enum { QL_TASK_PHASE_STEP = 256 };
enum {
    QL_SHARD_ROWS,
    QL_SHARD_BRIEFING,
    QL_SHARD_BLOBS
}; /* the rows come first, to draw the task to their host */
enum { QL_RECIPE_BYTES = offsetof(ql_recipe, inputs) };
_Static_assert((int)QL_RECIPE_INPUTS < (int)QL_TASK_BLOBS,
               "a recipe's inputs and a job travel as its task's blobs");

static inline unsigned ql_task_phase(const ql_task *task) {
    return task->kind / QL_TASK_PHASE_STEP;
}

typedef struct {
    uint64_t first_id;       /* the genomes have consecutive ids in the global population */
    uint64_t first_local_id; /* of their children, on the portion's island */
    uint32_t island, count;
    uint64_t generations;
} ql_portion_head;

typedef struct {
    uint64_t id, parents[2];
    uint32_t parent_count, retry;
} ql_candidate_head;

/* A trial runs one step in a task. A control runs all up to `end`, and has no files. */
typedef struct {
    uint32_t first, end;
    ql_step_files files;
} ql_step_order;

typedef struct {
    uint32_t unfinished, lost; /* as in ql_evaluation and ql_step_files_bring */
    uint64_t stored;
} ql_step_report;

/* The first byte of progress, unless that is a piece of kept files. A u64 offset follows, and then the bytes
 * to store there, or the u32 count of those that are wanted as the reply. */
enum { QL_PROGRESS_STORE = 16, QL_PROGRESS_FETCH };

static inline size_t ql_candidate_bytes(const ql_problem *problem) {
    return sizeof(ql_candidate_head) + problem->genome_size + (problem->steps ? sizeof(ql_step_order) : 0);
}

static inline bool ql_is_control(uint64_t id) {
    return id >= QL_CONTROL_IDS && id < QL_RETRY_IDS;
}

/* Writes the task's input at `input`, which has room for ql_candidate_bytes. Any order is left out. */
static inline ql_task ql_candidate_task(const ql_problem *problem, const ql_recipe *recipe,
                                        const ql_blob *genome, uint32_t retry, void *input) {
    ql_candidate_head head = {
        recipe->id, {recipe->parents[0], recipe->parents[1]}, recipe->parent_count, retry};
    memcpy(mempcpy(input, &head, sizeof head), genome->data, problem->genome_size);
    return (ql_task){.id = head.id,
                     .kind = QL_TASK_CANDIDATE,
                     .input = input,
                     .size = ql_candidate_bytes(problem),
                     .watched = problem->expensive};
}

/* Neighbouring children, to be made and scored where they lie. Until its result is in, the node alone writes
 * their genomes, values and flags, and the master does not count them as ended. */
typedef struct {
    ql_batch *batch;
    size_t first, count;
} ql_span;

/* In span.c: the children in each. */
size_t ql_span_length(const ql_method *method);

/* Whether an evaluation gives a genome back: one that local search has improved, or that a program's note has
 * marked. */
static inline bool ql_rewrites_genomes(const ql_method *method) {
    const ql_problem *problem = method->problem;
    return method->type->improves ||
           (problem->expensive && ql_space_identity_size(problem->space) < problem->genome_size);
}

/* What a simulated machine counts for selecting and making so many children. */
static inline ql_status ql_method_charge(const ql_method *method, size_t children) {
    return ql_charge_breeding((double)children * ql_method_child_bytes(method));
}

/* A fitness on a link is one byte of these flags, and the values. */
enum { QL_FITNESS_FAILED = 1, QL_FITNESS_SOLVED = 2 };

static inline void ql_put_fitness(ql_writer *out, const ql_problem *problem, const double *values,
                                  bool failed, bool solved) {
    ql_put_u8(out, (failed ? QL_FITNESS_FAILED : 0) | (solved ? QL_FITNESS_SOLVED : 0));
    for (size_t i = 0; i < problem->value_count; i++)
        ql_put_f64(out, values[i]);
}

static inline void ql_get_fitness(ql_reader *in, const ql_problem *problem, ql_batch *batch, size_t index) {
    uint8_t flags = ql_get_u8(in);
    batch->scored[index].failed = flags & QL_FITNESS_FAILED;
    batch->scored[index].solved = flags & QL_FITNESS_SOLVED;
    double *values = ql_batch_values(batch, problem, index);
    for (size_t i = 0; i < problem->value_count; i++)
        values[i] = ql_get_f64(in);
    in->failed |= !(flags & QL_FITNESS_FAILED) && !ql_values_are_finite(problem, values);
}

#endif
