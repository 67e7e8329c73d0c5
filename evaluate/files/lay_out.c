/* Each command must find its files fresh, but a large mesh that it only reads is not worth writing again. */
#include "files/bundle.h"

#include "process/warden.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    const ql_bundle *bundle;
    time_t stamp;
    bool *intact; /* for each of the bundle's entries */
} survey;

static mode_t mode_of(const ql_bundled *entry) {
    return entry->is_folder ? S_IFDIR | 0755 : S_IFREG | (entry->executable ? 0755 : 0644);
}

static bool is_intact(const ql_bundled *entry, const struct stat *facts, time_t stamp) {
    /* A folder inherits the bit that sets its files' group. */
    return (facts->st_mode & ~(mode_t)S_ISGID) == mode_of(entry) &&
           (entry->is_folder || ((size_t)facts->st_size == entry->size && facts->st_mtime == stamp));
}

static ql_status remove_unless_intact(ql_tree_entry *found, void *context) {
    const survey *self = context;
    if (!*found->below)
        return QL_OK;
    const ql_bundled *entry = ql_bundle_find(self->bundle, found->below);
    if (entry && is_intact(entry, found->facts, self->stamp)) {
        self->intact[entry - self->bundle->entries] = true;
        return QL_OK;
    }
    ql_tree_remove(found->path);
    found->skip = true;
    return lstat(found->path, &(struct stat){0}) != 0 ? QL_OK
                                                      : ql_fail(QL_SYSTEM, "cannot remove %s", found->path);
}

static bool write_file(const char *path, const ql_bundled *entry, time_t stamp) {
    ql_wardens_hold();
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool written = descriptor >= 0 && ql_write_whole(descriptor, entry->data, entry->size) &&
                   futimens(descriptor, (struct timespec[]){{stamp, 0}, {stamp, 0}}) == 0;
    if (descriptor >= 0 && close(descriptor) != 0)
        written = false;
    ql_wardens_allow();
    return written;
}

static ql_status write_missing(const survey *self, const char *folder) {
    for (size_t i = 0; i < self->bundle->count; i++) {
        const ql_bundled *entry = &self->bundle->entries[i];
        if (self->intact[i])
            continue;
        char path[PATH_MAX];
        QL_TRY(ql_path_join(path, folder, entry->name));
        bool made = entry->is_folder ? mkdir(path, 0700) == 0 : write_file(path, entry, self->stamp);
        if (!made || chmod(path, mode_of(entry) & ACCESSPERMS) != 0)
            return ql_fail(QL_SYSTEM, "cannot write %s: %m; TMPDIR says where private folders go", path);
    }
    return QL_OK;
}

ql_status ql_bundle_lay_out(const ql_bundle *bundle, const char *folder, time_t stamp) {
    struct stat facts;
    if (mkdir(folder, 0700) != 0 && (errno != EEXIST || lstat(folder, &facts) != 0 ||
                                     !S_ISDIR(facts.st_mode) || chmod(folder, 0700) != 0))
        return ql_fail(QL_SYSTEM, "cannot make %s: %m; TMPDIR says where private folders go", folder);
    survey self = {bundle, stamp, calloc(bundle->count + 1, sizeof(bool))};
    if (!self.intact)
        return ql_out_of_memory();
    ql_status status = ql_tree_walk(folder, false, remove_unless_intact, &self);
    if (status == QL_OK)
        status = write_missing(&self, folder);
    free(self.intact);
    return status;
}
