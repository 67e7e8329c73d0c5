/* What the OpenMP and MPI versions share: PROGRAM FILE ROWS EPOCHS RATE descends from zero weights, and
 * prints the seconds of an epoch and the last loss. The file holds standardised floats: row after row, target
 * last. */
#ifndef BENCHMARKS_DESCENT_ROWS_H
#define BENCHMARKS_DESCENT_ROWS_H

enum { INPUTS = 7, COLUMNS = INPUTS + 1, WEIGHTS = INPUTS + 1, LOSS = WEIGHTS, SUMS = WEIGHTS + 1 };
/* Rows whose sums are kept in floats before they are added as doubles. */
enum { RUN = 4096 };

typedef struct {
    const char *path;
    long rows, epochs;
    double rate;
} task;

/* Both exit if they fail. */
task read_task(int argc, char **argv);
float *read_rows(const task *job, long first, long count);

/* Adds the gradient and the loss of up to RUN of the `count` rows, beginning at `first`. */
void add_run(const float *rows, long first, long count, const float *weights, double *sums);
void take_step(const task *job, const double *sums, float *weights);

#endif
