#include <quadlink/internal/sheet.h>

#include "table/table.h"

#include <quadlink/internal/csv.h>

#include <stdlib.h>

typedef struct {
    size_t column; /* QL_NONE until one is found */
    bool exact;    /* spelt as it was asked for */
    size_t rival;  /* a column with as good a claim, or QL_NONE */
} match;

struct ql_sheet {
    ql_table table;
    ql_sheet_columns wanted;
    ql_labels names; /* of `wanted`; a repeat is left out, and so is never found */
    size_t *owners;  /* for each of `names`, its place in `wanted` */
    match *matches;  /* these two run beside `wanted` */
    ql_cell *cells;
    bool has_preamble, row_is_ours;
    size_t doubtful_line;  /* of a first row that may give units, and does if its visit refuses it */
    const ql_records *row; /* during a visit */
    ql_status (*visit)(size_t line, const ql_cell *cells, void *context);
    void *context;
};

static bool parse_number(const char *word, const void *notation, double *value) {
    return ql_number_parse(word, notation ? *(const ql_notation *)notation : QL_PLAIN_NOTATION, value);
}

static ql_status list_names(ql_sheet *sheet) {
    for (size_t i = 0; i < sheet->wanted.count; i++) {
        size_t known = sheet->names.count, label = ql_labels_add(&sheet->names, sheet->wanted.names[i]);
        if (label == QL_NONE)
            return ql_out_of_memory();
        if (label == known)
            sheet->owners[label] = i;
        sheet->matches[i] = (match){QL_NONE, false, QL_NONE};
        sheet->cells[i] = (ql_cell){NULL, parse_number, &sheet->table.notation};
    }
    return QL_OK;
}

static size_t preamble_width(const ql_sheet *sheet, const ql_records *header) {
    size_t width = 0;
    for (const char *name = sheet->wanted.preamble; *name; name += *name == ',', width++) {
        const char *cell = width < header->count ? ql_records_cell(header, width) : "";
        size_t length = strcspn(name, ",");
        if (strlen(cell) != length || strncmp(name, cell, length) != 0)
            return 0;
        name += length;
    }
    return width;
}

static ql_status match_header(ql_sheet *sheet, const ql_records *header, const ql_matcher *matcher) {
    size_t first = preamble_width(sheet, header);
    sheet->has_preamble = first > 0;
    for (size_t column = first; column < sheet->table.width; column++) {
        const char *name = ql_header_name(header, column + sheet->table.marker);
        size_t label = QL_NONE;
        QL_TRY(ql_matcher_find(matcher, name, &label));
        if (label == QL_NONE)
            continue;
        match *found = &sheet->matches[sheet->owners[label]];
        bool exact = strcmp(name, ql_label(&sheet->names, label)) == 0;
        if (found->column == QL_NONE || exact > found->exact)
            *found = (match){column, exact, QL_NONE};
        else if (exact == found->exact && first == 0)
            found->rival = column;
    }
    return QL_OK;
}

static ql_status find_columns(ql_sheet *sheet) {
    const ql_table *table = &sheet->table;
    ql_records header;
    ql_matcher matcher;
    ql_records_start(&header, table->origin, table->first, ql_writer_text(&table->text) + table->text.size,
                     table->separator);
    ql_status status = ql_matcher_start(&matcher, &sheet->names);
    if (status == QL_OK)
        status = ql_records_next(&header);
    if (status == QL_OK)
        status = match_header(sheet, &header, &matcher);
    ql_matcher_free(&matcher);
    ql_records_free(&header);
    return status;
}

static ql_status check_columns(const ql_sheet *sheet) {
    const ql_table *table = &sheet->table;
    for (size_t i = 0; i < sheet->wanted.required; i++) {
        const match *found = &sheet->matches[i];
        const char *name = sheet->wanted.names[i];
        if (found->column == QL_NONE)
            return ql_fail(QL_INVALID, "%s:%zu: the header has no column \"%s\"; add it, or mend its name",
                           table->origin, table->first.line, ql_shown(name));
        if (found->rival != QL_NONE)
            return ql_fail(QL_INVALID, "%s:%zu: columns %zu and %zu are both named \"%s\"; rename one",
                           table->origin, table->first.line, found->column + 1, found->rival + 1,
                           ql_shown(name));
    }
    return QL_OK;
}

