#include "rows.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

task read_task(int argc, char **argv) {
    if (argc != 5)
        errx(2, "give FILE ROWS EPOCHS RATE");
    return (task){argv[1], strtol(argv[2], NULL, 10), strtol(argv[3], NULL, 10), strtod(argv[4], NULL)};
}

float *read_rows(const task *job, long first, long count) {
    const long row_size = COLUMNS * sizeof(float);
    FILE *file = fopen(job->path, "rb");
    float *rows = malloc((size_t)(count * row_size));
    if (!file || !rows || fseek(file, first * row_size, SEEK_SET) != 0 ||
        fread(rows, (size_t)row_size, (size_t)count, file) != (size_t)count)
        err(1, "cannot read %s", job->path);
    fclose(file);
    return rows;
}

void add_run(const float *rows, long first, long count, const float *weights, double *sums) {
    float run[SUMS] = {0};
    long end = first + RUN < count ? first + RUN : count;
    for (long r = first; r < end; r++) {
        const float *row = rows + r * COLUMNS;
        float error = weights[INPUTS] - row[INPUTS];
        for (int i = 0; i < INPUTS; i++)
            error += weights[i] * row[i];
        for (int i = 0; i < INPUTS; i++)
            run[i] += error * row[i];
        run[INPUTS] += error;
        run[LOSS] += error * error;
    }
    for (int i = 0; i < SUMS; i++)
        sums[i] += run[i];
}

void take_step(const task *job, const double *sums, float *weights) {
    for (int i = 0; i < WEIGHTS; i++)
        weights[i] -= (float)(job->rate * 2 * sums[i] / (double)job->rows);
}
