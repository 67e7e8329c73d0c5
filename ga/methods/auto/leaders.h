/* The few trials that stand for a population in method `auto`: the finalists are chosen from them under
 * noise, and they are scored again when the program changes. */
#ifndef GA_METHODS_AUTO_LEADERS_H
#define GA_METHODS_AUTO_LEADERS_H

#include <quadlink/internal/problem.h>

enum { QL_LEADERS = 16 };

/* All zero has none. They are borrowed, and in the order of ql_better. */
typedef struct {
    ql_scored members[QL_LEADERS + 1];
    size_t count;
} ql_leaders;

/* It keeps the best, or with several objectives those that are spread along the front. */
void ql_leaders_offer(ql_leaders *leaders, const ql_problem *problem, const ql_scored *trial);

#endif
