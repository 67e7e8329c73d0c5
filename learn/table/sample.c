#include "table/sample.h"

#include "table/amount.h"
#include "table/text.h"
#include "table/times.h"

#include <stdlib.h>

enum { SAMPLE_BYTES = 1 << 19, FEWEST_ROWS = 8 };

static const ql_notation with_point = {'.', ','}, with_comma = {',', '.'};

bool ql_sample_number(const char *cell, double *value) {
    return ql_number_parse(cell, with_point, value) || ql_number_parse(cell, with_comma, value);
}

static bool is_listed(const ql_sample *sample, const char *cell) {
    return sample->hints.missing && ql_labels_find(sample->hints.missing, cell) != QL_NONE;
}

bool ql_sample_missing(const ql_sample *sample, const char *cell) {
    double value;
    return ql_number_missing(cell) || (is_listed(sample, cell) && !ql_sample_number(cell, &value));
}

const char *ql_sample_cell(const ql_sample *sample, size_t row, size_t column) {
    if (column >= sample->rows[row].count)
        return "";
    return ql_writer_text(&sample->text) + sample->starts.items[sample->rows[row].first + column];
}

void ql_sample_free(ql_sample *sample) {
    if (!sample)
        return;
    ql_writer_free(&sample->text);
    ql_list_free(&sample->starts);
    free(sample);
}

static ql_status add_row(ql_sample *sample, const ql_records *records) {
    sample->rows[sample->row_count++] =
        (ql_sample_row){records->start, records->next, records->count, records->used, sample->starts.count};
    for (size_t column = 0; column < records->count; column++) {
        QL_TRY(ql_list_append(&sample->starts, sample->text.size));
        ql_put_word(&sample->text, ql_records_cell(records, column));
    }
    return ql_writer_status(&sample->text);
}

/* Of equal runs the last is taken, since titles come first. Rows of one cell count only if all are such. */
static void find_run(ql_sample *sample) {
    sample->run_end = sample->row_count;
    sample->width = 1;
    for (size_t start = 0, end = 0, longest = 0; start < sample->row_count; start = end) {
        size_t width = sample->rows[start].count;
        while (end < sample->row_count && sample->rows[end].count == width)
            end++;
        if (width > 1 && end - start >= longest) {
            longest = end - start;
            sample->run_start = start;
            sample->run_end = end;
            sample->width = width;
        }
    }
    for (size_t row = sample->run_start; row < sample->run_end; row++)
        if (sample->rows[row].used > sample->least_width)
            sample->least_width = sample->rows[row].used;
}

/* A fault in the text ends the sample, and gives QL_INVALID beside it. */
static ql_status cut(const char *origin, ql_place from, const char *end, char separator, ql_cell_hints hints,
                     ql_sample **result) {
    ql_sample *sample = *result = calloc(1, sizeof *sample);
    if (!sample)
        return ql_out_of_memory();
    sample->separator = separator;
    sample->hints = hints;
    ql_records records;
    ql_records_start(&records, origin, from, end, separator);
    ql_status status = QL_OK;
    while (status == QL_OK && sample->row_count < QL_SAMPLE_ROWS &&
           (sample->text.size < SAMPLE_BYTES || sample->row_count < FEWEST_ROWS) &&
           (status = ql_records_next(&records)) == QL_OK && records.count > 0)
        status = add_row(sample, &records);
    ql_records_free(&records);
    find_run(sample);
    return status;
}

typedef struct {
    size_t rows;    /* that have the table's width; 0 if this is no table */
    double numbers; /* the share of their filled cells that are numbers */
} merit;

/* Such a cell is whole, though it may hold spaces. */
static bool is_date_or_amount(const char *cell) {
    double value;
    ql_amount amount;
    return ql_time_parse(cell, QL_DAY_FIRST, &value) || ql_time_parse(cell, QL_MONTH_FIRST, &value) ||
           (ql_amount_split(cell, &amount) && ql_sample_number(amount.number, &value) &&
            !strpbrk(amount.unit.text, ",;|\t"));
}

static merit judge(const ql_sample *sample) {
    size_t rows = 0, filled = 0, numbers = 0;
    for (size_t row = sample->run_start; row < sample->row_count; row++) {
        if (sample->rows[row].count != sample->width || sample->width == 1)
            continue;
        /* The run's first row is likely a header, and would favour the separator that makes more cells. */
        if (rows++ == 0 && row + 1 < sample->row_count)
            continue;
        for (size_t column = 0; column < sample->width; column++) {
            const char *cell = ql_sample_cell(sample, row, column);
            double value;
            filled += !ql_sample_missing(sample, cell);
            numbers += ql_sample_number(cell, &value) || (sample->hints.interpret && is_date_or_amount(cell));
        }
    }
    if (2 * rows < sample->row_count - sample->run_start)
        return (merit){0};
    return (merit){rows, filled ? (double)numbers / (double)filled : 0};
}

