/* Columns of words that stand for numbers: dates, and amounts with a unit. They are read as labels first, so
 * each distinct cell is parsed once, and the whole column has its say before any cell is given a value. */
#include "table/amount.h"
#include "table/cells.h"

#include <stdio.h>
#include <stdlib.h>

/* With this many different dates or amounts, a few other words are faults, and not a sign of labels. */
enum { MANY = 10 };

typedef struct {
    ql_table *table;
    ql_column *column;
    bool required;    /* a model says what the column holds */
    size_t *rows;     /* for each label */
    size_t filled;    /* their sum */
    double *values;   /* for each label */
    bool interpreted; /* the values are set */
} words;

static const char *word(const words *self, size_t label) {
    return ql_label(&self->column->labels, label);
}

static ql_status refuse(const words *self, size_t label, const char *fault, const char *advice) {
    size_t position = self->column->position,
           line = ql_table_line_of(self->table, position, word(self, label));
    return ql_fail(QL_INVALID, "%s:%zu: \"%s\" in %s %s; %s", self->table->origin, line,
                   ql_shown(word(self, label)), ql_table_title(self->table, position).text, fault, advice);
}

static ql_status refuse_stray(const words *self, size_t label, const char *fault) {
    return refuse(self, label, fault,
                  self->required ? "correct it, or write NA for a missing value"
                                 : "correct it, list it under missing (--missing), or list the column under "
                                   "categorical (--categorical)");
}

/* ---- Dates and times ---- */

typedef struct {
    size_t labels, rows;              /* that are dates in some order */
    size_t stray, doubtful;           /* the first label that is none, and that depends on the order */
    size_t misfit[QL_YEAR_FIRST + 1]; /* for each order, the first date that it cannot read */
    double least[QL_YEAR_FIRST + 1], most[QL_YEAR_FIRST + 1];
} date_survey;

static void survey_date(const words *self, size_t label, date_survey *found) {
    double days[QL_YEAR_FIRST + 1], first = NAN;
    bool fits[QL_YEAR_FIRST + 1];
    if (!ql_time_parse(word(self, label), QL_DATES_UNKNOWN, &first)) {
        first = NAN;
        for (int order = QL_DAY_FIRST; order <= QL_YEAR_FIRST; order++)
            if ((fits[order] = ql_time_parse(word(self, label), (ql_date_order)order, &days[order])) &&
                isnan(first))
                first = days[order];
        if (isnan(first)) {
            found->stray = found->stray == QL_NONE ? label : found->stray;
            return;
        }
        for (int order = QL_DAY_FIRST; order <= QL_YEAR_FIRST; order++) {
            if (!fits[order] && found->misfit[order] == QL_NONE)
                found->misfit[order] = label;
            if (!fits[order])
                continue;
            if (days[order] != first && found->doubtful == QL_NONE)
                found->doubtful = label;
            found->least[order] = fmin(found->least[order], days[order]);
            found->most[order] = fmax(found->most[order], days[order]);
        }
    }
    found->labels++;
    found->rows += self->rows[label];
}

static ql_status choose_order(const words *self, const date_survey *found, ql_date_order *order) {
    static const char advice[] = "set dates (--dates) to day-first, month-first or year-first";
    const size_t *misfit = found->misfit;
    *order = self->table->dates;
    if (*order)
        return misfit[*order] == QL_NONE
                   ? QL_OK
                   : refuse(self, misfit[*order], "is no date in the order that was given", advice);
    *order = self->column->order;
    if (*order && misfit[*order] == QL_NONE)
        return QL_OK;
    bool day = misfit[QL_DAY_FIRST] == QL_NONE, month = misfit[QL_MONTH_FIRST] == QL_NONE,
         year = misfit[QL_YEAR_FIRST] == QL_NONE;
    if (!day && !month && !year)
        return refuse(
            self,
            misfit[QL_DAY_FIRST] > misfit[QL_MONTH_FIRST] ? misfit[QL_DAY_FIRST] : misfit[QL_MONTH_FIRST],
            "has its day and month in another order than the dates above", "write them all in one way");
    *order = day ? QL_DAY_FIRST : month ? QL_MONTH_FIRST : QL_YEAR_FIRST;
    /* Most dates with a short year can be read backwards too, but then a month's days spread over decades. */
    if (found->most[QL_YEAR_FIRST] - found->least[QL_YEAR_FIRST] >
            found->most[*order] - found->least[*order] &&
        *order != QL_YEAR_FIRST)
        year = false;
    if (day && found->doubtful != QL_NONE &&
        word(self, found->doubtful)[strspn(word(self, found->doubtful), "0123456789")] == '.')
        month = false; /* nobody puts the month first between points */
    if (day + month + year == 1)
        return QL_OK;
    return found->doubtful == QL_NONE
               ? QL_OK
               : refuse(self, found->doubtful, "can be read as more than one date", advice);
}

