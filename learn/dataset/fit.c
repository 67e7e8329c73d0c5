/* What the training rows say of each column. Held-out rows have no say, except in which classes there are. */
#include "dataset/loading.h"

#include <math.h>
#include <stdlib.h>

enum { CATEGORY_LIMIT = 256, FEWEST_FOR_ID = 20, ID_SAMPLE = 1000 };

#define TITLE(loading, field)                                                                                \
    (ql_table_title(&(loading)->table, (loading)->schema->fields[field].position).text)

typedef struct {
    size_t count;
    double first, sum, squares; /* the sums are of distances, which keeps the digits of values far from 0 */
    double widest;              /* of the distances from the first */
} moments;

/* Keeps the squares of tiny distances from underflowing. A power of two changes no digit. */
static double magnifier(const moments *sums) {
    return sums->widest < 1e-100 ? 0x1p600 : 1;
}

/* Row by row, as the frame lies in memory. */
static void sum_moments(const ql_loading *loading, moments *restrict sums) {
    const ql_frame *frame = loading->frame;
    for (size_t row = 0; row < frame->rows; row++) {
        const double *values = ql_frame_row(frame, row);
        for (size_t i = 0; !loading->held_out[row] && i < frame->width; i++) {
            if (isnan(values[i]))
                continue;
            if (sums[i].count++ == 0)
                sums[i].first = values[i];
            sums[i].sum += values[i] - sums[i].first;
            double distance = fabs(values[i] - sums[i].first);
            sums[i].widest = distance > sums[i].widest ? distance : sums[i].widest;
        }
    }
    ql_schema_field *fields = loading->schema->fields;
    for (size_t i = 0; i < frame->width; i++)
        fields[i].mean = sums[i].count ? sums[i].first + sums[i].sum / (double)sums[i].count : 0;
    for (size_t row = 0; row < frame->rows; row++) {
        const double *values = ql_frame_row(frame, row);
        for (size_t i = 0; !loading->held_out[row] && i < frame->width; i++) {
            double distance = (values[i] - fields[i].mean) * magnifier(&sums[i]);
            if (!isnan(distance))
                sums[i].squares += distance * distance;
        }
    }
    for (size_t i = 0; i < frame->width; i++) {
        double scale =
            sums[i].widest > 0 ? sqrt(sums[i].squares / (double)sums[i].count) / magnifier(&sums[i]) : 0;
        fields[i].scale = scale > 0 ? scale : 1;
    }
}

