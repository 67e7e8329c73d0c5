/* Small jobs of every kind, made up from a seed. */
#ifndef TESTS_FAULTS_JOBS_H
#define TESTS_FAULTS_JOBS_H

#include "fitness.h"
#include "support/property.h"

#include <quadlink/internal/method.h>

typedef enum { GLOBAL, LOCAL_GENERATIONS, ISLANDS, STEADY_STATE, MODEL_COUNT } search_model;

typedef struct {
    char text[600]; /* without the keys of a placement */
    uint64_t seed;
    size_t method; /* its place in ql_method_types */
    search_model model;
    bool builtin;  /* otherwise the job needs fitness_score */
    bool discrete; /* the space has so few points that the search may run out of new ones */
    fitness_traits traits;
    const char *shape; /* that the run must begin with */
    int population;    /* of all islands together */
    int generations;   /* about so many */
    int budget;        /* `stop.evaluations`, or 0 if it stops by `stop.generations` */
} drawn_job;

/* A job that Quadlink accepts. Any method of ql_method_types may come up. */
drawn_job draw_job(dice *rolls);
const char *draw_shape(dice *rolls);

#endif
