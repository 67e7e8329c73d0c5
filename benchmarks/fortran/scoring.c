/* Scores the same networks on the same blocks with our kernel and with peer.f90, in turns on one thread.
 *
 *     bench_fortran PEER.so ROUNDS SECONDS    each side gets that much processor time in each round */
#include "../rounds.h"
#include "network/evaluator.h"

#include <dlfcn.h>
#include <math.h>
#include <quadlink/internal/random.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ROWS = 32 * QL_BLOCK_ROWS };
typedef enum { OURS, LOOPS, MATMUL, SIDES } side;

static double (*peer_score)(int blocks, int inputs, int hidden, int outputs, const float *cells,
                            const float *weights, bool sigmoid, bool by_matmul);

typedef struct {
    ql_layer layers[2];
    const float *weights;
    ql_blocks blocks;
    ql_evaluator evaluator;
} contest;

static double score(contest *c, side who) {
    if (who != OURS)
        return peer_score(ROWS / QL_BLOCK_ROWS, (int)c->layers[0].inputs, (int)c->layers[0].units,
                          (int)c->layers[1].units, c->blocks.cells, c->weights,
                          c->layers[0].activation == QL_SIGMOID, who == MATMUL);
    ql_score ours;
    ql_status status = ql_evaluator_score(&c->evaluator, &c->blocks, &c->weights, 1, &ours);
    require(status == QL_OK, ql_error_text());
    return ours.loss;
}

static double nanoseconds_a_row(contest *c, side who, double seconds) {
    enum { PASSES = 16 }; /* between readings of the clock, which are system calls */
    double expected = score(c, OURS), rows = 0, elapsed;
    clock_t start = clock();
    do {
        for (int pass = 0; pass < PASSES; pass++, rows += ROWS)
            require(fabs(score(c, who) / expected - 1) < 1e-5, "the two errors differ");
        elapsed = (double)(clock() - start) / CLOCKS_PER_SEC;
    } while (elapsed <= seconds);
    return 1e9 * elapsed / rows;
}

static void compete(contest *c, size_t rounds, double seconds) {
    double times[SIDES][MOST_ROUNDS], ratios[MOST_ROUNDS];
    for (size_t round = 0; round < rounds; round++) {
        for (side who = OURS; who < SIDES; who++)
            times[who][round] = nanoseconds_a_row(c, who, seconds);
        ratios[round] = fmin(times[LOOPS][round], times[MATMUL][round]) / times[OURS][round];
    }
    double ratio = median(ratios, rounds);
    printf("  %3zu-%3zu-%2zu %-7s %6.1f ns a row; loops %6.1f, matmul %6.1f: %.2f times as fast (%.2f to "
           "%.2f)\n",
           c->layers[0].inputs, c->layers[0].units, c->layers[1].units,
           c->layers[0].activation == QL_SIGMOID ? "sigmoid" : "relu", median(times[OURS], rounds),
           median(times[LOOPS], rounds), median(times[MATMUL], rounds), ratio, ratios[0], ratios[rounds - 1]);
}

static float *normals(ql_random *random, size_t count, float deviation) {
    float *values = malloc(count * sizeof *values);
    require(values, "out of memory");
    ql_random_fill_normal(random, values, count, deviation);
    return values;
}

static void measure(const size_t sizes[3], ql_activation hidden, size_t rounds, double seconds) {
    contest c = {.layers = {{sizes[0], sizes[1], hidden}, {sizes[1], sizes[2], QL_LINEAR}}};
    ql_network network = {c.layers, 2};
    ql_random random;
    ql_random_start(&random, 1, 0, 0, QL_RANDOM_WEIGHTS);
    float *weights = normals(&random, ql_network_weight_count(&network), 0.25F);
    ql_patterns patterns = {ROWS, normals(&random, ROWS * sizes[0], 1), NULL};
    patterns.targets = normals(&random, ROWS * sizes[2], 1);
    c.weights = weights;
    bool ready = ql_blocks_pack(&patterns, sizes[0], sizes[2], NULL, &c.blocks) == QL_OK &&
                 ql_evaluator_open(&c.evaluator, &network, QL_SQUARED_ERROR, false) == QL_OK;
    require(ready, ql_error_text());
    compete(&c, rounds, seconds);
    ql_evaluator_close(&c.evaluator);
    ql_blocks_clear(&c.blocks);
    free(patterns.inputs);
    free(patterns.targets);
    free(weights);
}

int main(int argc, char **argv) {
    size_t rounds = argc == 4 ? strtoul(argv[2], NULL, 10) : 0;
    require(rounds >= 1 && rounds <= MOST_ROUNDS, "give the peer, 1 to 99 rounds, and the seconds for each");
    void *peer = dlopen(argv[1], RTLD_NOW);
    *(void **)&peer_score = peer ? dlsym(peer, "score") : NULL;
    require(peer_score, "cannot load the peer");
    ql_status status = ql_simd_choose();
    require(status == QL_OK, ql_error_text());
    const size_t shapes[][3] = {{7, 16, 1}, {64, 32, 10}, {256, 128, 10}};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        measure(shapes[i], QL_RELU, rounds, strtod(argv[3], NULL));
        measure(shapes[i], QL_SIGMOID, rounds, strtod(argv[3], NULL));
    }
    return 0;
}
