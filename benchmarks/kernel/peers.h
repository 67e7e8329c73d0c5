/* What the kernel is measured against. The peers borrow the workload, and exit if they fail. */
#ifndef BENCHMARKS_KERNEL_PEERS_H
#define BENCHMARKS_KERNEL_PEERS_H

#include "workload.h"

/* ---- openblas.c: sgemm for the layers, and libmvec's expf for the sigmoids ---- */

typedef struct {
    size_t block_rows; /* patterns in one product */
    size_t group;      /* candidates whose hidden layers share one product */
    bool row_major;    /* the same product reaches different kernels, by how it is asked for */
} blas_plan;

typedef struct {
    const workload *work;
    blas_plan plan;
    size_t rows;
    float *inputs, *targets, *hidden_weights, *hidden, *outputs;
    double losses[CANDIDATES];
} blas_peer;

/* Comes before the other calls, and names the kernels that OpenBLAS chose. */
const char *blas_load(void);
/* Tries each plan so many times, and opens the peer with the quickest. */
blas_peer blas_open_best(const workload *work, size_t turns);
void blas_close(blas_peer *peer);
/* Fills the peer's `losses`. */
void blas_score(void *opaque);

/* ---- fann.c: far slower, so it scores only the first candidate ---- */

typedef struct {
    const workload *work;
    struct fann *network;
    double loss;
} fann_peer;

fann_peer fann_peer_open(const workload *work);
void fann_peer_close(fann_peer *peer);
void fann_peer_score(void *opaque);

/* ---- peak.c ---- */

/* Multiply-adds a second, on registers alone, in the widest vectors that the processor has. */
double measure_peak(double seconds);

#endif
