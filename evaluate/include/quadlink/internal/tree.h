/* Trees of files on the disk. These calls may take long, so a process makes them inside ql_blocking. */
#ifndef QUADLINK_INTERNAL_TREE_H
#define QUADLINK_INTERNAL_TREE_H

#include <quadlink/internal/error.h>

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

/* FOLDER/NAME, or NAME alone if the folder is "". */
ql_status ql_path_join(char path[PATH_MAX], const char *folder, const char *name);
bool ql_is_on_noexec_disk(const char *path);

typedef struct {
    const char *path;
    const char *below; /* the path from the walk's top; "" for the top itself */
    const struct stat *facts;
    bool skip; /* set it to leave a folder unentered */
} ql_tree_entry;

/* Visits the top and all below it, each folder before what it holds. With `follow`, links count as what they
 * lead to, and those that lead nowhere or round in a circle are passed over. */
ql_status ql_tree_walk(const char *top, bool follow, ql_status (*visit)(ql_tree_entry *entry, void *context),
                       void *context);

/* Removes as much as it can, whatever the permissions, and follows no link. */
void ql_tree_remove(const char *path);

#endif
