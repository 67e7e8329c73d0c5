/* The proposers of `auto`, and whose turn it is.
 *
 * Its state follows from the history alone, point by point, and proposing changes nothing that a later
 * proposal could see. So a saved search needs only the history, and no result depends on when a trial ended.
 */
#ifndef GA_METHODS_AUTO_PORTFOLIO_H
#define GA_METHODS_AUTO_PORTFOLIO_H

#include "methods/auto/evolution.h"
#include "methods/auto/explorer.h"
#include "methods/auto/region.h"

typedef struct {
    ql_past *history;
    ql_pool pool;
    size_t heard; /* points of the history */
    size_t best;  /* among them, or SIZE_MAX while all have failed */
    bool opened;  /* enough points are known for the models */
    ql_region region;
    ql_evolution evolution;
    ql_explorer explorer;
    double recent_gain; /* of a trial of the trust region */
    size_t next_look;   /* the place in the history from which a resting region may look for another dip */
    double *scratch;
} ql_portfolio;

/* Clear it either way. */
ql_status ql_portfolio_start(ql_portfolio *portfolio, ql_past *history);
void ql_portfolio_clear(ql_portfolio *portfolio);
/* Takes up the history's new points, and gives the coordinates of this trial. */
ql_status ql_portfolio_propose(ql_portfolio *portfolio, uint64_t id, double *x, ql_origin *origin);

#endif
