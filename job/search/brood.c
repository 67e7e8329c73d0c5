#include "search/brood.h"

#include <quadlink/internal/pace.h>
#include <stdlib.h>

/* Making this many bytes of genomes takes about as long as waking another thread. */
#define BYTES_WORTH_A_THREAD ((size_t)256 << 10)

enum { FAILED = 1, SOLVED = 2 };

void ql_brood_shorten(ql_brood *brood, size_t count) {
    for (size_t i = count; i < brood->count; i++)
        ql_blob_release(brood->children[i].genome);
    brood->count = count;
}

void ql_brood_clear(ql_brood *brood) {
    ql_brood_shorten(brood, 0);
    free(brood->children);
    free(brood->values);
    *brood = (ql_brood){0};
}

ql_status ql_brood_begin(ql_brood *brood, const ql_problem *problem, const ql_recipe *recipes, size_t count) {
    ql_brood_shorten(brood, 0);
    if (count > brood->capacity) {
        ql_brood_clear(brood);
        brood->children = calloc(count, sizeof *brood->children);
        brood->values = calloc(count, problem->value_count * sizeof *brood->values);
        if (!brood->children || !brood->values)
            return ql_out_of_memory();
        brood->capacity = count;
    }
    for (size_t i = 0; i < count; i++)
        brood->children[i] = (ql_scored){.id = recipes ? recipes[i].id : 0};
    brood->count = count;
    brood->effort = (ql_effort){0};
    return QL_OK;
}

typedef struct {
    ql_brood *brood;
    const ql_method *method;
    const ql_recipe *recipes;
} making;

static void make_some(size_t begin, size_t end, void *arg) {
    const making *work = arg;
    for (size_t i = begin; i < end; i++) {
        ql_blob *genome = ql_blob_new(work->method->problem->genome_size);
        if (genome)
            ql_method_make(work->method, &work->recipes[i], genome->data);
        work->brood->children[i].genome = genome;
    }
    ql_pace();
}

ql_status ql_brood_make(ql_brood *brood, const ql_method *method, const ql_recipe *recipes) {
    making work = {brood, method, recipes};
    QL_TRY(ql_parallel_for(brood->count, BYTES_WORTH_A_THREAD / method->problem->genome_size + 1, make_some,
                           &work));
    for (size_t i = 0; i < brood->count; i++)
        if (!brood->children[i].genome)
            return ql_out_of_memory();
    return ql_method_charge(method, brood->count);
}

double *ql_brood_score(ql_brood *brood, const ql_problem *problem, size_t child) {
    double *values = brood->values + child * problem->value_count;
    brood->children[child].values = values;
    return values;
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
}
