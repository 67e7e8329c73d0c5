/* Under noise the best single score is mostly luck. So the leading points are scored several times more, and
 * the one with the best mean is scored afresh: its first mean won a contest, and is biased too. */
#ifndef GA_STUDY_CONTEST_H
#define GA_STUDY_CONTEST_H

#include <quadlink/internal/study.h>

enum { QL_MOST_FINALISTS = 5 };

typedef struct {
    uint64_t budget, next_id; /* the evaluations that are left, and the id of the first of them */
    ql_finalist finalists[QL_MOST_FINALISTS];
    size_t count;
    size_t entrants, times; /* in this round, the first so many finalists are each scored so often */
} ql_contest;

/* For a contest with a budget: takes the best so far, and then the best distinct members of the population.
 */
ql_status ql_contest_choose(ql_contest *contest, const ql_problem *problem, const ql_scored *best,
                            const ql_scored *members, size_t count);
void ql_contest_clear(ql_contest *contest);

static inline size_t ql_contest_round_size(const ql_contest *contest) {
    return contest->entrants * contest->times;
}

static inline const ql_scored *ql_contest_entrant(const ql_contest *contest, size_t trial) {
    return &contest->finalists[trial / contest->times].mean;
}

/* Takes the round's scores, and gives true if it was the last. */
bool ql_contest_judge(ql_contest *contest, const ql_problem *problem, const ql_scored *scores);

#endif
