/* Reading a candidate back from text: from a table's cells, or from a YAML map of parameters. */
#include "space/text.h"

#include <math.h>
#include <quadlink/internal/numeral.h>
#include <stdlib.h>

/* ---- Numbers ---- */

const char *ql_range_advice(const ql_written_value *value) {
    return value->node ? "" : "; mend or remove the row, or widen the range";
}

ql_status ql_refuse_outside(const ql_written_value *value, const char *word, double low, double high) {
    return ql_fail(QL_INVALID, "%.40s is outside the range [%s, %s]%s", word, ql_number_format(low, 0).text,
                   ql_number_format(high, 0).text, ql_range_advice(value));
}

ql_status ql_parse_number(const ql_written_value *value, const char *word, const ql_yaml *node,
                          double *number) {
    if (node && node->quoted)
        return ql_fail(QL_INVALID, "\"%.40s\" is text, and not a number; remove its quotes", word);
    if (!node && !*word)
        return ql_fail(QL_INVALID, "the cell is empty; give a value, or remove the row");
    if (!value->cell.number(word, value->cell.notation, number))
        return ql_fail(QL_INVALID, "\"%.40s\" is not a number", word);
    return QL_OK;
}

static ql_status parse_number(const ql_parameter *parameter, const ql_written_value *value, const char *word,
                              const ql_yaml *node, double *number) {
    if (parameter->kind->parse_gene)
        return parameter->kind->parse_gene(parameter, value, word, node, number);
    QL_TRY(ql_parse_number(value, word, node, number));
    if (parameter->whole && *number != floor(*number))
        return ql_fail(QL_INVALID, "%.40s is not a whole number", word);
    if (*number < parameter->low || *number > parameter->high)
        return ql_refuse_outside(value, word, parameter->low, parameter->high);
    return QL_OK;
}

static ql_status parse_item(const ql_parameter *parameter, const ql_written_value *value, const char *word,
                            size_t gene, void *genes, ql_gene_store *store) {
    double number = 0;
    if (parse_number(parameter, value, word, value->node ? value->node->items[gene] : NULL, &number) != QL_OK)
        return ql_fail(QL_INVALID, "value %zu of the list: %s", gene + 1, ql_error_text());
    if (gene < parameter->count)
        store(parameter, genes, gene, number);
    return QL_OK;
}

/* We separate a list's numbers by spaces. A table that Python wrote has brackets and commas as well. */
static ql_status parse_cell_list(const ql_parameter *parameter, const ql_written_value *value, char *text,
                                 void *genes, ql_gene_store *store) {
    const char *gaps = *text == '[' ? " \t\r\n[]," : " \t\r\n";
    size_t count = 0;
    for (char *rest, *word = strtok_r(text, gaps, &rest); word; word = strtok_r(NULL, gaps, &rest))
        QL_TRY(parse_item(parameter, value, word, count++, genes, store));
    if (count != parameter->count)
        return ql_fail(QL_INVALID, "the cell must hold %zu numbers separated by spaces, but has %zu",
                       parameter->count, count);
    return QL_OK;
}

ql_status ql_parse_numbers(const ql_parameter *parameter, const ql_written_value *value, void *genes,
                           ql_gene_store *store) {
    if (!parameter->listed) {
        double number = 0;
        QL_TRY(parse_number(parameter, value, value->cell.text, value->node, &number));
        store(parameter, genes, 0, number);
        return QL_OK;
    }
    if (value->node) {
        for (size_t gene = 0; gene < parameter->count; gene++)
            QL_TRY(parse_item(parameter, value, value->node->items[gene]->text, gene, genes, store));
        return QL_OK;
    }
    char *text = strdup(value->cell.text);
    ql_status status = text ? parse_cell_list(parameter, value, text, genes, store) : ql_out_of_memory();
    free(text);
    return status;
}

/* Adding 0 turns -0 into 0, which is the same candidate. */
static void store_double(const ql_parameter *parameter, void *genes, size_t gene, double number) {
    (void)parameter;
    ((double *)genes)[gene] = number + 0.0;
}

ql_status ql_parse_doubles(const ql_parameter *parameter, const ql_written_value *value, void *genes) {
    return ql_parse_numbers(parameter, value, genes, store_double);
}

/* ---- A table's cell ---- */

ql_status ql_space_parse(const ql_space *space, size_t parameter, const ql_cell *cell, void *genome) {
    const ql_parameter *parsed = &space->parameters[parameter];
    return parsed->kind->parse(parsed, &(ql_written_value){.cell = *cell}, (char *)genome + parsed->offset);
}

