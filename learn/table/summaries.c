/* Rows that sum up other rows. They are found by their arithmetic, so they may be called anything. A name
 * such as "Subtotal" only lowers the proof that is needed, since "average" and "Max" are ordinary labels too.
 *
 * A row can equal a sum by chance, so summaries must also stand where people put them: at one end of the
 * table, or beside each group of rows with none left over. */
#include "table/cells.h"

#include <stdlib.h>
#include <strings.h>

enum {
    COLUMNS = 16,         /* of numbers that are judged */
    LONGEST_TAIL = 12,    /* rows of statistics at one end */
    LARGEST_GROUP = 50000 /* rows with one subtotal */
};

static bool is_summary_word(const char *word, size_t size) {
    static const char words[][12] = {
        "total",  "totals",  "subtotal", "subtotals", "sum",        "sums",    "overall", "all",
        "mean",   "average", "avg",      "median",    "min",        "minimum", "max",     "maximum",
        "std",    "stdev",   "sd",       "deviation", "variance",   "count",   "summe",   "gesamt",
        "totaal", "totale",  "somme",    "suma",      "mittelwert", "moyenne", "promedio"};
    for (size_t i = 0; size < sizeof *words && i < sizeof words / sizeof *words; i++)
        if (*words[i] == (*word | 0x20) && !words[i][size] && strncasecmp(word, words[i], size) == 0)
            return true;
    return false;
}

bool ql_row_is_called_summary(const ql_records *row) {
    for (size_t column = 0; column < 3 && column < row->used; column++) {
        const char *at = ql_records_cell(row, column), *word = at;
        do {
            if ((unsigned char)((*at | 0x20) - 'a') < 26)
                continue;
            if (at - word >= 2 && is_summary_word(word, (size_t)(at - word)))
                return true;
            word = at + 1;
        } while (*at++);
    }
    return false;
}

typedef struct {
    const ql_frame *frame;
    size_t columns[COLUMNS], width;
    bool upwards;         /* the rows are taken from the last, to find summaries that stand above */
    bool *named, *marked; /* for each row of the frame */
} search;

/* Of some rows. All zero is none. */
typedef struct {
    size_t rows;
    struct {
        double count, sum, least, most;
    } columns[COLUMNS];
} tally;

/* How one row compares with a tally. */
typedef struct {
    size_t filled, sums, means; /* of its columns */
    size_t clear_sums;          /* that small counts would not give by chance */
    bool outsized;              /* a sum is over twice any of its terms */
    double odds;                /* against meeting the means by chance */
} likeness;

static size_t row_at(const search *self, size_t step) {
    return self->upwards ? self->frame->rows - 1 - step : step;
}

static void add_row(const search *self, size_t row, tally *to) {
    const double *values = ql_frame_row(self->frame, row);
    to->rows++;
    for (size_t i = 0; i < self->width; i++) {
        double value = values[self->columns[i]];
        if (isnan(value))
            continue;
        bool first = to->columns[i].count++ == 0;
        to->columns[i].sum += value;
        to->columns[i].least = first || value < to->columns[i].least ? value : to->columns[i].least;
        to->columns[i].most = first || value > to->columns[i].most ? value : to->columns[i].most;
    }
}

/* The value of the last digit at which `value` is the mean rounded, or 0 if it is not. */
static double rounding_of(double mean, double value) {
    if (fabs(value - mean) > 0.501)
        return 0;
    double scale = 1;
    for (int places = 0; places < 7 && fabs(value * scale - rint(value * scale)) > 1e-4; places++)
        scale *= 10;
    return fabs(value - mean) * scale <= 0.501 ? 1 / scale : 0;
}

static likeness compare(const search *self, size_t row, const tally *with) {
    const double *values = ql_frame_row(self->frame, row);
    likeness found = {.odds = 1};
    for (size_t i = 0; i < self->width; i++) {
        double value = values[self->columns[i]], count = with->columns[i].count, sum = with->columns[i].sum;
        double least = with->columns[i].least, most = with->columns[i].most,
               largest = most > -least ? most : -least;
        /* A group's year or number may be repeated in its subtotal. */
        if (isnan(value) || count == 0 || (value == least && value == most && (count > 1 || value == 0)))
            continue;
        found.filled++;
        double rounding;
        if (value != 0 && fabs(value - sum) <= 0.002 * fabs(value)) { /* the terms may have been rounded */
            found.sums++;
            /* In a series that doubles, every value is nearly the sum of those before. */
            bool doubles = count >= 5 && fabs(value - sum) > 1e-12 * fabs(value) &&
                           fabs(fabs(sum) - 2 * largest) <= 0.01 * fabs(sum);
            found.clear_sums += !doubles && (fabs(value) > largest || value != floor(value));
            found.outsized |= !doubles && fabs(value) > 2 * largest;
        } else if (value != 0 && (rounding = rounding_of(sum / count, value)) > 0) {
            found.means++;
            found.odds *= (most - least) / rounding;
        }
    }
    return found;
}

static bool sums_up(const search *self, size_t row, const tally *rows, bool whole_table) {
    likeness found = compare(self, row, rows);
    if (2 * (found.sums + found.means) < found.filled)
        return false;
    if (self->named[row])
        return found.sums > 0 || found.odds >= 20;
    if (found.sums == 0) /* every column must agree, or it may be the centre point of an experiment */
        return whole_table && rows->rows >= 8 && found.means == found.filled && found.means >= 2 &&
               found.odds >= 1e5;
    return (rows->rows >= 5 && found.outsized) ||
           (rows->rows >= (whole_table ? 4 : 2) && found.clear_sums >= 2);
}