static ql_status interpret_times(words *self) {
    size_t count = self->column->labels.count;
    date_survey found = {.stray = QL_NONE, .doubtful = QL_NONE};
    for (int order = 0; order <= QL_YEAR_FIRST; order++) {
        found.misfit[order] = QL_NONE;
        found.least[order] = INFINITY;
        found.most[order] = -INFINITY;
    }
    for (size_t label = 0; label < count; label++)
        survey_date(self, label, &found);
    size_t strays = count - found.labels;
    if (!self->required &&
        (count < 2 || (strays > 0 && (found.labels < MANY || 2 * found.rows <= self->filled ||
                                      strays > 3 + found.labels / 10))))
        return QL_OK;
    if (strays > 0)
        return refuse_stray(self, found.stray, "is not a date or a time, as the column's others are");
    ql_date_order order;
    QL_TRY(choose_order(self, &found, &order));
    for (size_t label = 0; label < count; label++)
        if (!ql_time_parse(word(self, label), order, &self->values[label]))
            return refuse_stray(self, label, "is not a date in the order of the column's others");
    /* An order is remembered only if the dates ruled another out, or it was given. */
    bool shown = self->table->dates || found.doubtful != QL_NONE ||
                 found.misfit[QL_DAY_FIRST] != found.misfit[QL_MONTH_FIRST];
    self->column->order = shown ? order : QL_DATES_UNKNOWN;
    self->column->time = self->interpreted = true;
    return QL_OK;
}

/* ---- Amounts ---- */

static const ql_notation with_point = {'.', ','}, with_comma = {',', '.'};

static bool split(const words *self, size_t label, ql_amount *amount) {
    double value;
    return ql_amount_split(word(self, label), amount) && ql_sample_number(amount->number, &value);
}

/* The first label that is no amount in the column's unit, or QL_NONE. */
static size_t first_misfit(const words *self, ql_unit unit) {
    ql_unit folded = ql_unit_fold(unit);
    for (size_t label = 0; label < self->column->labels.count; label++) {
        ql_amount amount;
        if (!split(self, label, &amount))
            return label;
        /* Beside 5% or 5k, a plain number could be on either scale. */
        bool plain =
            !*amount.unit.text && (strcmp(amount.number, "0") == 0 || (self->required && *unit.text != '%'));
        if (!plain && strcmp(ql_unit_fold(amount.unit).text, folded.text) != 0)
            return label;
    }
    return QL_NONE;
}

typedef struct {
    size_t labels, rows; /* that are amounts */
    size_t unit_count;   /* which may pass the room below */
    struct {
        ql_unit unit, folded;
        size_t rows;
    } units[4];
} amount_survey;

static amount_survey survey_amounts(const words *self) {
    amount_survey found = {0};
    for (size_t label = 0; label < self->column->labels.count; label++) {
        ql_amount amount;
        if (!split(self, label, &amount) || !*amount.unit.text)
            continue;
        found.labels++;
        found.rows += self->rows[label];
        ql_unit folded = ql_unit_fold(amount.unit);
        size_t i = 0, room = sizeof found.units / sizeof *found.units;
        while (i < room && found.units[i].rows > 0 && strcmp(found.units[i].folded.text, folded.text) != 0)
            i++;
        found.unit_count += i == room || found.units[i].rows == 0;
        if (i < room && found.units[i].rows == 0) {
            found.units[i].unit = amount.unit;
            found.units[i].folded = folded;
        }
        if (i < room)
            found.units[i].rows += self->rows[label];
    }
    return found;
}

static bool are_labels(const words *self, ql_unit unit) {
    size_t count = self->column->labels.count;
    bool word_like = (*unit.text | 0x20) >= 'a' && (*unit.text | 0x20) <= 'z';
    if (self->column->use == QL_USE_TARGET) /* "2 stars" */
        return count <= 2 || (word_like && count <= MANY && 2 * count <= self->filled);
    /* 2WD and 4WD, or 3G, 4G and 5G. */
    return self->column->use == QL_USE_INPUT && count < 6 && word_like && *unit.text <= 'Z' &&
           word(self, 0)[strspn(word(self, 0), "0123456789")] == *unit.text && *word(self, 0) <= '9';
}

