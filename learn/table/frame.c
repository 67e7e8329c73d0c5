/* A frame's storage, and the conversion of rows of cells to its values. */
#include "table/amount.h"
#include "table/cells.h"

#include <quadlink/internal/memory.h>

#include <math.h>
#include <stdlib.h>

enum { UNCHECKED_BYTES = 4 << 20 }; /* a matrix this small is not worth asking how much memory there is */

/* One walk over the table. */
typedef struct {
    ql_frame *frame;
    const ql_table *table;
    const ql_labels *missing;
    double *missing_numbers; /* each of those words as a number, or NaN */
    const bool *again;       /* in a second walk, the columns to read; else NULL */
    size_t row;
} reading;

ql_status ql_frame_start(ql_frame *frame, size_t width) {
    *frame = (ql_frame){.columns = calloc(width, sizeof(ql_column))};
    if (!frame->columns)
        return ql_out_of_memory();
    frame->width = width;
    return QL_OK;
}

void ql_frame_free(ql_frame *frame) {
    for (size_t i = 0; i < frame->width; i++)
        ql_labels_free(&frame->columns[i].labels);
    free(frame->columns);
    ql_list_free(&frame->values);
    ql_list_free(&frame->called_summary);
    *frame = (ql_frame){0};
}

static ql_status bad_cell(const ql_table *table, const ql_column *column, size_t line, const char *cell,
                          const char *fault) {
    return ql_fail(QL_INVALID, "%s:%zu: \"%s\" in %s %s", table->origin, line, ql_shown(cell),
                   ql_table_title(table, column->position).text, fault);
}

bool ql_cell_has_unit(const char *cell) {
    static const char *const units[] = {"%", "$", "€", "£", "¥", " ", "\u00a0"};
    char bare[64], *to = bare;
    if (strlen(cell) >= sizeof bare)
        return false;
    bool found = false;
    while (*cell) {
        size_t size = 0;
        for (size_t i = 0; i < sizeof units / sizeof *units && !size; i++)
            size = strncmp(cell, units[i], strlen(units[i])) == 0 ? strlen(units[i]) : 0;
        found |= size > 0 && *cell != ' ';
        if (size == 0)
            *to++ = *cell++;
        cell += size;
    }
    *to = '\0';
    double value;
    return found && ql_sample_number(bare, &value);
}

ql_status ql_refuse_stray_word(const ql_table *table, const ql_column *column, size_t line,
                               const char *cell) {
    double value;
    const char *fault = "is not a number; correct it, or write NA for a missing value";
    if (ql_sample_number(cell, &value))
        fault = "has another decimal mark than the table; correct it, or set decimal (--decimal)";
    else if (column->kind == QL_CELLS_ANY && ql_cell_has_unit(cell))
        fault = "is a number with a unit; save the column as plain numbers, or list it under categorical "
                "(--categorical)";
    else if (column->kind == QL_CELLS_ANY)
        fault = "is not a number, as the others are; correct it, list the word under missing (--missing), or "
                "list the column under categorical (--categorical)";
    return bad_cell(table, column, line, cell, fault);
}

static bool listed_as_missing(const reading *walk, const char *cell, bool number, double value) {
    for (size_t i = 0; number && i < walk->missing->count; i++)
        if (value == walk->missing_numbers[i])
            return true;
    ql_amount amount;
    /* "-999 kg" */
    if (!number && walk->table->interpret && ql_amount_split(cell, &amount) &&
        ql_labels_find(walk->missing, amount.number) != QL_NONE)
        return true;
    return ql_labels_find(walk->missing, cell) != QL_NONE;
}

__attribute__((noinline)) static ql_status read_cell(const reading *walk, ql_column *column, const char *cell,
                                                     size_t line, double *value) {
    double parsed = NAN;
    bool number = ql_number_parse(cell, walk->table->notation, &parsed);
    if (column->kind == QL_CELLS_BITS && !(number && (parsed == 0 || parsed == 1)))
        return bad_cell(walk->table, column, line, cell, "is not 0 or 1, which a truth table's model needs");
    if ((!number && ql_number_missing(cell)) ||
        (walk->missing->count > 0 && listed_as_missing(walk, cell, number, parsed))) {
        column->gaps = true;
        *value = NAN;
        return QL_OK;
    }
    if (number && column->kind < QL_CELLS_LABELS) {
        if (fabs(parsed) > QL_LARGEST_VALUE)
            return bad_cell(walk->table, column, line, cell, "passes the limit of 1e140; use a larger unit");
        column->numbers++;
        column->lossy |= ql_cell_is_lossy(cell, parsed);
        *value = parsed;
        return QL_OK;
    }
    if (column->kind == QL_CELLS_NUMBERS)
        return ql_refuse_stray_word(walk->table, column, line, cell);
    if (column->kind == QL_CELLS_ANY && column->words++ == 0)
        column->first_word_line = line;
    size_t label = ql_labels_add(&column->labels, cell);
    *value = (double)label;
    return label == QL_NONE ? ql_out_of_memory() : QL_OK;
}

