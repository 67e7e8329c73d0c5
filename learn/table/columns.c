/* Reading a whole frame: fills it, and then settles which columns hold numbers and which hold labels. */
#include "table/pieces.h"

#include <math.h>
#include <stdlib.h>

/* As "5.6", "<0.1", "5.6 ± 0.1" and "37:19" do, but not "3rd" or a hexadecimal id. */
static bool begins_with_number(const char *cell) {
    cell += strspn(cell, "<>=~+-. ");
    size_t digits = strspn(cell, "0123456789");
    return digits > 0 && (unsigned char)((cell[digits] | 0x20) - 'a') >= 26;
}

/* Whether the words among a column's numbers are codes, as tickets and diagnoses are: PC 17599, V45. */
static bool words_are_codes(const ql_column *column) {
    size_t codes = 0, words = 0;
    for (size_t i = 0; i < column->labels.count; i++) {
        const char *word = ql_label(&column->labels, i);
        words += word[strspn(word, "0123456789.")] != '\0';
        codes += *word >= 'A' && *word <= 'Z' && strpbrk(word, "0123456789") &&
                 !strpbrk(word, "abcdefghijklmnopqrstuvwxyz");
    }
    return codes >= 3 && 2 * codes > words;
}

static bool are_near_numbers(const ql_labels *labels) {
    for (size_t i = 0; i < labels->count && i < 100; i++) {
        double value;
        if (!ql_cell_has_unit(ql_label(labels, i)) && !ql_sample_number(ql_label(labels, i), &value))
            return false;
    }
    return true;
}

static ql_status refuse_first_word(const ql_table *table, const ql_column *column) {
    ql_column unsettled = *column;
    unsettled.kind = QL_CELLS_ANY;
    return ql_refuse_stray_word(table, &unsettled, column->first_word_line, ql_label(&column->labels, 0));
}

/* A column of mostly words that also holds numbers must be read again, with those as labels too. */
static ql_status settle_kind(const ql_table *table, ql_column *column, bool *again) {
    if (column->kind != QL_CELLS_ANY)
        return QL_OK;
    if (column->words == 0) {
        column->kind = QL_CELLS_NUMBERS;
        return QL_OK;
    }
    if (column->numbers >= column->words ? !(table->interpret && words_are_codes(column))
                                         : !table->interpret && are_near_numbers(&column->labels))
        return refuse_first_word(table, column);
    column->kind = QL_CELLS_LABELS;
    *again = column->numbers > 0;
    return QL_OK;
}

/* Many different numbers are likely to be a quantity, which labels would lose. */
static ql_status refuse_numbers_as_labels(ql_table *table, const ql_column *column) {
    enum { MANY = 10 };
    size_t count = 0;
    const char *example = NULL;
    for (size_t i = 0; i < column->labels.count; i++) {
        const char *label = ql_label(&column->labels, i);
        double value;
        count += begins_with_number(label);
        if (!example && !ql_number_parse(label, table->notation, &value))
            example = label;
    }
    if (!example || count < MANY || 2 * count <= column->labels.count || words_are_codes(column))
        return QL_OK;
    return ql_fail(QL_INVALID,
                   "%s:%zu: \"%s\" in %s is not a number, but %zu different cells there are numbers or begin "
                   "with one; %s, or list the column under categorical (--categorical) or ignore (--ignore)",
                   table->origin, ql_table_line_of(table, column->position, example), ql_shown(example),
                   ql_table_title(table, column->position).text, count,
                   begins_with_number(example) ? "write one plain number in each cell"
                                               : "write a number for it, list it under missing (--missing)");
}

static ql_status settle_words(ql_frame *frame, size_t index, ql_table *table) {
    ql_column *column = &frame->columns[index];
    bool open = table->interpret && column->kind == QL_CELLS_LABELS && column->words > 0 &&
                column->use != QL_USE_CLASSES;
    if (open || column->kind >= QL_CELLS_TIMES)
        QL_TRY(ql_frame_interpret(frame, index, table));
    if (column->kind < QL_CELLS_LABELS)
        return QL_OK;
    if (open && column->labels.count > 2 && are_near_numbers(&column->labels))
        return refuse_first_word(table, column);
    if (open)
        QL_TRY(refuse_numbers_as_labels(table, column));
    return ql_frame_merge_spellings(frame, index, table->notation);
}

/* Keeps the first refusal's text in `fault`, so that the other columns can still be settled. */
static ql_status defer(ql_status status, ql_writer *fault) {
    if (status == QL_INVALID && fault->size == 0)
        ql_put_format(fault, "%s", ql_error_text());
    return status == QL_INVALID ? ql_writer_status(fault) : status;
}

static ql_status fill(ql_frame *frame, ql_table *table, const ql_labels *missing, ql_writer *fault) {
    ql_stretch rest = ql_table_all_rows(table);
    QL_TRY(ql_frame_append_pieces(frame, table, &rest, missing));
    QL_TRY(ql_frame_append(frame, table, &rest, missing));
    bool *again = calloc(frame->width, sizeof *again), any_again = false;
    ql_status status = again ? QL_OK : ql_out_of_memory();
    for (size_t i = 0; status == QL_OK && i < frame->width; i++) {
        status = defer(settle_kind(table, &frame->columns[i], &again[i]), fault);
        any_again |= again[i];
    }
    if (status == QL_OK && any_again)
        status = ql_frame_read_again(frame, table, missing, again);
    free(again);
    for (size_t i = 0; status == QL_OK && i < frame->width; i++)
        status = defer(settle_words(frame, i, table), fault);
    return status;
}

/* A row of totals can spoil a column, as "Total" does one of dates. So it is looked for before any column is
 * refused, and the table is read afresh without it. */
ql_status ql_frame_read(ql_frame *frame, ql_table *table, const ql_labels *missing) {
    ql_frame fresh;
    ql_writer fault = {0};
    QL_TRY(ql_frame_start(&fresh, frame->width));
    memcpy(fresh.columns, frame->columns, frame->width * sizeof *frame->columns);
    ql_status status = fill(frame, table, missing, &fault);
    if (status == QL_OK && table->interpret && !table->every_row)
        status = ql_frame_find_summaries(frame, table);
    if (status == QL_OK && table->summaries.count > 0) {
        ql_frame_free(frame);
        *frame = fresh;
        fresh = (ql_frame){0};
        fault.size = 0;
        status = fill(frame, table, missing, &fault);
    }
    if (status == QL_OK && fault.size > 0)
        status = ql_fail(QL_INVALID, "%s", ql_writer_text(&fault));
    ql_writer_free(&fault);
    ql_frame_free(&fresh);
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
    return status == QL_OK ? ql_frame_merge_spellings(frame, column, table->notation) : status;
}
