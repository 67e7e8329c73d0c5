/* The standard errors of a least-squares fit, from the trials that a search has made anyway. */
#ifndef QUADLINK_INTERNAL_FIT_H
#define QUADLINK_INTERNAL_FIT_H

#include <quadlink/internal/problem.h>

typedef enum {
    QL_ERROR_NONE,         /* the gene is not a real that can vary */
    QL_ERROR_KNOWN,        /* it has a standard error */
    QL_ERROR_ON_BOUND,     /* it counts as fixed there, for the others' errors too */
    QL_ERROR_UNDETERMINED, /* the residuals hardly depend on it, or others can make up for it */
    QL_ERROR_UNMEASURED    /* the trials near the best do not show the slopes well enough to tell */
} ql_error_verdict;

typedef struct {
    ql_error_verdict verdict;
    double error; /* NAN unless it is known */
} ql_gene_error;

typedef struct {
    size_t residual_count;
    int64_t degrees_of_freedom;
    double deviation;     /* of a residual; NAN without degrees of freedom */
    ql_gene_error *genes; /* for each of ql_space_genes, from malloc */
} ql_fit;

/* `trials` have genomes and equally many residuals, and there is at least one. The caller frees `fit->genes`
 * either way. */
ql_status ql_fit_measure(const ql_problem *problem, const ql_scored *best, const ql_scored *trials,
                         size_t count, ql_fit *fit);

#endif