static bool has_number(const char *cell) {
    cell += strspn(cell, "+-.,[( ");
    return *cell >= '0' && *cell <= '9' && strncmp(cell, "1/", 2) != 0;
}

/* Units stand above numbers, and hold none themselves. */
static bool are_units(const ql_sheet *sheet, const ql_records *first, const ql_records *second) {
    bool above_number = false;
    for (size_t i = 0; i < sheet->wanted.count; i++) {
        size_t column = sheet->matches[i].column;
        if (column >= first->count || column >= second->count)
            continue;
        if (has_number(ql_records_cell(first, column)))
            return false;
        above_number |= has_number(ql_records_cell(second, column));
    }
    return above_number;
}

static ql_status weigh_first_row(ql_sheet *sheet) {
    const ql_table *table = &sheet->table;
    const char *end = ql_writer_text(&table->text) + table->text.size;
    ql_records first, second;
    ql_records_start(&first, table->origin, table->data, end, table->separator);
    ql_status status = ql_records_next(&first);
    ql_records_start(&second, table->origin, first.next, end, table->separator);
    if (status == QL_OK)
        status = ql_records_next(&second);
    if (status == QL_OK && !sheet->has_preamble && are_units(sheet, &first, &second))
        sheet->doubtful_line = first.start.line;
    ql_records_free(&first);
    ql_records_free(&second);
    return status;
}

ql_status ql_sheet_open(const char *path, const ql_table_keys *keys, ql_sheet_columns columns,
                        ql_sheet **sheet) {
    ql_sheet *made = *sheet = calloc(1, sizeof *made);
    if (!made)
        return ql_out_of_memory();
    made->wanted = columns;
    made->owners = calloc(columns.count, sizeof *made->owners);
    made->matches = calloc(columns.count, sizeof *made->matches);
    made->cells = calloc(columns.count, sizeof *made->cells);
    if (!made->owners || !made->matches || !made->cells)
        return ql_out_of_memory();
    QL_TRY(list_names(made));
    QL_TRY(
        ql_table_open(&made->table, path, keys, (ql_header_hints){.names = &made->names, .required = true}));
    QL_TRY(find_columns(made));
    QL_TRY(check_columns(made));
    return weigh_first_row(made);
}

void ql_sheet_free(ql_sheet *sheet) {
    if (!sheet)
        return;
    ql_table_close(&sheet->table);
    ql_labels_free(&sheet->names);
    free(sheet->owners);
    free(sheet->matches);
    free(sheet->cells);
    free(sheet);
}

static ql_status visit_row(const ql_records *row, void *context) {
    ql_sheet *sheet = context;
    for (size_t i = 0; i < sheet->wanted.count; i++)
        if (sheet->matches[i].column != QL_NONE)
            sheet->cells[i].text = ql_csv_unguarded(ql_records_cell(row, sheet->matches[i].column));
    sheet->row = row;
    sheet->row_is_ours = sheet->has_preamble && *ql_records_cell(row, 0);
    ql_status status = sheet->visit(row->start.line, sheet->cells, sheet->context);
    return status == QL_INVALID && row->start.line == sheet->doubtful_line
               ? ql_table_take_units(&sheet->table)
               : status;
}

ql_status ql_sheet_walk(ql_sheet *sheet, ql_status (*visit)(size_t, const ql_cell *, void *), void *context) {
    sheet->visit = visit;
    sheet->context = context;
    return ql_table_walk(&sheet->table, visit_row, sheet);
}

bool ql_sheet_row_is_ours(const ql_sheet *sheet) {
    return sheet->row_is_ours;
}

const char *ql_sheet_own_cell(const ql_sheet *sheet, size_t column) {
    return ql_records_cell(sheet->row, column);
}

void ql_sheet_note(const ql_sheet *sheet, ql_writer *notes) {
    ql_table_note(&sheet->table, notes);
}
