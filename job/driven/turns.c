#include "driven/driven.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* What an open candidate's `values` point into: its values, and then its genes. */
typedef struct {
    bool told;
    double numbers[];
} slip;

static slip *slip_of(const ql_scored *candidate) {
    return (slip *)((char *)candidate->values - offsetof(slip, numbers));
}

static ql_scored *open_list(const ql_ga *ga) {
    return (ql_scored *)ga->open.data;
}

static size_t open_count(const ql_ga *ga) {
    return ga->open.size / sizeof(ql_scored);
}

static void drop(ql_ga *ga, size_t first, size_t count) {
    if (count == 0)
        return;
    ql_scored *dropped = open_list(ga) + first;
    for (size_t i = 0; i < count; i++) {
        ga->untold -= !slip_of(&dropped[i])->told;
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot follow a count of references */
        ql_blob_release(dropped[i].genome);
        free(slip_of(&dropped[i]));
    }
    memmove(dropped, dropped + count, (open_count(ga) - first - count) * sizeof *dropped);
    ga->open.size -= count * sizeof *dropped;
}

void ql_ga_drop_open(ql_ga *ga) {
    drop(ga, 0, open_count(ga));
}

/* `x` is the room for its genes. */
static ql_candidate show(const ql_ga *ga, const ql_scored *candidate, double *x) {
    const ql_space *space = ga->job->problem->space;
    memmove(x, ql_space_genes(space, candidate->genome->data, x), ql_space_gene_count(space) * sizeof *x);
    return (ql_candidate){.id = candidate->id,
                          .seed = ql_candidate_seed((uint64_t)ga->job->method->seed, 0, candidate->id),
                          .x = x};
}

/* ---- Asking ---- */

/* Both lists have the room. */
static ql_status make(ql_ga *ga, const ql_recipe *recipe) {
    const ql_problem *problem = ga->job->problem;
    slip *made = calloc(1, sizeof *made + (problem->value_count + ql_ga_gene_count(ga)) * sizeof(double));
    ql_blob *genome = made ? ql_blob_new(problem->genome_size) : NULL;
    if (!genome) {
        free(made);
        return ql_out_of_memory();
    }
    ql_method_make(ga->job->method, recipe, genome->data);
    ql_scored scored = {.id = recipe->id, .genome = genome, .values = made->numbers};
    ql_candidate candidate = show(ga, &scored, made->numbers + problem->value_count);
    open_list(ga)[open_count(ga)] = scored;
    ga->open.size += sizeof scored;
    ql_put_raw(&ga->asked, &candidate, sizeof candidate);
    ga->untold++;
    return QL_OK;
}

static ql_status make_all(ql_ga *ga, const ql_recipe *recipes, size_t count) {
    size_t before = open_count(ga);
    ga->asked.size = 0;
    if (!ql_writer_reserve(&ga->open, count * sizeof(ql_scored)) ||
        !ql_writer_reserve(&ga->asked, count * sizeof(ql_candidate)))
        return ql_out_of_memory();
    ql_status status = QL_OK;
    for (size_t i = 0; i < count && status == QL_OK; i++)
        status = make(ga, &recipes[i]);
    if (status != QL_OK)
        drop(ga, before, open_count(ga) - before);
    return status;
}

static ql_status check_list(const char *call, const ql_ga *ga, const ql_candidate **candidates,
                            size_t *count) {
    if (candidates)
        *candidates = NULL;
    if (count)
        *count = 0;
    if (!ga || !candidates || !count)
        return ql_fail(QL_MISUSE, "%s needs a search, and places for the list and its count", call);
    return QL_OK;
}

static ql_status refuse_asking(const ql_ga *ga) {
    const ql_scored *first = open_list(ga);
    while (slip_of(first)->told)
        first++;
    return ql_fail(QL_MISUSE,
                   "%zu of the last generation's candidates, from id %" PRIu64
                   ", have not been told; tell each "
                   "its values or NULL, or use model: steady-state",
                   ga->untold, first->id);
}

