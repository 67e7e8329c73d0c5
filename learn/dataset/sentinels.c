/* Numbers such as -999 that stand for a missing value. Each could also be a true value, so the table is
 * refused, and the user says which it is. */
#include "dataset/loading.h"

#include <math.h>
#include <stdlib.h>

enum { MANY = 8, COUNTED = 64 }; /* different values */

bool ql_is_usual_sentinel(double value) {
    static const double codes[] = {99,        999,      9999,       99999,      999999,    9999999, 99999999,
                                   999999999, 99.9,     999.9,      9999.9,     99999.9,   99.99,   999.99,
                                   9999.99,   99999.99, 99.999,     999.999,    999.25,    998,     997,
                                   9998,      9997,     888,        8888,       777,       7777,    32767,
                                   32768,     65535,    2147483647, 2147483648, 4294967295};
    for (size_t i = 0; i < sizeof codes / sizeof *codes; i++)
        if (fabs(value) == codes[i])
            return true;
    return value == -9.99 || value == -9.999 || fabs(value) >= 1e20;
}

/* What a column holds beside one value and the usual sentinels. */
typedef struct {
    size_t repeats; /* of the value */
    size_t count, distinct;
    double least, most;
} others;

static others survey(const ql_frame *frame, size_t index, double suspect) {
    others rest = {.least = INFINITY, .most = -INFINITY};
    double seen[COUNTED];
    for (size_t row = 0; row < frame->rows; row++) {
        double value = ql_frame_row(frame, row)[index];
        rest.repeats += value == suspect;
        bool inside = value >= rest.least && value <= rest.most;
        if (isnan(value) || value == suspect ||
            (!inside && fabs(value) < 1e20 && ql_is_usual_sentinel(value)))
            continue;
        rest.count++;
        rest.least = value < rest.least ? value : rest.least;
        rest.most = value > rest.most ? value : rest.most;
        size_t i = rest.count > 1000 ? COUNTED : 0;
        while (i < rest.distinct && seen[i] != value)
            i++;
        if (i == rest.distinct && i < COUNTED)
            seen[rest.distinct++] = value;
    }
    return rest;
}

/* The suspect is the column's least or greatest value. */
static bool stands_apart(double suspect, others rest) {
    double range = rest.most - rest.least, gap = fmax(rest.least - suspect, suspect - rest.most);
    if (rest.count < 5 || rest.distinct < 2 || gap <= 0)
        return false;
    if (fabs(suspect) >= 1e20) /* a fill value, unless the others span many powers of ten too */
        return rest.repeats >= 2 && gap > 1e9 * range;
    if (suspect > 0) /* a long tail has wide gaps too, and incomes may be capped at 99999 */
        return gap > 2 * range && (rest.repeats >= 2 || gap > 5 * range);
    if (ql_is_usual_sentinel(suspect))
        return rest.least >= 0 || gap > range / 2;
    if (rest.repeats < 2)
        return false;
    if (rest.least < 0)
        return rest.repeats >= 3 && rest.distinct >= MANY && gap > range;
    /* It is the only negative value. It may still be one step of a scale, as in -10, 0, 10, 20, or one of a
     * few chosen levels, as in -80, 4, 20, 37. */
    double step = range / (double)(rest.distinct - 1);
    bool levels = rest.distinct < MANY && step != 1 && suspect < -9;
    return (!levels && rest.distinct >= 4 && gap > 3 * step) ||
           (suspect == -1 && rest.distinct >= 2 * (size_t)MANY && rest.repeats >= 3);
}

static ql_status check_value(const ql_loading *loading, size_t field, double suspect, bool far) {
    bool likely = ql_is_usual_sentinel(suspect) || (suspect < 0 && suspect == floor(suspect));
    if (!likely && !far)
        return QL_OK;
    others rest = survey(loading->frame, field, suspect);
    bool alone = far && rest.repeats >= 2 && rest.distinct >= 2 * (size_t)MANY;
    if (!alone && !(likely && stands_apart(suspect, rest)))
        return QL_OK;
    ql_numeral shown = ql_number_format(suspect, 0);
    return ql_fail(
        QL_INVALID,
        "%s: %s holds %s in %zu row%s, and otherwise runs from %s to %s; if that stands for a missing value, "
        "list it under missing (--missing=%s), and if not, list the column under numeric (--numeric)",
        loading->table.origin, ql_table_title(&loading->table, loading->schema->fields[field].position).text,
        shown.text, rest.repeats, ql_plural(rest.repeats), ql_number_format(rest.least, 6).text,
        ql_number_format(rest.most, 6).text, shown.text);
}

/* A column's two greatest different values. Its least are kept negated. */
typedef struct {
    double value, next;
} extreme;

static void extend(extreme *end, double value) {
    if (value > end->value)
        *end = (extreme){.value = value, .next = end->value};
    else if (value > end->next && value < end->value)
        end->next = value;
}

static bool is_far(extreme end, double inner_range) {
    return inner_range > 0 && end.value - end.next > 2 * inner_range;
}

ql_status ql_refuse_sentinels(const ql_loading *loading) {
    const ql_frame *frame = loading->frame;
    extreme *least = calloc(2 * frame->width, sizeof *least);
    if (!least)
        return ql_out_of_memory();
    extreme *most = least + frame->width;
    for (size_t i = 0; i < 2 * frame->width; i++)
        least[i] = (extreme){.value = -INFINITY, .next = -INFINITY};
    for (size_t row = 0; row < frame->rows; row++) {
        const double *values = ql_frame_row(frame, row);
        for (size_t i = 0; i < frame->width; i++) {
            extend(&least[i], -values[i]);
            extend(&most[i], values[i]);
        }
    }
    ql_status status = QL_OK;
    for (size_t i = 0; status == QL_OK && i < frame->width; i++) {
        const ql_column_role *role = &loading->roles[loading->schema->fields[i].position];
        if (frame->columns[i].kind != QL_CELLS_NUMBERS || frame->columns[i].time || role->numeric ||
            (role->target && loading->request->task == QL_TASK_CLASSIFY))
            continue;
        double inner_range = most[i].next + least[i].next;
        status = check_value(loading, i, -least[i].value, is_far(least[i], inner_range));
        if (status == QL_OK)
            status = check_value(loading, i, most[i].value, is_far(most[i], inner_range));
    }
    free(least);
    return status;
}
