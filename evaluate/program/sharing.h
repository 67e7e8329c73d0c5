/* What a shell command and its shell scripts plainly share between evaluations: files that they overwrite at
 * a fixed path, and files that they update under flock. Branches and loops are read as if each ran once. */
#ifndef EVALUATE_PROGRAM_SHARING_H
#define EVALUATE_PROGRAM_SHARING_H

#include "files/bundle.h"

#include <limits.h>

typedef struct {
    char fixed[PATH_MAX]; /* a path outside the private folder at which every evaluation writes, or "" */
    size_t locks;         /* calls of flock */
    bool guards_unknown;  /* a lock, or what it guards, may be missing from `guarded` */
    ql_writer guarded; /* the names in the job's folder of locks, logs and counters, each with a zero byte */
} ql_shared_files;

/* The scripts are in `files`, or if that is NULL in `folder`. Free `guarded` either way. */
ql_status ql_shared_files_read(ql_shared_files *sharing, const char *command, const char *folder,
                               const ql_bundle *files);

#endif
