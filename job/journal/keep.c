#include "journal/journal.h"

#include <quadlink/internal/files.h>

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* Makes the folders of `path` that lie beyond its first `known` bytes. */
static bool make_folders(char *path, size_t known) {
    for (char *slash = strchr(path + known + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        bool made = mkdir(path, 0777) == 0 || errno == EEXIST;
        *slash = '/';
        if (!made)
            return false;
    }
    return true;
}

static ql_status write_parts(const char *folder, const char *name, const char *first_line,
                             const ql_reader *rest) {
    char path[PATH_MAX];
    if ((size_t)snprintf(path, sizeof path, "%s/%s", folder, name) >= sizeof path)
        return ql_fail(QL_SYSTEM, "%s/%s: the path is too long", folder, name);
    FILE *file = make_folders(path, strlen(folder)) ? fopen(path, "wbe") : NULL;
    size_t size = ql_reader_left(rest);
    bool written = file && (!first_line || fprintf(file, "%s\n", first_line) >= 0) &&
                   (size == 0 || fwrite(rest->at, size, 1, file) == 1);
    if (file && fclose(file) != 0)
        written = false;
    return written ? QL_OK : ql_fail(QL_SYSTEM, "%s: cannot write the file: %m", path);
}

ql_status ql_keep_leavings(const char *folder, const ql_entry *entry) {
    char name[PATH_MAX];
    if (entry->candidate.failed) {
        snprintf(name, sizeof name, "failures/%" PRIu64 ".log", entry->candidate.id);
        QL_TRY(write_parts(folder, name, entry->trace.cause, &entry->trace.log));
    }
    for (ql_reader files = entry->trace.files; ql_reader_left(&files) > 0;) {
        const char *path = ql_get_text(&files);
        size_t size;
        const void *data = ql_get_bytes(&files, &size);
        files.failed |= !ql_path_stays_inside(path);
        QL_TRY(ql_reader_status(&files, "the list of kept files"));
        snprintf(name, sizeof name, "evaluations/%" PRIu64 "/%s", entry->candidate.id, path);
        ql_reader content = ql_reader_of(data, size);
        QL_TRY(write_parts(folder, name, NULL, &content));
    }
    return QL_OK;
}

void ql_drop_leavings(const char *folder, uint64_t id) {
    char path[PATH_MAX];
    if ((size_t)snprintf(path, sizeof path, "%s/failures/%" PRIu64 ".log", folder, id) < sizeof path)
        unlink(path);
}
