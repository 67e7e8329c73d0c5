#include "files/kept.h"

#include <quadlink/internal/files.h>
#include <quadlink/internal/settings.h>

#include <glob.h>
#include <unistd.h>

ql_status ql_kept_check(ql_yaml *keep) {
    for (size_t i = 0; i < ql_listed_count(keep); i++) {
        const ql_yaml *item = ql_listed_item(keep, i);
        const char *pattern;
        QL_TRY(ql_yaml_text(item, "a file to keep", &pattern));
        if (!ql_path_stays_inside(pattern))
            return ql_yaml_fail(item,
                                "keep takes paths inside the evaluation's private folder, such as "
                                "out.vtk, and not \"%.60s\"",
                                pattern);
    }
    return QL_OK;
}

typedef struct {
    size_t folder_length;
    const ql_bundle *bundle;
    ql_writer *out, content;
    ql_status status; /* of the last file that was left behind */
} taking;

static const char *name_of(const taking *self, const ql_tree_entry *found) {
    const char *name = found->path + self->folder_length + 1;
    while (strncmp(name, "./", 2) == 0)
        name += 2;
    return name;
}

static ql_status take(ql_tree_entry *found, void *context) {
    taking *self = context;
    /* A link to a file gives that file. One to a folder may lead anywhere, and is not entered. */
    struct stat facts;
    if (stat(found->path, &facts) != 0 || !S_ISREG(facts.st_mode))
        return QL_OK;
    const char *name = name_of(self, found);
    size_t limit = (size_t)QL_MOST_KEPT_MEBIBYTES << 20;
    self->content.size = 0;
    ql_status status = self->out->size + (size_t)facts.st_size > limit
                           ? ql_fail(QL_INVALID, "%s passes the limit of %d MiB for one evaluation", name,
                                     QL_MOST_KEPT_MEBIBYTES)
                           : ql_file_read(found->path, limit, &self->content);
    if (status == QL_OK) {
        ql_put_text(self->out, name);
        ql_put_bytes(self->out, self->content.data, self->content.size);
    } else {
        self->status = status;
    }
    return QL_OK;
}

/* A pattern may pass through a link that the program made, and files outside the private folder must be
 * neither taken nor removed. */
static bool is_private(const char *path, size_t folder_length) {
    char folder[PATH_MAX];
    struct stat facts;
    for (const char *slash = path + folder_length; slash; slash = strchr(slash + 1, '/')) {
        size_t length = (size_t)(slash - path);
        if (length >= sizeof folder)
            return false;
        *(char *)mempcpy(folder, path, length) = '\0';
        if (lstat(folder, &facts) != 0 || !S_ISDIR(facts.st_mode))
            return false;
    }
    return ql_path_stays_inside(path + folder_length + 1);
}

static ql_status discard(ql_tree_entry *found, void *context) {
    const taking *self = context;
    const char *name = name_of(self, found);
    if (!S_ISDIR(found->facts->st_mode) && !ql_bundle_find(self->bundle, name) &&
        is_private(found->path, self->folder_length))
        unlink(found->path);
    return QL_OK;
}

static void visit_matches(taking *self, const glob_t *matches, ql_status (*visit)(ql_tree_entry *, void *)) {
    for (size_t i = 0; i < matches->gl_pathc; i++) {
        const char *path = matches->gl_pathv[i];
        /* The pattern .* matches "..". */
        ql_status status = ql_path_stays_inside(path + self->folder_length + 1) && access(path, F_OK) == 0
                               ? ql_tree_walk(path, false, visit, self)
                               : QL_OK;
        self->status = status == QL_OK ? self->status : status;
    }
}

ql_status ql_kept_take(ql_yaml *keep, const char *folder, const ql_bundle *bundle, ql_writer *out) {
    taking self = {.folder_length = strlen(folder), .bundle = bundle, .out = out};
    glob_t matches = {0};
    ql_writer pattern = {0};
    for (size_t i = 0; i < ql_listed_count(keep) && !pattern.failed; i++) {
        pattern.size = 0;
        for (const char *letter = folder; *letter; letter++)
            ql_put_format(&pattern, "%s%c", strchr("*?[\\", *letter) ? "\\" : "", *letter);
        ql_put_format(&pattern, "/%s", ql_listed_item(keep, i)->text);
        if (pattern.failed ||
            glob(ql_writer_text(&pattern), i ? GLOB_APPEND : 0, NULL, &matches) == GLOB_NOSPACE)
            self.status = ql_out_of_memory();
    }
    visit_matches(&self, &matches, take);
    visit_matches(&self, &matches, discard);
    globfree(&matches);
    ql_writer_free(&pattern);
    ql_writer_free(&self.content);
    return self.status;
}
