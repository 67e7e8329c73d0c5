/* A file in the run folder that grows by whole records. */
#ifndef QUADLINK_INTERNAL_LOG_H
#define QUADLINK_INTERNAL_LOG_H

#include <quadlink/internal/claim.h>
#include <quadlink/internal/codec.h>

/* All zero is one that is not open. */
typedef struct {
    char *path;
    int descriptor;
    uint64_t size;     /* of what has been written */
    ql_writer pending; /* whole records that have not */
} ql_log;

/* Keeps the file's first `size` bytes, and goes on from there. The claim may be NULL. Close it either way. */
ql_status ql_log_open(ql_log *log, ql_claim *claim, const char *path, uint64_t size);
/* After a failure the file still ends with a whole record. */
ql_status ql_log_flush(ql_log *log);
/* Writes what is pending over the start of the file, and not at its end. */
ql_status ql_log_rewrite_start(ql_log *log);
/* Flushes, and waits until the records are on the disk. */
ql_status ql_log_sync(ql_log *log);
/* Drops what is pending. */
void ql_log_close(ql_log *log);

#endif
