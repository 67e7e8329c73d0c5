#include "methods/designs/design.h"

#include <stdlib.h>

ql_status ql_design_configure(ql_method *method, ql_yaml *search) {
    return ql_method_read_keys(method, search, (const ql_setting *const[]){NULL}, 0);
}

void ql_design_destroy(void *state) {
    ql_design *self = state;
    if (!self)
        return;
    ql_population_clear(&self->best);
    ql_blob_release(self->genome);
    free(self->own);
    free(self);
}

ql_status ql_design_create(const ql_method *method, bool (*place)(ql_design *, uint64_t), void *own,
                           void **state) {
    ql_design *self = malloc(sizeof *self);
    if (!self) {
        free(own);
        return ql_out_of_memory();
    }
    *self = (ql_design){
        .method = method, .place = place, .own = own, .genome = ql_blob_new(method->problem->genome_size)};
    ql_status status = self->genome
                           ? ql_population_start(&self->best, method->problem, (size_t)method->population)
                           : ql_out_of_memory();
    if (status == QL_OK)
        *state = self;
    else
        ql_design_destroy(self);
    return status;
}

void ql_design_draw(ql_design *design, uint64_t number) {
    ql_random random;
    ql_random_start(&random, (uint64_t)design->method->seed, 0, number, QL_RANDOM_MAKE);
    ql_space_draw(design->method->problem->space, &random, design->genome->data);
}

ql_status ql_design_propose(void *state, const ql_request *request, const ql_recipe **recipes,
                            size_t *count) {
    ql_design *self = state;
    uint64_t end = self->method->point_count > 0 ? self->method->point_count : UINT64_MAX;
    *count = 0;
    while (*count == 0 && self->next < end)
        *count = self->place(self, self->next++);
    self->recipe = (ql_recipe){
        .id = request->next_id, .variant = QL_VARIANT_COPY, .input_count = 1, .inputs = {self->genome}};
    *recipes = &self->recipe;
    return QL_OK;
}

ql_status ql_design_learn(void *state, const ql_scored *point) {
    ql_population *best = &((ql_design *)state)->best;
    size_t worst = 0;
    for (size_t i = 1; i < best->count; i++)
        if (ql_better(best->problem, &best->members[worst], &best->members[i]))
            worst = i;
    if (best->count == best->capacity && !ql_better(best->problem, point, &best->members[worst]))
        return QL_OK;
    for (size_t i = 0; i < best->count; i++)
        if (ql_same_candidate(best->problem, &best->members[i], point))
            return QL_OK;
    if (best->count < best->capacity)
        ql_population_add(best, point, 1);
    else
        ql_population_replace(best, worst, point);
    return QL_OK;
}

ql_status ql_design_observe(void *state, const ql_recipe *recipes, const ql_scored *trials, size_t count) {
    (void)recipes;
    for (size_t i = 0; i < count; i++)
        QL_TRY(ql_design_learn(state, &trials[i]));
    return QL_OK;
}

size_t ql_design_members(const void *state, const ql_scored **members) {
    const ql_design *self = state;
    *members = self->best.members;
    return self->best.count;
}

ql_status ql_design_revalue(void *state, const ql_scored *members, size_t count) {
    ql_design *self = state;
    for (size_t i = 0; i < count; i++)
        ql_population_replace(&self->best, i, &members[i]);
    return QL_OK;
}

void ql_design_save(const void *state, ql_writer *out) {
    const ql_design *self = state;
    ql_put_u64(out, self->next);
    ql_population_save(&self->best, out);
}

ql_status ql_design_load(void *state, ql_reader *in) {
    ql_design *self = state;
    self->next = ql_get_u64(in);
    return ql_population_load(&self->best, in);
}
