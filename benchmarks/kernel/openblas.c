/* Patterns lie along the rows of every matrix, which fills OpenBLAS's vectors however narrow a layer is, and
 * a row of ones supplies the biases. The patterns and the weights are laid out beforehand, at no charge. */
#include "../rounds.h"
#include "peers.h"

#include <dlfcn.h>
#include <gsl/gsl_cblas.h>
#include <math.h>
#include <stdlib.h>

#define TURN_SECONDS 0.002

enum { TRIAL_ROWS = 2048, MOST_PLANS = 6 * 4 * 2 };

static __typeof__(cblas_sgemm) *sgemm;

static size_t lesser(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Loaded by name, because the GSL that we link brings a slow cblas_sgemm of its own. */
const char *blas_load(void) {
    void *library = dlopen("libopenblas.so.0", RTLD_NOW);
    require(library, "OpenBLAS is not installed");
    char *(*core_name)(void) = dlsym(library, "openblas_get_corename");
    sgemm = dlsym(library, "cblas_sgemm");
    require(core_name && sgemm, "OpenBLAS lacks a function");
    return core_name();
}

static void fill_ones(float *row, size_t count) {
    for (size_t i = 0; i < count; i++)
        row[i] = 1;
}

static void transpose(const float *from, size_t rows, size_t columns, float *to) {
    for (size_t row = 0; row < rows; row++)
        for (size_t column = 0; column < columns; column++)
            to[column * rows + row] = from[row * columns + column];
}

static void lay_out_patterns(blas_peer *peer) {
    const ql_patterns *patterns = &peer->work->patterns;
    shape size = peer->work->size;
    for (size_t first = 0; first < peer->rows; first += peer->plan.block_rows) {
        size_t rows = lesser(peer->plan.block_rows, peer->rows - first);
        float *inputs = peer->inputs + first * (size.inputs + 1);
        transpose(patterns->inputs + first * size.inputs, rows, size.inputs, inputs);
        fill_ones(inputs + size.inputs * rows, rows);
        transpose(patterns->targets + first * size.outputs, rows, size.outputs,
                  peer->targets + first * size.outputs);
    }
}

/* Within a group, unit by unit, so that the ones can follow all its hidden units. */
static void lay_out_weights(blas_peer *peer) {
    size_t terms = peer->work->size.inputs + 1;
    float *to = peer->hidden_weights;
    for (size_t first = 0; first < CANDIDATES; first += peer->plan.group)
        for (size_t unit = 0; unit < peer->work->size.hidden; unit++)
            for (size_t i = first; i < first + peer->plan.group; i++, to += terms)
                memcpy(to, peer->work->weights[i] + unit * terms, terms * sizeof *to);
}

static blas_peer blas_open(const workload *work, blas_plan plan, size_t rows) {
    shape size = work->size;
    blas_peer peer = {.work = work,
                      .plan = plan,
                      .rows = rows,
                      .inputs = new_floats(rows * (size.inputs + 1)),
                      .targets = new_floats(rows * size.outputs),
                      .hidden_weights = new_floats(CANDIDATES * size.hidden * (size.inputs + 1)),
                      .hidden = new_floats(plan.group * (size.hidden + 1) * plan.block_rows),
                      .outputs = new_floats(plan.group * size.outputs * plan.block_rows)};
    lay_out_patterns(&peer);
    lay_out_weights(&peer);
    return peer;
}

void blas_close(blas_peer *peer) {
    free(peer->inputs);
    free(peer->targets);
    free(peer->hidden_weights);
    free(peer->hidden);
    free(peer->outputs);
}

static void multiply(const blas_peer *peer, size_t units, size_t terms, size_t rows, const float *weights,
                     const float *in, size_t in_stride, float *out) {
    int m = (int)units, n = (int)rows, k = (int)terms, stride = (int)in_stride;
    if (peer->plan.row_major)
        sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, weights, k, in, stride, 0, out, n);
    else
        sgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, m, k, 1, in, stride, weights, k, 0, out, n);
}

static void sigmoids(float *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        values[i] = 1 / (1 + expf(-values[i]));
}

static float squared_error(const float *outputs, const float *targets, size_t count) {
    float sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (outputs[i] - targets[i]) * (outputs[i] - targets[i]);
    return sum;
}

static void score_group(blas_peer *peer, size_t first_row, size_t rows, size_t first) {
    shape size = peer->work->size;
    size_t group = peer->plan.group, hidden_weights = size.hidden * (size.inputs + 1);
    size_t cells = size.outputs * rows;
    multiply(peer, group * size.hidden, size.inputs + 1, rows, peer->hidden_weights + first * hidden_weights,
             peer->inputs + first_row * (size.inputs + 1), rows, peer->hidden);
    sigmoids(peer->hidden, group * size.hidden * rows);
    for (size_t i = 0; i < group; i++)
        multiply(peer, size.outputs, size.hidden + 1, rows, peer->work->weights[first + i] + hidden_weights,
                 peer->hidden + i * rows, group * rows, peer->outputs + i * cells);
    sigmoids(peer->outputs, group * cells);
    for (size_t i = 0; i < group; i++)
        peer->losses[first + i] +=
            squared_error(peer->outputs + i * cells, peer->targets + first_row * size.outputs, cells);
}

/* The whole population passes over a block while that is in the cache. */
void blas_score(void *opaque) {
    blas_peer *peer = opaque;
    size_t group = peer->plan.group;
    memset(peer->losses, 0, sizeof peer->losses);
    for (size_t first_row = 0; first_row < peer->rows; first_row += peer->plan.block_rows) {
        size_t rows = lesser(peer->plan.block_rows, peer->rows - first_row);
        fill_ones(peer->hidden + group * peer->work->size.hidden * rows, group * rows);
        for (size_t first = 0; first < CANDIDATES; first += group)
            score_group(peer, first_row, rows, first);
    }
}

static size_t open_every_plan(const workload *work, blas_peer peers[MOST_PLANS]) {
    size_t rows = lesser(work->size.rows, TRIAL_ROWS), count = 0;
    for (size_t block = lesser(rows, QL_BLOCK_ROWS); block < 2 * rows && block <= TRIAL_ROWS; block *= 2)
        for (size_t group = 1; group <= CANDIDATES; group *= 4)
            for (int row_major = 0; row_major <= 1; row_major++)
                peers[count++] = blas_open(work, (blas_plan){lesser(block, rows), group, row_major}, rows);
    return count;
}

/* The plans take many short turns, so that a spell of disturbance does not cost the peer its best. */
blas_peer blas_open_best(const workload *work, size_t turns) {
    blas_peer peers[MOST_PLANS] = {0};
    double rates[MOST_PLANS] = {0};
    size_t count = open_every_plan(work, peers), best = 0;
    for (size_t turn = 0; turn < turns; turn++)
        for (size_t i = 0; i < count; i++)
            rates[i] += calls_a_second(blas_score, &peers[i], TURN_SECONDS);
    for (size_t i = 0; i < count; i++) {
        best = rates[i] > rates[best] ? i : best;
        blas_close(&peers[i]);
    }
    return blas_open(work, peers[best].plan, work->size.rows);
}
