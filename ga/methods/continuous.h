/* What CMA-ES and differential evolution have in common: both search a box of numbers for one objective. */
#ifndef GA_METHODS_CONTINUOUS_H
#define GA_METHODS_CONTINUOUS_H

#include <quadlink/internal/method.h>

/* For a method's `defaults`. Refuses parameters of other kinds, and the genetic algorithm's keys. */
ql_status ql_continuous_check(const ql_problem *problem, const ql_yaml *search);

/* For a method's `configure`. `reason` ends the sentence "method NAME needs a population of at least N". */
ql_status ql_continuous_check_population(const ql_method *method, const ql_yaml *search, int least,
                                         const char *reason);

/* Whether they differ by little more than the rounding of a long sum. */
bool ql_levels_match(const ql_problem *problem, ql_level a, ql_level b);
/* In the order of ql_better, and by more than that rounding. */
bool ql_level_beats(const ql_problem *problem, ql_level a, ql_level b);

#endif
