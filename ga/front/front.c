#include "front/archive.h"

#include <quadlink/internal/compute.h>
#include <quadlink/internal/memory.h>
#include <stdlib.h>

static ql_status start(ql_front *front) {
    front->reference = calloc(front->width, sizeof(double));
    front->limit = calloc(front->width, sizeof(double));
    front->spans = calloc(front->width, sizeof(double));
    if (!front->reference || !front->limit || !front->spans)
        return ql_out_of_memory();
    QL_TRY(ql_reference_start(front));
    return ql_front_is_estimated(front) ? ql_rays_start(front) : QL_OK;
}

ql_status ql_front_new(const ql_method *method, ql_front **front) {
    ql_front *made = *front = malloc(sizeof *made);
    if (!made)
        return ql_out_of_memory();
    *made =
        (ql_front){.method = method, .problem = method->problem, .width = method->problem->objective_count};
    ql_status status = start(made);
    if (status != QL_OK) {
        ql_front_free(made);
        *front = NULL;
    }
    return status;
}

void ql_front_free(ql_front *front) {
    if (!front)
        return;
    if (front->count > 0)
        ql_front_remove(front, 0, front->count);
    void *owned[] = {front->members, front->costs, front->worths, front->stairs,  front->reference,
                     front->limit,   front->spans, front->slopes, front->reaches, front->units};
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++)
        free(owned[i]);
    free(front);
}

ql_status ql_front_check(const ql_method *method, const ql_yaml *search) {
    const double record_bytes = 128;
    double member_bytes =
        (double)(method->problem->genome_size + 2 * method->problem->value_count * sizeof(double));
    /* A checkpoint and front.csv's text stand beside the members. */
    if (ql_memory_check(4 * (double)method->front_size * (member_bytes + record_bytes), "a full front") !=
        QL_OK)
        return ql_yaml_fail(ql_yaml_get(search, "front_size"), "%s; make search.front_size smaller",
                            ql_error_text());
    ql_front *front;
    QL_TRY(ql_front_new(method, &front));
    ql_front_free(front);
    return QL_OK;
}

/* ---- Admission ---- */

/* After any equal points. */
static size_t place_of(const ql_front *front, const double *costs) {
    size_t low = 0, high = front->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (ql_costs_compare(ql_front_costs(front, middle), costs, front->width) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* With two objectives the second falls along the list, so only the nearest member can dominate. */
static bool is_dominated(const ql_front *front, size_t place, const double *costs) {
    size_t first = front->width == 2 && place > 0 ? place - 1 : 0;
    for (size_t i = place; i > first; i--)
        if (ql_costs_cover(ql_front_costs(front, i - 1), costs, front->width))
            return true;
    return false;
}

static void remove_dominated(ql_front *front, size_t newcomer) {
    const double *costs = ql_front_costs(front, newcomer);
    for (size_t first = newcomer + 1; first < front->count; first++) {
        size_t end = first;
        while (end < front->count && ql_costs_cover(costs, ql_front_costs(front, end), front->width))
            end++;
        if (end > first)
            ql_front_remove(front, first, end);
        if (front->width == 2)
            return;
    }
}

static bool has_costs(const ql_front *front, size_t member, const double *costs) {
    return ql_costs_compare(ql_front_costs(front, member), costs, front->width) == 0;
}

static ql_status admit_equal(ql_front *front, size_t place, const ql_scored *candidate, const double *costs) {
    if (front->count == (size_t)front->method->front_size)
        return QL_OK;
    size_t size = ql_space_identity_size(front->problem->space);
    for (size_t i = place; i > 0 && has_costs(front, i - 1, costs); i--)
        if (memcmp(front->members[i - 1].genome->data, candidate->genome->data, size) == 0)
            return QL_OK;
    return ql_front_insert(front, place, candidate);
}

static ql_status admit(ql_front *front, const ql_scored *candidate, double *costs) {
    ql_costs_of(front->problem, candidate->values, costs);
    size_t place = place_of(front, costs);
    if (place > 0 && has_costs(front, place - 1, costs))
        return admit_equal(front, place, candidate, costs);
    if (is_dominated(front, place, costs))
        return QL_OK;
    QL_TRY(ql_front_insert(front, place, candidate));
    remove_dominated(front, place);
    ql_thinning_note(front, place);
    if (front->count > (size_t)front->method->front_size) {
        size_t spare = ql_thinning_choose(front);
        ql_front_remove(front, spare, spare + 1);
        if (spare == place)
            return QL_OK;
    }
    ql_rays_extend(front, costs);
    front->advanced = true;
    return QL_OK;
}

static ql_status offer(ql_front *front, const ql_scored *candidate, double *costs) {
    double violation = ql_violation(front->problem, candidate->values);
    if (front->count > 0) {
        double least = ql_violation(front->problem, front->members[0].values);
        if (violation > 0 && violation >= least)
            return QL_OK;
        if (least > 0)
            ql_front_remove(front, 0, 1);
    }
    return admit(front, candidate, costs);
}

ql_status ql_front_add(ql_front *front, const ql_scored *candidates, size_t count) {
    enum { OFFERS_BETWEEN_PACES = 32 };
    double *costs = calloc(front->width, sizeof *costs);
    ql_status status = costs ? QL_OK : ql_out_of_memory();
    for (size_t i = 0; i < count && status == QL_OK; i++) {
        if (candidates[i].values && !candidates[i].failed)
            status = offer(front, &candidates[i], costs);
        if ((i + 1) % OFFERS_BETWEEN_PACES == 0)
            ql_compute_pace();
    }
    free(costs);
    return status;
}

/* ---- Reading it ---- */

size_t ql_front_members(ql_front *front, const ql_scored **members) {
    *members = front->members;
    return front->count;
}

bool ql_front_has_advanced(const ql_front *front) {
    return front->advanced;
}

/* An exact volume can fall only by rounding, and an estimate only when its rays are aimed anew. */
double ql_front_hypervolume(ql_front *front) {
    if (front->advanced && ql_front_is_feasible(front)) {
        ql_reference_follow(front);
        double volume = ql_front_is_estimated(front) ? ql_rays_estimate(front) : ql_volume_dominated(front);
        front->hypervolume = fmax(front->hypervolume, volume);
    }
    front->advanced = false;
    return front->hypervolume;
}

const double *ql_front_reference(const ql_front *front) {
    return front->has_reference ? front->reference : NULL;
}
