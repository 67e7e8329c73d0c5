#include "mirror/entry.h"

#include <quadlink/internal/descriptors.h>

#include <errno.h>
#include <fcntl.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

/* The oldest file in the mirror's home. Whatever tidies that takes this first, and its removals must never be
 * taken for the program's. It also shows whether the disk records reads. */
#define SENTINEL "mirrored"

static ql_status place_sentinel(ql_mirror *self) {
    struct stat facts;
    struct statvfs disk;
    QL_TRY(ql_path_join(self->path, self->home, SENTINEL));
    mkdir(self->home, 0700);
    int file = open(self->path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    bool placed = file >= 0 && ql_write_whole(file, "\n", 1);
    ql_status status = placed ? QL_OK : ql_fail(QL_SYSTEM, "cannot write in %s: %m", self->home);
    ql_mirror_mark_unread(self);
    self->shows_reads = placed && pread(file, &(char){0}, 1, 0) == 1 && fstat(file, &facts) == 0 &&
                        facts.st_atime != self->unread;
    ql_mirror_mark_unread(self);
    self->runs_programs = statvfs(self->home, &disk) != 0 || !(disk.f_flag & ST_NOEXEC);
    ql_close_descriptor(&file);
    return status;
}

static ql_status add_path_to_folder(ql_mirror *self) {
    char parts[PATH_MAX], *rest = parts;
    QL_TRY(ql_path_join(parts, "", self->folder));
    ql_entry *folder = self->root;
    ql_entry_set_form(self, folder, QL_FOLDER);
    folder->on_path = true;
    for (const char *part; (part = strsep(&rest, "/"));) {
        if (!*part)
            continue;
        folder->above = true;
        if (!(folder = ql_entry_add(self, folder, part)))
            return ql_out_of_memory();
        folder->on_path = true;
        folder->named = false;
    }
    return QL_OK;
}

static ql_status lay_out(ql_mirror *self, const char *home) {
    QL_TRY(ql_path_join(self->home, "", home));
    QL_TRY(ql_path_join(self->path, home, "mirror"));
    ql_tree_remove(self->path);
    QL_TRY(place_sentinel(self));
    QL_TRY(ql_path_join(self->path, home, "mirror"));
    QL_TRY(ql_path_join(self->image, self->path, self->folder + 1));
    self->real = self->path + strlen(self->path);
    if (mkdir(self->path, 0700) != 0)
        return ql_fail(QL_SYSTEM, "cannot make %s: %m; TMPDIR says where private folders go", self->path);
    return add_path_to_folder(self);
}

static void discard(ql_mirror *self) {
    if (self->root)
        ql_entry_empty(self, self->root);
    free(self->root);
    free(self);
}

ql_status ql_mirror_new(const char *folder, const char *home, const ql_mentions *mentions, ql_watch *watch,
                        ql_mirror **mirror) {
    enum { CLEARLY_PAST_S = 60 };
    ql_mirror *self = malloc(sizeof *self);
    if (!self)
        return ql_out_of_memory();
    *self = (ql_mirror){.folder = folder,
                        .mentions = mentions,
                        .watch = watch,
                        .root = calloc(1, sizeof(ql_entry) + 1),
                        .unread = time(NULL) - CLEARLY_PAST_S};
    ql_status status = self->root ? lay_out(self, home) : ql_out_of_memory();
    if (status == QL_OK)
        *mirror = self;
    else
        discard(self);
    return status;
}

bool ql_mirror_is_intact(const ql_mirror *self) {
    char path[PATH_MAX];
    struct stat facts;
    return ql_path_join(path, self->home, SENTINEL) == QL_OK && access(path, F_OK) == 0 &&
           lstat(self->image, &facts) == 0 && S_ISDIR(facts.st_mode);
}

void ql_mirror_free(ql_mirror *self) {
    if (!self)
        return;
    ql_error_slot cause = ql_error_take();
    if (self->running)
        (void)ql_mirror_settle(self, (ql_mirror_outcome){0}, &(bool){false});
    ql_mirror_release_held(self);
    discard(self);
    ql_error_restore(&cause);
}

const char *ql_mirror_folder(const ql_mirror *self) {
    return self->image;
}

bool ql_mirror_is_written(const ql_mirror *self) {
    return self->root->touched;
}

ql_status ql_mirror_begin(ql_mirror *self) {
    /* The last program may have written more after its last answer. */
    if (self->running)
        QL_TRY(ql_mirror_settle(self, (ql_mirror_outcome){0}, &(bool){false}));
    clock_gettime(CLOCK_REALTIME_COARSE, &self->begun);
    QL_TRY(ql_mirror_bring(self));
    self->running = true;
    return QL_OK;
}

/* Whatever fails here is tried again when the evaluation ends. */
void ql_mirror_tend(ql_mirror *self) {
    if (!self->running || !ql_mirror_is_intact(self))
        return;
    self->working = true;
    if (ql_mirror_publish(self) == QL_OK)
        (void)ql_mirror_bring(self);
    self->working = false;
}

ql_status ql_mirror_settle(ql_mirror *self, ql_mirror_outcome outcome, bool *again) {
    self->running = outcome.running;
    self->missed = outcome.missed;
    self->again = false;
    ql_status status = ql_mirror_is_intact(self) ? ql_mirror_publish(self) : QL_OK;
    *again = self->again;
    return status;
}
