/* Columns of numbers are the best evidence: a header has words in them, and data has none. The search finds
 * the first row that is surely data and climbs from there, so a damaged row stays in the table and is
 * reported, and is never skipped as a title. */
#include "table/header.h"

#include "table/text.h"

#include <stdlib.h>

typedef struct {
    const ql_sample *sample;
    bool *numeric; /* for each column */
    size_t numeric_count;
    ql_matcher names;
} survey;

typedef struct {
    size_t numbers, words; /* in the numeric columns */
    size_t filled;         /* in any column */
} cell_counts;

static size_t marker_of(const ql_sample *sample, size_t row) {
    const char *first = ql_sample_cell(sample, row, 0);
    return sample->separator == ' ' && sample->rows[row].count == sample->width + 1 && *first &&
           strchr("#%:", first[strlen(first) - 1]);
}

static bool fits(const ql_sample *sample, size_t row) {
    return marker_of(sample, row) ||
           (sample->rows[row].count >= sample->least_width && sample->rows[row].used <= sample->width);
}

/* The run's second half is judged, since its first may hold titles and the header. */
static void find_numeric_columns(survey *table) {
    const ql_sample *sample = table->sample;
    for (size_t column = 0; column < sample->width; column++) {
        size_t numbers = 0, filled = 0;
        for (size_t row = (sample->run_start + sample->run_end) / 2; row < sample->run_end; row++) {
            const char *cell = ql_sample_cell(sample, row, column);
            double value;
            numbers += ql_sample_number(cell, &value);
            filled += !ql_sample_missing(sample, cell);
        }
        table->numeric[column] = numbers > 0 && 2 * numbers >= filled;
        table->numeric_count += table->numeric[column];
    }
}

static cell_counts count_cells(const survey *table, size_t row) {
    cell_counts found = {0};
    size_t marker = marker_of(table->sample, row);
    for (size_t column = 0; column < table->sample->width; column++) {
        const char *cell = ql_sample_cell(table->sample, row, column + marker);
        double value;
        found.filled += *cell != '\0';
        if (table->numeric[column] && !ql_sample_missing(table->sample, cell))
            ++*(ql_sample_number(cell, &value) ? &found.numbers : &found.words);
    }
    return found;
}

static bool mostly_filled(const survey *table, size_t row) {
    return 2 * count_cells(table, row).filled > table->sample->least_width;
}

static bool surely_data(const survey *table, size_t row) {
    cell_counts found = count_cells(table, row);
    bool ragged_prose =
        table->sample->separator == ' ' && table->sample->rows[row].count > table->sample->width + 1;
    return found.words == 0 && 2 * found.numbers > table->numeric_count && mostly_filled(table, row) &&
           !ragged_prose;
}

static ql_status holds_a_name(const survey *table, size_t row, bool *holds) {
    *holds = false;
    for (size_t column = 0; column < table->sample->rows[row].count && !*holds; column++) {
        const char *cell = ql_sample_cell(table->sample, row, column);
        double value;
        size_t name = QL_NONE;
        if (!ql_sample_number(cell, &value))
            QL_TRY(ql_matcher_find(&table->names, cell, &name));
        *holds = name != QL_NONE;
    }
    return QL_OK;
}

/* Whether the row's numbers rise in equal steps, as years, wavelengths or 0, 1, 2 do when they are names. */
static bool counts_up(const survey *table, size_t row) {
    size_t count = 0;
    double last = 0, step = 0, value;
    for (size_t column = 0; column < table->sample->width; column++) {
        if (!ql_sample_number(ql_sample_cell(table->sample, row, column), &value))
            continue;
        if (++count == 2)
            step = value - last;
        if (count >= 2 && (step <= 0 || value - last != step))
            return false;
        last = value;
    }
    return count >= 3;
}

static bool alone_counts_up(const survey *table, size_t top) {
    for (size_t row = top + 1; row < table->sample->row_count; row++)
        if (counts_up(table, row))
            return false;
    return table->sample->row_count > top + 4 && counts_up(table, top);
}

static bool recurs_below(const ql_sample *sample, size_t row, size_t column) {
    const char *cell = ql_sample_cell(sample, row, column);
    for (size_t below = row + 1; *cell && below < sample->row_count; below++)
        if (strcmp(cell, ql_sample_cell(sample, below, column)) == 0)
            return true;
    return false;
}

/* With no numbers to go by: labels come again further down, and names do not. */
static ql_header_claim judge_by_repeats(const ql_sample *sample, size_t top) {
    size_t repeats = 0, cells = 0;
    for (size_t column = 0; column < sample->least_width; column++) {
        if (recurs_below(sample, top, column))
            return QL_HEADER_ABSENT;
        for (size_t row = top + 1; row < sample->row_count; row++, cells++)
            repeats += recurs_below(sample, row, column);
    }
    return 3 * repeats > cells ? QL_HEADER_PRESENT : QL_HEADER_UNKNOWN;
}

static ql_header_claim judge(const survey *table, size_t top) {
    if (table->numeric_count == 0)
        return judge_by_repeats(table->sample, top);
    cell_counts found = count_cells(table, top);
    if (found.words > found.numbers)
        return QL_HEADER_PRESENT;
    return found.words > 0 || alone_counts_up(table, top) ? QL_HEADER_UNKNOWN : QL_HEADER_ABSENT;
}

