/* Whole files. Errors name the path and the system's reason. */
#ifndef QUADLINK_INTERNAL_FILES_H
#define QUADLINK_INTERNAL_FILES_H

#include <quadlink/internal/codec.h>

/* Appends the file to `out`, with a zero byte after it that `out->size` does not count. A file that cannot be
 * read, or holds more than `limit` bytes, is QL_INVALID. */
ql_status ql_file_read(const char *path, size_t limit, ql_writer *out);

/* Replaces the file atomically and durably: after a crash or a full disk it is the old file or the new,
 * whole. */
ql_status ql_file_replace(const char *path, const void *data, size_t size);
/* The same, by way of a temporary file whose name begins with `draft`, and with these permissions less the
 * umask. It fails if the draft's folder goes meanwhile. */
ql_status ql_file_replace_via(const char *draft, unsigned mode, const char *path, const void *data,
                              size_t size);

/* Makes a new file with the same bytes and permissions, and with `durably` waits until it is on the disk.
 * After a failure errno has the reason, and there is no copy. */
bool ql_file_copy(const char *from, const char *to, bool durably);

/* Whether the path is relative and has no part that is "..". */
bool ql_path_stays_inside(const char *path);

#endif
