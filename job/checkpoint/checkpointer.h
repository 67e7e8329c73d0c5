/* Keeps a run's folder in step with its search, so that the run can be resumed after any ending.
 *
 * The checkpoint is the truth. It is the first file of a new run, it holds job.yaml's text, and it counts
 * only rows of history.csv that are already on the disk. So whatever else a crash leaves, it can be put
 * right. */
#ifndef JOB_CHECKPOINT_CHECKPOINTER_H
#define JOB_CHECKPOINT_CHECKPOINTER_H

#include "checkpoint/best_files.h"
#include "checkpoint/phases.h"
#include "result/sources.h"
#include "search/search.h"

#include <quadlink/internal/folder.h>
#include <quadlink/internal/history.h>
#include <quadlink/internal/journal.h>

typedef struct {
    ql_job *job;
    const ql_machine *machine; /* NULL unless the run is simulated */
    ql_folder folder;          /* all zero with `no_folder`, and then the calls below store nothing */
    ql_journal *journal;       /* NULL unless the fitness is expensive */
    ql_history *history;
    ql_search_state state;
    ql_phases phases;
    ql_search_accounts accounts;
    ql_sources sources; /* also with `no_folder` */
    ql_best_files best_files;
    bool finished;  /* the folder's run is over already, and its ending has been read */
    ql_writer note; /* lines for people on how the run was resumed; empty for a new one */

    /* The same in every checkpoint. */
    ql_writer job_text, given_text, inputs;
    uint64_t inputs_edition; /* that was last saved */
    uint32_t edition;        /* how often a change to what the fitness depends on has been accepted */
    uint64_t former_digest;  /* of the job.yaml on the disk, while that is not yet `job_text` */

    int64_t in_history;                      /* the last generation of `state` that the history has */
    uint64_t history_size;                   /* up to that generation's row */
    int64_t saved;                           /* the generation in the checkpoint */
    int64_t interval_ns, due_ns, flushed_ns; /* in the search's time */
} ql_checkpointer;

/* Gives the job the folder that the settings ask for, unless it has one. */
ql_status ql_job_claim_folder(ql_job *job, const ql_job_settings *settings);
/* Claims that folder, takes it from the job, and makes the state that the search starts from. The listener
 * gets the study's events, and passes them to ql_checkpointer_add. A refusal leaves the folder as it was. A
 * failure leaves nothing to close. */
ql_status ql_checkpointer_open(ql_checkpointer *checkpointer, ql_job *job, const ql_job_settings *settings,
                               const ql_machine *machine, ql_study_listener listener);
/* Replaces the state by that of a new run, and empties the folder's record. There is a state afterwards
 * either way. */
ql_status ql_checkpointer_begin_again(ql_checkpointer *checkpointer, ql_study_listener listener);
/* For a phase that has ended. Moves on to the next, and saves that. There is a state afterwards either way.
 */
ql_status ql_checkpointer_next_phase(ql_checkpointer *checkpointer, ql_study_listener listener);
/* False while an earlier phase is taken further. */
static inline bool ql_checkpointer_writes_history(const ql_checkpointer *checkpointer) {
    return checkpointer->job->phase == checkpointer->phases.reached;
}
void ql_checkpointer_close(ql_checkpointer *checkpointer);

/* These four are called by whoever has the study, and so one at a time. */
ql_status ql_checkpointer_add(ql_checkpointer *checkpointer, const ql_event *event);
/* Stores a piece of a trial's kept files. */
ql_status ql_checkpointer_keep(ql_checkpointer *checkpointer, uint64_t id, ql_reader piece);
/* Writes what is due, and costs a few comparisons when nothing is. */
ql_status ql_checkpointer_tend(ql_checkpointer *checkpointer, int64_t elapsed_ns);
/* Writes the last checkpoint of a search that has ended, in whatever way. */
ql_status ql_checkpointer_end(ql_checkpointer *checkpointer, bool failed);

/* ---- For resume.c ---- */

/* Sets the two texts. `given` is the job without its defaults. */
ql_status ql_checkpointer_describe_job(ql_checkpointer *checkpointer, const ql_yaml *given);
/* Takes from the journal what the result and the kept files need of the trials so far. */
ql_status ql_checkpointer_recall(ql_checkpointer *checkpointer);
/* Writes a checkpoint, and then makes the folder's other files agree with it. */
ql_status ql_checkpointer_lay_out(ql_checkpointer *checkpointer);

#endif
