/* The streams of the trials that are between two steps; see step_files.h. Each is the file steps/ID of the
 * run folder. Nothing waits for the disk, since a host that finds a stream damaged has its trial begin again.
 */
#ifndef QUADLINK_INTERNAL_STEP_STORE_H
#define QUADLINK_INTERNAL_STEP_STORE_H

#include <quadlink/internal/codec.h>
#include <quadlink/internal/folder.h>
#include <quadlink/internal/list.h>

typedef struct {
    uint64_t id;
    ql_writer bytes;
} ql_step_stream;

/* The caller sets the folder. */
typedef struct {
    const ql_folder *folder;
    QL_LIST(ql_step_stream) streams; /* in memory, for a run that has no folder */
} ql_step_store;

/* These three are called from a process. Writing drops whatever lay beyond the offset. */
ql_status ql_step_store_write(ql_step_store *store, uint64_t id, uint64_t offset, ql_reader bytes);
/* Appends up to `most` bytes, and none if they are missing. */
ql_status ql_step_store_read(ql_step_store *store, uint64_t id, uint64_t offset, size_t most, ql_writer *out);
ql_status ql_step_store_drop(ql_step_store *store, uint64_t id);
/* Unless the run is `unfinished`, what is left goes too. */
void ql_step_store_close(ql_step_store *store, bool unfinished);

#endif
