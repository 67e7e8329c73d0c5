#include "table/records.h"

#include "table/text.h"

enum { PIECE = 1024 };

/* The size of the space, tab or no-break space that the text begins with, or 0. */
static size_t space_before(const char *text, size_t size) {
    if (size > 0 && (text[0] == ' ' || text[0] == '\t'))
        return 1;
    return size > 1 && text[0] == '\xc2' && text[1] == '\xa0' ? 2 : 0;
}

static size_t space_after(const char *text, size_t size) {
    if (size > 0 && space_before(text + size - 1, 1))
        return 1;
    return size > 1 && space_before(text + size - 2, 2) == 2 ? 2 : 0;
}

/* The cell lies in the record's text, with a byte to spare after it. */
static inline void add_cell(ql_records *records, char *cell, size_t size) {
    for (size_t space; (space = space_before(cell, size)); size -= space)
        cell += space;
    for (size_t space; (space = space_after(cell, size));)
        size -= space;
    cell[size] = '\0';
    size_t start = (size_t)(cell - (char *)records->text.data);
    ql_put_raw(&records->starts, &start, sizeof start);
    records->count++;
    if (size > 0)
        records->used = records->count;
}

/* libcsv gives NULL for a cell that is empty and has no quotes. */
static void take_cell(void *data, size_t size, void *context) {
    ql_records *records = context;
    if (!data && records->separator == ' ')
        return;
    records->too_long |= size > QL_CELL_LIMIT;
    char *cell = ql_put_space(&records->text, size + 1);
    if (cell)
        add_cell(records, memcpy(cell, data ? data : "", size), size);
}

static void end_record(int terminator, void *context) {
    (void)terminator;
    ((ql_records *)context)->ended = true;
}

void ql_records_start(ql_records *records, const char *origin, ql_place from, const char *end,
                      char separator) {
    *records = (ql_records){.next = from, .origin = origin, .end = end, .separator = separator};
    csv_init(&records->parser, 0);
    csv_set_delim(&records->parser, (unsigned char)separator);
    csv_set_blk_size(&records->parser, 1 << 14);
}

static ql_status unclosed_quote(const ql_records *records) {
    return ql_fail(QL_INVALID,
                   "%s:%zu: a quote in column %zu is not closed; inside quotes, write a quote twice (\"\")",
                   records->origin, records->start.line, records->count + 1);
}

static ql_status feed_piece(ql_records *records, const char *piece, size_t size) {
    char spaced[PIECE];
    if (size == 0)
        return QL_OK;
    if (records->separator == ' ') {
        for (size_t i = 0; i < size; i++)
            spaced[i] = (char)(piece[i] == '\t' ? ' ' : piece[i]);
        piece = spaced;
    }
    if (csv_parse(&records->parser, piece, size, take_cell, end_record, records) < size)
        return csv_error(&records->parser) == CSV_EPARSE ? unclosed_quote(records) : ql_out_of_memory();
    if (records->too_long || csv_get_buffer_size(&records->parser) > 2 * (size_t)QL_CELL_LIMIT)
        return ql_fail(QL_INVALID, "%s:%zu: a cell passes the limit of 1 MiB; is a closing quote missing?",
                       records->origin, records->start.line);
    if (records->count > QL_COLUMN_LIMIT)
        return ql_fail(QL_INVALID, "%s:%zu: the row passes the limit of %d columns", records->origin,
                       records->start.line, QL_COLUMN_LIMIT);
    return records->text.failed || records->starts.failed ? ql_out_of_memory() : QL_OK;
}

/* In pieces, so that a line past a limit is refused before it is all copied. */
static ql_status feed_line(ql_records *records) {
    const char *at = records->next.at, *stop = ql_text_next_line(at, records->end);
    records->next = (ql_place){stop, records->next.line + 1};
    for (size_t size; at < stop; at += size) {
        size = stop - at < PIECE ? (size_t)(stop - at) : PIECE;
        QL_TRY(feed_piece(records, at, size));
    }
    return stop[-1] == '\n' || stop[-1] == '\r' ? QL_OK : feed_piece(records, "\n", 1);
}

/* A line without quotes needs only cutting, and libcsv would take longer over it than all the rest of
 * loading.
 */
static ql_status cut_plain_line(ql_records *records, size_t size) {
    char *cell = ql_put_space(&records->text, size + 1);
    if (!cell)
        return ql_out_of_memory();
    memcpy(cell, records->next.at, size);
    records->next =
        (ql_place){ql_text_next_line(records->next.at + size, records->end), records->next.line + 1};
    char *end = cell + size, separator = records->separator;
    for (char *tab = cell; separator == ' ' && (tab = memchr(tab, '\t', (size_t)(end - tab)));)
        *tab = ' ';
    for (char *stop; cell <= end; cell = stop + 1) {
        stop = memchr(cell, separator, (size_t)(end - cell));
        stop = stop ? stop : end;
        if (stop > cell || separator != ' ')
            add_cell(records, cell, (size_t)(stop - cell));
    }
    return ql_writer_status(&records->starts);
}

static ql_status read_record(ql_records *records) {
    records->start = records->next;
    size_t plain = strcspn(records->next.at, "\r\n\"");
    if (records->next.at[plain] != '"' && plain < QL_CELL_LIMIT)
        return cut_plain_line(records, plain);

    /* A quote inside a cell, as in 5" pipe, is only a character. Past a record's first line it is an error,
     * or one forgotten quote would swallow the rows up to the next. */
    csv_set_opts(&records->parser, CSV_EMPTY_IS_NULL | CSV_REPALL_NL);
    records->ended = false;
    while (!records->ended) {
        if (records->next.at == records->end)
            return unclosed_quote(records);
        QL_TRY(feed_line(records));
        csv_set_opts(&records->parser, CSV_EMPTY_IS_NULL | CSV_REPALL_NL | CSV_STRICT);
    }
    return QL_OK;
}

ql_status ql_records_next(ql_records *records) {
    do {
        records->count = records->used = records->text.size = records->starts.size = 0;
        if (records->next.at == records->end)
            return QL_OK;
        QL_TRY(read_record(records));
    } while (records->used == 0 && !(records->keep_empty && records->count > 1));
    return QL_OK;
}

void ql_records_free(ql_records *records) {
    csv_free(&records->parser);
    ql_writer_free(&records->text);
    ql_writer_free(&records->starts);
}
