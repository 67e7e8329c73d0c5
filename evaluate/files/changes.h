/* The changes to a folder as a stream of bytes, with which another host makes the same changes. Neither side
 * holds a whole file in memory. docs/formats.md has the layout. */
#ifndef EVALUATE_FILES_CHANGES_H
#define EVALUATE_FILES_CHANGES_H

#include "files/listing.h"

#include <quadlink/internal/codec.h>

/* The caller sets the first three fields, and the rest start as zero. */
typedef struct {
    const char *folder;
    const ql_listing *before, *after;
    size_t removals, additions; /* how far each listing has been gone through */
    uint64_t offset;            /* in the file that is being cut */
} ql_change_writer;

bool ql_changes_remain(const ql_change_writer *changes);
/* Appends about 64 KiB of the stream. */
ql_status ql_changes_put(ql_change_writer *changes, ql_writer *out);
/* Appends the caller's own bytes, which mark a point at which the folder is whole. */
void ql_changes_put_mark(const ql_writer *mark, ql_writer *out);

/* The caller sets the folder, and the rest starts as zero. */
typedef struct {
    const char *folder;
    ql_writer pending; /* the start of a record */
    ql_writer mark;    /* the latest */
    bool at_mark;      /* the stream so far ends with that */
} ql_change_reader;

/* Takes the next bytes, however they were cut. QL_INVALID if they are damaged, or would reach outside the
 * folder; QL_SYSTEM is the disk's fault. */
ql_status ql_changes_apply(ql_change_reader *changes, ql_reader bytes);
void ql_change_reader_clear(ql_change_reader *changes);

#endif
