/* Reading cells of text for a model's inputs. */
#include "dataset/encoding.h"
#include "model/parts.h"
#include "table/cell_list.h"

#include <math.h>
#include <stdlib.h>

/* Folding every label is slow beside one row's arithmetic, so it waits for a cell that needs it. */
static ql_status place_labels(const ql_schema *schema, const ql_labels *known, const ql_frame *frame,
                              double *numbers) {
    const ql_labels *found = &frame->columns[0].labels;
    size_t *places = calloc(found->count + 1, sizeof *places);
    ql_matcher matcher = {0};
    ql_status status = places ? QL_OK : ql_out_of_memory();
    for (size_t i = 0; status == QL_OK && i < found->count; i++) {
        if ((places[i] = ql_labels_find(known, ql_label(found, i))) != QL_NONE)
            continue;
        if (!matcher.labels)
            status = ql_matcher_start_cells(&matcher, known, schema->interpreted);
        if (status == QL_OK)
            status = ql_matcher_find(&matcher, ql_label(found, i), &places[i]);
    }
    for (size_t row = 0; status == QL_OK && row < frame->rows; row++)
        if (!isnan(numbers[row]))
            numbers[row] =
                places[(size_t)numbers[row]] == QL_NONE ? -1 : (double)places[(size_t)numbers[row]];
    ql_matcher_free(&matcher);
    free(places);
    return status;
}

ql_status ql_model_read_cells(const ql_model *model, size_t input, const char *const *cells, size_t count,
                              double *numbers) {
    const ql_schema *schema = model->schema;
    if (input >= schema->input_fields)
        return ql_fail(QL_MISUSE, "ql_model_read_cells: the model has only %zu inputs", schema->input_fields);
    if (count > 0 && (!cells || !numbers))
        return ql_fail(QL_MISUSE, "ql_model_read_cells: the cells or the numbers are NULL");
    const ql_schema_field *field = &schema->fields[input];
    ql_cell_list list = {.origin = "the rows",
                         .name = ql_label(&schema->names, input),
                         .cells = cells,
                         .count = field->type == QL_SCHEMA_FIELD_UNUSED ? 0 : count,
                         .column = ql_further_column(field),
                         .hints = ql_further_hints(schema)};
    ql_frame frame = {0};
    ql_status status = ql_cell_list_read(&list, &frame);
    for (size_t row = 0; row < count; row++)
        numbers[row] = row < frame.rows ? *ql_frame_row(&frame, row) : NAN;
    if (status == QL_OK && field->labels.count > 0)
        status = place_labels(schema, &field->labels, &frame, numbers);
    ql_frame_free(&frame);
    return status;
}

ql_status ql_model_predict_cells(const ql_model *model, const char *const *cells, size_t rows,
                                 double *outputs, double *probabilities) {
    size_t width = model->schema->input_fields;
    if (rows == 0)
        return QL_OK;
    if (!cells)
        return ql_fail(QL_MISUSE, "ql_model_predict_cells: the cells are NULL");
    const char **column = calloc(rows, sizeof *column);
    double *inputs = calloc(rows, (width + 1) * sizeof *inputs);
    ql_status status = column && inputs ? QL_OK : ql_out_of_memory();
    for (size_t i = 0; status == QL_OK && i < width; i++) {
        double *numbers = inputs + rows * width;
        for (size_t row = 0; row < rows; row++)
            column[row] = cells[row * width + i];
        status = ql_model_read_cells(model, i, column, rows, numbers);
        for (size_t row = 0; row < rows; row++)
            inputs[row * width + i] = numbers[row];
    }
    if (status == QL_OK)
        status = ql_model_predict_numbers(model, inputs, rows, outputs, probabilities);
    free(column);
    free(inputs);
    return status;
}
