/* Kept files on their way into the run folder. The pieces of an attempt gather in incoming/ID.part/, which
 * becomes incoming/ID/ with the last of them, and evaluations/ID/ if the trial's ending lists files. So
 * evaluations/ never holds half a file, or the files of two attempts together. These calls may take long. */
#ifndef STORE_JOURNAL_STAGING_H
#define STORE_JOURNAL_STAGING_H

#include <quadlink/internal/journal.h>
#include <quadlink/internal/list.h>

enum { QL_STAGING_DESCRIPTORS = 8 };

typedef struct {
    const char *folder;
    bool inherits; /* an earlier run has left evaluations/ */
    /* The file that a trial's next piece goes on with, by its id modulo their count. NFS would wait for the
     * disk if a file were closed after each piece. */
    struct {
        uint64_t id;
        int descriptor;
    } files[QL_STAGING_DESCRIPTORS];
    QL_LIST(uint64_t) staged;   /* the trials that have something in incoming/ */
    QL_LIST(uint64_t) unsynced; /* those whose files in evaluations/ may not be on the disk yet */
} ql_staging;

/* Removes what an earlier run left unfinished, and puts back what it parked. The folder's path is borrowed.
 */
ql_status ql_staging_open(ql_staging *staging, const char *folder);
/* Removes the files of trials that have not ended. */
void ql_staging_sweep(ql_staging *staging);
/* Changes nothing in the folder. */
void ql_staging_close(ql_staging *staging);

/* QL_INVALID if the piece is malformed, or names a path outside its trial's folder. */
ql_status ql_staging_add(ql_staging *staging, uint64_t id, ql_reader piece);
/* Whether the ending needs the next call. It is quick. */
bool ql_staging_concerns(const ql_staging *staging, const ql_event *ending);
/* Makes evaluations/ID/ hold the files that the ending lists, and no others. */
ql_status ql_staging_settle(ql_staging *staging, const ql_event *ending);
ql_status ql_staging_sift(const ql_staging *staging, ql_kept_judge *judge, void *context);
/* Waits until the files of every trial that has ended are on the disk. */
ql_status ql_staging_sync(ql_staging *staging);

#endif
