/* `fitness.keep_best`: which trials' kept files stay.
 *
 * A trial's files go once enough others outrank it. Only a trial that counts in the result whatever happens
 * next may outrank another, and whoever outranks a trial also outranks all that it does. So what is left at
 * the end does not depend on the order in which trials ended, and is found again from the journal alone. */
#ifndef JOB_CHECKPOINT_BEST_FILES_H
#define JOB_CHECKPOINT_BEST_FILES_H

#include <quadlink/internal/journal.h>

typedef struct {
    ql_scored trial;    /* it owns the genome and the values */
    uint64_t origin;    /* see ql_origin_of */
    uint64_t outranked; /* by so many trials that count */
    bool counts;
} ql_ranked_trial;

/* All zero is empty. */
typedef struct {
    QL_LIST(ql_ranked_trial) trials; /* whose files stay for now */
    uint64_t contest;                /* the latest; see ql_contest_of */
    bool has_losers;                 /* the run folder may hold the files of other trials */
    bool has_new_leader;             /* whose ending may not be on the disk yet */
} ql_best_files;

/* These do nothing without `keep_best`. */
/* Give it the events of the present program in order. */
ql_status ql_best_files_add(ql_best_files *files, const ql_method *method, ql_study *study,
                            const ql_event *event);
/* Ranks the trials anew, and says whether the next call has anything to do. It is quick. */
bool ql_best_files_review(ql_best_files *files, const ql_method *method, ql_study *study);
/* Removes the losers' files. It may take long. */
ql_status ql_best_files_drop(ql_best_files *files, ql_study *study, ql_journal *journal);
void ql_best_files_clear(ql_best_files *files);

#endif
