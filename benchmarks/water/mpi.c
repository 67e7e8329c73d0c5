/* bench_water_mpi SIDE STEPS wait|overlap: shallow water in MPI, on a ring of ranks with a band of rows each.
 * A row's three fields lie together, so each neighbour gets one message, straight from the array. With
 * `overlap`, the inner rows are computed while those travel. */
#include "water.h"

#include <inttypes.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { FIELDS = 3, LINE = 8 }; /* a row's first cell begins a cache line, as it does in a grid */

static long side, width;

static double *row_of(double *state, long y) {
    return state + (y + 1) * FIELDS * width;
}

static void step_row(const double *restrict h, double *restrict next_h, double *restrict next_p,
                     double *restrict next_q) {
    const double *p = h + width, *q = p + width;
    const long up = -FIELDS * width, down = FIELDS * width, end = side;
    for (long x = 0; x < end; x++) {
        share west = share_of(h[x - 1], p[x - 1], q[x - 1], 1);
        share east = share_of(h[x + 1], p[x + 1], q[x + 1], -1);
        share north = share_of(h[x + up], q[x + up], p[x + up], 1);
        share south = share_of(h[x + down], q[x + down], p[x + down], -1);
        next_h[x] = west.depth + east.depth + north.depth + south.depth;
        next_p[x] = west.along + east.along + north.across + south.across;
        next_q[x] = west.across + east.across + north.along + south.along;
    }
}

static void step_rows(double *old, double *next, long first, long end) {
    for (long y = first; y < end; y++) {
        double *from = row_of(old, y) + LINE, *to = row_of(next, y) + LINE;
        for (double *field = from; field < from + FIELDS * width; field += width) {
            field[-1] = field[side - 1];
            field[side] = field[0];
        }
        step_row(from, to, to + width, to + 2 * width);
    }
}

static void step(double *old, double *next, long rows, int north, int south, int overlap) {
    MPI_Request requests[4];
    int count = (int)(FIELDS * width);
    MPI_Irecv(row_of(old, -1), count, MPI_DOUBLE, north, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(row_of(old, rows), count, MPI_DOUBLE, south, 1, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(row_of(old, rows - 1), count, MPI_DOUBLE, south, 0, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(row_of(old, 0), count, MPI_DOUBLE, north, 1, MPI_COMM_WORLD, &requests[3]);
    if (overlap)
        step_rows(old, next, 1, rows - 1);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    step_rows(old, next, 0, overlap ? 1 : rows - 1);
    step_rows(old, next, rows - 1, rows);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    if (argc != 4)
        return MPI_Abort(MPI_COMM_WORLD, 2);
    int rank, ranks, overlap = strcmp(argv[3], "overlap") == 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    side = strtol(argv[1], NULL, 10);
    width = (side / LINE + 2) * LINE;
    long steps = strtol(argv[2], NULL, 10), first = side * rank / ranks,
         rows = side * (rank + 1) / ranks - first;
    size_t size = (size_t)((rows + 2) * FIELDS * width);
    double *storage = aligned_alloc(LINE * sizeof *storage, 2 * size * sizeof *storage), start = 0;
    if (!storage)
        return MPI_Abort(MPI_COMM_WORLD, 1);
    memset(storage, 0, 2 * size * sizeof *storage);
    double *old = storage, *next = storage + size;
    for (long y = 0; y < rows; y++)
        for (long x = 0; x < side; x++)
            row_of(old, y)[LINE + x] = first_depth(side, first + y, x);

    for (long i = -WARM_UP_STEPS; i < steps; i++) {
        if (i == 0)
            start = MPI_Wtime();
        step(old, next, rows, (rank + ranks - 1) % ranks, (rank + 1) % ranks, overlap);
        double *kept = old;
        old = next;
        next = kept;
    }
    double microseconds = (MPI_Wtime() - start) * 1e6 / (double)steps;

    uint64_t own = 0, digest = 0;
    for (long y = 0; y < rows; y++)
        for (long x = 0; x < side; x++)
            own += digest_of(row_of(old, y)[LINE + x], side, first + y, x);
    MPI_Reduce(&own, &digest, 1, MPI_UINT64_T, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%.2f %" PRIx64 "\n", microseconds, digest);
    free(storage);
    return MPI_Finalize();
}