ql_status ql_space_parse_row(const ql_space *space, const ql_cell *cells, void *genome, size_t *refused) {
    memset(genome, 0, space->genome_size);
    for (*refused = 0; *refused < space->parameter_count; ++*refused)
        if (!space->parameters[*refused].when)
            QL_TRY(ql_space_parse(space, *refused, &cells[*refused], genome));
    for (size_t rank = 0; rank < space->conditional_count; rank++) {
        *refused = space->conditional[rank];
        if (ql_space_is_active(space, *refused, genome))
            QL_TRY(ql_space_parse(space, *refused, &cells[*refused], genome));
    }
    ql_space_settle(space, genome);
    return QL_OK;
}

/* ---- A map of parameters ---- */

static bool is_yaml_number(const char *word, const void *notation, double *number) {
    (void)notation;
    return ql_yaml_real(&(ql_yaml){.text = (char *)word}, "a value", number) == QL_OK;
}

static ql_status check_shape(const ql_parameter *parameter, const ql_yaml *node) {
    if (!parameter->listed)
        return node->text ? QL_OK : ql_fail(QL_INVALID, "it takes one value, and not a list or a map");
    if (node->kind != QL_YAML_LIST)
        return ql_fail(QL_INVALID, "it takes a list of %zu, in square brackets", parameter->count);
    if (node->count != parameter->count)
        return ql_fail(QL_INVALID, "the list must hold %zu values, but has %zu", parameter->count,
                       node->count);
    for (size_t i = 0; i < node->count; i++)
        if (!node->items[i]->text)
            return ql_fail(QL_INVALID, "value %zu of the list is itself a list or a map", i + 1);
    return QL_OK;
}

static ql_status read_value(const ql_parameter *parameter, const ql_yaml *node, char *genome) {
    ql_written_value value = {{node->text, is_yaml_number, NULL}, node};
    ql_status status = check_shape(parameter, node);
    if (status == QL_OK)
        status = parameter->kind->parse(parameter, &value, genome + parameter->offset);
    return status == QL_INVALID ? ql_yaml_fail(node, "parameter \"%s\": %s", parameter->name, ql_error_text())
                                : status;
}

/* A map is usually in the job's order, so the search begins at `likely`. NULL if there is none. */
static const ql_parameter *find_parameter(const ql_space *space, const char *name, size_t likely) {
    for (size_t i = 0; i < space->parameter_count; i++) {
        const ql_parameter *parameter = &space->parameters[(likely + i) % space->parameter_count];
        if (strcmp(parameter->name, name) == 0)
            return parameter;
    }
    return NULL;
}

static ql_status refuse_name(const ql_space *space, const ql_yaml *key) {
    const char **names = calloc(space->parameter_count + 1, sizeof *names);
    if (!names)
        return ql_out_of_memory();
    for (size_t i = 0; i < space->parameter_count; i++)
        names[i] = space->parameters[i].name;
    ql_yaml_error(key, "unknown parameter \"%.60s\"", key->text);
    ql_status status = ql_suggest(key->text, names, space->parameter_count);
    free(names);
    return status;
}

/* Once the parameters that have no condition are in the genome. */
static ql_status read_conditional(const ql_space *space, const ql_yaml *map, void *genome) {
    for (size_t rank = 0; rank < space->conditional_count; rank++) {
        const ql_parameter *parameter = &space->parameters[space->conditional[rank]];
        if (!ql_space_is_active(space, space->conditional[rank], genome))
            continue;
        const ql_yaml *node = ql_yaml_get(map, parameter->name);
        if (!node)
            return ql_yaml_fail(map, "the candidate lacks the parameter \"%s\", which it needs since %.100s",
                                parameter->name, parameter->when->text);
        QL_TRY(read_value(parameter, node, genome));
    }
    ql_space_settle(space, genome);
    return QL_OK;
}

ql_status ql_space_read_candidate(const ql_space *space, const ql_yaml *map, void *genome) {
    if (map->kind != QL_YAML_MAP)
        return ql_yaml_fail(map,
                            "a candidate must be a map that gives each parameter's value, as in {%s: ...}",
                            space->parameters[0].name);
    memset(genome, 0, space->genome_size);
    for (size_t i = 0; i < map->count; i++) {
        const ql_parameter *parameter = find_parameter(space, map->keys[i]->text, i);
        if (!parameter)
            return refuse_name(space, map->keys[i]);
        QL_TRY(parameter->when ? QL_OK : read_value(parameter, map->items[i], genome));
    }
    for (size_t i = 0; map->count < space->parameter_count && i < space->parameter_count; i++)
        if (!space->parameters[i].when && !ql_yaml_get(map, space->parameters[i].name))
            return ql_yaml_fail(map, "the candidate lacks the parameter \"%s\"; give a value for each",
                                space->parameters[i].name);
    return read_conditional(space, map, genome);
}