/* The first label that the notation cannot read, or QL_NONE. With `doubtful`, the values are only compared.
 */
static size_t read_amounts(const words *self, ql_notation notation, size_t *doubtful) {
    for (size_t label = 0; label < self->column->labels.count; label++) {
        ql_amount amount;
        double value;
        if (!split(self, label, &amount) || !ql_number_parse(amount.number, notation, &value) ||
            fabs(value) > QL_LARGEST_VALUE)
            return label;
        if (!doubtful)
            self->values[label] = value;
        else if (*doubtful == QL_NONE && value != self->values[label])
            *doubtful = label;
    }
    return QL_NONE;
}

/* The table's plain numbers may not have shown its decimal mark. */
static ql_status give_values(words *self, ql_unit unit) {
    static const char advice[] = "set decimal (--decimal) to comma or point";
    ql_table *table = self->table;
    if (table->notation.grouping && read_amounts(self, table->notation, NULL) == QL_NONE)
        return QL_OK;
    size_t doubtful = QL_NONE, misfit = read_amounts(self, with_point, NULL);
    if (misfit != QL_NONE) {
        table->amounts_decimal = ',';
        return read_amounts(self, with_comma, NULL) == QL_NONE
                   ? QL_OK
                   : refuse(self, misfit,
                            "is too large, or has another decimal mark than the column's others",
                            "correct it");
    }
    bool english = (*unit.text == '$' || strcmp(unit.text, "£") == 0) && table->separator != ';';
    if (read_amounts(self, with_comma, &doubtful) != QL_NONE || (english && doubtful != QL_NONE))
        table->amounts_decimal = '.';
    else if (doubtful != QL_NONE &&
             (strchr(word(self, doubtful), ',') || table->separator == ';' || strcmp(unit.text, "€") == 0))
        return refuse(self, doubtful, "has a mark that may stand for decimals or thousands", advice);
    return QL_OK;
}

static ql_status interpret_amounts(words *self) {
    ql_unit unit = self->column->unit;
    bool in_doubt = false;
    if (!self->required) {
        amount_survey found = survey_amounts(self);
        size_t top = 0;
        for (size_t i = 1; i < sizeof found.units / sizeof *found.units; i++)
            top = found.units[i].rows > found.units[top].rows ? i : top;
        unit = found.units[top].unit;
        if (2 * found.rows <= self->filled || are_labels(self, unit))
            return QL_OK;
        in_doubt = found.labels < MANY || (found.unit_count > 4 && 2 * found.units[top].rows <= self->filled);
    }
    size_t misfit = first_misfit(self, unit);
    if (misfit != QL_NONE) {
        char fault[128];
        snprintf(fault, sizeof fault, "is not a number in the column's unit, \"%s\"", ql_shown(unit.text));
        return in_doubt ? QL_OK : refuse_stray(self, misfit, fault);
    }
    QL_TRY(give_values(self, unit));
    self->column->unit = unit;
    self->interpreted = true;
    return QL_OK;
}

static ql_status interpret(words *self, ql_frame *frame, size_t index) {
    ql_column *column = self->column;
    for (size_t row = 0; row < frame->rows; row++) {
        double value = ql_frame_row(frame, row)[index];
        if (!isnan(value)) {
            self->rows[(size_t)value]++;
            self->filled++;
        }
    }
    if (self->required ? column->kind == QL_CELLS_TIMES : column->use == QL_USE_INPUT)
        QL_TRY(interpret_times(self));
    if (!self->interpreted)
        QL_TRY(interpret_amounts(self));
    if (!self->interpreted)
        return QL_OK;
    for (size_t row = 0; row < frame->rows; row++) {
        double *value = &ql_frame_row(frame, row)[index];
        if (!isnan(*value))
            *value = self->values[(size_t)*value];
    }
    ql_labels_free(&column->labels);
    column->kind = QL_CELLS_NUMBERS;
    column->lossy = false;
    return QL_OK;
}

ql_status ql_frame_interpret(ql_frame *frame, size_t index, ql_table *table) {
    ql_column *column = &frame->columns[index];
    words self = {.table = table,
                  .column = column,
                  .required = column->kind >= QL_CELLS_TIMES,
                  .rows = calloc(column->labels.count + 1, sizeof(size_t)),
                  .values = calloc(column->labels.count + 1, sizeof(double))};
    ql_status status = self.rows && self.values ? interpret(&self, frame, index) : ql_out_of_memory();
    free(self.rows);
    free(self.values);
    return status;
}
