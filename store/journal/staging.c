#include "journal/staging.h"

#include <quadlink/internal/descriptors.h>
#include <quadlink/internal/files.h>
#include <quadlink/internal/folder.h>
#include <quadlink/internal/kept_pieces.h>
#include <quadlink/internal/tree.h>

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define INCOMING_FOLDER "incoming"
#define UNFINISHED ".part"

static ql_status path_of(char path[PATH_MAX], const ql_staging *self, const char *parent, uint64_t id,
                         const char *suffix) {
    char name[64];
    snprintf(name, sizeof name, "%s/%" PRIu64 "%s", parent, id, suffix);
    return ql_folder_path(path, self->folder, name);
}

static ql_status cannot_write(const ql_staging *self, uint64_t id) {
    return ql_fail(QL_SYSTEM, "%s/" QL_KEPT_FOLDER "/%" PRIu64 ": cannot write the kept files: %m",
                   self->folder, id);
}

static size_t place_of(const ql_staging *self, uint64_t id) {
    size_t place = 0;
    while (place < self->staged.count && self->staged.items[place] != id)
        place++;
    return place;
}

static bool is_staged(const ql_staging *staging, uint64_t id) {
    return place_of(staging, id) < staging->staged.count;
}

/* ---- Whole folders ---- */

static ql_status replace_folder(const ql_staging *self, uint64_t id, const char *from, char *to) {
    ql_tree_remove(to);
    return ql_folder_make_parents(to, strlen(self->folder)) && rename(from, to) == 0 ? QL_OK
                                                                                     : cannot_write(self, id);
}

/* Goes through the folders in `from` that are named by an id, and moves those that are parked to `to`. */
static ql_status sift(const ql_staging *self, const char *from, const char *to, ql_kept_judge *judge,
                      void *context) {
    char path[PATH_MAX], moved[PATH_MAX];
    QL_TRY(ql_folder_path(path, self->folder, from));
    DIR *listing = opendir(path);
    if (!listing)
        return errno == ENOENT || errno == ENOTDIR ? QL_OK : ql_fail(QL_SYSTEM, "cannot read %s: %m", path);
    ql_status status = QL_OK;
    for (const struct dirent *found; status == QL_OK && (found = readdir(listing));) {
        uint64_t id = strtoull(found->d_name, NULL, 10);
        status = path_of(path, self, from, id, "");
        if (status != QL_OK || strcmp(basename(path), found->d_name) != 0)
            continue;
        ql_kept_fate fate = judge(context, id);
        if (fate == QL_KEPT_GOES)
            ql_tree_remove(path);
        else if (fate == QL_KEPT_PARKED && (status = path_of(moved, self, to, id, "")) == QL_OK)
            status = replace_folder(self, id, path, moved);
    }
    closedir(listing);
    return status;
}

ql_status ql_staging_sift(const ql_staging *staging, ql_kept_judge *judge, void *context) {
    return sift(staging, QL_KEPT_FOLDER, QL_PARKED_FOLDER, judge, context);
}

static ql_kept_fate move_each(void *context, uint64_t id) {
    (void)context, (void)id;
    return QL_KEPT_PARKED;
}

static ql_status put_back_parked(const ql_staging *self) {
    char path[PATH_MAX];
    QL_TRY(sift(self, QL_PARKED_FOLDER, QL_KEPT_FOLDER, move_each, NULL));
    QL_TRY(ql_folder_path(path, self->folder, QL_PARKED_FOLDER));
    rmdir(path);
    return QL_OK;
}

/* ---- Opening and closing ---- */

static void drop_descriptors(ql_staging *self) {
    for (size_t i = 0; i < QL_STAGING_DESCRIPTORS; i++)
        ql_close_descriptor(&self->files[i].descriptor);
}

void ql_staging_sweep(ql_staging *staging) {
    char path[PATH_MAX];
    drop_descriptors(staging);
    if (ql_folder_path(path, staging->folder, INCOMING_FOLDER) == QL_OK)
        ql_tree_remove(path);
    staging->staged.count = 0;
}

ql_status ql_staging_open(ql_staging *staging, const char *folder) {
    *staging = (ql_staging){.folder = folder};
    for (size_t i = 0; i < QL_STAGING_DESCRIPTORS; i++)
        staging->files[i].descriptor = -1;
    ql_staging_sweep(staging);
    QL_TRY(ql_folder_has(folder, QL_JOURNAL_FILE) && ql_folder_has(folder, QL_PARKED_FOLDER)
               ? put_back_parked(staging)
               : QL_OK);
    staging->inherits = ql_folder_has(folder, QL_KEPT_FOLDER);
    return QL_OK;
}

void ql_staging_close(ql_staging *staging) {
    if (staging->folder)
        drop_descriptors(staging);
    ql_list_free(&staging->staged);
    ql_list_free(&staging->unsynced);
}

