/* Gradient descent in which each rank holds its own rows, and the sums are reduced to all. */
#include "rows.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    task job = read_task(argc, argv);
    long skipped = job.rows * rank / ranks, count = job.rows * (rank + 1) / ranks - skipped;
    float *rows = read_rows(&job, skipped, count), weights[WEIGHTS] = {0};
    double start = 0, loss = 0;
    for (long epoch = 0; epoch <= job.epochs; epoch++) {
        double own[SUMS] = {0}, sums[SUMS];
        for (long first = 0; first < count; first += RUN)
            add_run(rows, first, count, weights, own);
        MPI_Allreduce(own, sums, SUMS, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        take_step(&job, sums, weights);
        loss = sums[LOSS] / (double)job.rows;
        if (epoch == 0)
            start = MPI_Wtime();
    }
    if (rank == 0)
        printf("%g %.9g\n", (MPI_Wtime() - start) / (double)job.epochs, loss);
    free(rows);
    MPI_Finalize();
    return 0;
}
