#include "search/brood.h"

#include <quadlink/internal/pace.h>
#include <stdlib.h>

/* Making this many bytes of genomes takes about as long as waking another thread. */
#define BYTES_WORTH_A_THREAD ((size_t)256 << 10)
/* In a larger generation, memory matters more than the time to allocate it. */
#define MOST_BYTES_REUSED ((size_t)64 << 20)

enum { FAILED = 1, SOLVED = 2 };

void ql_brood_shorten(ql_brood *brood, size_t count) {
    for (size_t i = count; i < brood->count; i++)
        ql_blob_release(brood->children[i].genome);
    brood->count = count;
}

void ql_brood_clear(ql_brood *brood) {
    ql_brood_shorten(brood, 0);
    for (size_t i = 0; i < brood->capacity; i++) {
        ql_blob_release(brood->last[i]);
        ql_blob_release(brood->earlier[i]);
    }
    free(brood->last);
    free(brood->earlier);
    free(brood->children);
    free(brood->values);
    *brood = (ql_brood){0};
}

static ql_status make_room(ql_brood *brood, const ql_problem *problem, size_t count) {
    ql_brood_clear(brood);
    brood->children = calloc(count, sizeof *brood->children);
    brood->values = calloc(count, problem->value_count * sizeof *brood->values);
    brood->last = calloc(count, sizeof *brood->last);
    brood->earlier = calloc(count, sizeof *brood->earlier);
    if (!brood->children || !brood->values || !brood->last || !brood->earlier)
        return ql_out_of_memory();
    brood->capacity = count;
    return QL_OK;
}

/* Counts are looked at here and not by those who make the children, so their cache lines stay on one core. */
static void set_genomes_aside(ql_brood *brood) {
    for (size_t i = 0; i < brood->count; i++) {
        ql_blob *older = brood->last[i];
        if (older && !brood->earlier[i] && ql_blob_is_private(older))
            brood->earlier[i] = older;
        else
            ql_blob_release(older);
        brood->last[i] = brood->children[i].genome;
    }
    brood->count = 0;
}

ql_status ql_brood_begin(ql_brood *brood, const ql_problem *problem, const ql_recipe *recipes, size_t count) {
    if (brood->reuses && brood->count <= MOST_BYTES_REUSED / problem->genome_size)
        set_genomes_aside(brood);
    ql_brood_shorten(brood, 0);
    if (count > brood->capacity)
        QL_TRY(make_room(brood, problem, count));
    for (size_t i = 0; i < count; i++)
        brood->children[i] = (ql_scored){.id = recipes ? recipes[i].id : 0};
    brood->count = count;
    brood->effort = (ql_effort){0};
    return QL_OK;
}

static ql_blob *find_memory(ql_brood *brood, size_t child, size_t size) {
    ql_blob *genome = brood->earlier[child];
    brood->earlier[child] = NULL;
    return genome ? genome : ql_blob_new(size);
}

bool ql_brood_make_some(ql_brood *brood, const ql_method *method, const ql_recipe *recipes, size_t begin,
                        size_t end) {
    for (size_t count; begin < end; begin += count) {
        void *genomes[QL_MADE_TOGETHER];
        count = end - begin < QL_MADE_TOGETHER ? end - begin : QL_MADE_TOGETHER;
        for (size_t i = 0; i < count; i++) {
            ql_blob *genome = brood->children[begin + i].genome =
                find_memory(brood, begin + i, method->problem->genome_size);
            if (!genome)
                return false;
            genomes[i] = genome->data;
        }
        ql_method_make_several(method, recipes + begin, count, genomes);
    }
    return true;
}

typedef struct {
    ql_brood *brood;
    const ql_method *method;
    const ql_recipe *recipes;
} making;

static void make_some(size_t begin, size_t end, void *arg) {
    const making *work = arg;
    ql_brood_make_some(work->brood, work->method, work->recipes, begin, end);
    ql_pace();
}

ql_status ql_brood_make(ql_brood *brood, const ql_method *method, const ql_recipe *recipes) {
    making work = {brood, method, recipes};
    brood->reuses = true;
    QL_TRY(ql_parallel_for(brood->count, BYTES_WORTH_A_THREAD / method->problem->genome_size + 1, make_some,
                           &work));
    for (size_t i = 0; i < brood->count; i++)
        if (!brood->children[i].genome)
            return ql_out_of_memory();
    return ql_method_charge(method, brood->count);
}

void ql_put_fitness(ql_writer *out, const ql_problem *problem, const double *values, bool failed,
                    bool solved) {
    ql_put_u8(out, (failed ? FAILED : 0) | (solved ? SOLVED : 0));
    for (size_t i = 0; i < problem->value_count; i++)
        ql_put_f64(out, values[i]);
}

void ql_brood_get_fitness(ql_brood *brood, const ql_problem *problem, size_t child, ql_reader *in) {
    uint8_t flags = ql_get_u8(in);
    brood->children[child].failed = flags & FAILED;
    brood->children[child].solved = flags & SOLVED;
    double *values = ql_brood_score(brood, problem, child);
    for (size_t i = 0; i < problem->value_count; i++)
        values[i] = ql_get_f64(in);
    in->failed |= !(flags & FAILED) && !ql_values_are_finite(problem, values);
}
