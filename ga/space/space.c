#include "space/conditions.h"
#include "space/notes.h"

#include <math.h>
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
    added->first_gene = space->gene_count;
    added->first_site = space->site_count;
    added->sites = (added->count - added->header_genes) * added->gene_sites;
    added->offset = space->genome_size;
    /* Whole 64-bit words keep a double that follows aligned. */
    size_t bits = (size_t)added->header_genes * 32 + added->sites * added->site_bits;
    added->size = added->kind->unpadded ? bits / 8 : (bits + 63) / 64 * 8;
    space->genome_size += added->size;
    space->identity_size = space->genome_size;
    space->gene_count += added->count;
    space->site_count += added->sites;
    space->doubles = space->doubles && added->kind->number == ql_double_gene && !added->when;
    return true;
}

void ql_space_free(ql_space *space) {
    if (!space)
        return;
    for (size_t i = 0; i < space->parameter_count; i++) {
        free(space->parameters[i].details);
        ql_expression_free(space->parameters[i].condition);
    }
    free(space->conditional);
    free(space->settled);
    free(space);
}

size_t ql_space_genome_size(const ql_space *space) {
    return space->genome_size;
}

size_t ql_space_identity_size(const ql_space *space) {
    return space->identity_size;
}

size_t ql_space_parameter_count(const ql_space *space) {
    return space->parameter_count;
}

const char *ql_space_parameter_name(const ql_space *space, size_t parameter) {
    return space->parameters[parameter].name;
}

size_t ql_space_gene_count(const ql_space *space) {
    return space->gene_count;
}

void ql_space_draw(const ql_space *space, ql_random *random, void *genome) {
    for (size_t i = 0; i < space->parameter_count; i++) {
        const ql_parameter *parameter = &space->parameters[i];
        parameter->kind->draw(parameter, random, (char *)genome + parameter->offset);
    }
    ql_notes_clear(space, genome);
    ql_space_settle(space, genome);
}

void ql_space_step(const ql_space *space, void *genome) {
    if (!ql_conditional_step(space, genome))
        return;
    for (size_t i = 0; i < space->parameter_count; i++) {
        const ql_parameter *parameter = &space->parameters[i];
        if (!parameter->when && parameter->kind->step &&
            !parameter->kind->step(parameter, (char *)genome + parameter->offset))
            return;
    }
}

void ql_doubles_shape(ql_parameter *parameter, int64_t count) {
    parameter->listed = count > 0;
    parameter->count = count > 0 ? (size_t)count : 1;
    parameter->gene_sites = 1;
    parameter->site_bits = 64;
}

bool ql_doubles_step(const ql_parameter *parameter, void *genes) {
    for (double *value = genes; value < (double *)genes + parameter->count; value++) {
        bool last = *value >= parameter->high;
        double next = last ? parameter->low : parameter->whole ? *value + 1 : nextafter(*value, INFINITY);
        *value = next + 0.0; /* turns -0 into 0 */
        if (!last)
            return false;
    }
    return true;
}

bool ql_space_holds(const ql_space *space, const void *genome) {
    for (size_t i = 0; i < space->parameter_count; i++) {
        const ql_parameter *parameter = &space->parameters[i];
        if (parameter->kind->holds &&
            !parameter->kind->holds(parameter, (const char *)genome + parameter->offset))
            return false;
    }
    return true;
}

bool ql_doubles_hold(const ql_parameter *parameter, const void *genes) {
    const double *values = genes;
    for (size_t gene = 0; gene < parameter->count; gene++)
        if (!(values[gene] >= parameter->low && values[gene] <= parameter->high))
            return false;
    for (size_t gene = 0; parameter->whole && gene < parameter->count; gene++)
        if (values[gene] != (double)(int64_t)values[gene])
            return false;
    return true;
}

double ql_double_gene(const ql_parameter *parameter, const void *genes, size_t gene) {
    (void)parameter;
    return ((const double *)genes)[gene];
}

static double gene_number(const ql_parameter *parameter, const void *genome, size_t gene) {
    return parameter->kind->number(parameter, (const char *)genome + parameter->offset, gene);
}

const double *ql_space_genes(const ql_space *space, const void *genome, double *scratch) {
    if (space->doubles)
        return genome;
    double *next = scratch;
    for (size_t i = 0; i < space->parameter_count; i++) {
        bool active = ql_space_is_active(space, i, genome);
        for (size_t gene = 0; gene < space->parameters[i].count; gene++)
            *next++ = active ? gene_number(&space->parameters[i], genome, gene) : NAN;
    }
    return scratch;
}

void ql_space_parameter_genes(const ql_space *space, size_t parameter, size_t *first, size_t *count) {
    *first = space->parameters[parameter].first_gene;
    *count = space->parameters[parameter].count;
}

const char *ql_space_parameter_noun(const ql_space *space, size_t parameter) {
    return space->parameters[parameter].kind->noun;
}
