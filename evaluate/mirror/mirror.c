#include "mirror/entry.h"

#include <quadlink/internal/descriptors.h>

#include <errno.h>
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

/* The oldest file in the mirror's home. Whatever tidies that takes this first, and its removals must never be
 * taken for the program's. It also shows whether the disk records reads. */
#define SENTINEL "mirrored"

static ql_status place_sentinel(ql_mirror *mirror) {
    struct stat facts;
    QL_TRY(ql_path_join(mirror->path, mirror->home, SENTINEL));
    mkdir(mirror->home, 0700);
    int file = open(mirror->path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    bool placed = file >= 0 && ql_write_whole(file, "\n", 1);
    ql_status status =
        placed ? QL_OK
               : ql_fail(QL_SYSTEM, "cannot write in %s: %m; TMPDIR says where private folders go",
                         mirror->home);
    ql_mirror_mark_unread(mirror);
    mirror->shows_reads = placed && pread(file, &(char){0}, 1, 0) == 1 && fstat(file, &facts) == 0 &&
                          facts.st_atime != mirror->unread;
    ql_mirror_mark_unread(mirror);
    mirror->runs_programs = !ql_is_on_noexec_disk(mirror->home) && !ql_is_on_noexec_disk(mirror->folder);
    ql_close_descriptor(&file);
    return status;
}

static ql_status add_path_to_folder(ql_mirror *mirror) {
    char parts[PATH_MAX], *rest = parts;
    QL_TRY(ql_path_join(parts, "", mirror->folder));
    ql_entry *folder = mirror->root;
    ql_entry_set_form(mirror, folder, QL_FOLDER);
    folder->on_path = true;
    for (const char *part; (part = strsep(&rest, "/"));) {
        if (!*part)
            continue;
        folder->above = true;
        if (!(folder = ql_entry_add(mirror, folder, part)))
            return ql_out_of_memory();
        folder->on_path = true;
        folder->named = false;
    }
    return QL_OK;
}

static ql_status lay_out(ql_mirror *mirror, const char *home) {
    QL_TRY(ql_path_join(mirror->home, "", home));
    QL_TRY(ql_path_join(mirror->path, home, "mirror"));
    ql_tree_remove(mirror->path);
    QL_TRY(place_sentinel(mirror));
    QL_TRY(ql_path_join(mirror->path, home, "mirror"));
    QL_TRY(ql_path_join(mirror->image, mirror->path, mirror->folder + 1));
    mirror->real = mirror->path + strlen(mirror->path);
    if (mkdir(mirror->path, 0700) != 0)
        return ql_fail(QL_SYSTEM, "cannot make %s: %m; TMPDIR says where private folders go", mirror->path);
    return add_path_to_folder(mirror);
}

static void discard(ql_mirror *mirror) {
    if (mirror->root)
        ql_entry_empty(mirror, mirror->root);
    free(mirror->root);
    free(mirror);
}

ql_status ql_mirror_new(const char *folder, const char *home, const ql_mentions *mentions, ql_watch *watch,
                        ql_mirror **made) {
    enum { CLEARLY_PAST_S = 60 };
    ql_mirror *mirror = malloc(sizeof *mirror);
    if (!mirror)
        return ql_out_of_memory();
    *mirror = (ql_mirror){.folder = folder,
                          .mentions = mentions,
                          .watch = watch,
                          .root = calloc(1, sizeof(ql_entry) + 1),
                          .unread = time(NULL) - CLEARLY_PAST_S};
    ql_status status = mirror->root ? lay_out(mirror, home) : ql_out_of_memory();
    if (status == QL_OK)
        *made = mirror;
    else
        discard(mirror);
    return status;
}

bool ql_mirror_is_intact(const ql_mirror *mirror) {
    char path[PATH_MAX];
    struct stat facts;
    return ql_path_join(path, mirror->home, SENTINEL) == QL_OK && access(path, F_OK) == 0 &&
           lstat(mirror->image, &facts) == 0 && S_ISDIR(facts.st_mode);
}

void ql_mirror_free(ql_mirror *mirror) {
    if (!mirror)
        return;
    ql_error_slot cause = ql_error_take();
    if (mirror->running)
        (void)ql_mirror_settle(mirror, (ql_mirror_outcome){0}, &(bool){false});
    ql_mirror_release_held(mirror);
    discard(mirror);
    ql_error_restore(&cause);
}

const char *ql_mirror_folder(const ql_mirror *mirror) {
    return mirror->image;
}

bool ql_mirror_is_written(const ql_mirror *mirror) {
    return mirror->root->touched;
}

ql_status ql_mirror_begin(ql_mirror *mirror) {
    /* The last program may have written more after its last answer. */
    if (mirror->running)
        QL_TRY(ql_mirror_settle(mirror, (ql_mirror_outcome){0}, &(bool){false}));
    clock_gettime(CLOCK_REALTIME_COARSE, &mirror->begun);
    QL_TRY(ql_mirror_bring(mirror));
    mirror->running = true;
    return QL_OK;
}

/* Whatever fails here is tried again when the evaluation ends. */
void ql_mirror_tend(ql_mirror *mirror) {
    if (!mirror->running || mirror->detached || !ql_mirror_is_intact(mirror))
        return;
    mirror->working = true;
    if (ql_mirror_publish(mirror) == QL_OK)
        (void)ql_mirror_bring(mirror);
    mirror->working = false;
}

ql_status ql_mirror_settle(ql_mirror *mirror, ql_mirror_outcome outcome, bool *again) {
    mirror->running = outcome.running;
    mirror->outcome = outcome;
    mirror->again = false;
    ql_status status = QL_OK;
    if (ql_mirror_is_intact(mirror) && (mirror->detached || (status = ql_mirror_publish(mirror)) == QL_OK))
        status = ql_mirror_settle_leftovers(mirror);
    mirror->outcome = (ql_mirror_outcome){0};
    *again = mirror->again;
    return status;
}
