#include "methods/auto/portfolio.h"

#include "methods/auto/opening.h"

#include <quadlink/internal/compute.h>

/* These are shares of the box. */
#define FIRST_DEVIATION 0.14
#define LATER_RADIUS 0.1 /* of a trust region that moves to another dip */
#define DIP_WIDTH 0.2    /* along each axis */
#define WIDE_RADIUS 0.045

/* A radius can grow only once for each round of results, and trials in parallel have few rounds. */
#define BOLDER_IN_PARALLEL 1.3

/* A share of the trials. */
#define EXPLORER_UNDER_NOISE 0.3
/* Where poor trials are pruned, a look elsewhere costs little. */
#define EXPLORER_AMONG_ESTIMATES 0.8

/* A share of the box. A narrower trust region would follow the errors of the estimates. */
#define LEAST_RADIUS_AMONG_ESTIMATES 0.1

static bool has_local_models(const ql_past *history) {
    return history->box.ordered > 0 && history->problem->objective_count == 1;
}

/* Under noise a trust region would shrink about a lucky point. */
static bool has_region(const ql_past *history) {
    return has_local_models(history) && !history->problem->noisy;
}

static bool evolves(const ql_past *history) {
    return has_local_models(history) && history->box.size == history->box.ordered;
}

ql_status ql_portfolio_start(ql_portfolio *portfolio, ql_past *history) {
    *portfolio = (ql_portfolio){.history = history, .best = SIZE_MAX};
    history->has_estimates = false;
    portfolio->scratch = ql_pool_doubles(&portfolio->pool, history->box.size);
    ql_explorer_start(&portfolio->explorer, &portfolio->pool, history);
    if (has_region(history))
        ql_region_start(&portfolio->region, &portfolio->pool, history);
    QL_TRY(evolves(history) ? ql_evolution_start(&portfolio->evolution, &portfolio->pool, history) : QL_OK);
    return ql_pool_status(&portfolio->pool);
}

void ql_portfolio_clear(ql_portfolio *portfolio) {
    ql_evolution_clear(&portfolio->evolution);
    ql_pool_clear(&portfolio->pool);
}

static const ql_record *point_at(const ql_portfolio *portfolio, size_t place) {
    return &portfolio->history->points.items[place];
}

/* ---- Where the trust region goes ---- */

/* The best of the latest points that has no better one near it, and so may lie in another dip. SIZE_MAX if
 * there is none. */
static size_t find_other_dip(const ql_portfolio *portfolio, size_t seen) {
    enum { CONSIDERED = 300, CENTRES_WITHIN = 3000 };
    const ql_past *history = portfolio->history;
    size_t first = seen > CONSIDERED ? seen - CONSIDERED : 0, chosen = SIZE_MAX;
    double near = DIP_WIDTH * DIP_WIDTH * (double)history->box.ordered;
    for (size_t place = first; place < seen; place++) {
        const ql_record *point = point_at(portfolio, place);
        bool alone = !point->scored.failed && !point->was_centre && !ql_is_by_region(point) &&
                     (chosen == SIZE_MAX ||
                      ql_better(history->problem, &point->scored, &point_at(portfolio, chosen)->scored));
        for (size_t other = seen; alone && other-- > 0 && seen - other <= CENTRES_WITHIN;)
            alone = (other < first && !point_at(portfolio, other)->was_centre) ||
                    ql_box_square_distance(&history->box, point->x, point_at(portfolio, other)->x) > near ||
                    !ql_better(history->problem, &point_at(portfolio, other)->scored, &point->scored);
        chosen = alone ? place : chosen;
    }
    return chosen;
}

static void move_region(ql_portfolio *portfolio, size_t place, double radius, size_t seen) {
    const ql_past *history = portfolio->history;
    history->points.items[place].was_centre = true;
    for (size_t axis = 0; axis < history->box.ordered; axis++)
        portfolio->scratch[axis] =
            ql_opening_radius(history, point_at(portfolio, portfolio->opened ? place : 0), axis, radius);
    ql_region_place(&portfolio->region, place, portfolio->scratch, seen);
    portfolio->recent_gain = INFINITY;
}

