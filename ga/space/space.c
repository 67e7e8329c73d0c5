#include "space/parameter.h"

#include <stdlib.h>

ql_space *ql_space_new(size_t room) {
    ql_space *space = calloc(1, sizeof *space + room * sizeof space->parameters[0]);
    if (space)
        space->doubles = true;
    return space;
}

bool ql_space_add(ql_space *space, const ql_parameter *parameter) {
    if (parameter->count > QL_MOST_GENES - space->gene_count)
        return false;
    ql_parameter *added = &space->parameters[space->parameter_count++];
    *added = *parameter;
    added->first_site = space->site_count;
    added->sites = added->count * added->gene_sites;
    added->offset = space->genome_size;
    /* Bits fill whole 64-bit words, which keeps a double after them aligned. */
    added->size = added->site_bits == 1 ? (added->sites + 63) / 64 * 8 : added->sites * added->site_bits / 8;
    space->genome_size += added->size;
    space->gene_count += added->count;
    space->site_count += added->sites;
    space->doubles = space->doubles && added->kind == &ql_real_genes;
    return true;
}

void ql_space_free(ql_space *space) {
    free(space);
}

size_t ql_space_genome_size(const ql_space *space) {
    return space->genome_size;
}

size_t ql_space_gene_count(const ql_space *space) {
    return space->gene_count;
}

void ql_space_draw(const ql_space *space, ql_random *random, void *genome) {
    for (size_t i = 0; i < space->parameter_count; i++) {
        const ql_parameter *parameter = &space->parameters[i];
        parameter->kind->draw(parameter, random, (char *)genome + parameter->offset);
    }
}

static double gene_number(const ql_parameter *parameter, const void *genome, size_t gene) {
    return parameter->kind->number(parameter, (const char *)genome + parameter->offset, gene);
}

const double *ql_space_genes(const ql_space *space, const void *genome, double *scratch) {
    if (space->doubles)
        return genome;
    double *next = scratch;
    for (size_t i = 0; i < space->parameter_count; i++)
        for (size_t gene = 0; gene < space->parameters[i].count; gene++)
            *next++ = gene_number(&space->parameters[i], genome, gene);
    return scratch;
}

static json_t *show_parameter(const ql_parameter *parameter, const void *genome) {
    if (!parameter->listed)
        return parameter->kind->show(gene_number(parameter, genome, 0));
    json_t *list = json_array();
    for (size_t gene = 0; gene < parameter->count; gene++)
        if (json_array_append_new(list, parameter->kind->show(gene_number(parameter, genome, gene))) != 0) {
            json_decref(list);
            return NULL;
        }
    return list;
}

json_t *ql_space_params(const ql_space *space, const void *genome) {
    json_t *params = json_object();
    for (size_t i = 0; i < space->parameter_count; i++) {
        const ql_parameter *parameter = &space->parameters[i];
        if (json_object_set_new(params, parameter->name, show_parameter(parameter, genome)) != 0) {
            json_decref(params);
            return NULL;
        }
    }
    return params;
}
