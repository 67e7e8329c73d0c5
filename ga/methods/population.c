#include "methods/population.h"

#include <stdlib.h>

ql_status ql_population_start(ql_population *population, const ql_problem *problem, size_t capacity) {
    *population =
        (ql_population){.problem = problem,
                        .members = calloc(capacity, sizeof *population->members),
                        .values = calloc(capacity, problem->value_count * sizeof *population->values),
                        .capacity = capacity};
    return population->members && population->values ? QL_OK : ql_out_of_memory();
}

void ql_population_empty(ql_population *population) {
    for (size_t i = 0; i < population->count; i++)
        ql_blob_release_alone(population->members[i].genome);
    population->count = 0;
}

void ql_population_clear(ql_population *population) {
    ql_population_empty(population);
    free(population->members);
    free(population->values);
    *population = (ql_population){0};
}

static inline void put(ql_population *population, size_t place, const ql_scored *member) {
    size_t value_count = population->problem->value_count;
    double *values = population->values + place * value_count;
    for (size_t value = 0; value < value_count; value++)
        values[value] = member->failed && !member->pruned ? 0 : member->values[value];
    population->members[place] = *member;
    population->members[place].values = values;
    ql_blob_hold_alone(member->genome);
}

void ql_population_add(ql_population *population, const ql_scored *members, size_t count) {
    for (size_t i = 0; i < count; i++)
        put(population, population->count + i, &members[i]);
    population->count += count;
}

void ql_population_replace(ql_population *population, size_t place, const ql_scored *member) {
    ql_blob *old = population->members[place].genome;
    put(population, place, member);
    ql_blob_release(old);
}

enum { PRUNED = 2 }; /* stored in place of `failed` */

void ql_population_save(const ql_population *population, ql_writer *out) {
    const ql_problem *problem = population->problem;
    ql_put_u64(out, problem->genome_size);
    ql_put_u64(out, population->count);
    for (size_t i = 0; i < population->count; i++) {
        const ql_scored *member = &population->members[i];
        ql_put_u64(out, member->id);
        ql_put_u8(out, member->pruned ? PRUNED : member->failed);
        ql_put_u8(out, member->solved);
        ql_put_raw(out, member->values, problem->value_count * sizeof(double));
        ql_put_raw(out, member->genome->data, problem->genome_size);
    }
}

static ql_status load_member(ql_population *population, ql_reader *in) {
    const ql_problem *problem = population->problem;
    ql_scored *member = &population->members[population->count];
    double *values = population->values + population->count * problem->value_count;
    member->genome = ql_blob_new(problem->genome_size);
    if (!member->genome)
        return ql_out_of_memory();
    population->count++;
    member->id = ql_get_u64(in);
    uint8_t state = ql_get_u8(in);
    member->failed = state != 0;
    member->pruned = state == PRUNED;
    member->solved = ql_get_u8(in);
    member->values = values;
    ql_get_into(in, values, problem->value_count * sizeof(double));
    in->failed |= (!member->failed || member->pruned) && !ql_values_are_finite(problem, values);
    ql_get_genome(in, problem, member->genome);
    return QL_OK;
}

ql_status ql_population_load(ql_population *population, ql_reader *in) {
    uint64_t genome_size = ql_get_u64(in);
    if (!in->failed && genome_size != population->problem->genome_size)
        return ql_fail(QL_INVALID, "the saved population has other parameters than this job");
    size_t count = ql_get_count(in, population->problem->genome_size);
    if (count > population->capacity)
        return ql_fail(QL_INVALID, "the saved population has %zu members, and this job has room for %zu",
                       count, population->capacity);
    ql_status status = QL_OK;
    for (size_t i = 0; i < count && status == QL_OK; i++)
        status = load_member(population, in);
    if (status == QL_OK)
        status = ql_reader_status(in, "the saved population");
    if (status != QL_OK)
        ql_population_empty(population);
    return status;
}
