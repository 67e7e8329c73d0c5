/* The sections of a checkpoint that hold the search. */
#ifndef JOB_CHECKPOINT_STATE_H
#define JOB_CHECKPOINT_STATE_H

#include "search/search.h"

/* Writes whole sections. */
void ql_state_save(const ql_job *job, const ql_search_state *state, ql_writer *out);
/* Into a state that was just started. */
ql_status ql_state_load(const ql_job *job, const ql_writer *checkpoint, ql_search_state *state);

/* How a finished run ended, which includes a last generation that the method was never told. These code the
 * inside of a section. A loaded outcome must be cleared, even after a failure. */
void ql_outcome_save(const ql_job *job, const ql_search_outcome *outcome, ql_writer *out);
ql_status ql_outcome_load(const ql_job *job, ql_reader *in, ql_search_outcome *outcome);

#endif
