/* The inside of a problem's written constraints.
 *
 *     read.c     from the job's text, with the checks that refuse a job
 *     repair.c   moving a genome until it meets the known constraints
 *     project.c  the part of that which moves reals
 *     values.c   what the constraints come to for a candidate */
#ifndef GA_CONSTRAINTS_WRITTEN_H
#define GA_CONSTRAINTS_WRITTEN_H

#include "space/parameter.h"

#include <quadlink/internal/constraints.h>
#include <quadlink/internal/expression.h>
#include <quadlink/internal/list.h>

typedef struct {
    ql_expression *expression;
    bool names_results, names_parameters;
} ql_side;

typedef QL_LIST(size_t) ql_index_list;

typedef struct {
    char *text, *quantity;
    const ql_yaml *node;
    ql_side left, right; /* a constant is on the right, however it was written */
    ql_relation relation;
    double tolerance, scale;
    size_t place;             /* among the values; an equality also has the next */
    ql_index_list parameters; /* that it names */
    bool known;
} ql_constraint;

typedef struct {
    char *name;
    size_t place; /* while the list is read, 0 for a result that is no constraint itself */
} ql_reported;

struct ql_written {
    QL_LIST(ql_constraint) constraints;
    QL_LIST(ql_reported) reported; /* after the objectives */
    void *witness;                 /* a genome that meets the known constraints, if there are any */
};

/* An expression's slot is a gene of a parameter, or below the first of those a reported value. */
static inline size_t ql_first_slot(size_t parameter) {
    return (parameter + 1) * QL_MOST_GENES;
}

/* ---- values.c ---- */

/* `values` may be NULL for a side that names no result. */
double ql_side_value(const ql_problem *problem, const ql_side *side, const void *genome,
                     const double *values);
bool ql_constraint_applies(const ql_problem *problem, const ql_constraint *constraint, const void *genome);
/* Its left side less its right, or the reverse for `>=`. */
double ql_constraint_excess(const ql_problem *problem, const ql_constraint *constraint, const void *genome,
                            const double *values);
/* How far a known constraint is broken, on its scale: 0 if it holds, and infinite if it has no value. */
double ql_known_breach(const ql_problem *problem, const ql_constraint *constraint, const void *genome);
/* The sum over all of them. */
double ql_known_violation(const ql_problem *problem, const void *genome);

/* ---- project.c ---- */

typedef struct ql_projection ql_projection;

/* Room to project genomes of this problem. NULL when out of memory. */
ql_projection *ql_projection_new(const ql_problem *problem);
/* Moves the reals a short way towards meeting the known constraints. Gives the violation that is left. */
double ql_project(ql_projection *self, void *genome);
void ql_projection_free(ql_projection *self);

/* Whether projection moves it. */
static inline bool ql_is_continuous(const ql_parameter *parameter) {
    return parameter->kind->has_positions && !parameter->whole && parameter->start < parameter->end;
}

/* ---- repair.c ---- */

/* Looks for a genome that meets the known constraints, near this one at first and then from so many random
 * ones. Leaves the least violating that it saw. QL_FAILED, with no text, if that still breaks one. */
ql_status ql_known_seek(const ql_problem *problem, ql_random *random, int restarts, void *genome);

#endif
