/* How a search stands, and the rules that stop it. */
#ifndef QUADLINK_INTERNAL_TOTALS_H
#define QUADLINK_INTERNAL_TOTALS_H

#include <quadlink/internal/batch.h>
#include <quadlink/internal/front.h>
#include <quadlink/internal/sample.h>

typedef enum {
    QL_RUNNING,
    QL_STOP_GENERATIONS,
    QL_STOP_EVALUATIONS,
    QL_STOP_FITNESS,
    QL_STOP_TIME,
    QL_STOP_STALL,
    QL_STOP_SOLVED,
    QL_STOP_EXHAUSTED,
    QL_STOP_DIVERGED, /* the run has failed, and would again if it were resumed */
    QL_STOP_INTERRUPTED
} ql_stop_reason;

/* The name that result.json gives it. */
const char *ql_stop_reason_name(ql_stop_reason reason);

/* Whichever comes first. An absent rule is -1, or NAN for `fitness`. */
typedef struct {
    int64_t generations, evaluations, stall, time_ns;
    double fitness; /* with the user's sign */
    bool solved;
    int64_t indivisible; /* evaluations that cannot be cut short to fit the budget, as an epoch's; or 0 */
    bool may_hang;       /* so `time` does not wait for the first evaluation to end */
} ql_stop_rules;

#define QL_NO_STOP_RULES ((ql_stop_rules){-1, -1, -1, -1, NAN, false, 0, false})

/* After this many generations in a row with no new point, an expensive search goes on with untried ones. */
enum { QL_MOST_REPEATED_GENERATIONS = 50 };

typedef struct {
    int64_t generation; /* the last one that was scored; 0 is the first population, and -1 is before it */
    uint64_t evaluations, gradient_passes, failures, pruned, hosts_lost;
    int64_t elapsed_ns;
    ql_scored best; /* so far; its genome is NULL until an evaluation succeeds, and with several objectives */
    double score;   /* the best's objective, or the front's hypervolume; NAN until an evaluation succeeds */
    double mean;    /* of the living population's first objective, leaving out failures; NAN if all failed */
    double violation; /* of the best, or of the front; 0 if that is feasible */
    /* The other points that have scored exactly as the first did; QL_VARIED once any has not. */
    int64_t alike;
    ql_stop_reason stopped_by;
} ql_search_progress;

enum { QL_VARIED = -1 };

/* Whether so many points have had the same values, and none other values, that it is worth saying. */
static inline bool ql_nothing_has_effect(const ql_search_progress *progress) {
    return progress->alike >= 7;
}

/* Under noise, a goal is reached when this many generations in a row have met it. */
enum { QL_FRESH_SCORES = 7 };

/* Signs of progress other than the best; see trend.c. */
typedef struct {
    bool best_is_given; /* it was a start row, or was added */
    /* Under noise, the best median of a generation. Otherwise the method's best point behind a given one. */
    ql_level record;
    ql_level fresh[QL_FRESH_SCORES]; /* under noise, an unbiased score of each generation, the latest first */
} ql_trend;

/* Progress that owns its best trial, or its front. */
typedef struct {
    ql_search_progress progress;
    double *best_values;
    ql_front *front;     /* NULL with one objective */
    int64_t improved_in; /* the last generation that bettered the score, or the trend's record */
    ql_trend trend;
    ql_sample sample; /* of the trials that are counted; see importance.h */
    /* Generations in a row whose points were all known already. It passes QL_MOST_REPEATED_GENERATIONS only
     * when every point has been tried. */
    int64_t repeated;
} ql_totals;

/* The method may be NULL with one objective. Clear the totals either way. */
ql_status ql_totals_start(ql_totals *totals, const ql_problem *problem, const ql_method *method);
void ql_totals_clear(ql_totals *totals);
/* Into totals that were just started. */
ql_status ql_totals_copy(ql_totals *copy, const ql_problem *problem, const ql_totals *totals);
void ql_totals_set_best(ql_totals *totals, const ql_problem *problem, const ql_scored *best);
/* Counts the effort, and those of the trials that have ended. */
ql_status ql_totals_add(ql_totals *totals, const ql_problem *problem, const ql_scored *trials, size_t count,
                        const ql_effort *effort);
/* The same for show: the progress borrows its best, and the front is left alone. */
ql_search_progress ql_totals_preview(const ql_totals *totals, const ql_problem *problem,
                                     const ql_scored *trials, size_t count, const ql_effort *effort);
/* Makes the front's hypervolume the score. */
void ql_totals_measure_front(ql_totals *totals, const ql_problem *problem);
double ql_mean_objective(const ql_scored *members, size_t count);

void ql_trend_start(ql_trend *trend);
/* For a batch that was just added to the totals, and the population that the method made of it. */
ql_status ql_trend_follow(ql_totals *totals, const ql_problem *problem, const ql_batch *batch,
                          const ql_scored *members, size_t count);
/* In place of that, for a sequential method under noise: a whole generation's successes, which it sorts. */
void ql_trend_follow_levels(ql_totals *totals, ql_level *levels, size_t count);
bool ql_trend_reaches(const ql_trend *trend, const ql_problem *problem, double goal);
void ql_trend_save(const ql_trend *trend, ql_writer *out);
void ql_trend_load(ql_trend *trend, ql_reader *in);

/* The rule that ends the search here, or QL_RUNNING. */
ql_stop_reason ql_stop_check(const ql_stop_rules *rules, const ql_problem *problem, const ql_totals *totals);
static inline bool ql_stop_time_is_up(const ql_stop_rules *rules, const ql_search_progress *progress) {
    return rules->time_ns >= 0 && progress->elapsed_ns >= rules->time_ns;
}
/* The evaluations that the search may still spend. */
uint64_t ql_stop_allowance(const ql_stop_rules *rules, const ql_problem *problem, uint64_t spent);
/* Under noise, those that are kept back from it to find the true winner; see contest.h. */
uint64_t ql_stop_reserve(const ql_stop_rules *rules, const ql_problem *problem);
enum { QL_MOST_RESERVED = 100 };
/* How near the nearest budget is to spent, from 0 to 1; 0 if there is none. */
double ql_stop_fraction(const ql_stop_rules *rules, const ql_search_progress *progress);

#endif
