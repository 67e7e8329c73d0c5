#include "front/archive.h"

#include <stdlib.h>

static const char what[] = "the saved front";

void ql_front_save(const ql_front *front, ql_writer *out) {
    const ql_problem *problem = front->problem;
    size_t row = front->width * sizeof(double);
    ql_put_u64(out, problem->genome_size);
    ql_put_u64(out, problem->value_count);
    ql_put_u64(out, front->weighings_left);
    ql_put_u8(out, front->advanced);
    ql_put_u8(out, front->has_reference);
    ql_put_u8(out, front->aimed);
    ql_put_f64(out, front->hypervolume);
    ql_put_raw(out, front->limit, row);
    ql_put_raw(out, front->spans, row);
    if (front->aimed) {
        ql_put_raw(out, front->units, row);
        ql_put_raw(out, front->reaches, QL_RAYS * sizeof(double));
    }
    ql_put_u64(out, front->count);
    for (size_t i = 0; i < front->count; i++) {
        ql_put_u64(out, front->members[i].id);
        ql_put_f64(out, front->worths[i]);
        ql_put_raw(out, front->members[i].values, problem->value_count * sizeof(double));
        ql_put_raw(out, front->members[i].genome->data, problem->genome_size);
    }
}

static void get_finite(ql_reader *in, double *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        numbers[i] = ql_get_f64(in);
        in->failed |= !isfinite(numbers[i]);
    }
}

static bool get_flag(ql_reader *in) {
    uint8_t flag = ql_get_u8(in);
    in->failed |= flag > 1;
    return flag;
}

static void get_measures(ql_front *front, ql_reader *in) {
    front->weighings_left = ql_get_u64(in);
    front->advanced = get_flag(in);
    front->has_reference = get_flag(in);
    front->aimed = get_flag(in);
    front->hypervolume = ql_get_f64(in);
    get_finite(in, front->limit, front->width);
    get_finite(in, front->spans, front->width);
    ql_costs_of(front->problem, front->limit, front->reference);
    in->failed |=
        !(front->hypervolume >= 0) || (front->aimed && !ql_front_is_estimated(front)) ||
        (!front->has_reference && (front->method->reference || front->aimed || front->weighings_left));
    if (front->aimed && !in->failed) {
        ql_get_into(in, front->units, front->width * sizeof(double));
        ql_get_into(in, front->reaches, QL_RAYS * sizeof(double));
    }
}

/* Whether the last member may follow the one before it. */
static bool is_in_order(const ql_front *front) {
    size_t last = front->count - 1;
    if (last == 0)
        return true;
    const double *before = ql_front_costs(front, last - 1), *costs = ql_front_costs(front, last);
    int order = ql_costs_compare(before, costs, front->width);
    return ql_front_is_feasible(front) && ql_violation(front->problem, front->members[last].values) == 0 &&
           (order == 0 || (order < 0 && !ql_costs_cover(before, costs, front->width)));
}

static ql_status get_member(ql_front *front, ql_reader *in, double *values) {
    const ql_problem *problem = front->problem;
    ql_scored member = {.id = ql_get_u64(in), .values = values};
    double worth = ql_get_f64(in);
    get_finite(in, values, problem->value_count);
    if (!(member.genome = ql_blob_new(problem->genome_size)))
        return ql_out_of_memory();
    ql_get_genome(in, problem, member.genome);
    ql_status status =
        in->failed ? ql_reader_status(in, what) : ql_front_insert(front, front->count, &member);
    ql_blob_release(member.genome);
    QL_TRY(status);
    front->worths[front->count - 1] = worth;
    in->failed |= isnan(worth) || !is_in_order(front);
    return QL_OK;
}

/* `values` is scratch for one member. */
static ql_status get_front(ql_front *front, ql_reader *in, double *values) {
    const ql_problem *problem = front->problem;
    uint64_t genome_size = ql_get_u64(in), value_count = ql_get_u64(in);
    QL_TRY(ql_reader_status(in, what));
    if (genome_size != problem->genome_size || value_count != problem->value_count)
        return ql_fail(QL_INVALID, "%s has other parameters or values than this job", what);
    get_measures(front, in);
    size_t count = ql_get_count(in, problem->genome_size);
    in->failed |= count > (size_t)front->method->front_size;
    while (!in->failed && front->count < count)
        QL_TRY(get_member(front, in, values));
    return ql_reader_status(in, what);
}

ql_status ql_front_load(ql_front *front, ql_reader *in) {
    double *values = calloc(front->problem->value_count, sizeof *values);
    ql_status status = values ? get_front(front, in, values) : ql_out_of_memory();
    free(values);
    return status;
}

ql_status ql_front_copy(const ql_front *front, ql_front **copy) {
    QL_TRY(ql_front_new(front->method, copy));
    ql_front *made = *copy;
    size_t row = front->width * sizeof(double);
    for (size_t i = 0; i < front->count; i++) {
        ql_status status = ql_front_insert(made, i, &front->members[i]);
        if (status != QL_OK) {
            ql_front_free(made);
            *copy = NULL;
            return status;
        }
        made->worths[i] = front->worths[i];
    }
    made->weighings_left = front->weighings_left;
    made->advanced = front->advanced;
    made->has_reference = front->has_reference;
    made->aimed = front->aimed;
    made->hypervolume = front->hypervolume;
    memcpy(made->reference, front->reference, row);
    memcpy(made->limit, front->limit, row);
    memcpy(made->spans, front->spans, row);
    if (front->aimed) {
        memcpy(made->units, front->units, row);
        memcpy(made->reaches, front->reaches, QL_RAYS * sizeof(double));
    }
    return QL_OK;
}
