/* With no names to go by, the right number of columns proves little: an id may stand where the target did. So
 * the first rows' numbers are compared with the training rows'. A model may be asked about unusual rows, and
 * only numbers that are far off, or that fit other columns much better, are refused. */
#include "dataset/loading.h"

#include <math.h>
#include <stdlib.h>

enum { ROWS = 50, FAR = 8 /* standard deviations */, MOST_SWAPPED = 64 };

typedef struct {
    const ql_table *table;
    const ql_labels *missing;
    double *values; /* ROWS for each column of the table */
    size_t rows;
} first_rows;

/* One numeric input, and the column that it was given. */
typedef struct {
    const ql_schema_field *field;
    size_t index, column;
} placing;

static ql_status take_row(const ql_records *row, void *context) {
    first_rows *self = context;
    for (size_t column = 0; column < self->table->width; column++) {
        const char *cell = ql_records_cell(row, column);
        double *value = &self->values[column * ROWS + self->rows];
        if (!ql_number_parse(cell, self->table->notation, value) ||
            ql_labels_find(self->missing, cell) != QL_NONE)
            *value = NAN;
    }
    self->rows++;
    return QL_OK;
}

/* The mean squared distance from the field's mean, in deviations of at most FAR: about 1 for its own column.
 */
static double misfit(const first_rows *self, const ql_schema_field *field, size_t column, double if_empty) {
    double sum = 0, count = 0;
    for (size_t row = 0; column < self->table->width && row < self->rows; row++) {
        double distance = (self->values[column * ROWS + row] - field->mean) / field->scale;
        if (!isnan(distance)) {
            sum += fmin(distance * distance, FAR * FAR);
            count++;
        }
    }
    return count > 0 ? sum / count : if_empty;
}

/* The least total misfit, if the inputs lay one column aside, or two of them changed places. */
static double best_alternative(const first_rows *self, const placing *inputs, size_t count, double total) {
    double left = 0, right = 0, best = total;
    for (const placing *a = inputs; a < inputs + count; a++) {
        left += misfit(self, a->field, a->column - 1, INFINITY);
        right += misfit(self, a->field, a->column + 1, INFINITY);
        for (const placing *b = inputs; count <= MOST_SWAPPED && b < a; b++)
            best = fmin(best, total - misfit(self, a->field, a->column, 0) -
                                  misfit(self, b->field, b->column, 0) +
                                  misfit(self, a->field, b->column, INFINITY) +
                                  misfit(self, b->field, a->column, INFINITY));
    }
    return fmin(best, fmin(left, right));
}

static ql_status judge(const first_rows *self, const ql_schema *schema, const placing *inputs, size_t count) {
    double total = 0, worst = 0;
    size_t far = 0;
    const placing *example = inputs;
    for (const placing *input = inputs; input < inputs + count; input++) {
        double found = misfit(self, input->field, input->column, 0);
        total += found;
        far += found > 0.9 * FAR * FAR;
        example = found > worst ? input : example;
        worst = fmax(worst, found);
    }
    /* A table of one column can be read in only one way. */
    if (count == 0 || self->table->width == 1 || total <= 3 * (double)count ||
        (3 * far < count && 3 * best_alternative(self, inputs, count, total) > total))
        return QL_OK;
    return ql_fail(QL_INVALID,
                   "%s:%zu: with no names to match, column %zu is taken for the model's \"%s\", but its "
                   "numbers are unlike "
                   "the training rows', which lay around %s; put the columns in the training table's order, "
                   "or give them the model's names in a header",
                   self->table->origin, self->table->first_line, example->column + 1,
                   ql_shown(ql_label(&schema->names, example->index)),
                   ql_number_format(example->field->mean, 4).text);
}

ql_status ql_check_positions(const ql_schema *schema, ql_table *table, const ql_frame *frame) {
    first_rows self = {
        .table = table, .missing = &schema->missing, .values = calloc(table->width * ROWS, sizeof(double))};
    placing *inputs = calloc(schema->input_fields, sizeof *inputs);
    size_t count = 0;
    for (size_t i = 0; inputs && i < schema->input_fields; i++)
        if (schema->fields[i].type == QL_SCHEMA_FIELD_NUMBER)
            inputs[count++] =
                (placing){.field = &schema->fields[i], .index = i, .column = frame->columns[i].position};
    table->row_limit = ROWS;
    ql_status status = self.values && inputs ? ql_table_walk(table, take_row, &self) : ql_out_of_memory();
    table->row_limit = 0;
    if (status == QL_OK)
        status = judge(&self, schema, inputs, count);
    free(self.values);
    free(inputs);
    return status;
}