/* The distance to its nearest neighbours, which is about as far as its proposer's steps go. */
static double radius_about(const ql_portfolio *portfolio, size_t place) {
    const ql_past *history = portfolio->history;
    if (point_at(portfolio, place)->origin.source == QL_FROM_PROCESS || !evolves(history))
        return LATER_RADIUS;
    double sum = 0;
    for (size_t i = 0; i < history->box.ordered; i++)
        sum += portfolio->evolution.gaussian.deviation[i] * portfolio->evolution.gaussian.deviation[i];
    return fmin(QL_FIRST_RADIUS, 0.65 * sqrt(sum));
}

static double merit_at(ql_portfolio *portfolio, size_t place) {
    ql_local *local = &portfolio->region.local;
    return ql_local_merit(local, ql_local_values_of(local, point_at(portfolio, place)));
}

static void guide_region(ql_portfolio *portfolio, size_t place) {
    ql_region *region = &portfolio->region;
    size_t centre = region->centre, trials = region->trials;
    ql_region_hear(region, place);
    double d = (double)portfolio->history->box.ordered;
    if (region->trials > trials) {
        double gain = fmax(merit_at(portfolio, centre) - merit_at(portfolio, region->centre), 0);
        portfolio->recent_gain = isinf(portfolio->recent_gain)
                                     ? fmax(gain, fmax(region->promise, 0) / (d + 1))
                                     : portfolio->recent_gain + (gain - portfolio->recent_gain) / (d + 1);
        /* A dip that is not the deepest is left once it can no longer be expected to become that. */
        region->resting |= merit_at(portfolio, region->centre) - merit_at(portfolio, portfolio->best) >
                           30 * d * portfolio->recent_gain;
    }
    if (portfolio->best == place && region->centre != place && !ql_is_by_region(point_at(portfolio, place))) {
        move_region(portfolio, place, radius_about(portfolio, place), place + 1);
    } else if (region->resting && place >= portfolio->next_look) {
        portfolio->history->points.items[region->centre].was_centre = true;
        portfolio->next_look = place + 3;
        size_t other = find_other_dip(portfolio, place + 1);
        if (other != SIZE_MAX)
            move_region(portfolio, other, LATER_RADIUS, place + 1);
    }
}

/* ---- Taking up the history ---- */

/* The first success tells how many residuals there are. Results from an earlier run have none, so it may have
 * to tell again. */
static ql_status start_models(ql_portfolio *portfolio, const ql_scored *success) {
    enum { MOST_RESIDUALS = 20000 }; /* with more, only their sum of squares is modelled */
    size_t residuals = success->residuals ? success->residuals->size / sizeof(double) : 0;
    residuals = residuals <= MOST_RESIDUALS ? residuals : 0;
    bool first = portfolio->best == SIZE_MAX;
    if (has_region(portfolio->history) &&
        (first || (residuals > 0 && portfolio->region.local.residuals == 0)))
        ql_region_start_model(&portfolio->region, &portfolio->pool, residuals);
    if (evolves(portfolio->history) && first)
        ql_evolution_start_model(&portfolio->evolution, &portfolio->pool);
    return ql_pool_status(&portfolio->pool);
}

static ql_status hear(ql_portfolio *portfolio, size_t place) {
    ql_past *history = portfolio->history;
    ql_record *point = &history->points.items[place];
    ql_evolution *evolution = &portfolio->evolution;
    if (point->scored.pruned && !history->has_estimates) {
        history->has_estimates = true;
        portfolio->explorer.surrogates.learnt_from = 0;
    }
    QL_TRY(point->scored.failed ? QL_OK : start_models(portfolio, &point->scored));
    if (!point->scored.failed && !point->scored.pruned &&
        (portfolio->best == SIZE_MAX ||
         ql_better(history->problem, &point->scored, &point_at(portfolio, portfolio->best)->scored)))
        portfolio->best = place;
    point->spread = portfolio->region.radius > WIDE_RADIUS;
    if (portfolio->best == SIZE_MAX || place + 1 < ql_opening_wait(history))
        return QL_OK;
    if (has_region(history) && portfolio->opened)
        guide_region(portfolio, place);
    else if (has_region(history))
        move_region(portfolio, portfolio->best,
                    (history->method->parallel > 1 ? BOLDER_IN_PARALLEL : 1) * QL_FIRST_RADIUS, place + 1);
    /* Until its first result, the evolution strategy follows the best point. */
    bool follows = evolution->trials == 0 && evolution->runs == 0 && portfolio->best == place &&
                   !ql_is_by_evolution(point);
    if (evolves(history) && (!portfolio->opened || follows))
        ql_evolution_place(evolution, point_at(portfolio, portfolio->best)->x, FIRST_DEVIATION, place + 1);
    else if (evolves(history))
        ql_evolution_hear(evolution, place);
    portfolio->opened = true;
    return QL_OK;
}

