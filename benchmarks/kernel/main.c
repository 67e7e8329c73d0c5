/* Scores the same networks on the same patterns with our kernel and with its peers, in turns on one thread.
 *
 *     bench_kernel ROUNDS SECONDS MOST_ROWS    each side gets that much time in each round
 *     bench_kernel --peer SECONDS              checks OpenBLAS, and prints a speed to compare its cores by */
#include "../rounds.h"
#include "peers.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define TOLERANCE 1e-5

static const shape shapes[] = {
    {8, 3, 8, 8}, {64, 6, 64, 64}, {30, 16, 1, 569}, {64, 32, 10, 1797}, {7, 16, 1, 500000}};
enum { SHAPES = sizeof shapes / sizeof *shapes, PROBE_ROWS = 2048, PLAN_TURNS = 12 };

static workload *open_workload(shape size, size_t most_rows) {
    size.rows = size.rows < most_rows ? size.rows : most_rows;
    return workload_new(size, QL_SQUARED_ERROR);
}

static void check_losses(const workload *work, const double *losses, size_t count) {
    for (size_t i = 0; i < count; i++)
        require(fabs(work->scores[i].loss / losses[i] - 1) < TOLERANCE, "a peer's error differs from ours");
}

static void print_ratio(const char *what, const double *ours, const double *theirs, size_t rounds) {
    double ratios[MOST_ROUNDS];
    for (size_t round = 0; round < rounds; round++)
        ratios[round] = ours[round] / theirs[round];
    double ratio = median(ratios, rounds);
    printf("  %6.2f %s (%.2f to %.2f)\n", ratio, what, ratios[0], ratios[rounds - 1]);
}

static void compete(workload *work, size_t rounds, double seconds) {
    shape size = work->size;
    blas_peer blas = blas_open_best(work, seconds > 0 ? PLAN_TURNS : 0);
    fann_peer fann = fann_peer_open(work);
    double multiply_adds = (double)(size.rows * size.hidden * (size.inputs + size.outputs));
    double ours[MOST_ROUNDS], by_blas[MOST_ROUNDS], by_fann[MOST_ROUNDS], at_peak[MOST_ROUNDS];
    for (size_t round = 0; round < rounds; round++) {
        at_peak[round] = measure_peak(seconds) / multiply_adds;
        ours[round] = CANDIDATES * calls_a_second(workload_score, work, seconds);
        by_blas[round] = CANDIDATES * calls_a_second(blas_score, &blas, seconds);
        by_fann[round] = calls_a_second(fann_peer_score, &fann, seconds);
        check_losses(work, blas.losses, CANDIDATES);
        check_losses(work, &fann.loss, 1);
    }
    printf("%zu-%zu-%zu with %zu patterns; OpenBLAS takes %zu patterns and %zu candidates at once, by %s\n",
           size.inputs, size.hidden, size.outputs, size.rows, blas.plan.block_rows, blas.plan.group,
           blas.plan.row_major ? "rows" : "columns");
    print_ratio("times as fast as OpenBLAS", ours, by_blas, rounds);
    print_ratio("times as fast as FANN", ours, by_fann, rounds);
    print_ratio("of the core's peak of multiply-adds", ours, at_peak, rounds);
    printf("  evaluations a second: %.0f; OpenBLAS %.0f; FANN %.0f; at the peak %.0f\n", median(ours, rounds),
           median(by_blas, rounds), median(by_fann, rounds), median(at_peak, rounds));
    fann_peer_close(&fann);
    blas_close(&blas);
}

/* The geometric mean over the shapes. */
static double peer_speed(double seconds) {
    double logarithms = 0;
    for (size_t i = 0; i < SHAPES; i++) {
        workload *work = open_workload(shapes[i], PROBE_ROWS);
        blas_peer blas = blas_open_best(work, 0);
        logarithms += log(CANDIDATES * calls_a_second(blas_score, &blas, seconds));
        workload_score(work);
        check_losses(work, blas.losses, CANDIDATES);
        blas_close(&blas);
        workload_free(work);
    }
    return exp(logarithms / SHAPES);
}

int main(int argc, char **argv) {
    const char *core = blas_load();
    if (argc == 3 && strcmp(argv[1], "--peer") == 0) {
        printf("%.0f %s\n", peer_speed(strtod(argv[2], NULL)), core);
        return 0;
    }
    require(argc == 4, "give the rounds, the seconds for each, and the most rows");
    size_t rounds = strtoul(argv[1], NULL, 10), most_rows = strtoul(argv[3], NULL, 10);
    require(rounds >= 1 && rounds <= MOST_ROUNDS && most_rows >= 1, "give 1 to 99 rounds, and some rows");
    printf("Our %s kernel and OpenBLAS's %s; medians of %zu rounds, with the range\n",
           ql_simd_name(ql_simd_level()), core, rounds);
    for (size_t i = 0; i < SHAPES; i++) {
        workload *work = open_workload(shapes[i], most_rows);
        compete(work, rounds, strtod(argv[2], NULL));
        workload_free(work);
    }
    return 0;
}
