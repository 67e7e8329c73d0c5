#include "table/records.h"

#include "table/text.h"

#include <endian.h>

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

/* Whether an end of a cell may be some kind of space. */
static bool may_be_space(char byte) {
    return (signed char)byte <= ' ';
}

/* Takes the spaces off a cell, which has a byte to spare after it, and ends it with a zero byte. */
static inline char *trim(char *cell, size_t size) {
    if (size > 0 && (may_be_space(cell[0]) || may_be_space(cell[size - 1]))) {
        for (size_t space; (space = space_before(cell, size)); size -= space)
            cell += space;
        for (size_t space; (space = space_after(cell, size));)
            size -= space;
    }
    cell[size] = '\0';
    return cell;
}

/* libcsv gives NULL for a cell that is empty and has no quotes. */
static void take_cell(void *data, size_t size, void *context) {
    ql_records *records = context;
    if (!data && records->separator == ' ')
        return;
    records->too_long |= size > QL_CELL_LIMIT;
    char *cell = ql_put_space(&records->text, size + 1);
    if (!cell)
        return;
    cell = trim(memcpy(cell, data ? data : "", size), size);
    records->out_of_memory |=
        ql_list_append(&records->starts, (size_t)(cell - ql_writer_text(&records->text))) != QL_OK;
    records->count++;
    if (*cell)
        records->used = records->count;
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
    return records->text.failed || records->out_of_memory ? ql_out_of_memory() : QL_OK;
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

/* The top bit of each of the eight bytes at `at` that is `byte`, with the first of them lowest. */
static uint64_t find_in_eight(const char *at, char byte) {
    const uint64_t ones = 0x0101010101010101, low_bits = 0x7f * ones;
    uint64_t word;
    memcpy(&word, at, sizeof word);
    word = le64toh(word) ^ (unsigned char)byte * ones;
    return ~(((word & low_bits) + low_bits) | word | low_bits);
}

static size_t count_quotes(const char *line, size_t size) {
    size_t count = 0;
    for (size_t at = 0; at < size; at += 8)
        count += (find_in_eight(line + at, '"') >> 7) * 0x0101010101010101 >> 56;
    return count;
}

/* The line ends with a separator, and then zeros to fill a word. Counts the quotes that it takes off cells.
 */
static size_t cut_cells(ql_records *records, char *line, size_t size) {
    size_t *starts = records->starts.items, count = 0, quotes = 0;
    char *cell = line, separator = records->separator;
    for (size_t at = 0; at < size; at += 8) {
        for (uint64_t found = find_in_eight(line + at, separator); found; found &= found - 1) {
            char *stop = line + at + __builtin_ctzll(found) / 8;
            size_t length = (size_t)(stop - cell);
            if (length >= 2 && *cell == '"' && stop[-1] == '"') {
                starts[count++] = (size_t)(trim(cell + 1, length - 2) - line);
                quotes += 2;
            } else if (length > 0 || separator != ' ') {
                starts[count++] = (size_t)(trim(cell, length) - line);
            }
            cell = stop + 1;
        }
    }
    records->count = count;
    while (count > 0 && !line[starts[count - 1]])
        count--;
    records->used = count;
    return quotes;
}

/* Most lines need only cutting, since any quotes just wrap whole cells, and libcsv would take longer over
 * them than all the rest of loading. False, with the record still empty, for any other line. */
static bool cut_simple_line(ql_records *records) {
    const char *from = records->next.at;
    size_t size = strcspn(from, "\r\n\"");
    bool quoted = from[size] == '"';
    if (quoted)
        size += strcspn(from + size, "\r\n");
    if (size >= QL_CELL_LIMIT || !ql_writer_reserve(&records->text, size + 9) ||
        ql_list_reserve(&records->starts, size + 1) != QL_OK)
        return false;
    char *line = memcpy(records->text.data, from, size);
    line[size] = records->separator;
    memset(line + size + 1, 0, 8);
    for (char *tab = line; records->separator == ' ' && (tab = strchr(tab, '\t'));)
        *tab = ' ';
    size_t quotes = quoted ? count_quotes(line, size) : 0;
    if (cut_cells(records, line, size + 1) != quotes) {
        records->count = records->used = 0;
        return false;
    }
    const char *end = from + size;
    records->next =
        (ql_place){end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n'), records->next.line + 1};
    return true;
}

static ql_status read_record(ql_records *records) {
    records->start = records->next;
    if (cut_simple_line(records))
        return QL_OK;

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
        records->count = records->used = records->text.size = records->starts.count = 0;
        if (records->next.at == records->end)
            return QL_OK;
        QL_TRY(read_record(records));
    } while (records->used == 0 && !(records->keep_empty && records->count > 0));
    return QL_OK;
}

void ql_records_free(ql_records *records) {
    csv_free(&records->parser);
    ql_writer_free(&records->text);
    ql_list_free(&records->starts);
}