/* ---- Proposing ---- */

/* A trust region finishes a smooth function before anything else gets near, so it begins alone, and then
 * keeps a share that follows its success. Among choices it first waits for the Gaussian process to find a
 * good part of the box. */
static double share_of_region(const ql_portfolio *portfolio) {
    const ql_past *history = portfolio->history;
    const ql_region *region = &portfolio->region;
    if (!has_region(history) || (history->has_estimates && region->radius < LEAST_RADIUS_AMONG_ESTIMATES))
        return 0;
    if (!evolves(history))
        return history->points.count < 5 * history->box.size ? 0 : 0.5;
    double trials_per_axis = (double)region->trials / (double)history->box.ordered;
    if (trials_per_axis < (history->problem->residuals ? 40 : 11))
        return 1;
    if (region->centre != portfolio->best)
        return 0.3;
    return ql_clamp(0.67 + 0.9 * region->success - 0.004 * trials_per_axis, 0.1, 1);
}

static bool is_new(const ql_past *history, ql_random *random, double *x) {
    ql_past_repair(history, random, x);
    return !ql_past_has_among(history, x, SIZE_MAX);
}

/* Each proposer that has nothing new passes the turn on. */
static bool propose_by_model(ql_portfolio *portfolio, uint64_t id, ql_random *random, double *x,
                             ql_origin *origin) {
    const ql_past *history = portfolio->history;
    /* Multiples of an irrational number give each its share over any stretch of trials. */
    double turn = (double)(id * UINT64_C(0x9E3779B97F4A7C15) >> 11) * 0x1p-53;
    if (turn < share_of_region(portfolio) && ql_region_propose(&portfolio->region, random, x, origin) &&
        is_new(history, random, x))
        return true;
    bool explores = history->has_estimates ? 1 - turn < EXPLORER_AMONG_ESTIMATES
                                           : history->problem->noisy && turn < EXPLORER_UNDER_NOISE;
    if (evolves(history) && !explores) {
        ql_evolution_propose(&portfolio->evolution, random, x, origin);
        if (is_new(history, random, x))
            return true;
    }
    *origin = (ql_origin){.source = QL_FROM_PROCESS};
    return ql_explorer_propose(&portfolio->explorer, random, x) && is_new(history, random, x);
}

ql_status ql_portfolio_propose(ql_portfolio *portfolio, uint64_t id, double *x, ql_origin *origin) {
    const ql_past *history = portfolio->history;
    for (; portfolio->heard < history->points.count; portfolio->heard++) {
        QL_TRY(hear(portfolio, portfolio->heard));
        ql_compute_pace();
    }
    ql_random random;
    ql_random_start(&random, (uint64_t)history->method->seed, 0, id, QL_RANDOM_AUTO);
    *origin = (ql_origin){.source = QL_FROM_OPENING};
    bool found = history->points.count + history->pending.count < ql_opening_size(history)
                     ? ql_opening_propose(history, &random, x) && is_new(history, &random, x)
                     : portfolio->opened && propose_by_model(portfolio, id, &random, x, origin);
    if (!found) {
        *origin = (ql_origin){.source = QL_FROM_CHANCE};
        ql_propose_far(history, &random, x, portfolio->scratch);
    }
    return QL_OK;
}
