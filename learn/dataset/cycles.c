/* Which of the daily, weekly and yearly cycles a column of times can show. */
#include "dataset/loading.h"

#include <math.h>
#include <stdlib.h>

enum { SAMPLE = 10000, ROWS_PER_UNIT = 5 };

static const struct {
    double days;
    double least_span; /* in days, without which the cycle could not be told from the trend */
    int parts;         /* of the cycle, in which rows are looked for */
    int harmonics;     /* three give each weekday a level of its own */
} cycles[] = {{1, 0.5, 24, 3}, {7, 13, 7, 3}, {365.2425, 330, 24, 2}};

enum { CYCLES = sizeof cycles / sizeof *cycles };

static int compare_doubles(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double least_step(double *times, size_t count) {
    double step = INFINITY;
    qsort(times, count, sizeof *times, compare_doubles);
    for (size_t i = 1; i < count; i++)
        if (times[i] > times[i - 1])
            step = fmin(step, times[i] - times[i - 1]);
    return step;
}

ql_status ql_fit_cycles(ql_loading *loading, size_t index) {
    const ql_frame *frame = loading->frame;
    double *first = malloc(SAMPLE * sizeof *first), least = INFINITY, most = -INFINITY;
    if (!first)
        return ql_out_of_memory();
    uint32_t filled[CYCLES] = {0}; /* a bit for each part */
    size_t rows = 0;
    for (size_t row = 0; row < frame->rows; row++) {
        double time = ql_frame_row(frame, row)[index];
        if (isnan(time) || loading->held_out[row])
            continue;
        if (rows < SAMPLE)
            first[rows] = time;
        rows++;
        least = fmin(least, time);
        most = fmax(most, time);
        for (size_t i = 0; i < CYCLES; i++) {
            double turns =
                (time + 1e-6) / cycles[i].days; /* so that midnight is not rounded into yesterday */
            filled[i] |= 1U << (int)((turns - floor(turns)) * cycles[i].parts);
        }
    }
    double step = least_step(first, rows < SAMPLE ? rows : SAMPLE);
    free(first);

    ql_schema_field *field = &loading->schema->fields[index];
    field->type = QL_SCHEMA_FIELD_TIME;
    field->order = frame->columns[index].order;
    /* Where rows are few, every cycle gets its first harmonic before any gets a second. */
    for (int harmonic = 1; harmonic <= 3; harmonic++)
        for (size_t i = 0; i < CYCLES; i++)
            if (harmonic <= cycles[i].harmonics && most - least >= cycles[i].least_span &&
                cycles[i].days / harmonic > 2.05 * step && __builtin_popcount(filled[i]) > 2 * harmonic &&
                rows >= ROWS_PER_UNIT * (ql_schema_field_units(field) + 2))
                field->periods[field->period_count++] = cycles[i].days / harmonic;
    return QL_OK;
}
