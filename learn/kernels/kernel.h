/* The arithmetic of networks, once for each instruction set. Only the evaluator calls it, which has checked
 * the shapes.
 *
 * Every kernel gives the same bits. Patterns lie in the lanes, so most sums never cross them. Those that do
 * are defined on 16 logical lanes, whatever a register holds: row r goes to lane r % 16, each lane adds its
 * rows in order, and then neighbouring lanes are added in pairs, four times over.
 *
 * The algorithms are written once, in generic/. An instruction set is one small file that defines what
 * generic/kernel_body.h asks for, and one line in evaluator.c. */
#ifndef LEARN_KERNELS_KERNEL_H
#define LEARN_KERNELS_KERNEL_H

#include <quadlink/internal/network.h>
#include <quadlink/internal/simd.h>

enum {
    QL_LANES = 16,
    QL_BLOCK_ROWS = 64,
    QL_KERNEL_ALIGNMENT = 64,
    QL_INTERLEAVED_ROWS = 16,     /* candidates are interleaved, one to a lane, for at most these rows */
    QL_INTERLEAVED_WEIGHTS = 512, /* and weights that fit the first-level cache 16 times over */
    QL_PENDING_SUMS = 128         /* how many of a gradient's lane sums are gathered before they are folded */
};

/* Up to QL_BLOCK_ROWS patterns, stored column by column. */
typedef struct {
    const float *inputs, *targets;
    size_t rows;
    size_t width; /* floats in a column: `rows`, padded with zeros to a multiple of QL_LANES */
} ql_block;

typedef struct {
    double loss; /* summed over rows and outputs */
    bool wrong;  /* some output lies on the wrong side of 0.5; only looked for with `checks_sides` */
} ql_score;

/* What to compute, and the scratch memory to do it in. */
typedef struct {
    const ql_network *network;
    size_t weight_count;
    ql_loss loss;
    bool checks_sides;    /* needs sigmoid outputs, and targets of 0 and 1 */
    float *columns;       /* one for each unit, and as many again as the widest layer has */
    float *pending;       /* QL_LANES floats for each of QL_PENDING_SUMS + QL_LANES + the most inputs + 1 */
    float *interleaved;   /* QL_LANES floats for each weight; NULL if the network is too big to interleave */
    const float *addends; /* NULL, or a column to add to the sums of each unit in the first layer */
} ql_pass;

/* One step of Adam (Kingma and Ba, 2015). The slope of weight i is
 * scale * gradient[i] + penalty * decay[i] * weight. */
typedef struct {
    float *mean, *square; /* the running moments of the slope */
    const float *decay;
    float scale, penalty;
    float rate, epsilon; /* both already corrected for the moments' bias */
} ql_adam_step;

#define QL_ADAM_MEAN_MEMORY 0.9F
#define QL_ADAM_SQUARE_MEMORY 0.999F

typedef struct {
    size_t interleaved_count; /* candidates that `score_interleaved` scores for the price of one */
    size_t work_per_pace;     /* multiply-adds in a few tens of microseconds */

    /* The output layer's columns, which lie in the pass's scratch memory. Needs no targets. */
    const float *(*predict)(const ql_pass *pass, const ql_block *block, const float *weights);
    /* Adds to each candidate's score. */
    void (*score)(const ql_pass *pass, const ql_block *block, const float *const *weights, size_t count,
                  ql_score *scores);
    /* The same with candidates in the lanes, which a few patterns could not fill. Needs the pass's
     * `interleaved`, and sigmoid or linear outputs. */
    void (*score_interleaved)(const ql_pass *pass, const ql_block *block, const float *const *weights,
                              size_t count, ql_score *scores);
    /* Adds to `score`, and adds the derivative of that loss to `gradient`. */
    void (*gradient)(const ql_pass *pass, const ql_block *block, const float *weights, float *gradient,
                     ql_score *score);
    /* For one linear output, over full blocks that lie one after another. Adds to QL_LANES floats each: the
     * errors times each input, the errors, and their squares. */
    void (*line_sums)(const float *cells, size_t blocks, size_t inputs, const float *weights, float *lanes);
    /* Leaves `gradient` zero, ready for the next batch. */
    void (*adam)(const ql_adam_step *step, size_t count, float *gradient, float *weights);
} ql_kernel;

extern const ql_kernel ql_kernel_scalar;
#if QL_SIMD_X86
extern const ql_kernel ql_kernel_avx2, ql_kernel_avx512;
#else
extern const ql_kernel ql_kernel_neon;
#endif

#endif
