/* The normal distribution that CMA-ES learns. A sample is `mean + deviation * (z times root)`, where z is
 * standard normal and `root` is the symmetric root of a correlation matrix.
 *
 * This is the active update with diagonal decoding of Akimoto and Hansen, "Diagonal Acceleration for
 * Covariance Matrix Adaptation Evolution Strategies" (2020). The deviations learn at a rate of their own, far
 * above the matrix's, so a badly scaled range costs little. Without the matrix it is separable CMA-ES. The
 * overall step size is kept inside the deviations. */
#ifndef GA_METHODS_CMAES_GAUSSIAN_H
#define GA_METHODS_CMAES_GAUSSIAN_H

#include <quadlink/internal/codec.h>

/* A fading sum of the mean's steps, in deviations. */
typedef struct {
    double *sum;
    double variance; /* that each of its numbers would have if selection were random */
} ql_path;

typedef struct {
    size_t n;
    double *mean, *deviation; /* one after the other */
    ql_path step_path, scale_path, shape_path;
    /* The three matrices are NULL if it is separable. */
    double *root, *inverse_root;
    double *pending;   /* what has been learnt since the last decomposition */
    uint64_t waited;   /* the generations in `pending` */
    double elongation; /* the ratio of the root's greatest eigenvalue to its least */
    double *scratch;
} ql_gaussian;

/* The bytes that one takes. */
double ql_gaussian_memory(size_t n, bool full);
/* Clear it even after a failure. */
ql_status ql_gaussian_start(ql_gaussian *gaussian, size_t n, bool full);
void ql_gaussian_clear(ql_gaussian *gaussian);
/* Makes it the standard normal, with no history. */
void ql_gaussian_reset(ql_gaussian *gaussian);

/* A generation, ranked. */
typedef struct {
    const float *normals;  /* each candidate's z */
    const uint32_t *order; /* their indices, best first */
    size_t count;
    size_t successes; /* at least 1; those that failed come last, and attract nothing */
} ql_lesson;

/* Roughly the multiplications that ql_gaussian_learn will make. */
double ql_gaussian_work(const ql_gaussian *gaussian, size_t population);
void ql_gaussian_learn(ql_gaussian *gaussian, const ql_lesson *lesson);
/* False once it has degenerated. It must then be reset. */
bool ql_gaussian_is_sound(const ql_gaussian *gaussian);
void ql_gaussian_set_deviation(ql_gaussian *gaussian, size_t axis, double deviation);

void ql_gaussian_save(const ql_gaussian *gaussian, ql_writer *out);
/* Fails the reader if the bytes are not those of a sound distribution of this size. */
void ql_gaussian_load(ql_gaussian *gaussian, ql_reader *in);

#endif
