/* Faults around an expensive fitness: outages, hosts on which it fails, and a candidate that takes its host
 * down.
 */
#ifndef TESTS_FAULTS_SURROUNDINGS_H
#define TESTS_FAULTS_SURROUNDINGS_H

#include "fitness.h"
#include "support/property.h"

#define NO_KILLER UINT64_MAX

typedef struct {
    watched_fitness *fitness;
    uint64_t killer; /* the id of a trial, or NO_KILLER */
    dice *rolls;     /* NULL for a run without faults, in which the killer simply fails */
    int64_t span_ns; /* about how long the run lasts */
    bool verbose;
} surroundings_plan;

/* How often each fault has struck, in all runs. */
extern struct surroundings_count {
    unsigned outages, bad_hosts, kills, hosts_killed, roots_killed;
} surroundings_seen;

/* Call it before each start of the root. */
void surroundings_start(surroundings_plan plan);

#endif