ql_status ql_ga_ask(ql_ga *ga, const ql_candidate **candidates, size_t *count) {
    QL_TRY(check_list("ql_ga_ask", ga, candidates, count));
    const ql_method_type *type = ga->job->method->type;
    ql_recipe one = {0};
    const ql_recipe *recipes = &one;
    size_t planned = 1;
    if (ql_ga_is_steady(ga))
        QL_TRY(type->plan_one(ga->state, ga->next_id++, &one));
    else
        QL_TRY(ga->untold > 0 ? refuse_asking(ga) : type->plan(ga->state, &recipes, &planned));
    QL_TRY(make_all(ga, recipes, planned));
    *candidates = (const ql_candidate *)ga->asked.data;
    *count = planned;
    return QL_OK;
}

/* ---- Telling ---- */

static int compare_id(const void *id, const void *candidate) {
    uint64_t a = *(const uint64_t *)id, b = ((const ql_scored *)candidate)->id;
    return (a > b) - (a < b);
}

/* Of equals, the one found first stays the best. */
static void keep_if_best(ql_ga *ga, const ql_scored *candidate) {
    const ql_problem *problem = ga->job->problem;
    if (candidate->failed || (ga->best.genome && !ql_better(problem, candidate, &ga->best)))
        return;
    ql_blob_release(ga->best.genome);
    ga->best.genome = ql_blob_hold(candidate->genome);
    ga->best.id = candidate->id;
    memcpy(ga->best_values, candidate->values, problem->value_count * sizeof(double));
}

static ql_status pass_on(ql_ga *ga, size_t first, size_t count) {
    const ql_method_type *type = ga->job->method->type;
    const ql_scored *told = open_list(ga) + first;
    if (ga->front)
        QL_TRY(ql_front_add(ga->front, told, count));
    QL_TRY(ql_ga_is_steady(ga) ? type->tell_one(ga->state, told) : type->tell(ga->state, told, count));
    for (size_t i = 0; i < count && !ga->front; i++)
        keep_if_best(ga, &told[i]);
    ga->evaluations += count;
    drop(ga, first, count);
    return QL_OK;
}

ql_status ql_ga_tell(ql_ga *ga, uint64_t id, const double *values) {
    if (!ga)
        return ql_fail(QL_MISUSE, "ql_ga_tell needs a search");
    ql_scored *candidate =
        ga->untold ? bsearch(&id, open_list(ga), open_count(ga), sizeof *candidate, compare_id) : NULL;
    if (!candidate || slip_of(candidate)->told)
        return ql_fail(QL_MISUSE, "candidate %" PRIu64 " was not asked for, or has been told already", id);
    slip *answer = slip_of(candidate);
    candidate->failed = !values;
    for (size_t i = 0; values && i < ql_ga_value_count(ga); i++) {
        answer->numbers[i] = values[i];
        candidate->failed |= !isfinite(values[i]);
    }
    /* The last of a generation stays untold if passing it on fails, so that it can be told again. */
    if (ql_ga_is_steady(ga))
        return pass_on(ga, (size_t)(candidate - open_list(ga)), 1);
    if (ga->untold == 1)
        return pass_on(ga, 0, open_count(ga));
    answer->told = true;
    ga->untold--;
    return QL_OK;
}

/* ---- The best ---- */

ql_status ql_ga_best(ql_ga *ga, const ql_candidate **candidates, size_t *count) {
    QL_TRY(check_list("ql_ga_best", ga, candidates, count));
    const ql_scored *best = &ga->best;
    size_t found = ga->front ? ql_front_members(ga->front, &best) : best->genome != NULL;
    size_t values = ql_ga_value_count(ga), each = values + ql_ga_gene_count(ga);
    ql_writer_free(&ga->shown);
    ql_writer_free(&ga->shown_numbers);
    if (found == 0)
        return QL_OK;
    ql_candidate *list = ql_put_space(&ga->shown, found * sizeof *list);
    double *numbers = ql_put_space(&ga->shown_numbers, found * each * sizeof *numbers);
    if (!list || !numbers)
        return ql_out_of_memory();
    for (size_t i = 0; i < found; i++, numbers += each) {
        list[i] = show(ga, &best[i], numbers + values);
        list[i].values = memcpy(numbers, best[i].values, values * sizeof *numbers);
        list[i].feasible = ql_violation(ga->job->problem, numbers) == 0;
    }
    *candidates = list;
    *count = found;
    return QL_OK;
}