static int compare_doubles(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Judged by the first rows. */
static bool numbers_each_row(const ql_frame *frame, size_t column) {
    double values[ID_SAMPLE], least = INFINITY, most = -INFINITY;
    size_t count = frame->rows < ID_SAMPLE ? frame->rows : ID_SAMPLE;
    for (size_t row = 0; row < count; row++) {
        values[row] = ql_frame_row(frame, row)[column];
        if (values[row] != floor(values[row]) || (row > 0 && values[row] == values[row / 2]))
            return false;
        least = values[row] < least ? values[row] : least;
        most = values[row] > most ? values[row] : most;
    }
    if (most - least + 1 < (double)count) /* counts and pixels, which need no sorting to show a repeat */
        return false;
    qsort(values, count, sizeof *values, compare_doubles);
    for (size_t i = 1; i < count; i++)
        if (values[i] == values[i - 1])
            return false;
    return count >= FEWEST_FOR_ID;
}

typedef struct {
    const char *label;
    double number; /* that it spells; infinite for a word */
    size_t rows;
} tally;

static int compare_labels(const void *left, const void *right) {
    const tally *a = left, *b = right;
    if (!*a->label != !*b->label) /* the missing label comes last */
        return *a->label ? -1 : 1;
    int by_number = compare_doubles(&a->number, &b->number);
    return by_number ? by_number : strcmp(a->label, b->label);
}

static int compare_commonness(const void *left, const void *right) {
    const tally *a = left, *b = right;
    return a->rows != b->rows ? (a->rows < b->rows) - (a->rows > b->rows) : compare_labels(left, right);
}

/* Fills `tallies` with the labels that occur, and counts them. */
static size_t count_labels(const ql_loading *loading, size_t field, tally *tallies) {
    const ql_frame *frame = loading->frame;
    const ql_labels *labels = &frame->columns[field].labels;
    for (size_t row = 0; row < frame->rows; row++) {
        double value = ql_frame_row(frame, row)[field];
        if (!isnan(value) && (!loading->held_out[row] || field >= loading->schema->input_fields))
            tallies[(size_t)value].rows++;
    }
    size_t count = 0;
    for (size_t i = 0; i < labels->count; i++) {
        tally found = {ql_label(labels, i), 0, tallies[i].rows};
        if (!ql_number_parse(found.label, QL_PLAIN_NOTATION, &found.number))
            found.number = INFINITY;
        if (found.rows > 0)
            tallies[count++] = found;
    }
    return count;
}

static ql_status note_near_twins(ql_loading *loading, size_t field) {
    const ql_labels *labels = &loading->schema->fields[field].labels;
    ql_matcher matcher;
    ql_status status = ql_matcher_start(&matcher, labels);
    if (status == QL_OK && matcher.alike[0] != QL_NONE && *ql_label(labels, matcher.alike[1]))
        ql_put_format(&loading->notes, "note: %s holds both \"%s\" and \"%s\", which are kept apart\n",
                      TITLE(loading, field), ql_shown(ql_label(labels, matcher.alike[0])),
                      ql_shown(ql_label(labels, matcher.alike[1])));
    ql_matcher_free(&matcher);
    return status;
}

/* Sorted, so that the model does not depend on which row came first. */
static ql_status take_labels(ql_loading *loading, size_t index, tally *tallies, size_t count, size_t rows) {
    ql_schema_field *field = &loading->schema->fields[index];
    qsort(tallies, count, sizeof *tallies, compare_labels);
    field->codes = loading->frame->columns[index].kind == QL_CELLS_CODES;
    if (field->type == QL_SCHEMA_FIELD_CATEGORY && !(field->shares = calloc(count, sizeof *field->shares)))
        return ql_out_of_memory();
    for (size_t i = 0; i < count; i++) {
        if (ql_labels_add(&field->labels, tallies[i].label) == QL_NONE)
            return ql_out_of_memory();
        if (field->shares)
            field->shares[i] = (double)tallies[i].rows / (double)rows;
    }
    return note_near_twins(loading, index);
}

/* How many training rows get the missing label, beside the `filled` ones. */
static size_t gaps_with_label(const ql_loading *loading, size_t index, size_t filled) {
    const ql_column *column = &loading->frame->columns[index];
    if (!loading->schema->interpreted || !column->gaps || column->kind == QL_CELLS_NUMBERS ||
        index >= loading->schema->input_fields || filled == 0)
        return 0;
    size_t rows = 0;
    for (size_t row = 0; row < loading->frame->rows; row++)
        rows += !loading->held_out[row];
    return rows - filled;
}

static ql_status fit_category(ql_loading *loading, size_t index, tally *tallies, size_t count, size_t rows) {
    ql_schema_field *field = &loading->schema->fields[index];
    const ql_column_role *role = &loading->roles[field->position];
    const ql_column *column = &loading->frame->columns[index];
    if (count >= FEWEST_FOR_ID && 2 * count > rows && !role->categorical) {
        field->type = QL_SCHEMA_FIELD_UNUSED;
        ql_put_format(&loading->notes,
                      "note: %s has %zu labels in %zu rows, such as \"%s\"; it looks like an id and is left "
                      "out, unless listed under categorical (--categorical)\n",
                      TITLE(loading, index), count, rows, ql_shown(tallies[0].label));
        return QL_OK;
    }
    if (column->numbers > 0 && column->words > 0)
        ql_put_format(&loading->notes, "note: %s holds %zu words and %zu number%s; all are taken as labels\n",
                      TITLE(loading, index), column->words, column->numbers, ql_plural(column->numbers));
    size_t gaps = gaps_with_label(loading, index, rows);
    if (gaps > 0)
        tallies[count++] = (tally){.label = QL_MISSING_LABEL, .number = INFINITY, .rows = gaps};
    if (count > CATEGORY_LIMIT) {
        ql_put_format(&loading->notes, "note: %s has %zu labels; the %d commonest are used\n",
                      TITLE(loading, index), count, CATEGORY_LIMIT);
        qsort(tallies, count, sizeof *tallies, compare_commonness);
        count = CATEGORY_LIMIT;
    }
    field->type = QL_SCHEMA_FIELD_CATEGORY;
    return take_labels(loading, index, tallies, count, rows + gaps);
}

static ql_status fit_labels(ql_loading *loading, size_t index, size_t rows) {
    tally *tallies = calloc(loading->frame->columns[index].labels.count + 1, sizeof *tallies);
    if (!tallies)
        return ql_out_of_memory();
    size_t count = count_labels(loading, index, tallies);
    ql_status status;
    if (count == 0 || (count == 1 && gaps_with_label(loading, index, rows) == 0))
        status = ql_fail(QL_INVALID, "%s: %s has one class in the rows that have every target",
                         loading->table.origin, TITLE(loading, index));
    else if (index < loading->schema->input_fields)
        status = fit_category(loading, index, tallies, count, rows);
    else
        status = take_labels(loading, index, tallies, count, rows);
    free(tallies);
    return status;
}

static void leave_out_constants(ql_loading *loading, const moments *sums) {
    size_t count = 0;
    for (size_t i = 0; i < loading->schema->input_fields; i++) {
        if (sums[i].widest > 0 || gaps_with_label(loading, i, sums[i].count) > 0)
            continue;
        loading->schema->fields[i].type = QL_SCHEMA_FIELD_UNUSED;
        if (count++ < 6)
            ql_put_format(&loading->notes, "%s %s",
                          count > 1 ? "," : "note: left out as empty or constant in the training rows:",
                          TITLE(loading, i));
    }
    if (count > 6)
        ql_put_format(&loading->notes, " and %zu more", count - 6);
    ql_put_format(&loading->notes, "%s", count > 0 ? "\n" : "");
}

ql_status ql_fit_fields(ql_loading *loading) {
    const ql_schema *schema = loading->schema;
    moments *sums = calloc(schema->field_count, sizeof *sums);
    if (!sums)
        return ql_out_of_memory();
    sum_moments(loading, sums);
    leave_out_constants(loading, sums);
    ql_status status = QL_OK;
    for (size_t i = 0; status == QL_OK && i < schema->field_count; i++) {
        const ql_schema_field *field = &schema->fields[i];
        if (field->type == QL_SCHEMA_FIELD_UNUSED || field->labels.count > 0) /* classes that were given */
            continue;
        if (loading->frame->columns[i].kind != QL_CELLS_NUMBERS)
            status = fit_labels(loading, i, sums[i].count);
        else if (loading->frame->columns[i].time)
            status = ql_fit_cycles(loading, i);
        else if (i < schema->input_fields && !loading->roles[field->position].input &&
                 !loading->roles[field->position].numeric && numbers_each_row(loading->frame, i))
            ql_put_format(&loading->notes,
                          "note: %s has a different whole number in each row; if it is an id, list it under "
                          "ignore (--ignore)\n",
                          TITLE(loading, i));
    }
    free(sums);
    if (status == QL_OK && ql_schema_input_units(schema) == 0)
        return ql_fail(QL_INVALID,
                       "%s: every input is empty, constant or an id in the training rows, so there is "
                       "nothing to learn from",
                       loading->table.origin);
    return status;
}
