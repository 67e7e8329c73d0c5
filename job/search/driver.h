/* The master's side of a search.
 *
 *     search.c    the loop: plan, score, tell, and see whether to stop
 *     scoring.c   gets one generation scored by the farm
 *     state.c     what a search starts from, and a checkpoint holds
 *     stop.c      the stop rules */
#ifndef JOB_SEARCH_DRIVER_H
#define JOB_SEARCH_DRIVER_H

#include "search/search.h"
#include "search/service.h"

typedef struct {
    const ql_job *job;
    const ql_search_observer *observer;
    ql_farm *farm;
    ql_search_state *state;
    ql_standing *standing;       /* the state's, until it must count results that the method is not told */
    ql_standing last;            /* from then on */
    uint64_t hosts_lost_earlier; /* before the run was resumed */
    ql_time started, next_tick;

    const ql_recipe *recipes; /* of the brood */
    ql_brood brood;
    ql_writer portions; /* the inputs of the portion tasks under way */
} ql_driver;

/* Scores the first `count` recipes into `driver->brood`, each followed by that many local generations.
 * QL_CANCELLED is an interruption, and QL_TIMEOUT the end of the time allowed; both leave some unscored. */
ql_status ql_score_generation(ql_driver *driver, const ql_recipe *recipes, size_t count,
                              int64_t local_generations);
/* Scores copies of the members' genomes into the brood, in order and under ids from 0. */
ql_status ql_score_members(ql_driver *driver, const ql_scored *members, size_t count);
/* Calls the observer if a tick is due, and gives the two statuses above. */
ql_status ql_driver_tick(ql_driver *driver);

/* The rule that ends the search here, or QL_RUNNING. */
ql_stop_reason ql_stop_check(const ql_job *job, const ql_standing *standing);
double ql_stop_fraction(const ql_stop_rules *rules, const ql_search_progress *progress);

#endif
