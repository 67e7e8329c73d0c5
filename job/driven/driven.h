/* A search that its user drives by ask and tell.
 *
 *     open.c     makes one from a job
 *     turns.c    asks and tells, and keeps the best
 *     storage.c  saves and restores */
#ifndef JOB_DRIVEN_DRIVEN_H
#define JOB_DRIVEN_DRIVEN_H

#include <quadlink/internal/job.h>

#include <quadlink/ga.h>
#include <quadlink/internal/front.h>

struct ql_ga {
    ql_job *job; /* a checked copy of the user's */
    void *state; /* the method's */
    uint64_t evaluations;
    uint64_t next_id;    /* in the steady state */
    ql_scored best;      /* with one objective; its genome is NULL until there is one */
    double *best_values; /* the room for best.values */
    ql_front *front;     /* with several */

    ql_writer open; /* an ql_scored for each candidate that the method is yet to be told of, in order of id */
    size_t untold;  /* of those */
    ql_writer asked;                /* what ql_ga_ask last gave */
    ql_writer shown, shown_numbers; /* what ql_ga_best last gave */
};

static inline bool ql_ga_is_steady(const ql_ga *ga) {
    return ga->job->method->model == QL_MODEL_STEADY_STATE;
}

/* Takes over a job that has not been checked, even on failure. */
ql_status ql_ga_open(ql_job *job, ql_ga **ga);
void ql_ga_drop_open(ql_ga *ga);

#endif
