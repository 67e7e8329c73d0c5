/* A fitness function that notices when it is asked for something that the journal has already. */
#ifndef TESTS_FAULTS_FITNESS_H
#define TESTS_FAULTS_FITNESS_H

#include <quadlink/job.h>

#include <stdatomic.h>

enum { MOST_CALLS = 1 << 13 };

typedef struct {
    size_t value_count;
    bool expensive, noisy;
    unsigned failing; /* one point in so many fails; 0 for none */
} fitness_traits;

/* It serves one run, through all its resumes. */
typedef struct {
    fitness_traits traits;
    atomic_size_t call_count; /* of an expensive fitness */
    atomic_size_t repeats;    /* calls for what was in the journal when the run was last resumed */
    bool is_control;          /* the next call is, and so rightly repeats one */
    atomic_size_t controls;   /* where several threads call it, they are counted instead */
    size_t journalled_count;
    struct fitness_call {
        uint64_t point; /* a hash */
        uint32_t seed;
    } calls[MOST_CALLS], journalled[MOST_CALLS];
} watched_fitness;

void fitness_start(watched_fitness *fitness, fitness_traits traits);
/* Its context is a watched_fitness. */
ql_fitness_function fitness_score;
/* Call it before each resume. It gives the number of evaluations in the run folder's journal. */
size_t fitness_read_journal(watched_fitness *fitness, uint64_t job_seed);

#endif