static bool has_numbers(const search *self, size_t row) {
    for (size_t i = 0; i < self->width; i++)
        if (!isnan(ql_frame_row(self->frame, row)[self->columns[i]]))
            return true;
    return false;
}

/* Marks the rows from `first` on, if each is a summary of `rows` or is called one, and some are proved. */
static bool mark_tail(const search *self, size_t first, const tally *rows, bool proved) {
    for (size_t step = first; step < self->frame->rows; step++) {
        size_t row = row_at(self, step);
        if (sums_up(self, row, rows, true))
            proved = true;
        else if (!self->named[row] && has_numbers(self, row))
            return false;
    }
    for (size_t step = first; proved && step < self->frame->rows; step++)
        self->marked[row_at(self, step)] = true;
    return proved;
}

/* Sorting can put a total anywhere. It is then its column's greatest value, and half of the column's sum. */
static bool find_misplaced_total(const search *self, const tally *all) {
    double most = all->columns[0].most;
    if (!(fabs(2 * most - all->columns[0].sum) <= 0.002 * most))
        return false;
    tally others = {0};
    size_t total = QL_NONE;
    for (size_t row = 0; row < self->frame->rows; row++) {
        if (total == QL_NONE && ql_frame_row(self->frame, row)[self->columns[0]] == most)
            total = row;
        else
            add_row(self, row, &others);
    }
    if (total == QL_NONE || others.rows < 5)
        return false;
    likeness found = compare(self, total, &others);
    return self->marked[total] = found.outsized && 2 * found.sums > found.filled;
}

static bool find_totals(const search *self) {
    tally all = {0};
    for (size_t step = 0; step < self->frame->rows; step++) {
        if (step >= 2 && step + LONGEST_TAIL >= self->frame->rows && mark_tail(self, step, &all, false))
            return true;
        add_row(self, row_at(self, step), &all);
    }
    return self->upwards && find_misplaced_total(self, &all);
}

static bool find_subtotals(const search *self) {
    tally group = {0}, last_group = {0}, section = {0}, all = {0}, summed = {0};
    size_t groups = 0, clear = 0, certain = 0, misnamed = 0, rest = 0, misnamed_above = 0;
    for (size_t step = 0; step < self->frame->rows && group.rows < LARGEST_GROUP; step++) {
        size_t row = row_at(self, step);
        bool *marked = &self->marked[row], follows_summary = groups > 0 && group.rows == 0;
        if (follows_summary && sums_up(self, row, &section, false)) {
            *marked = true;
            section = (tally){0};
        } else if (follows_summary) {
            *marked = sums_up(self, row, &all, true) ||
                      (self->named[row] && sums_up(self, row, &last_group, false));
        } else if ((*marked = sums_up(self, row, &group, false))) {
            groups++;
            likeness found = compare(self, row, &group);
            clear += found.clear_sums > 0;
            certain += self->named[row] && found.outsized && found.sums == found.filled;
            last_group = group;
            summed = all;
            group = (tally){0};
        }
        if (*marked) {
            rest = step + 1;
            misnamed_above = misnamed;
        } else if (has_numbers(self, row)) {
            misnamed += self->named[row];
            add_row(self, row, &group);
            add_row(self, row, &section);
            add_row(self, row, &all);
        }
    }
    /* Among many rows that are called "average", some will be the mean of those above. */
    if (groups >= 2 && (clear == groups || 4 * misnamed_above <= groups) &&
        mark_tail(self, rest, &summed, true))
        return true;
    if (groups > 0 && certain == groups) { /* with both a name and a proof, they may stand anywhere */
        mark_tail(self, rest, &summed, true);
        return true;
    }
    memset(self->marked, 0, self->frame->rows * sizeof *self->marked);
    return false;
}

static bool find(search *self) {
    for (int attempt = 0; attempt < 4; attempt++) {
        self->upwards = attempt % 2;
        if (attempt < 2 ? find_subtotals(self) : find_totals(self))
            return true;
    }
    return false;
}

ql_status ql_frame_find_summaries(const ql_frame *frame, ql_table *table) {
    search self = {.frame = frame};
    for (size_t i = frame->width; i-- > 0 && self.width < COLUMNS;) /* the targets come last */
        if (frame->columns[i].kind == QL_CELLS_NUMBERS && !frame->columns[i].time &&
            frame->columns[i].position != QL_NONE)
            self.columns[self.width++] = i;
    if (self.width == 0 || frame->rows < 3)
        return QL_OK;
    if (!(self.named = calloc(2 * frame->rows, sizeof(bool))))
        return ql_out_of_memory();
    self.marked = self.named + frame->rows;
    for (size_t i = 0; i < frame->called_summary.count; i++)
        self.named[frame->called_summary.items[i]] = true;
    ql_status status = QL_OK;
    for (size_t row = find(&self) ? 0 : frame->rows; status == QL_OK && row < frame->rows; row++)
        if (self.marked[row])
            status = ql_list_append(&table->summaries, row);
    free(self.named);
    return status;
}
