/* Local generations: a node scores its portion of the children, and lets it evolve alone for a while. */
#include "search/scorer.h"

#include <stdlib.h>

/* Scores the scorer's batch where it is, and writes improvements back into the genomes. */
static ql_status score_batch(ql_scorer *scorer, uint32_t island, ql_effort *effort) {
    const ql_problem *problem = scorer->problem;
    ql_batch *batch = &scorer->batch;
    for (size_t first = 0, count; first < batch->count; first += count) {
        count = batch->count - first < scorer->capacity ? batch->count - first : scorer->capacity;
        ql_scored *children = batch->scored + first;
        for (size_t i = 0; i < count; i++)
            ql_scorer_set(scorer, i, children[i].id, island, children[i].genome->data);
        QL_TRY(ql_scorer_run(scorer, count));
        for (size_t i = 0; i < count; i++) {
            ql_scorer_store(scorer, i, batch, first + i, effort);
            children[i].values = ql_batch_values(batch, problem, first + i);
        }
    }
    return QL_OK;
}

static ql_status receive_batch(ql_scorer *scorer, const ql_portion_head *head, ql_reader *in) {
    in->failed |= head->count == 0 || ql_reader_left(in) != head->count * scorer->genome_stride;
    QL_TRY(ql_reader_status(in, "a portion"));
    QL_TRY(ql_batch_begin(&scorer->batch, scorer->problem, NULL, head->count));
    for (size_t i = 0; i < head->count; i++) {
        ql_scored *child = &scorer->batch.scored[i];
        child->id = head->first_id + i;
        child->genome = ql_blob_copy(ql_get_raw(in, scorer->genome_stride), scorer->problem->genome_size);
        if (!child->genome)
            return ql_out_of_memory();
        in->failed |= !ql_space_holds(scorer->problem->space, child->genome->data);
    }
    return ql_reader_status(in, "a portion");
}

static ql_status evolve(ql_scorer *scorer, void *state, const ql_portion_head *head, ql_effort *effort) {
    const ql_method *method = scorer->method;
    ql_batch *batch = &scorer->batch;
    QL_TRY(score_batch(scorer, 0, effort));
    QL_TRY(method->type->adopt(state, batch->scored, batch->count, head->first_local_id));
    for (uint64_t generation = 0; generation < head->generations; generation++) {
        const ql_recipe *recipes;
        size_t count;
        QL_TRY(method->type->propose(state, &(ql_request){0}, &recipes, &count));
        QL_TRY(ql_batch_begin(batch, scorer->problem, recipes, count));
        QL_TRY(ql_batch_make(batch, method));
        QL_TRY(ql_method_charge(method, count));
        QL_TRY(score_batch(scorer, head->island, effort));
        QL_TRY(method->type->observe(state, recipes, batch->scored, count));
    }
    return QL_OK;
}

static int compare_members(const void *left, const void *right, void *problem) {
    const ql_scored *a = *(const ql_scored *const *)left, *b = *(const ql_scored *const *)right;
    if (ql_better(problem, a, b))
        return -1;
    return ql_better(problem, b, a) ? 1 : (a > b) - (a < b);
}

/* Elites live beside the children, so there can be more members than places. The best go home. */
static ql_status put_survivors(const ql_scorer *scorer, const void *state, size_t places, ql_writer *out) {
    const ql_problem *problem = scorer->problem;
    const ql_scored *members;
    size_t count = scorer->method->type->members(state, &members);
    const ql_scored **ranking = calloc(count, sizeof *ranking);
    if (!ranking)
        return ql_out_of_memory();
    for (size_t i = 0; i < count; i++)
        ranking[i] = &members[i];
    qsort_r(ranking, count, sizeof *ranking, compare_members, (void *)problem);
    for (size_t i = 0; i < places && i < count; i++) {
        ql_put_fitness(out, problem, ranking[i]->values, ranking[i]->failed, ranking[i]->solved);
        ql_put_raw(out, ranking[i]->genome->data, problem->genome_size);
    }
    free(ranking);
    return QL_OK;
}

ql_status ql_portion_run(ql_scorer *scorer, const ql_task *task, ql_outputs *outputs) {
    const ql_method *method = scorer->method;
    ql_reader in = ql_reader_of(task->input, task->size);
    ql_portion_head head;
    ql_get_into(&in, &head, sizeof head);
    in.failed |= !method->type->adopt;
    QL_TRY(receive_batch(scorer, &head, &in));

    void *state = NULL;
    QL_TRY(method->type->create(method, head.count, head.island, &state));
    ql_effort effort = {0};
    ql_status status = evolve(scorer, state, &head, &effort);
    if (status == QL_OK) {
        ql_writer *out = ql_output_begin(outputs);
        ql_put_raw(out, &effort, sizeof effort);
        status = put_survivors(scorer, state, head.count, out);
        ql_output_end(outputs, effort.evaluations, NULL);
    }
    method->type->destroy(state);
    return status;
}
