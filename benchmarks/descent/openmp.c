/* Gradient descent as a parallel loop with a reduction. */
#include "rows.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

int main(int argc, char **argv) {
    task job = read_task(argc, argv);
    float *rows = read_rows(&job, 0, job.rows), weights[WEIGHTS] = {0};
    double start = 0, loss = 0;
    for (long epoch = 0; epoch <= job.epochs; epoch++) {
        double sums[SUMS] = {0};
#pragma omp parallel for reduction(+ : sums[:SUMS])
        for (long first = 0; first < job.rows; first += RUN)
            add_run(rows, first, job.rows, weights, sums);
        take_step(&job, sums, weights);
        loss = sums[LOSS] / (double)job.rows;
        if (epoch == 0)
            start = now();
    }
    printf("%g %.9g\n", (now() - start) / (double)job.epochs, loss);
    free(rows);
    return 0;
}
