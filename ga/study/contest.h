/* Under noise the best single score is mostly luck. So the leading points are scored several times more, and
 * the one with the best mean is scored afresh: its first mean won a contest, and is biased too.
 *
 * A finalist wins only if it meets the constraints beyond doubt. If no leader does, rounds in between bisect
 * the points of margins.h for the best that does. */
#ifndef GA_STUDY_CONTEST_H
#define GA_STUDY_CONTEST_H

#include "study/margins.h"

#include <quadlink/internal/study.h>

enum { QL_MOST_LEADERS = 5, QL_MOST_FINALISTS = QL_MOST_LEADERS + 5 };

typedef struct {
    uint64_t budget, next_id; /* the evaluations that are left, and the id of the first of them */
    ql_finalist finalists[QL_MOST_FINALISTS];
    size_t count;
    size_t first, entrants,
        times; /* in this round, so many finalists from `first` are each scored so often */
    const ql_margins *margins;
    size_t low, high; /* the part of the margins that is still to be bisected */
    uint64_t kept;    /* of the budget, for the winner */
    int64_t heard_ns; /* by the study's clock, when it began or last got a score */
} ql_contest;

/* For a contest with a budget and margins: takes the best so far, and then the best distinct members of the
 * population. */
ql_status ql_contest_choose(ql_contest *contest, const ql_problem *problem, const ql_scored *best,
                            const ql_scored *members, size_t count);
void ql_contest_clear(ql_contest *contest);

static inline size_t ql_contest_round_size(const ql_contest *contest) {
    return contest->entrants * contest->times;
}

static inline const ql_scored *ql_contest_entrant(const ql_contest *contest, size_t trial) {
    return &contest->finalists[contest->first + trial / contest->times].mean;
}

/* Takes the round's scores. It was the last if it leaves no budget. */
ql_status ql_contest_judge(ql_contest *contest, const ql_problem *problem, const ql_scored *scores);
/* Ends it with those of the round's scores that have values. The count is 0 if the round has not begun. */
void ql_contest_cut_short(ql_contest *contest, const ql_problem *problem, ql_scored *scores, size_t count);

#endif
