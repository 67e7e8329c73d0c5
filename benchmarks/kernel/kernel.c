/* Scores the same networks on the same patterns with our kernel and with FANN, in turns on one thread.
 *
 *     bench_kernel ROUNDS SECONDS    each side gets that much processor time in each round */
#include "../rounds.h"
#include "network/evaluator.h"

#include <floatfann.h>
#include <math.h>
#include <quadlink/internal/random.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { INPUTS = 64, HIDDEN = 32, OUTPUTS = 10, ROWS = 1797, CANDIDATES = 16 };
enum { WEIGHTS = HIDDEN * (INPUTS + 1) + OUTPUTS * (HIDDEN + 1) };

/* FANN adds up its error in a float. */
#define TOLERANCE 1e-4

typedef struct {
    float inputs[ROWS][INPUTS], targets[ROWS][OUTPUTS], weights[CANDIDATES][WEIGHTS];
    ql_blocks blocks;
    ql_evaluator evaluator;
    struct fann *peers[CANDIDATES];
    double our_errors[CANDIDATES], peer_errors[CANDIDATES];
} contest;

static void generate(contest *c) {
    ql_random random;
    ql_random_start(&random, 1, 0, 0, QL_RANDOM_WEIGHTS);
    for (size_t row = 0; row < ROWS; row++) {
        ql_random_fill_normal(&random, c->inputs[row], INPUTS, 1);
        c->targets[row][ql_random_below(&random, OUTPUTS)] = 1;
    }
    for (size_t i = 0; i < CANDIDATES; i++)
        ql_random_fill_normal(&random, c->weights[i], WEIGHTS, 0.25);
}

/* FANN keeps its weights in our order. Its sigmoid doubles the sum, which a steepness of 0.5 undoes. */
static struct fann *peer_network(const float *weights) {
    struct fann *peer = fann_create_standard(3, INPUTS, HIDDEN, OUTPUTS);
    require(peer && fann_get_total_connections(peer) == WEIGHTS, "FANN made no network of this shape");
    fann_set_activation_function_hidden(peer, FANN_SIGMOID);
    fann_set_activation_function_output(peer, FANN_SIGMOID);
    fann_set_activation_steepness_hidden(peer, 0.5F);
    fann_set_activation_steepness_output(peer, 0.5F);
    memcpy(peer->weights, weights, WEIGHTS * sizeof *weights);
    return peer;
}

static void score_ours(contest *c) {
    const float *weights[CANDIDATES];
    ql_score scores[CANDIDATES];
    for (size_t i = 0; i < CANDIDATES; i++)
        weights[i] = c->weights[i];
    ql_status status = ql_evaluator_score(&c->evaluator, &c->blocks, weights, CANDIDATES, scores);
    require(status == QL_OK, ql_error_text());
    for (size_t i = 0; i < CANDIDATES; i++)
        c->our_errors[i] = scores[i].loss / (ROWS * OUTPUTS);
}

static void score_peer(contest *c) {
    for (size_t i = 0; i < CANDIDATES; i++) {
        fann_reset_MSE(c->peers[i]);
        for (size_t row = 0; row < ROWS; row++)
            fann_test(c->peers[i], c->inputs[row], c->targets[row]);
        c->peer_errors[i] = fann_get_MSE(c->peers[i]);
    }
}

static double processor_seconds(void) {
    return (double)clock() / CLOCKS_PER_SEC;
}

static double evaluations_a_second(void (*score)(contest *), contest *c, double seconds) {
    double start = processor_seconds(), elapsed, evaluations = 0;
    do {
        score(c);
        evaluations += CANDIDATES;
        elapsed = processor_seconds() - start;
    } while (elapsed <= seconds);
    return evaluations / elapsed;
}

static void compete(contest *c, size_t rounds, double seconds) {
    double ours[MOST_ROUNDS], peer[MOST_ROUNDS], ratios[MOST_ROUNDS];
    for (size_t round = 0; round < rounds; round++) {
        ours[round] = evaluations_a_second(score_ours, c, seconds);
        peer[round] = evaluations_a_second(score_peer, c, seconds);
        ratios[round] = ours[round] / peer[round];
        for (size_t i = 0; i < CANDIDATES; i++)
            require(fabs(c->our_errors[i] / c->peer_errors[i] - 1) < TOLERANCE, "the two errors differ");
    }
    double ratio = median(ratios, rounds);
    printf("Kernel (%s) on %d-%d-%d with %d patterns: %.0f evaluations a second; FANN %.0f\n",
           ql_simd_name(ql_simd_level()), INPUTS, HIDDEN, OUTPUTS, ROWS, median(ours, rounds),
           median(peer, rounds));
    printf("  %.1f times as fast as FANN (%.1f to %.1f over %zu rounds)\n", ratio, ratios[0],
           ratios[rounds - 1], rounds);
}

int main(int argc, char **argv) {
    static contest c;
    size_t rounds = argc == 3 ? strtoul(argv[1], NULL, 10) : 0;
    require(rounds >= 1 && rounds <= MOST_ROUNDS, "give 1 to 99 rounds, and the seconds for each");
    ql_layer layers[] = {{INPUTS, HIDDEN, QL_SIGMOID}, {HIDDEN, OUTPUTS, QL_SIGMOID}};
    ql_network network = {layers, 2};
    generate(&c);
    ql_patterns patterns = {ROWS, (float *)c.inputs, (float *)c.targets};
    bool ready = ql_simd_choose() == QL_OK &&
                 ql_blocks_pack(&patterns, INPUTS, OUTPUTS, NULL, &c.blocks) == QL_OK &&
                 ql_evaluator_open(&c.evaluator, &network, QL_SQUARED_ERROR, false) == QL_OK;
    require(ready, ql_error_text());
    for (size_t i = 0; i < CANDIDATES; i++)
        c.peers[i] = peer_network(c.weights[i]);

    compete(&c, rounds, strtod(argv[2], NULL));

    for (size_t i = 0; i < CANDIDATES; i++)
        fann_destroy(c.peers[i]);
    ql_evaluator_close(&c.evaluator);
    ql_blocks_clear(&c.blocks);
    return 0;
}
