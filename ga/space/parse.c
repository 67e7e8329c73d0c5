/* A table's cell as genes. */
#include "space/text.h"

#include <math.h>
#include <quadlink/internal/numeral.h>
#include <stdlib.h>

ql_status ql_space_parse(const ql_space *space, size_t parameter, const ql_cell *cell, void *genome) {
    const ql_parameter *parsed = &space->parameters[parameter];
    return parsed->kind->parse(parsed, cell, (char *)genome + parsed->offset);
}

static ql_status parse_number(const ql_parameter *parameter, const ql_cell *cell, const char *word,
                              double *value) {
    if (!*word)
        return ql_fail(QL_INVALID, "the cell is empty; give a value, or remove the row");
    if (!cell->number(word, cell->notation, value))
        return ql_fail(QL_INVALID, "\"%.40s\" is not a number", word);
    if (parameter->whole && *value != floor(*value))
        return ql_fail(QL_INVALID, "%.40s is not a whole number", word);
    if (*value < parameter->low || *value > parameter->high)
        return ql_fail(
            QL_INVALID, "%.40s is outside the range [%s, %s]; mend or remove the row, or widen the range",
            word, ql_number_format(parameter->low, 0).text, ql_number_format(parameter->high, 0).text);
    return QL_OK;
}

typedef void store_number(const ql_parameter *parameter, void *genes, size_t gene, double value);

/* Our own lists are parted by spaces. Python's have brackets and commas as well. */
static ql_status parse_list(const ql_parameter *parameter, const ql_cell *cell, char *text, void *genes,
                            store_number *store) {
    const char *gaps = *text == '[' ? " \t\r\n[]," : " \t\r\n";
    size_t count = 0;
    for (char *rest, *word = strtok_r(text, gaps, &rest); word; word = strtok_r(NULL, gaps, &rest), count++) {
        double value = 0;
        if (parse_number(parameter, cell, word, &value) != QL_OK)
            return ql_fail(QL_INVALID, "value %zu of the list: %s", count + 1, ql_error_text());
        if (count < parameter->count)
            store(parameter, genes, count, value);
    }
    if (count != parameter->count)
        return ql_fail(QL_INVALID, "the cell must hold %zu numbers parted by spaces, but has %zu",
                       parameter->count, count);
    return QL_OK;
}

ql_status ql_parse_numbers(const ql_parameter *parameter, const ql_cell *cell, void *genes,
                           store_number *store) {
    if (!parameter->listed) {
        double value = 0;
        QL_TRY(parse_number(parameter, cell, cell->text, &value));
        store(parameter, genes, 0, value);
        return QL_OK;
    }
    char *text = strdup(cell->text);
    ql_status status = text ? parse_list(parameter, cell, text, genes, store) : ql_out_of_memory();
    free(text);
    return status;
}

/* Adding 0 turns -0 into 0, which is the same candidate. */
static void store_double(const ql_parameter *parameter, void *genes, size_t gene, double value) {
    (void)parameter;
    ((double *)genes)[gene] = value + 0.0;
}

ql_status ql_parse_doubles(const ql_parameter *parameter, const ql_cell *cell, void *genes) {
    return ql_parse_numbers(parameter, cell, genes, store_double);
}
