/* Under noise, selection favours points that met the constraints by luck, so the leaders tend to lie just
 * outside them. The contest then needs safer points, and these are kept for it: each had the best objective
 * of all that met the constraints with at least its margin. */
#ifndef GA_STUDY_MARGINS_H
#define GA_STUDY_MARGINS_H

#include <quadlink/internal/problem.h>

enum { QL_MOST_MARGINS = 31 };

typedef struct {
    uint64_t id;
    ql_blob *genome;
    double cost;   /* the objective, with the sign that makes less better */
    double margin; /* by which its nearest constraint was below 0 */
} ql_safe_point;

/* All zero is empty. */
typedef struct {
    ql_safe_point points[QL_MOST_MARGINS + 1]; /* cost and margin both rise */
    size_t count;
} ql_margins;

void ql_margins_clear(ql_margins *margins);
/* Does nothing unless the problem is noisy and has constraints. */
void ql_margins_add(ql_margins *margins, const ql_problem *problem, const ql_scored *trials, size_t count);

void ql_margins_save(const ql_margins *margins, ql_writer *out);
ql_status ql_margins_load(ql_margins *margins, const ql_problem *problem, ql_reader *in);

#endif
