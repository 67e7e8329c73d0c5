/* The direction numbers of a Sobol' sequence (Sobol', 1967; Bratley and Fox, 1988), computed and not
 * tabulated. */
#ifndef GA_METHODS_DESIGNS_DIRECTIONS_H
#define GA_METHODS_DESIGNS_DIRECTIONS_H

#include <stddef.h>
#include <stdint.h>

enum { QL_SOBOL_BITS = 32, QL_SOBOL_MOST_AXES = 1024 };

/* One axis. A point's coordinate, as a binary fraction, is the exclusive or of those that its number's bits
 * select. */
typedef struct {
    uint32_t numbers[QL_SOBOL_BITS];
} ql_directions;

/* An axis's numbers do not depend on how many axes follow it. */
void ql_directions_compute(ql_directions *axes, size_t count);

#endif
