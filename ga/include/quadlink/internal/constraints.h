/* A job's constraints, and how the numbers that a fitness reports become a candidate's values.
 *
 * A bare name is reported, and takes one place among the values as it is. A written constraint is `A <= B`,
 * `A >= B` or `A == B +- TOLERANCE`. Its place holds how far it is broken, divided by the size of its limit,
 * so that constraints in different units weigh alike. An equality has one place for each direction. */
#ifndef QUADLINK_INTERNAL_CONSTRAINTS_H
#define QUADLINK_INTERNAL_CONSTRAINTS_H

#include <quadlink/internal/problem.h>

enum { QL_MOST_VALUES = 4096 };

/* Refuses a name that the fitness cannot report. */
typedef ql_status ql_reported_check(const ql_problem *problem, const char *name);

/* Adds `fitness.constraints`, which may be NULL, to a problem that has only its objectives. Known constraints
 * that no candidate seems to meet are refused. Call ql_constraints_free either way. */
ql_status ql_constraints_read(const ql_yaml *list, ql_reported_check *check, ql_problem *problem);
void ql_constraints_free(ql_problem *problem);

/* Fills the places of the written constraints, from the genome and the values that were reported. QL_FAILED
 * names one that is not finite, and the others are filled all the same. */
ql_status ql_values_complete(const ql_problem *problem, const void *genome, double *values);

/* The length of the array that a library, a callback or a caller of ask and tell fills. It has the reported
 * values, with any residuals in the place of the objective. */
static inline size_t ql_answer_length(const ql_problem *problem) {
    return ql_reported_count(problem) + (problem->residuals ? problem->residual_count - 1 : 0);
}

static inline ql_reader ql_answer_residuals(const ql_problem *problem, const double *answer) {
    return ql_reader_of(answer, answer ? problem->residual_count * sizeof *answer : 0);
}

/* Makes the values of such an array. QL_FAILED names a number that is not finite, which `who` gave. */
ql_status ql_values_of_answer(const ql_problem *problem, const void *genome, const double *answer,
                              const char *who, double *values);
/* Prepares the array. Residuals and results start as NaN, so that one which is never set fails. */
void ql_answer_clear(const ql_problem *problem, double *answer);
/* The objective of a problem with residuals. QL_FAILED as above. */
ql_status ql_sum_of_squares(const double *residuals, size_t count, const char *who, double *sum);
/* Adds to the last failure, which was about this result, the parameter that its name may misspell. */
void ql_error_suggest_parameter(const ql_problem *problem, const char *result);

/* QL_INVALID, with the cause, if the genome breaks a known constraint. */
ql_status ql_known_check(const ql_problem *problem, const void *genome);

/* ---- For users ---- */

typedef enum { QL_AT_MOST, QL_AT_LEAST, QL_EQUALS } ql_relation;

/* How a candidate stands with one written constraint. */
typedef struct {
    const char *text;     /* the whole constraint */
    const char *quantity; /* the text of the side that is limited */
    ql_relation relation;
    double value, limit, tolerance;
    bool applies; /* false if it names a parameter that the candidate does not have */
    bool met;
} ql_constraint_state;

size_t ql_written_count(const ql_problem *problem);
ql_constraint_state ql_written_state(const ql_problem *problem, size_t index, const ql_scored *candidate);
/* Appends every constraint as the job has it, separated by commas. */
void ql_put_constraints(const ql_problem *problem, ql_writer *out);

#endif