static size_t first_sure_row(const survey *table) {
    const ql_sample *sample = table->sample;
    for (size_t row = 0; table->numeric_count > 0 && row < sample->run_end; row++)
        if (surely_data(table, row))
            return row;
    for (size_t row = 0; row < sample->run_end; row++)
        if (fits(sample, row) && mostly_filled(table, row))
            return row;
    return sample->run_start;
}

/* A spreadsheet pads a title to the table's width. */
static bool like_title(const survey *table, size_t row) {
    return count_cells(table, row).numbers == 0 && !mostly_filled(table, row) &&
           !ql_sample_missing(table->sample, ql_sample_cell(table->sample, row, 0));
}

static bool like_header(const survey *table, size_t row) {
    cell_counts found = count_cells(table, row);
    return found.words > found.numbers;
}

/* Moves up from the header's `row` over the rows that belong to the table, and stops on a header. */
static ql_status climb(const survey *table, ql_header *header, bool *named) {
    const ql_sample *sample = table->sample;
    QL_TRY(holds_a_name(table, header->row, named));
    for (size_t row = header->row; !*named && row-- > 0;) {
        cell_counts here = count_cells(table, header->row), above = count_cells(table, row);
        bool at_header = like_header(table, header->row);
        /* Names can stand above a row of words, but a row with gaps only groups them. */
        if (at_header && (!fits(sample, row) || above.filled < here.filled || !like_header(table, row)))
            break;
        /* A header with a name too few or too many is still the header. Words separated by spaces are prose.
         */
        if (!fits(sample, row) && (sample->separator == ' ' || !mostly_filled(table, row)))
            break;
        if (like_title(table, row))
            continue; /* or else a row with many gaps, if a header turns up above it */
        QL_TRY(holds_a_name(table, row, named));
        header->units = *named && here.words > 1 && here.numbers == 0 && row + 1 == header->row;
        header->row = row;
    }
    return QL_OK;
}

/* Whether the run's first column gives each row a name or a rising number. */
static bool names_rows(const ql_sample *sample) {
    size_t words = 0, rising = 0, rows = sample->run_end - sample->run_start;
    double last = -1, value;
    for (size_t row = sample->run_start; row < sample->run_end; row++) {
        const char *cell = ql_sample_cell(sample, row, 0);
        if (recurs_below(sample, row, 0))
            return false;
        bool number = ql_sample_number(cell, &value);
        words += !number || *sample->rows[row].start.at == '"';
        rising += number && value > last && !cell[strspn(cell, "0123456789")];
        last = number ? value : last;
    }
    /* An unquoted decimal comma adds a cell too. */
    return words == rows ||
           (rising == rows && (sample->separator != ',' || (rows >= 10 && sample->width > 2)));
}

static ql_status find_row_names(const survey *table, ql_header *header) {
    const ql_sample *sample = table->sample;
    if (!sample->hints.interpret || sample->run_start == 0 || header->row + 1 < sample->run_start)
        return QL_OK;
    size_t top = sample->run_start - 1;
    const ql_sample_row *row = &sample->rows[top];
    if (row->used + 1 != sample->least_width || row->count != row->used ||
        count_cells(table, top).numbers > 0 || like_header(table, sample->run_start) || !names_rows(sample))
        return QL_OK;
    bool named;
    QL_TRY(holds_a_name(table, top, &named));
    if (named || header->row == top || (*row->start.at == '"' && *sample->rows[top + 1].start.at == '"'))
        *header = (ql_header){.row = top, .present = true, .row_names = true};
    return QL_OK;
}

/* Rows with few numbers can end the climb below a header that names the columns. */
static ql_status find_named_above(const survey *table, ql_header *header, bool *named) {
    for (size_t row = header->row; !*named && row-- > 0;) {
        if (fits(table->sample, row) && mostly_filled(table, row))
            QL_TRY(holds_a_name(table, row, named));
        if (*named)
            *header = (ql_header){.row = row};
    }
    return QL_OK;
}

static ql_status decide(const survey *table, const char *origin, ql_header_claim claim, bool titles,
                        bool complete, ql_header *header) {
    *header = (ql_header){.row = titles ? first_sure_row(table) : 0};
    bool named;
    QL_TRY(climb(table, header, &named));
    if (complete)
        QL_TRY(find_named_above(table, header, &named));
    if (claim != QL_HEADER_ABSENT && (!named || header->row < table->sample->run_start))
        QL_TRY(find_row_names(table, header));
    if (header->row_names)
        return QL_OK;
    size_t top = header->row;
    if (claim == QL_HEADER_UNKNOWN)
        claim = named ? QL_HEADER_PRESENT : judge(table, top);
    if (claim == QL_HEADER_UNKNOWN && !complete)
        return ql_fail(QL_INVALID,
                       "%s:%zu: this row may be the columns' names or the first row of data; set header "
                       "(--header) to yes or no",
                       origin, table->sample->rows[top].start.line);
    header->present = claim == QL_HEADER_PRESENT;
    header->units &= header->present;
    header->marker = marker_of(table->sample, top);
    return QL_OK;
}

ql_status ql_header_find(const ql_sample *sample, const char *origin, ql_header_claim claim, bool titles,
                         ql_header_hints hints, ql_header *header) {
    survey table = {.sample = sample, .numeric = calloc(sample->width, sizeof(bool))};
    ql_status status = table.numeric ? ql_matcher_start(&table.names, hints.names) : ql_out_of_memory();
    if (status == QL_OK) {
        find_numeric_columns(&table);
        status = decide(&table, origin, claim, titles, hints.complete, header);
    }
    ql_matcher_free(&table.names);
    free(table.numeric);
    return status;
}
