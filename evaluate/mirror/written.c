/* The files that the latest evaluation wrote in its mirror. They are known from the entries, since to list a
 * folder or follow a link would pass for the program's doing. */
#include "mirror/entry.h"

#include <fcntl.h>
#include <unistd.h>

static ql_status visit_if_written(ql_mirror *mirror, ql_entry *folder, ql_entry *entry) {
    (void)folder;
    if (entry->form == QL_FOLDER)
        return ql_entry_visit(mirror, entry, visit_if_written);
    size_t length = strlen(mirror->image);
    length -= mirror->image[length - 1] == '/';
    bool is_inside = strncmp(mirror->path, mirror->image, length) == 0 && mirror->path[length] == '/';
    bool is_fresh = entry->form == QL_COPY && entry->fresh && is_inside;
    entry->fresh = false;
    if (!is_fresh)
        return QL_OK;
    /* A worker's next write then shows, even if it comes within the same tick of the disk's clock. */
    struct stat own;
    if (mirror->running && lstat(mirror->path, &own) == 0 && ql_stamp_matches(&entry->own, &own) &&
        utimensat(
            AT_FDCWD, mirror->path,
            (struct timespec[]){{0, UTIME_OMIT}, ql_signed_time(mirror->path, own.st_mtim, QL_BY_PROGRAM)},
            0) == 0 &&
        lstat(mirror->path, &own) == 0)
        entry->own = ql_stamp_of(&own);
    return mirror->visit_written(mirror->path, mirror->path + length + 1, mirror->visit_context);
}

/* These have no entries. Each evaluation starts without them, so any that is there is its work. */
static ql_status visit_own_files(const ql_mirror *mirror, ql_written_visitor *visit, void *context) {
    const ql_writer *names = &mirror->mentions->own_files;
    char path[PATH_MAX];
    for (size_t at = 0; at < names->size; at += strlen(ql_writer_text(names) + at) + 1) {
        const char *name = ql_writer_text(names) + at;
        QL_TRY(ql_path_join(path, mirror->image, name));
        QL_TRY(access(path, F_OK) == 0 ? visit(path, name, context) : QL_OK);
    }
    return QL_OK;
}

ql_status ql_mirror_visit_written(ql_mirror *mirror, ql_written_visitor *visit, void *context) {
    QL_TRY(visit_own_files(mirror, visit, context));
    mirror->visit_written = visit;
    mirror->visit_context = context;
    return ql_entry_visit(mirror, mirror->root, visit_if_written);
}
