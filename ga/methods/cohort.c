#include "methods/cohort.h"

#include <stdlib.h>

ql_status ql_cohort_start(ql_cohort *cohort, const ql_problem *problem, size_t capacity) {
    *cohort = (ql_cohort){.problem = problem,
                          .members = calloc(capacity, sizeof *cohort->members),
                          .values = calloc(capacity, problem->value_count * sizeof *cohort->values),
                          .capacity = capacity};
    return cohort->members && cohort->values ? QL_OK : ql_out_of_memory();
}

void ql_cohort_empty(ql_cohort *cohort) {
    for (size_t i = 0; i < cohort->count; i++)
        ql_blob_release_alone(cohort->members[i].genome);
    cohort->count = 0;
}

void ql_cohort_clear(ql_cohort *cohort) {
    ql_cohort_empty(cohort);
    free(cohort->members);
    free(cohort->values);
    *cohort = (ql_cohort){0};
}

static inline void put(ql_cohort *cohort, size_t place, const ql_scored *member) {
    size_t value_count = cohort->problem->value_count;
    double *values = cohort->values + place * value_count;
    for (size_t value = 0; value < value_count; value++)
        values[value] = member->failed ? 0 : member->values[value];
    cohort->members[place] = *member;
    cohort->members[place].values = values;
    ql_blob_hold_alone(member->genome);
}

void ql_cohort_add(ql_cohort *cohort, const ql_scored *members, size_t count) {
    for (size_t i = 0; i < count; i++)
        put(cohort, cohort->count + i, &members[i]);
    cohort->count += count;
}

void ql_cohort_replace(ql_cohort *cohort, size_t place, const ql_scored *member) {
    ql_blob *old = cohort->members[place].genome;
    put(cohort, place, member);
    ql_blob_release(old);
}

void ql_cohort_save(const ql_cohort *cohort, ql_writer *out) {
    const ql_problem *problem = cohort->problem;
    ql_put_u64(out, problem->genome_size);
    ql_put_u64(out, cohort->count);
    for (size_t i = 0; i < cohort->count; i++) {
        const ql_scored *member = &cohort->members[i];
        ql_put_u64(out, member->id);
        ql_put_u8(out, member->failed);
        ql_put_u8(out, member->solved);
        ql_put_raw(out, member->values, problem->value_count * sizeof(double));
        ql_put_raw(out, member->genome->data, problem->genome_size);
    }
}

static ql_status load_member(ql_cohort *cohort, ql_reader *in) {
    const ql_problem *problem = cohort->problem;
    ql_scored *member = &cohort->members[cohort->count];
    double *values = cohort->values + cohort->count * problem->value_count;
    member->genome = ql_blob_new(problem->genome_size);
    if (!member->genome)
        return ql_out_of_memory();
    cohort->count++;
    member->id = ql_get_u64(in);
    member->failed = ql_get_u8(in);
    member->solved = ql_get_u8(in);
    member->values = values;
    ql_get_into(in, values, problem->value_count * sizeof(double));
    in->failed |= !member->failed && !ql_values_are_finite(problem, values);
    ql_get_genome(in, problem, member->genome);
    return QL_OK;
}

ql_status ql_cohort_load(ql_cohort *cohort, ql_reader *in) {
    uint64_t genome_size = ql_get_u64(in);
    if (!in->failed && genome_size != cohort->problem->genome_size)
        return ql_fail(QL_INVALID, "the saved population has other parameters than this job");
    size_t count = ql_get_count(in, cohort->problem->genome_size);
    if (count > cohort->capacity)
        return ql_fail(QL_INVALID, "the saved population has %zu members, and this job has room for %zu",
                       count, cohort->capacity);
    ql_status status = QL_OK;
    for (size_t i = 0; i < count && status == QL_OK; i++)
        status = load_member(cohort, in);
    if (status == QL_OK)
        status = ql_reader_status(in, "the saved population");
    if (status != QL_OK)
        ql_cohort_empty(cohort);
    return status;
}
