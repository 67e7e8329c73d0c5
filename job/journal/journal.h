/* The journal: every finished evaluation by a user's program, written as soon as the root hears of it. It is
 * the truth behind evaluations.csv, which is made again from it whenever a run is resumed. docs/formats.md
 * has the layout.
 *
 *     journal.c  the file
 *     table.c    evaluations.csv
 *     keep.c     failures' logs, and the files that `fitness.keep` brings back */
#ifndef JOB_JOURNAL_JOURNAL_H
#define JOB_JOURNAL_JOURNAL_H

#include "search/search.h"
#include <quadlink/internal/folder.h>

typedef struct ql_journal ql_journal;

/* Changes nothing. QL_INVALID if the journal is of a later format, or if its first `synced` bytes, which a
 * checkpoint has vouched for, are not whole entries. */
ql_status ql_journal_verify(const char *folder, const ql_problem *problem, uint64_t synced);
/* Visits each whole entry, without its genome and values and whatever its edition. `whole` tells whether the
 * journal is there and holds nothing else. */
ql_status ql_journal_walk(const char *folder, ql_status (*visit)(void *context, const ql_entry *entry),
                          void *context, bool *whole);
/* Opens the folder's journal or begins one, and recalls its entries into the state. What follows the last
 * whole entry is dropped: a crash left it. Entries that were written under another `edition` of the program
 * are outdated. Close the journal either way. */
ql_status ql_journal_open(const char *folder, const ql_job *job, uint32_t edition, ql_search_state *state,
                          ql_journal **journal);
/* Accepts NULL. */
void ql_journal_close(ql_journal *journal);

/* From a process. Unless `more` follow at once, the entries are then with the system, and survive kill -9. */
ql_status ql_journal_add(ql_journal *journal, const ql_entry *entry, bool more);
/* Waits until they are on the disk, and so survive a power cut. */
ql_status ql_journal_sync(ql_journal *journal);
bool ql_journal_is_synced(const ql_journal *journal);
/* In bytes, as of the last sync. */
uint64_t ql_journal_synced_size(const ql_journal *journal);

/* Writes FOLDER/failures/ID.log for a failure, and the kept files under FOLDER/evaluations/ID/. */
ql_status ql_keep_leavings(const char *folder, const ql_entry *entry);

/* Of a failure's log, within the run folder. */
typedef struct {
    char text[48];
} ql_log_name;
ql_log_name ql_failure_log_name(uint64_t id);

/* ---- Within this folder ---- */

/* All zero but `problem` has no columns for notes. */
typedef struct {
    const ql_problem *problem;
    ql_writer note_names; /* an array of texts from malloc */
    ql_writer cell;
} ql_evaluation_table;

/* Gives each of the entry's notes a column. Sets *widened if that adds any, for then the file must be made
 * again. */
ql_status ql_evaluation_table_admit(ql_evaluation_table *table, const ql_entry *entry, bool *widened);
void ql_evaluation_table_put_header(ql_evaluation_table *table, ql_writer *out);
void ql_evaluation_table_put_row(ql_evaluation_table *table, const ql_entry *entry, ql_writer *out);
void ql_evaluation_table_clear(ql_evaluation_table *table);

/* Removes the log of a failure that is to be tried again. */
void ql_drop_leavings(const char *folder, uint64_t id);

#endif
