#include <quadlink/internal/batch.h>

#include <quadlink/internal/compute.h>
#include <stdlib.h>

/* Making this many bytes of genomes takes about as long as waking another thread. */
#define BYTES_WORTH_A_THREAD ((size_t)256 << 10)
/* In a larger generation, memory matters more than the time to allocate it. */
#define MOST_BYTES_REUSED ((size_t)64 << 20)

void ql_batch_shorten(ql_batch *batch, size_t count) {
    for (size_t i = count; i < batch->count; i++)
        ql_blob_release(batch->scored[i].genome);
    batch->count = count;
}

static void free_room(ql_batch *batch) {
    for (size_t i = 0; i < batch->capacity; i++) {
        ql_blob_release(batch->last[i]);
        ql_blob_release(batch->earlier[i]);
        ql_blob_release(batch->trials[i].attachment);
    }
    free(batch->last);
    free(batch->earlier);
    free(batch->scored);
    free(batch->values);
    free(batch->trials);
    batch->capacity = 0;
}

void ql_batch_clear(ql_batch *batch) {
    ql_batch_shorten(batch, 0);
    free_room(batch);
    ql_list_free(&batch->own_recipes);
    *batch = (ql_batch){0};
}

static ql_status make_room(ql_batch *batch, const ql_problem *problem, size_t count) {
    free_room(batch);
    batch->trials = calloc(count, sizeof *batch->trials);
    batch->scored = calloc(count, sizeof *batch->scored);
    batch->values = calloc(count, problem->value_count * sizeof *batch->values);
    batch->last = calloc(count, sizeof *batch->last);
    batch->earlier = calloc(count, sizeof *batch->earlier);
    if (!batch->trials || !batch->scored || !batch->values || !batch->last || !batch->earlier)
        return ql_out_of_memory();
    batch->capacity = count;
    return QL_OK;
}

/* Reference counts are looked at here and not by those who make the genomes, so their cache lines stay on one
 * core. */
static void set_genomes_aside(ql_batch *batch) {
    for (size_t i = 0; i < batch->count; i++) {
        ql_blob *older = batch->last[i];
        if (older && !batch->earlier[i] && ql_blob_is_private(older))
            batch->earlier[i] = older;
        else
            ql_blob_release(older);
        batch->last[i] = batch->scored[i].genome;
    }
    batch->count = 0;
}

ql_status ql_batch_begin(ql_batch *batch, const ql_problem *problem, const ql_recipe *recipes, size_t count) {
    if (batch->reuses && batch->count <= MOST_BYTES_REUSED / problem->genome_size)
        set_genomes_aside(batch);
    ql_batch_shorten(batch, 0);
    if (count > batch->capacity)
        QL_TRY(make_room(batch, problem, count));
    for (size_t i = 0; i < count; i++)
        batch->scored[i] = (ql_scored){.id = recipes ? recipes[i].id : 0};
    batch->recipes = recipes;
    batch->count = batch->waiting = batch->unended = count;
    batch->first_waiting = batch->local_generations = 0;
    batch->cut_short = false;
    batch->effort = (ql_effort){0};
    return QL_OK;
}

static ql_blob *find_memory(ql_batch *batch, size_t place, size_t size) {
    ql_blob *genome = batch->earlier[place];
    batch->earlier[place] = NULL;
    return genome ? genome : ql_blob_new(size);
}

bool ql_batch_make_some(ql_batch *batch, const ql_method *method, size_t begin, size_t end) {
    for (size_t count; begin < end; begin += count) {
        void *genomes[QL_MADE_TOGETHER];
        count = end - begin < QL_MADE_TOGETHER ? end - begin : QL_MADE_TOGETHER;
        for (size_t i = 0; i < count; i++) {
            ql_blob *genome = batch->scored[begin + i].genome =
                find_memory(batch, begin + i, method->problem->genome_size);
            if (!genome)
                return false;
            genomes[i] = genome->data;
        }
        ql_method_make_several(method, batch->recipes + begin, count, genomes);
    }
    return true;
}

typedef struct {
    ql_batch *batch;
    const ql_method *method;
} making;

static void make_some(size_t begin, size_t end, void *arg) {
    const making *work = arg;
    ql_batch_make_some(work->batch, work->method, begin, end);
    ql_compute_pace();
}

ql_status ql_batch_make(ql_batch *batch, const ql_method *method) {
    making work = {batch, method};
    batch->reuses = true;
    QL_TRY(ql_compute_in_parallel(batch->count, BYTES_WORTH_A_THREAD / method->problem->genome_size + 1,
                                  make_some, &work));
    for (size_t i = 0; i < batch->count; i++)
        if (!batch->scored[i].genome)
            return ql_out_of_memory();
    return QL_OK;
}