ql_status ql_frame_grow(ql_frame *frame, const ql_table *table, size_t rows) {
    size_t extra = rows * frame->width, size = (frame->values.count + extra) * sizeof(double);
    if (frame->values.count + extra > frame->values.capacity && size > UNCHECKED_BYTES)
        QL_TRY(ql_memory_check((double)table->text.size + 2 * (double)size, table->origin));
    QL_TRY(ql_list_reserve(&frame->values, extra));
    frame->values.count += extra;
    frame->rows += rows;
    return QL_OK;
}

/* One or two digits, as counts, codes and pixels mostly are, without a branch on which. */
static bool read_small_whole(const char *cell, double *value) {
    unsigned first = (unsigned char)(cell[0] - '0');
    if (first > 9)
        return false;
    unsigned second = (unsigned char)(cell[1] - '0'), two = (second <= 9) & (first > 0);
    if (cell[1 + two] != '\0')
        return false;
    *value = first + two * (9 * first + second);
    return true;
}

static bool read_ordinary_number(ql_column *column, const char *cell, ql_notation notation, double *value) {
    if (column->numbers == column->small && read_small_whole(cell, value)) {
        column->small++;
        return true;
    }
    return ql_number_parse(cell, notation, value) && !ql_cell_is_lossy(cell, *value);
}

static ql_status read_row(const ql_records *row, void *context) {
    reading *walk = context;
    ql_frame *frame = walk->frame;
    if (!walk->again)
        QL_TRY(ql_frame_grow(frame, walk->table, 1));
    if (!walk->again && walk->table->interpret && !walk->table->every_row && ql_row_is_called_summary(row))
        QL_TRY(ql_list_append(&frame->called_summary, walk->row));
    double *values = ql_frame_row(frame, walk->row++);
    ql_notation notation = walk->table->notation;
    bool numbers_are_values = walk->missing->count == 0;
    for (size_t i = 0; i < frame->width; i++) {
        ql_column *column = &frame->columns[i];
        if (column->position == QL_NONE) {
            values[i] = NAN;
        } else if (!walk->again || walk->again[i]) {
            const char *cell = ql_records_cell(row, column->position);
            /* Nearly every cell is an ordinary number, which needs none of read_cell's care. */
            if (numbers_are_values && column->kind <= QL_CELLS_NUMBERS && column->words == 0 &&
                read_ordinary_number(column, cell, notation, &values[i]))
                column->numbers++;
            else
                QL_TRY(read_cell(walk, column, cell, row->start.line, &values[i]));
        }
    }
    return QL_OK;
}

static ql_status walk_stretch(ql_frame *frame, ql_table *table, ql_stretch *stretch, const ql_labels *missing,
                              const bool *again) {
    reading walk = {
        frame, table, missing, calloc(missing->count + 1, sizeof(double)), again, again ? 0 : frame->rows};
    if (!walk.missing_numbers)
        return ql_out_of_memory();
    for (size_t i = 0; i < missing->count; i++)
        if (!ql_number_parse(ql_label(missing, i), QL_PLAIN_NOTATION, &walk.missing_numbers[i]))
            walk.missing_numbers[i] = NAN;
    ql_status status = ql_table_walk_stretch(table, stretch, read_row, &walk);
    free(walk.missing_numbers);
    return status;
}

ql_status ql_frame_append(ql_frame *frame, ql_table *table, ql_stretch *stretch, const ql_labels *missing) {
    return walk_stretch(frame, table, stretch, missing, NULL);
}

ql_status ql_frame_read_again(ql_frame *frame, ql_table *table, const ql_labels *missing,
                              const bool *columns) {
    ql_stretch all = ql_table_all_rows(table);
    return walk_stretch(frame, table, &all, missing, columns);
}
