#include <quadlink/internal/sample.h>

static size_t numbers_each(const ql_problem *problem) {
    return problem->objective_count + (problem->genome_size + sizeof(double) - 1) / sizeof(double);
}

size_t ql_sample_capacity(const ql_problem *problem) {
    enum { MOST_TRIALS = 512, MOST_NUMBERS = 1 << 18 };
    size_t fitting = MOST_NUMBERS / (numbers_each(problem) + ql_space_gene_count(problem->space));
    return fitting < MOST_TRIALS ? fitting : MOST_TRIALS;
}

void ql_sample_clear(ql_sample *sample) {
    ql_list_free(&sample->trials);
    ql_list_free(&sample->numbers);
    sample->next_out = 0;
}

ql_status ql_sample_copy(ql_sample *copy, const ql_sample *sample) {
    ql_sample_clear(copy);
    copy->capacity = sample->capacity;
    if (sample->trials.count == 0)
        return QL_OK;
    QL_TRY(ql_list_append_all(&copy->numbers, sample->numbers.items, sample->numbers.count));
    QL_TRY(ql_list_append_all(&copy->trials, sample->trials.items, sample->trials.count));
    copy->next_out = sample->next_out;
    return QL_OK;
}

bool ql_samples_are_equal(const ql_sample *a, const ql_sample *b) {
    bool equal = a->trials.count == b->trials.count;
    for (size_t i = 0; equal && i < a->trials.count; i++)
        equal = a->trials.items[i].id == b->trials.items[i].id;
    return equal;
}

/* A trial's chance of staying is in inverse proportion to its number, so each tenfold stretch of a search has
 * the same part of the sample. Points from outside are numbered within their own range of ids. The bits are
 * mixed as in SplitMix64. */
static double key_of(uint64_t id) {
    uint64_t bits = (id + 1) * UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return (double)(bits >> 11) * (double)(id % 1000000000 + 1);
}

static ql_status take(ql_sample *sample, const ql_problem *problem, uint64_t id, const void *objectives,
                      const void *genome) {
    ql_sampled trial = {.id = id, .key = key_of(id)};
    size_t place = sample->next_out, each = numbers_each(problem);
    if (sample->trials.count < sample->capacity) {
        QL_TRY(ql_list_reserve(&sample->numbers, each));
        QL_TRY(ql_list_append(&sample->trials, trial));
        sample->numbers.count += each;
        place = sample->trials.count - 1;
    } else if (trial.key >= sample->trials.items[place].key) {
        return QL_OK;
    }
    sample->trials.items[place] = trial;
    double *numbers = sample->numbers.items + place * each;
    memcpy(mempcpy(numbers, objectives, problem->objective_count * sizeof *numbers), genome,
           problem->genome_size);
    double greatest = -1;
    for (size_t i = 0; sample->trials.count == sample->capacity && i < sample->capacity; i++)
        if (sample->trials.items[i].key > greatest)
            greatest = sample->trials.items[sample->next_out = i].key;
    return QL_OK;
}

ql_status ql_sample_offer(ql_sample *sample, const ql_problem *problem, const ql_scored *trials,
                          size_t count) {
    for (size_t i = 0; sample->capacity > 0 && i < count; i++)
        if (trials[i].values && (!trials[i].failed || trials[i].pruned))
            QL_TRY(take(sample, problem, trials[i].id, trials[i].values, trials[i].genome->data));
    return QL_OK;
}

const double *ql_sample_objectives(const ql_sample *sample, const ql_problem *problem, size_t place) {
    return sample->numbers.items + place * numbers_each(problem);
}

const void *ql_sample_genome(const ql_sample *sample, const ql_problem *problem, size_t place) {
    return ql_sample_objectives(sample, problem, place) + problem->objective_count;
}

static size_t stored_size(const ql_problem *problem) {
    return problem->objective_count * sizeof(double) + problem->genome_size;
}

void ql_sample_save(const ql_sample *sample, const ql_problem *problem, ql_writer *out) {
    ql_put_u64(out, sample->trials.count);
    for (size_t i = 0; i < sample->trials.count; i++) {
        ql_put_u64(out, sample->trials.items[i].id);
        ql_put_raw(out, ql_sample_objectives(sample, problem, i), stored_size(problem));
    }
}

ql_status ql_sample_load(ql_sample *sample, const ql_problem *problem, ql_reader *in) {
    ql_blob *genome = ql_blob_new(problem->genome_size);
    ql_status status = genome ? QL_OK : ql_out_of_memory();
    for (size_t left = ql_get_count(in, stored_size(problem)); left > 0 && status == QL_OK && !in->failed;
         left--) {
        uint64_t id = ql_get_u64(in);
        ql_reader objectives = *in;
        for (size_t i = 0; i < problem->objective_count; i++) {
            double value = ql_get_f64(in);
            in->failed |= !isfinite(value);
        }
        ql_get_genome(in, problem, genome);
        if (!in->failed && sample->capacity > 0)
            status = take(sample, problem, id, objectives.at, genome->data);
    }
    ql_blob_release(genome);
    return status;
}
