/* The keys of `search` that CMA-ES reads. */
#ifndef GA_METHODS_CMAES_KEYS_H
#define GA_METHODS_CMAES_KEYS_H

#include <quadlink/internal/method.h>

/* As shares of a range: the usual first deviation of a run, and the greatest that it may ever have. */
#define QL_WIDE_STEP 0.25
#define QL_WIDEST_STEP (1.0 / 3)

/* One decomposition of a matrix with this side takes some seconds, and cannot be interrupted. */
enum { QL_MOST_FULL_DIMENSIONS = 1000 };

typedef enum { QL_COVARIANCE_FULL, QL_COVARIANCE_SEPARABLE } ql_covariance;

typedef struct {
    int covariance; /* ql_covariance */
    double step_size;
    int64_t doublings;
    size_t dimension;
} ql_cmaes_keys;

extern const ql_setting ql_cmaes_settings[];

ql_status ql_cmaes_defaults(const ql_problem *problem, ql_yaml *search);
ql_status ql_cmaes_configure(ql_method *method, ql_yaml *search);

#endif