static bool beats(merit challenger, char separator, merit holder) {
    if (challenger.rows == 0 || holder.rows == 0)
        return challenger.rows > 0;
    /* Spaces also stand inside cells, so they are chosen only if they make a better table. */
    if (separator == ' ' && holder.numbers > 0 && challenger.numbers < 1 && challenger.rows <= holder.rows)
        return false;
    /* A cut at decimal commas makes numbers too, but leaves the header whole. */
    if (separator == ',' && holder.numbers > 0 && challenger.rows < holder.rows)
        return false;
    if (challenger.rows > 2 * holder.rows || holder.rows > 2 * challenger.rows)
        return challenger.rows > holder.rows && (separator != ' ' || challenger.numbers > 0);
    return challenger.numbers > holder.numbers;
}

/* Ties go to the separator that is least often part of a cell. */
static ql_status choose_separator(const char *origin, ql_place from, const char *end, ql_cell_hints hints,
                                  char *separator) {
    merit best = {0};
    *separator = ',';
    for (const char *candidate = "\t;|, "; *candidate; candidate++) {
        ql_sample *sample;
        ql_status status = cut(origin, from, end, *candidate, hints, &sample);
        merit found = status == QL_NO_MEMORY ? (merit){0} : judge(sample);
        ql_sample_free(sample);
        if (status == QL_NO_MEMORY)
            return status;
        if (beats(found, *candidate, best)) {
            best = found;
            *separator = *candidate;
        }
    }
    return QL_OK;
}

ql_status ql_sample_take(const char *origin, ql_place from, const char *end, char separator,
                         ql_cell_hints hints, ql_sample **sample) {
    *sample = NULL;
    if (!separator)
        QL_TRY(choose_separator(origin, from, end, hints, &separator));
    return cut(origin, from, end, separator, hints, sample);
}

/* Whether 1.918 stands in one column with 908, as thousands would. */
static bool has_hundreds(const ql_sample *sample, size_t first_row, size_t column) {
    for (size_t row = first_row; row < sample->row_count; row++) {
        const char *cell = ql_sample_cell(sample, row, column);
        if (strspn(cell, "0123456789") == 3 && !cell[3] && !is_listed(sample, cell))
            return true;
    }
    return false;
}

/* The first number whose `mark` can be read both ways and gives cause for doubt, or NULL. */
static const char *find_doubtful(const ql_sample *sample, size_t first_row, char mark, bool any,
                                 size_t *line) {
    for (size_t column = 0; column < sample->width; column++) {
        for (size_t row = first_row; row < sample->row_count; row++) {
            const char *cell = ql_sample_cell(sample, row, column);
            double value;
            if (!strchr(cell, mark) || is_listed(sample, cell) || !ql_sample_number(cell, &value))
                continue;
            *line = sample->rows[row].start.line;
            if (any || has_hundreds(sample, first_row, column))
                return cell;
            break;
        }
    }
    return NULL;
}

/* No number shows the mark. A model's serves, unless the separator suggests that the file comes from
 * elsewhere.
 */
static ql_status settle_doubt(const ql_sample *sample, const char *origin, size_t first_row,
                              ql_notation *notation) {
    char known = sample->hints.decimal;
    *notation = known == ',' ? with_comma : with_point;
    if (known && (sample->width == 1 || sample->separator != (known == ',' ? ',' : ';')))
        return QL_OK;
    size_t line = 0;
    const char *comma = find_doubtful(sample, first_row, ',', true, &line), *point = NULL;
    if (comma && known == ',')
        return QL_OK;
    if (!comma && sample->hints.interpret && known != '.')
        point = find_doubtful(sample, first_row, '.', known || sample->separator == ';', &line);
    *notation = QL_PLAIN_NOTATION;
    if (!comma && !point)
        return QL_OK;
    return ql_fail(
        QL_INVALID,
        "%s:%zu: the %s in \"%s\" may mark decimals or thousands; set decimal (--decimal) to comma or point",
        origin, line, comma ? "comma" : "point", ql_shown(comma ? comma : point));
}

ql_status ql_sample_notation(const ql_sample *sample, const char *origin, size_t first_row,
                             ql_notation *notation) {
    size_t points = 0, commas = 0;
    bool listed_point = false, listed_comma = false;
    for (size_t row = first_row; row < sample->row_count; row++) {
        for (size_t column = 0; column < sample->rows[row].count; column++) {
            const char *cell = ql_sample_cell(sample, row, column);
            double value;
            bool point = ql_number_parse(cell, with_point, &value);
            bool comma = ql_number_parse(cell, with_comma, &value);
            if (is_listed(sample, cell)) {
                listed_point |= point && !comma;
                listed_comma |= comma && !point;
                continue;
            }
            points += point && !comma;
            commas += comma && !point;
        }
    }
    /* A code such as -99.9 may keep its own mark, so it counts only where no value shows one. */
    if (points == 0 && commas == 0) {
        points = listed_point;
        commas = listed_comma;
    }
    if (points == 0 && commas == 0)
        return settle_doubt(sample, origin, first_row, notation);
    *notation = commas > points ? with_comma : with_point;
    return QL_OK;
}