/* ---- Pieces ---- */

/* The disk is set to work at once, so that the next sync has little to wait for. */
static ql_status close_file(ql_staging *self, size_t slot) {
    int descriptor = self->files[slot].descriptor;
    if (descriptor < 0)
        return QL_OK;
    self->files[slot].descriptor = -1;
    sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
    return close(descriptor) == 0 ? QL_OK : cannot_write(self, self->files[slot].id);
}

static ql_status add_part(ql_staging *self, uint64_t id, const char *unfinished, ql_reader *piece) {
    const char *name = ql_get_text(piece);
    uint64_t offset = ql_get_u64(piece);
    size_t size, slot = id % QL_STAGING_DESCRIPTORS;
    const void *data = ql_get_bytes(piece, &size);
    piece->failed |= !ql_path_stays_inside(name);
    QL_TRY(ql_reader_status(piece, "a piece of a kept file"));
    int *descriptor = &self->files[slot].descriptor;
    if (offset == 0 || self->files[slot].id != id || *descriptor < 0) {
        char path[PATH_MAX];
        QL_TRY(close_file(self, slot));
        QL_TRY(ql_folder_path(path, unfinished, name));
        self->files[slot].id = id;
        if (offset > 0)
            *descriptor = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
        else if (ql_folder_make_parents(path, strlen(self->folder)))
            *descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    }
    return *descriptor >= 0 && ql_write_whole(*descriptor, data, size) ? QL_OK : cannot_write(self, id);
}

ql_status ql_staging_add(ql_staging *staging, uint64_t id, ql_reader piece) {
    char unfinished[PATH_MAX], whole[PATH_MAX];
    QL_TRY(path_of(unfinished, staging, INCOMING_FOLDER, id, UNFINISHED));
    uint8_t flags = ql_get_u8(&piece);
    if (flags & QL_PIECE_FIRST) {
        QL_TRY(is_staged(staging, id) ? QL_OK : ql_list_append(&staging->staged, id));
        ql_tree_remove(unfinished);
    }
    do
        QL_TRY(add_part(staging, id, unfinished, &piece));
    while (ql_reader_left(&piece) > 0);
    if (!(flags & QL_PIECE_LAST))
        return QL_OK;
    QL_TRY(close_file(staging, id % QL_STAGING_DESCRIPTORS));
    QL_TRY(path_of(whole, staging, INCOMING_FOLDER, id, ""));
    return replace_folder(staging, id, unfinished, whole);
}

/* ---- Endings ---- */

bool ql_staging_concerns(const ql_staging *staging, const ql_event *ending) {
    char path[PATH_MAX];
    uint64_t id = ending->trial.id;
    return ql_reader_left(&ending->trace.files) > 0 || is_staged(staging, id) ||
           (staging->inherits && path_of(path, staging, QL_KEPT_FOLDER, id, "") == QL_OK &&
            access(path, F_OK) == 0);
}

ql_status ql_staging_settle(ql_staging *staging, const ql_event *ending) {
    uint64_t id = ending->trial.id;
    char path[PATH_MAX], kept[PATH_MAX];
    if (is_staged(staging, id))
        ql_list_remove(&staging->staged, place_of(staging, id), 1);
    QL_TRY(close_file(staging, id % QL_STAGING_DESCRIPTORS));
    QL_TRY(path_of(path, staging, INCOMING_FOLDER, id, UNFINISHED));
    ql_tree_remove(path);
    QL_TRY(path_of(path, staging, INCOMING_FOLDER, id, ""));
    QL_TRY(path_of(kept, staging, QL_KEPT_FOLDER, id, ""));
    if (ql_reader_left(&ending->trace.files) == 0) {
        ql_tree_remove(kept);
        ql_tree_remove(path);
        return QL_OK;
    }
    QL_TRY(replace_folder(staging, id, path, kept));
    return ql_list_append(&staging->unsynced, id);
}

/* Users may tidy evaluations/ during a run, and some file systems cannot sync a folder. */
static ql_status sync_entry(ql_tree_entry *entry, void *failure) {
    int descriptor = open(entry->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor >= 0 && fsync(descriptor) != 0 && S_ISREG(entry->facts->st_mode))
        *(int *)failure = errno;
    ql_close_descriptor(&descriptor);
    return QL_OK;
}

ql_status ql_staging_sync(ql_staging *staging) {
    for (; staging->unsynced.count > 0; staging->unsynced.count--) {
        uint64_t id = staging->unsynced.items[staging->unsynced.count - 1];
        char path[PATH_MAX];
        int failure = 0;
        QL_TRY(path_of(path, staging, QL_KEPT_FOLDER, id, ""));
        (void)ql_tree_walk(path, false, sync_entry, &failure);
        errno = failure;
        QL_TRY(failure ? cannot_write(staging, id) : QL_OK);
    }
    return QL_OK;
}
