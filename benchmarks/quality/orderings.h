/* Problems over permutations, as a fitness library. The environment's ORDERING chooses one: `tour`,
 * `assignment` or `schedule`, which are made up for any length, or the path of a TSPLIB file of points. */
#ifndef BENCHMARKS_QUALITY_ORDERINGS_H
#define BENCHMARKS_QUALITY_ORDERINGS_H

#include <stddef.h>

enum { MOST_ITEMS = 128 };

__attribute__((visibility("default"))) int quadlink_fitness(const double *x, size_t count, double *values);

#endif
