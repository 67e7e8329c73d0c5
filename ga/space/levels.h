/* Parameters that take one of a rising series of numbers, their levels: a range with `step`, and `values`.
 *
 * A gene is the place of its level, from 0, so to operators and methods it is an integer, and no arithmetic
 * ever touches the number that a program gets. With `scale: log`, the parameter's `origin` is the first level
 * counted in steps, which makes a gene's position the logarithm of its level, apart from a constant. */
#ifndef GA_SPACE_LEVELS_H
#define GA_SPACE_LEVELS_H

#include "space/parameter.h"

/* Turns a real or an integer whose range has been read into one that goes in steps. */
ql_status ql_steps_read(ql_parameter *parameter, const ql_yaml *step);

bool ql_has_levels(const ql_parameter *parameter);
/* Whether they are shown without a point. */
bool ql_levels_are_integers(const ql_parameter *parameter);
/* The number that a gene stands for. */
double ql_level_at(const ql_parameter *parameter, double place);

#endif
