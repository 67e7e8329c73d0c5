/* A list of scored candidates that holds their genomes and owns their values. While it changes, no other
 * thread may hold or release one of those genomes, except through the farm. */
#ifndef GA_METHODS_POPULATION_H
#define GA_METHODS_POPULATION_H

#include <quadlink/internal/problem.h>

typedef struct {
    const ql_problem *problem;
    ql_scored *members;
    double *values;
    size_t count, capacity;
} ql_population;

/* Clear the population even after a failure. */
ql_status ql_population_start(ql_population *population, const ql_problem *problem, size_t capacity);
void ql_population_clear(ql_population *population);
/* Removes every member, and keeps the room. */
void ql_population_empty(ql_population *population);

/* There must be room. A failure's values become zeros. */
void ql_population_add(ql_population *population, const ql_scored *members, size_t count);
void ql_population_replace(ql_population *population, size_t place, const ql_scored *member);

void ql_population_save(const ql_population *population, ql_writer *out);
/* Into a population that is empty, and stays so after a failure. */
ql_status ql_population_load(ql_population *population, ql_reader *in);

#endif
