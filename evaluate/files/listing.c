#include "files/listing.h"

#include "process/warden.h"

#include <quadlink/internal/files.h>
#include <quadlink/internal/tree.h>

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

typedef struct {
    ql_listing *listing;
    const char *folder;
    char real_folder[PATH_MAX];
    int64_t newest_ns;
} taking;

static int64_t nanoseconds(struct timespec time) {
    return (int64_t)((uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec);
}

/* What follows the folder in the path, or NULL if that leads elsewhere. */
static const char *part_inside(const char *path, const char *folder) {
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && path[length] == '/' ? path + length + 1 : NULL;
}

static ql_status make_link_relative(const taking *self, const ql_tree_entry *link) {
    char target[PATH_MAX] = "";
    if (readlink(link->path, target, sizeof target - 1) < 0)
        return ql_fail(QL_SYSTEM, "cannot read %s: %m", link->path);
    const char *rest = part_inside(target, self->folder);
    if (!rest && !(rest = part_inside(target, self->real_folder)))
        return QL_OK;
    ql_writer relative = {0};
    for (const char *slash = link->below; (slash = strchr(slash, '/')); slash++)
        ql_put_chars(&relative, "../");
    ql_put_chars(&relative, *rest ? rest : ".");
    ql_status status = ql_writer_status(&relative);
    if (status == QL_OK && (unlink(link->path) != 0 || symlink(ql_writer_text(&relative), link->path) != 0))
        status = ql_fail(QL_SYSTEM, "cannot write %s: %m", link->path);
    ql_writer_free(&relative);
    return status;
}

static ql_status make_own_copy(const taking *self, const char *path, const struct stat *facts) {
    char copy[PATH_MAX];
    QL_TRY(ql_path_join(copy, self->folder, ".copy"));
    ql_wardens_hold();
    bool made = ql_file_copy(path, copy, false) &&
                utimensat(AT_FDCWD, copy, (struct timespec[]){facts->st_atim, facts->st_mtim}, 0) == 0 &&
                rename(copy, path) == 0;
    ql_status status =
        made ? QL_OK : ql_fail(errno == EACCES ? QL_INVALID : QL_SYSTEM, "cannot copy %s: %m", path);
    ql_wardens_allow();
    return status;
}

static ql_status add(ql_tree_entry *found, void *context) {
    taking *self = context;
    struct stat facts = *found->facts;
    mode_t mode = facts.st_mode, needed = S_ISDIR(mode) ? S_IRWXU : S_IRUSR;
    if (!*found->below)
        return QL_OK;
    if (!S_ISDIR(mode) && !S_ISREG(mode) && !S_ISLNK(mode))
        return unlink(found->path) == 0 ? QL_OK : ql_fail(QL_INVALID, "cannot remove %s: %m", found->path);
    bool is_closed = (mode & needed) != needed, is_shared = S_ISREG(mode) && facts.st_nlink > 1;
    if (is_closed && chmod(found->path, mode | needed) != 0)
        return ql_fail(QL_INVALID, "cannot read %s: %m", found->path);
    QL_TRY(S_ISLNK(mode) ? make_link_relative(self, found) : QL_OK);
    QL_TRY(is_shared ? make_own_copy(self, found->path, &facts) : QL_OK);
    if ((is_closed || is_shared || S_ISLNK(mode)) && lstat(found->path, &facts) != 0)
        return ql_fail(QL_INVALID, "cannot read %s: %m", found->path);
    QL_TRY(ql_list_reserve(self->listing, 1));
    /* A folder's stamp changes with what it holds, which is listed anyway. */
    ql_listed_file file = {strdup(found->below), facts.st_mode,
                           S_ISDIR(mode) ? (ql_stamp){0} : ql_stamp_of(&facts), false};
    if (!file.path)
        return ql_out_of_memory();
    self->listing->items[self->listing->count++] = file;
    if (nanoseconds(file.stamp.changed) > self->newest_ns)
        self->newest_ns = nanoseconds(file.stamp.changed);
    return QL_OK;
}

/* The clock that stamps files moves every few milliseconds. Some disks keep only even seconds. */
static void mark_recent(ql_listing *listing, int64_t newest_ns) {
    enum { MOST_WAITS = 12 };
    struct timespec now;
    for (int waits = 0; clock_gettime(CLOCK_REALTIME_COARSE, &now) == 0 && nanoseconds(now) <= newest_ns &&
                        waits < MOST_WAITS;
         waits++)
        usleep(1000);
    for (ql_listed_file *file = listing->items; file < listing->items + listing->count; file++) {
        struct timespec changed = file->stamp.changed;
        changed.tv_sec += changed.tv_nsec == 0 ? 2 : 0;
        file->is_recent = nanoseconds(changed) >= nanoseconds(now);
    }
}

static int compare_paths(const void *left, const void *right) {
    return strcmp(((const ql_listed_file *)left)->path, ((const ql_listed_file *)right)->path);
}

ql_status ql_listing_take(ql_listing *listing, const char *folder) {
    ql_listing_clear(listing);
    taking self = {.listing = listing, .folder = folder};
    if (!realpath(folder, self.real_folder))
        return ql_fail(QL_INVALID, "cannot read %s: %m", folder);
    QL_TRY(ql_tree_walk(folder, false, add, &self));
    if (listing->count > 0) {
        qsort(listing->items, listing->count, sizeof *listing->items, compare_paths);
        mark_recent(listing, self.newest_ns);
    }
    return QL_OK;
}

void ql_listing_clear(ql_listing *listing) {
    for (size_t i = 0; i < listing->count; i++)
        free(listing->items[i].path);
    ql_list_free(listing);
}

const ql_listed_file *ql_listing_find(const ql_listing *listing, const char *path) {
    return listing->count ? bsearch(&(ql_listed_file){.path = (char *)path}, listing->items, listing->count,
                                    sizeof *listing->items, compare_paths)
                          : NULL;
}

static uint64_t digest_of(const ql_listed_file *file, uint64_t seed) {
    int64_t facts[] = {file->mode, (int64_t)file->stamp.inode, file->stamp.size,
                       nanoseconds(file->stamp.modified), nanoseconds(file->stamp.changed)};
    return XXH3_64bits_withSeed(facts, sizeof facts,
                                XXH3_64bits_withSeed(file->path, strlen(file->path), seed));
}

bool ql_listed_unchanged(const ql_listed_file *before, const ql_listed_file *after) {
    return before && after && !before->is_recent && digest_of(before, 0) == digest_of(after, 0);
}

uint64_t ql_listing_digest(const ql_listing *listing) {
    uint64_t digest = 0;
    for (size_t i = 0; i < listing->count; i++)
        digest = digest_of(&listing->items[i], digest);
    return digest;
}
