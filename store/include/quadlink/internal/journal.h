/* The journal: the events of an expensive study, in order. Replaying them gives the study back, and
 * evaluations.csv is made again from them whenever a run is resumed. docs/formats.md has the layout. */
#ifndef QUADLINK_INTERNAL_JOURNAL_H
#define QUADLINK_INTERNAL_JOURNAL_H

#include <quadlink/internal/folder.h>
#include <quadlink/internal/study.h>

/* ---- Reading ---- */

/* Changes nothing. QL_INVALID if the journal is of a later format, or if its first `synced` bytes, which a
 * checkpoint has vouched for, are not whole events. */
ql_status ql_journal_verify(const char *folder, const ql_problem *problem, uint64_t synced);

/* Visits each whole event, without its genome and values and whatever its edition. `whole` tells whether the
 * journal is there and holds nothing else. */
ql_status ql_journal_walk(const char *folder, ql_status (*visit)(void *context, const ql_event *event),
                          void *context, bool *whole);

/* Visits each whole event, with its genome and values, and the edition of the program that it belongs to.
 * `whole` is as above, or NULL. */
typedef ql_status ql_recall_visitor(void *context, const ql_event *event, uint32_t edition);
ql_status ql_journal_recall(const char *folder, const ql_problem *problem, ql_recall_visitor *visit,
                            void *context, bool *whole);

/* ---- Writing ---- */

typedef struct ql_journal ql_journal;

/* Opens the folder's journal or begins one, and replays its events into the study. What follows the last
 * whole event is dropped: a crash left it. Events that were written under another `edition` of the program
 * are outdated, and are not replayed. Close the journal either way. */
ql_status ql_journal_open(const ql_folder *folder, const ql_problem *problem, uint32_t edition,
                          ql_study *study, ql_journal **journal);
/* For a journal that was just opened: gives each failure that still stands to ql_study_retry. */
ql_status ql_journal_retry_failures(ql_journal *journal, ql_study *study, uint64_t *count);
/* Accepts NULL. */
void ql_journal_close(ql_journal *journal);

/* From a process. The event waits in memory for the next flush. */
ql_status ql_journal_add(ql_journal *journal, const ql_event *event);
/* From a process. Stores a piece of the files that a trial keeps, which its ending moves to evaluations/ID/.
 */
ql_status ql_journal_keep(ql_journal *journal, uint64_t id, ql_reader piece);
/* Parked files wait in uncounted/ID/, and go back to evaluations/ID/ when the journal is next opened. */
typedef enum { QL_KEPT_STAYS, QL_KEPT_GOES, QL_KEPT_PARKED } ql_kept_fate;
typedef ql_kept_fate ql_kept_judge(void *context, uint64_t id);
/* Gives each folder in evaluations/ its fate. It may take long. */
ql_status ql_journal_sift(ql_journal *journal, ql_kept_judge *judge, void *context);
/* Removes the pieces of the trials that have not ended. Opening the journal does so too. */
void ql_journal_sweep(ql_journal *journal);
/* If a trial has ended since the last flush, hands the events to the system, so that they survive kill -9. */
ql_status ql_journal_flush(ql_journal *journal);
/* The same, but evaluations.csv waits. It does not verify the folder's claim, so it is only for the moments
 * after a flush: a claim takes seconds to lose. */
ql_status ql_journal_flush_events(ql_journal *journal);
/* Waits until they are all on the disk, and so survive a power cut. */
ql_status ql_journal_sync(ql_journal *journal);
/* The same for evaluations.csv. Only a finished run needs it, because any other makes the file again. */
ql_status ql_journal_sync_table(ql_journal *journal);
bool ql_journal_is_synced(const ql_journal *journal);
/* In bytes, as of the last sync. */
uint64_t ql_journal_synced_size(const ql_journal *journal);

/* ---- The logs of failures ---- */

/* Writes FOLDER/failures/ID.log if the ending is a failure. */
ql_status ql_failure_log_write(const char *folder, const ql_event *ending);
/* Puts the log in place of the writer's text. False if there is none: logs are the user's to delete. */
bool ql_failure_log_read(const char *folder, uint64_t id, ql_writer *log);
/* Removes the log of a failure that is to be tried again. */
void ql_failure_log_remove(const char *folder, uint64_t id);

/* Of a failure's log, within the run folder. */
typedef struct {
    char text[48];
} ql_log_name;

ql_log_name ql_failure_log_name(uint64_t id);

#endif
