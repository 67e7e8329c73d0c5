/* Going through a table's rows of data. */
#include "table/table.h"

#include <strings.h>

static bool is_total(const ql_records *row) {
    const char *first = ql_records_cell(row, 0);
    return (*first | 0x20) == 't' && (strcasecmp(first, "total") == 0 || strcasecmp(first, "totals") == 0);
}

static bool is_lone_word(const ql_table *table, const ql_records *row) {
    double value;
    return row->count == 1 && table->width > 1 && !ql_sample_number(ql_records_cell(row, 0), &value);
}

/* As where two files were joined. The second may bring a byte-order mark, and lack a first name. */
static bool repeats_header(const ql_table *table, const ql_records *row) {
    if (!table->has_header || table->width < 2)
        return false;
    for (size_t i = table->width - 1; i > 0; i--)
        if (strcmp(ql_records_cell(row, i), ql_label(&table->names, i)) != 0)
            return false;
    const char *first = ql_records_cell(row, 0);
    first += strncmp(first, "\ufeff", 3) == 0 ? 3 : 0;
    double value;
    return strcmp(*first ? first : "column 1", ql_label(&table->names, 0)) == 0 &&
           !(ql_sample_number(first, &value) && ql_sample_number(ql_records_cell(row, 1), &value));
}

static ql_status check_row(const ql_table *table, const ql_records *row) {
    if (row->count >= table->width && row->used <= table->width)
        return repeats_header(table, row)
                   ? ql_fail(QL_INVALID,
                             "%s:%zu: the header repeats here, as if two files were joined; remove this line",
                             table->origin, row->start.line)
                   : QL_OK;
    size_t cells = row->count < table->width ? row->count : row->used;
    return ql_fail(QL_INVALID, "%s:%zu: this row has %zu cell%s, but the table has %zu column%s; %s",
                   table->origin, row->start.line, cells, ql_plural(cells), table->width,
                   ql_plural(table->width),
                   cells < table->width ? "write NA for a missing value, or remove the row"
                                        : "put quotes around a cell that holds the separator");
}

ql_stretch ql_table_all_rows(const ql_table *table) {
    return (ql_stretch){.from = table->data, .end = ql_writer_text(&table->text) + table->text.size};
}

static bool is_blank_line(const ql_records *row) {
    return row->count == 1 && row->used == 0 && row->start.at[strspn(row->start.at, " \t")] != '"';
}

/* In a single column, a spreadsheet writes a missing value as a blank line. */
static ql_status check_blank_line(const ql_table *table, const ql_records *row) {
    if (table->width > 1 || row->start.at >= table->last_cell)
        return QL_OK;
    return ql_fail(QL_INVALID,
                   "%s:%zu: this blank line may be a row without a value; write NA there, or remove it",
                   table->origin, row->start.line);
}

ql_status ql_table_walk_stretch(ql_table *table, ql_stretch *stretch,
                                ql_status (*visit)(const ql_records *, void *), void *context) {
    ql_records row;
    ql_records_start(&row, table->origin, stretch->from, stretch->end, table->separator);
    ql_status status;
    row.keep_empty = table->every_row;
    size_t visited = stretch->visited, totals = stretch->totals, summaries = 0;
    while ((status = ql_records_next(&row)) == QL_OK && row.count > 0) {
        if (is_blank_line(&row)) {
            if ((status = check_blank_line(table, &row)) != QL_OK)
                break;
            continue;
        }
        bool lone_total = is_total(&row) && ++totals == 1 && visited > 0;
        if (summaries < table->summaries.count && table->summaries.items[summaries] == visited) {
            if (summaries++ == 0)
                table->summary_line = row.start.line;
        } else if (row.next.at >= table->last_cell && !table->every_row &&
                   (lone_total || is_lone_word(table, &row))) {
            table->footer_line = row.start.line;
        } else if ((status = check_row(table, &row)) != QL_OK || (status = visit(&row, context)) != QL_OK) {
            break;
        }
        if (++visited == table->row_limit)
            break;
    }
    *stretch = (ql_stretch){row.next, stretch->end, visited, totals};
    ql_records_free(&row);
    return status;
}

ql_status ql_table_walk(ql_table *table, ql_status (*visit)(const ql_records *, void *), void *context) {
    ql_stretch all = ql_table_all_rows(table);
    return ql_table_walk_stretch(table, &all, visit, context);
}

typedef struct {
    size_t column, line;
    const char *cell;
} cell_search;

static ql_status look_at(const ql_records *row, void *context) {
    cell_search *search = context;
    if (strcmp(ql_records_cell(row, search->column), search->cell) != 0)
        return QL_OK;
    search->line = row->start.line;
    return QL_INVALID; /* only to end the walk */
}

size_t ql_table_line_of(ql_table *table, size_t column, const char *cell) {
    cell_search search = {.column = column, .line = table->first_line, .cell = cell};
    (void)ql_table_walk(table, look_at, &search);
    return search.line;
}
