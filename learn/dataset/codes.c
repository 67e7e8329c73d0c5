/* Whole numbers that measure nothing: a row's index, a code for a label, or a date such as 20240131. */
#include "dataset/loading.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { SAMPLE = 4000, MOST_LEVELS = 100, MOST_MEASURES = 128, FEWEST_ROWS = 5 };

/* A column's values in rows that are spread evenly over the table. */
typedef struct {
    size_t stride, count;
    double levels[SAMPLE]; /* the different ones, rising */
    size_t level_count;
} sample;

/* The place of the first level that is not below the value. */
static size_t level_of(const sample *taken, double value) {
    size_t low = 0;
    for (size_t high = taken->level_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (taken->levels[middle] < value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* False unless the column holds plain whole numbers. */
static bool take_sample(const ql_frame *frame, size_t index, sample *taken) {
    const ql_column *column = &frame->columns[index];
    if (column->kind != QL_CELLS_NUMBERS || column->time || *column->unit.text)
        return false;
    taken->stride = frame->rows / SAMPLE + 1;
    taken->count = taken->level_count = 0;
    for (size_t row = 0; row < frame->rows; row += taken->stride) {
        double value = ql_frame_row(frame, row)[index];
        if (isnan(value))
            continue;
        if (value != floor(value))
            return false;
        taken->count++;
        size_t at = level_of(taken, value);
        if (at < taken->level_count && taken->levels[at] == value)
            continue;
        memmove(taken->levels + at + 1, taken->levels + at, (taken->level_count++ - at) * sizeof value);
        taken->levels[at] = value;
    }
    return taken->count > 0;
}

/* `words` has a space before and after each. */
static bool is_among(const char *word, const char *words) {
    char padded[32];
    return snprintf(padded, sizeof padded, " %s ", word) < (int)sizeof padded && strcasestr(words, padded);
}

/* Of "zip_code", "Zip Code" or "zipCode". */
static const char *last_word(const char *name) {
    const char *word = name;
    for (const char *at = name; *at; at++)
        if (strchr(" _-.", *at) || (islower((unsigned char)*at) && isupper((unsigned char)at[1])))
            word = at + 1;
    return word;
}

static const char *name_of(const ql_loading *loading, size_t field) {
    return loading->table.has_header ? ql_label(&loading->schema->names, field) : "";
}

static bool is_named_as_index(const char *name) {
    char bare[24] = "";
    for (size_t size = 0; *name && size + 1 < sizeof bare; name++)
        if (isalpha((unsigned char)*name) || *name & 0x80)
            bare[size++] = *name;
    return is_among(
        bare, " index idx id row rowid rowno rownum rownumber rowname rownames rowindex no nr num number "
              "sno slno srno serial serialno serialnumber seq obs observation case caseno record recordno "
              "entry unnamed ");
}

static bool counts_rows(const ql_frame *frame, size_t index) {
    size_t steps = 0, rows = frame->rows < SAMPLE ? frame->rows : SAMPLE;
    for (size_t row = 1; row < rows; row++)
        steps += ql_frame_row(frame, row)[index] == ql_frame_row(frame, row - 1)[index] + 1;
    double first = ql_frame_row(frame, 0)[index];
    return (first == 0 || first == 1) && 10 * steps >= 9 * (rows - 1);
}

/* Whether some target clearly rises or falls with the column: by four standard errors of the correlation. */
static bool has_trend(const ql_loading *loading, size_t field, const sample *taken) {
    const ql_frame *frame = loading->frame;
    for (size_t target = loading->schema->input_fields; target < frame->width; target++) {
        double rows = 0, mean_x = 0, mean_y = 0, xx = 0, yy = 0, xy = 0;
        for (size_t row = 0; row < frame->rows; row += taken->stride) {
            double x = ql_frame_row(frame, row)[field], y = ql_frame_row(frame, row)[target];
            if (isnan(x) || isnan(y))
                continue;
            double dx = x - mean_x, dy = y - mean_y;
            mean_x += dx / ++rows;
            mean_y += dy / rows;
            xx += dx * (x - mean_x);
            yy += dy * (y - mean_y);
            xy += dx * (y - mean_y);
        }
        if (xx > 0 && yy > 0 && xy / xx * xy / yy * (rows + 14) > 16)
            return true;
    }
    return false;
}

static bool only_rises(const ql_frame *frame, size_t index) {
    for (size_t row = 1; row < frame->rows; row++)
        if (ql_frame_row(frame, row)[index] < ql_frame_row(frame, row - 1)[index])
            return false;
    return true;
}

/* Whether the values bear out a name such as "No" or "pipe_ID", which a quantity may have too. */
static bool has_values_of_index(const ql_loading *loading, size_t field, const sample *taken) {
    const char *name = name_of(loading, field);
    return strcmp(name, "column 1") == 0 || counts_rows(loading->frame, field) ||
           taken->levels[taken->level_count - 1] - taken->levels[0] < 2 * (double)loading->frame->rows ||
           (strcasecmp(last_word(name), "id") == 0 && !has_trend(loading, field, taken));
}

/* A column such as "year" or "x" counts up too, so an index needs its name. */
static bool may_be_index(const ql_loading *loading, size_t field, const sample *taken) {
    const ql_table *table = &loading->table;
    const char *name = name_of(loading, field);
    bool first = loading->schema->fields[field].position == 0, distinct = taken->level_count == taken->count;
    if (taken->count < FEWEST_ROWS || loading->schema->input_fields == 1)
        return false;
    if (!table->has_header)
        return first && taken->count >= 20 && distinct && counts_rows(loading->frame, field);
    if (first && strcmp(name, "column 1") == 0) {
        bool years = taken->levels[0] >= 1800 && taken->levels[taken->level_count - 1] <= 2100;
        return (distinct && !years) || counts_rows(loading->frame, field);
    }
    if (is_named_as_index(name) || strcmp(name, "#") == 0 || strcmp(name, "...1") == 0 ||
        strcmp(name, "level_0") == 0)
        return distinct || counts_rows(loading->frame, field);
    return distinct && strcasecmp(last_word(name), "id") == 0;
}

static bool read_packed_date(double value, double *days) {
    char text[16];
    if (!(value >= 190001 && value <= 210012) && !(value >= 19000101 && value <= 21001231))
        return false;
    snprintf(text, sizeof text, "%.0f", value);
    return ql_time_parse(text, QL_DATES_UNKNOWN, days);
}

static bool take_packed_dates(ql_frame *frame, size_t index, const sample *taken) {
    double days;
    for (size_t row = 0; row < frame->rows; row++) {
        double value = ql_frame_row(frame, row)[index];
        if (taken->level_count < FEWEST_ROWS ||
            (!isnan(value) && (value != floor(value) || !read_packed_date(value, &days))))
            return false;
    }
    for (size_t row = 0; row < frame->rows; row++)
        if (read_packed_date(ql_frame_row(frame, row)[index], &days))
            ql_frame_row(frame, row)[index] = days;
    return frame->columns[index].time = true;
}

/* Sums of squared distances between the means that other columns have at each level, in their own variances.
 */
typedef struct {
    double neighbours; /* the mean over levels that are next to each other */
    double pairs;      /* the mean over all pairs of levels */
    double noise;      /* what chance alone would give `neighbours` */
} distances;

static bool add_distances(const ql_frame *frame, size_t index, const sample *taken, size_t other,
                          distances *sum) {
    double counts[MOST_LEVELS] = {0}, means[MOST_LEVELS] = {0}, rows = 0, mean = 0, squares = 0, within = 0;
    for (size_t row = 0; row < frame->rows; row += taken->stride) {
        double code = ql_frame_row(frame, row)[index], value = ql_frame_row(frame, row)[other];
        if (isnan(code) || isnan(value))
            continue;
        size_t level = level_of(taken, code);
        double step = value - mean, level_step = value - means[level];
        mean += step / ++rows;
        squares += step * (value - mean);
        means[level] += level_step / ++counts[level];
        within += level_step * (value - means[level]);
    }
    double levels = (double)taken->level_count;
    distances found = {0};
    for (size_t i = 0; i < taken->level_count; i++) {
        if (counts[i] == 0 || squares <= 0 || rows <= levels)
            return false;
        for (size_t j = 0; j < i; j++)
            found.pairs += (means[i] - means[j]) * (means[i] - means[j]);
        if (i > 0) {
            found.neighbours += (means[i] - means[i - 1]) * (means[i] - means[i - 1]);
            found.noise += within / (rows - levels) * (1 / counts[i] + 1 / counts[i - 1]);
        }
    }
    sum->neighbours += found.neighbours / (levels - 1) * rows / squares;
    sum->noise += found.noise / (levels - 1) * rows / squares;
    sum->pairs += found.pairs / (levels * (levels - 1) / 2) * rows / squares;
    return true;
}

/* Whether the levels differ clearly in the columns from `first` to `end`, but neighbours about as much as any
 * two. If the means rose or fell with the level, however unevenly, the ratio would be at most 0.75. */
static bool has_no_order(const ql_frame *frame, size_t index, const sample *taken, size_t first, size_t end,
                         size_t fewest_measures) {
    if (taken->level_count > MOST_LEVELS || taken->count < 5 * taken->level_count)
        return false;
    distances sum = {0};
    size_t measures = 0;
    for (size_t i = first; i < end; i += (end - first) / MOST_MEASURES + 1)
        if (frame->columns[i].kind == QL_CELLS_NUMBERS || frame->columns[i].labels.count == 2)
            measures += add_distances(frame, index, taken, i, &sum);
    double needed = taken->level_count < 6 ? 0.85 : 0.76;
    return measures >= fewest_measures && sum.neighbours > 10 * sum.noise &&
           sum.neighbours > needed * sum.pairs;
}

/* Whether neighbouring values have much more in common than others, as those of a quantity have. */
static bool has_order(const ql_loading *loading, size_t field, const sample *taken) {
    const ql_frame *frame = loading->frame;
    size_t inputs = loading->schema->input_fields;
    bool input = field < inputs;
    if (taken->level_count > MOST_LEVELS)
        return input && has_trend(loading, field, taken);
    if (taken->level_count < (input ? 6 : 20)) /* so few lose little as labels */
        return false;
    for (size_t i = input ? inputs : 0; i < (input ? frame->width : inputs); i++) {
        distances sum = {0};
        if ((frame->columns[i].kind == QL_CELLS_NUMBERS || frame->columns[i].labels.count == 2) &&
            add_distances(frame, field, taken, i, &sum) && sum.pairs > 2 * sum.noise &&
            sum.neighbours - sum.noise < 0.3 * (sum.pairs - sum.noise))
            return true;
    }
    return false;
}

/* Why the column holds codes, or NULL. */
static const char *sign_of_codes(const ql_loading *loading, size_t field, const sample *taken) {
    const ql_frame *frame = loading->frame;
    size_t inputs = loading->schema->input_fields;
    const char *name = name_of(loading, field), *word = last_word(name);
    bool repeats = 2 * taken->level_count <= taken->count;
    if (taken->level_count < 3 || taken->levels[0] < -1)
        return NULL;
    if (repeats && !strcasestr(name, "of code") &&
        is_among(word, " id code zip zipcode postcode postalcode plz fips sku category type class label "
                       "cluster species ") &&
        !has_order(loading, field, taken))
        return "by its name";
    /* Months and hours are padded too, but have only two digits. */
    if (repeats && frame->columns[field].lossy && taken->levels[taken->level_count - 1] >= 1000)
        return "as they have leading zeros or many digits";
    if (field >= inputs)
        return repeats && frame->columns[field].lossy ? "as they have leading zeros or many digits"
               : has_no_order(frame, field, taken, 0, inputs, 2)
                   ? "as neighbouring values have no more in common than others"
                   : NULL;
    /* With fewer levels, one peak or dip would look the same. */
    return taken->level_count >= 6 && has_no_order(frame, field, taken, inputs, frame->width, 1)
               ? "as neighbouring values have no more in common than others"
               : NULL;
}

static ql_status examine(ql_loading *loading, size_t field, sample *taken) {
    ql_schema *schema = loading->schema;
    const ql_column_role *role = &loading->roles[schema->fields[field].position];
    if (role->numeric || !take_sample(loading->frame, field, taken))
        return QL_OK;
    ql_column_title title = ql_table_title(&loading->table, schema->fields[field].position);
    if (!role->target && take_packed_dates(loading->frame, field, taken))
        return QL_OK;
    bool suspect = !role->target && !role->input && may_be_index(loading, field, taken);
    if (suspect && has_values_of_index(loading, field, taken)) {
        schema->fields[field].type = QL_SCHEMA_FIELD_UNUSED;
        ql_put_format(
            &loading->notes,
            "note: %s only numbers the rows, and is left out, unless listed under numeric (--numeric)\n",
            title.text);
        return QL_OK;
    }
    if (suspect && only_rises(loading->frame, field))
        return ql_fail(QL_INVALID,
                       "%s: %s rises from row to row, with gaps; if it only numbers the rows, list it under "
                       "ignore (--ignore), and if it is a quantity, under numeric (--numeric)",
                       loading->table.origin, title.text);
    const char *sign = sign_of_codes(loading, field, taken);
    if (!sign)
        return QL_OK;
    ql_put_format(
        &loading->notes,
        "note: the numbers in %s are taken as labels, %s, unless it is listed under numeric (--numeric)\n",
        title.text, sign);
    return ql_frame_label(loading->frame, field, &loading->table, &schema->missing);
}

ql_status ql_find_codes(ql_loading *loading) {
    const ql_schema *schema = loading->schema;
    sample *taken = malloc(sizeof *taken);
    ql_status status = taken ? QL_OK : ql_out_of_memory();
    /* The target is judged first, since the inputs are judged by it. */
    if (status == QL_OK && loading->request->task == QL_TASK_AUTO &&
        schema->field_count == schema->input_fields + 1)
        status = examine(loading, schema->input_fields, taken);
    for (size_t i = 0; status == QL_OK && i < schema->input_fields; i++)
        status = examine(loading, i, taken);
    free(taken);
    return status;
}
