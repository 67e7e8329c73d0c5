/* Reading a whole frame: fills it, and then settles which columns hold numbers and which hold labels. */
#include "table/pieces.h"

#include <math.h>
#include <stdlib.h>
#include <utf8proc.h>

/* The number in `labels` of the one spelling that a label's many share. */
static size_t add_usual_spelling(ql_labels *labels, const char *label, ql_cell_kind kind,
                                 ql_notation notation) {
    double value;
    if (kind == QL_CELLS_CODES && ql_number_parse(label, notation, &value) && !ql_cell_is_lossy(label, value))
        return ql_labels_add(labels, ql_number_format(value + 0.0, 0).text); /* adding 0 turns -0 into 0 */
    const char *at = label;
    while (*at && !(*at & 0x80))
        at++;
    if (!*at)
        return ql_labels_add(labels, label);
    char *composed = (char *)utf8proc_NFC((const utf8proc_uint8_t *)label);
    size_t number = composed ? ql_labels_add(labels, composed) : QL_NONE;
    free(composed);
    return number;
}

/* Working on the distinct labels keeps the cost of normalising away from the cells. */
static ql_status merge_spellings(ql_frame *frame, size_t index, ql_notation notation) {
    ql_column *column = &frame->columns[index];
    ql_labels spelt = column->labels;
    column->labels = (ql_labels){0};
    size_t *merged = calloc(spelt.count + 1, sizeof *merged);
    ql_status status = merged ? QL_OK : ql_out_of_memory();
    for (size_t i = 0; status == QL_OK && i < spelt.count; i++) {
        merged[i] = add_usual_spelling(&column->labels, ql_label(&spelt, i), column->kind, notation);
        if (merged[i] == QL_NONE)
            status = ql_out_of_memory();
    }
    for (size_t row = 0; status == QL_OK && column->labels.count < spelt.count && row < frame->rows; row++) {
        double *value = &ql_frame_row(frame, row)[index];
        if (!isnan(*value))
            *value = (double)merged[(size_t)*value];
    }
    free(merged);
    ql_labels_free(&spelt);
    return status;
}

/* A column of mostly words that also holds numbers must be read again, with those as labels too. */
static ql_status settle_kind(const ql_table *table, ql_column *column, bool *again) {
    if (column->kind != QL_CELLS_ANY)
        return QL_OK;
    if (column->words == 0) {
        column->kind = QL_CELLS_NUMBERS;
        return QL_OK;
    }
    size_t near_numbers = 0, judged = column->labels.count < 100 ? column->labels.count : 100;
    for (size_t i = 0; i < judged; i++) {
        double value;
        near_numbers += ql_cell_has_unit(ql_label(&column->labels, i)) ||
                        ql_sample_number(ql_label(&column->labels, i), &value);
    }
    if (column->numbers >= column->words || near_numbers == judged)
        return ql_refuse_stray_word(table, column, column->first_word_line, ql_label(&column->labels, 0));
    column->kind = QL_CELLS_LABELS;
    *again = column->numbers > 0;
    return QL_OK;
}

ql_status ql_frame_read(ql_frame *frame, ql_table *table, const ql_labels *missing) {
    ql_stretch rest = ql_table_all_rows(table);
    QL_TRY(ql_frame_append_pieces(frame, table, &rest, missing));
    QL_TRY(ql_frame_append(frame, table, &rest, missing));
    bool *again = calloc(frame->width, sizeof *again), any_again = false;
    ql_status status = again ? QL_OK : ql_out_of_memory();
    for (size_t i = 0; status == QL_OK && i < frame->width; i++) {
        status = settle_kind(table, &frame->columns[i], &again[i]);
        any_again |= again[i];
    }
    if (status == QL_OK && any_again)
        status = ql_frame_read_again(frame, table, missing, again);
    free(again);
    for (size_t i = 0; status == QL_OK && i < frame->width; i++)
        if (frame->columns[i].kind >= QL_CELLS_LABELS)
            status = merge_spellings(frame, i, table->notation);
    return status;
}

/* Remembers the labels of recent values, since formatting one costs more than reading its whole row. */
static ql_status label_values(ql_frame *frame, size_t index) {
    enum { REMEMBERED = 61 };
    struct {
        double value;
        size_t label_plus_one;
    } recent[REMEMBERED] = {{0}};
    for (size_t row = 0; row < frame->rows; row++) {
        double *value = &ql_frame_row(frame, row)[index];
        if (isnan(*value))
            continue;
        uint64_t bits;
        memcpy(&bits, value, sizeof bits);
        size_t slot = bits % REMEMBERED;
        if (!recent[slot].label_plus_one || recent[slot].value != *value) {
            size_t label =
                ql_labels_add(&frame->columns[index].labels, ql_number_format(*value + 0.0, 0).text);
            if (label == QL_NONE)
                return ql_out_of_memory();
            recent[slot].value = *value;
            recent[slot].label_plus_one = label + 1;
        }
        *value = (double)(recent[slot].label_plus_one - 1);
    }
    return QL_OK;
}

ql_status ql_frame_label(ql_frame *frame, size_t column, ql_table *table, const ql_labels *missing) {
    if (frame->columns[column].kind != QL_CELLS_NUMBERS)
        return QL_OK;
    frame->columns[column].kind = QL_CELLS_CODES;
    if (!frame->columns[column].lossy)
        return label_values(frame, column);
    bool *again = calloc(frame->width, sizeof *again);
    if (!again)
        return ql_out_of_memory();
    again[column] = true;
    ql_status status = ql_frame_read_again(frame, table, missing, again);
    free(again);
    return status == QL_OK ? merge_spellings(frame, column, table->notation) : status;
}
