/* The ends of ranges, and which of them an answer lies at, since a better one may lie beyond. */
#include "space/levels.h"
#include "space/position.h"

static double end_of(const ql_parameter *parameter, bool high) {
    double end = high ? parameter->high : parameter->low;
    return ql_has_levels(parameter) ? ql_level_at(parameter, end) : end;
}

bool ql_space_real_range(const ql_space *space, size_t parameter, double *low, double *high) {
    const ql_parameter *found = &space->parameters[parameter];
    *low = end_of(found, false);
    *high = end_of(found, true);
    return ql_has_levels(found) || found->kind->reals;
}

/* Either value of two is at an end, and a boolean or a choice has nothing beyond its ends. One
 * weight says nothing of its network. */
static bool could_widen(const ql_parameter *parameter) {
    if (parameter->kind == &ql_network_genes)
        return false;
    if (parameter->whole)
        return parameter->kind->has_positions && parameter->high - parameter->low >= 2;
    return parameter->kind->reals && parameter->start < parameter->end;
}

static bool is_at_end(const ql_parameter *parameter, const char *genes, size_t gene, bool high, double near) {
    if (parameter->whole)
        return ql_double_gene(parameter, genes, gene) == (high ? parameter->high : parameter->low);
    double position = ql_real_position(parameter, parameter->kind->number(parameter, genes, gene));
    return fabs(position - (high ? parameter->end : parameter->start)) <= near * ql_real_width(parameter);
}

typedef struct {
    const ql_space *space;
    const void *const *genomes;
    size_t count;
    double near;
} answer;

static bool is_always_at_end(const answer *self, size_t index, size_t gene, bool high) {
    const ql_parameter *parameter = &self->space->parameters[index];
    size_t present = 0;
    for (size_t i = 0; i < self->count; i++) {
        if (!ql_space_is_active(self->space, index, self->genomes[i]))
            continue;
        if (!is_at_end(parameter, (const char *)self->genomes[i] + parameter->offset, gene, high, self->near))
            return false;
        present++;
    }
    return present > 0;
}

static json_t *bound_of(const ql_parameter *parameter, bool high) {
    bool integer = ql_has_levels(parameter) ? ql_levels_are_integers(parameter) : parameter->whole;
    return integer ? json_integer((json_int_t)end_of(parameter, high)) : json_real(end_of(parameter, high));
}

/* False when out of memory. */
static bool add_end(const answer *self, size_t index, bool high, json_t *list) {
    const ql_parameter *parameter = &self->space->parameters[index];
    json_t *items = json_array();
    int failed = !items;
    for (size_t gene = 0; gene < parameter->count && !failed; gene++)
        if (is_always_at_end(self, index, gene, high))
            failed = json_array_append_new(items, json_integer((json_int_t)gene));
    if (!failed && json_array_size(items) > 0)
        failed = json_array_append_new(
            list, json_pack("{ss ss so sO*}", "parameter", parameter->name, "end", high ? "high" : "low",
                            "bound", bound_of(parameter, high), "items", parameter->listed ? items : NULL));
    json_decref(items);
    return !failed;
}

json_t *ql_space_on_bound(const ql_space *space, const void *const *genomes, size_t count, double near) {
    answer self = {space, genomes, count, near};
    json_t *list = json_array();
    for (size_t i = 0; list && i < space->parameter_count; i++) {
        if (could_widen(&space->parameters[i]) &&
            !(add_end(&self, i, false, list) && add_end(&self, i, true, list))) {
            json_decref(list);
            list = NULL;
        }
    }
    return list;
}
