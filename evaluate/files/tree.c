#include <quadlink/internal/tree.h>

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

ql_status ql_path_join(char path[PATH_MAX], const char *folder, const char *name) {
    if (snprintf(path, PATH_MAX, "%s%s%s", folder, *folder && *name ? "/" : "", name) >= PATH_MAX)
        return ql_fail(QL_INVALID, "%s/%s: the path is too long", folder, name);
    return QL_OK;
}

bool ql_is_on_noexec_disk(const char *path) {
    struct statvfs disk;
    return statvfs(path, &disk) == 0 && (disk.f_flag & ST_NOEXEC);
}

static ql_status walk(FTS *tree, const char *top, bool follow, ql_status (*visit)(ql_tree_entry *, void *),
                      void *context) {
    size_t top_length = 0;
    for (FTSENT *found; (found = fts_read(tree));) {
        int kind = found->fts_info;
        if (kind == FTS_NS || kind == FTS_DNR || kind == FTS_ERR)
            return ql_fail(QL_INVALID, "cannot read %s: %s", found->fts_path, strerror(found->fts_errno));
        if (kind == FTS_DP || kind == FTS_DC || (kind == FTS_SLNONE && follow && found->fts_level > 0))
            continue;
        if (found->fts_level == 0)
            top_length = found->fts_pathlen;
        const char *below = found->fts_path + top_length;
        ql_tree_entry entry = {found->fts_path, below + (*below == '/'), found->fts_statp, false};
        QL_TRY(visit(&entry, context));
        if (entry.skip)
            fts_set(tree, found, FTS_SKIP);
    }
    /* At the true end, fts_read clears errno. */
    return errno ? ql_fail(QL_SYSTEM, "cannot read all of %s: %m", top) : QL_OK;
}

ql_status ql_tree_walk(const char *top, bool follow, ql_status (*visit)(ql_tree_entry *entry, void *context),
                       void *context) {
    FTS *tree =
        fts_open((char *[]){(char *)top, NULL}, FTS_NOCHDIR | (follow ? FTS_LOGICAL : FTS_PHYSICAL), NULL);
    if (!tree)
        return ql_fail(QL_SYSTEM, "cannot read %s: %m", top);
    ql_status status = walk(tree, top, follow, visit, context);
    fts_close(tree);
    return status;
}

static void remove_at(int parent, const char *name) {
    if (unlinkat(parent, name, 0) == 0 || errno != EISDIR || unlinkat(parent, name, AT_REMOVEDIR) == 0)
        return;
    fchmodat(parent, name, S_IRWXU, 0);
    int descriptor = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor < 0)
        return;
    DIR *folder = fdopendir(descriptor);
    if (!folder) {
        close(descriptor);
        return;
    }
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            remove_at(descriptor, entry->d_name);
    closedir(folder);
    unlinkat(parent, name, AT_REMOVEDIR);
}

void ql_tree_remove(const char *path) {
    remove_at(AT_FDCWD, path);
}
