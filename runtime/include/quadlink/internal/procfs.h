/* What /proc tells of the system's processes. A process may have gone, or be hidden from other users, so not
 * knowing is no failure and none is recorded. */
#ifndef QUADLINK_INTERNAL_PROCFS_H
#define QUADLINK_INTERNAL_PROCFS_H

#include <quadlink/internal/codec.h>

#include <sys/types.h>

typedef struct {
    pid_t parent, group; /* both 0 if they are not known */
    bool has_terminal;
} ql_procfs_status;

ql_procfs_status ql_procfs_status_of(pid_t pid);

/* Replaces `out` with a file such as "cmdline", and a zero byte that its size does not count. It is empty if
 * the file cannot be read. */
void ql_procfs_read(pid_t pid, const char *name, ql_writer *out);

/* Whether the process was started with this variable, and with the value that it has here. */
bool ql_procfs_shares_variable(pid_t pid, const char *name);

/* From this program's own environment: -1 unless the variable holds a whole number from 0 to INT_MAX. */
int ql_environment_number(const char *name);

#endif
