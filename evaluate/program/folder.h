/* The job's folder as a program without `files` has it: mirrored for each node, and watched for edits. */
#ifndef EVALUATE_PROGRAM_FOLDER_H
#define EVALUATE_PROGRAM_FOLDER_H

#include "files/bundle.h"
#include "mirror/mirror.h"

#include <limits.h>

/* A program's, on one host. All zero is empty. */
typedef struct {
    char path[PATH_MAX]; /* with no links in it */
    bool mirrored;
    bool detached;            /* see ql_fitness_detach; it is set before the folder is opened, and stays */
    char contested[PATH_MAX]; /* a path for which evaluations must take turns, or "" */
    ql_mentions mentions;
    ql_watch *watch;
} ql_job_folder;

/* `command` is NULL unless the program is to have a private folder, and `files` unless it has
 * those. Clear the folder either way. */
ql_status ql_job_folder_open(ql_job_folder *folder, const char *path, const char *command,
                             const ql_bundle *files);
void ql_job_folder_clear(ql_job_folder *folder);

/* A node's. All zero is empty. */
typedef struct {
    ql_mirror *mirror;          /* NULL if the program runs elsewhere */
    int64_t begun_ns;           /* when its program started */
    int64_t tend_ns, settle_ns; /* when each is next worth its cost */
} ql_node_folder;

/* Before a program starts. QL_INVALID, here and below, if the user has changed the program. */
ql_status ql_node_folder_begin(ql_node_folder *node, const ql_job_folder *folder, const char *home);
/* While it works, at `tend_ns` or more often. `crowding` nodes share a core. */
void ql_node_folder_tend(ql_node_folder *node, int64_t crowding);
/* After an evaluation; see ql_mirror_settle. */
ql_status ql_node_folder_settle(ql_node_folder *node, const ql_job_folder *folder, ql_mirror_outcome outcome,
                                bool *again);

#endif
