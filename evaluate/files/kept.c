#include "files/kept.h"

#include <quadlink/internal/files.h>
#include <quadlink/internal/settings.h>

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>
#include <stdio.h>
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

ql_status ql_kept_path(char path[PATH_MAX], const char *aside, size_t index) {
    char name[24];
    snprintf(name, sizeof name, "%zu", index);
    return ql_path_join(path, aside, name);
}

typedef struct {
    size_t folder_length;
    const ql_bundle *bundle; /* NULL in a mirror, whose files are copied and left where they are */
    const char *aside;
    ql_writer *list;
    size_t count;     /* of the files in the list */
    ql_status status; /* QL_INVALID if a file was left behind, unless there was a worse fault */
} taking;

static bool has_fault(const taking *self) {
    return self->status != QL_OK && self->status != QL_INVALID;
}

static const char *name_of(const taking *self, const ql_tree_entry *found) {
    const char *name = found->path + self->folder_length + 1;
    while (strncmp(name, "./", 2) == 0)
        name += 2;
    return name;
}

/* A second name costs nothing. A file on another file system has to be copied. */
static ql_status set_aside(const taking *self, const char *path, const char *name) {
    char place[PATH_MAX];
    QL_TRY(ql_kept_path(place, self->aside, self->count));
    if (access(path, R_OK) != 0)
        return ql_fail(QL_INVALID, "cannot keep %s: %m", name);
    if ((self->count > 0 || mkdir(self->aside, 0700) == 0 || errno == EEXIST) &&
        ((self->bundle && linkat(AT_FDCWD, path, AT_FDCWD, place, AT_SYMLINK_FOLLOW) == 0) ||
         ql_file_copy(path, place, false)))
        return QL_OK;
    bool machines_fault = errno == ENOSPC || errno == EDQUOT || errno == EIO || errno == EROFS ||
                          errno == EMFILE || errno == ENFILE || errno == ENOMEM;
    return machines_fault
               ? ql_fail(QL_SYSTEM, "cannot keep %s: %m; TMPDIR says where private folders go", name)
               : ql_fail(QL_INVALID, "cannot keep %s: %m", name);
}

/* A link to a file gives that file. One to a folder may lead anywhere, and is not entered. */
static void take_file(taking *self, const char *path, const char *name) {
    struct stat facts;
    if (has_fault(self) || stat(path, &facts) != 0 || !S_ISREG(facts.st_mode))
        return;
    ql_status status = set_aside(self, path, name);
    if (status == QL_OK) {
        ql_put_text(self->list, name);
        ql_put_u64(self->list, (uint64_t)facts.st_size);
        self->count++;
    } else {
        self->status = status;
    }
}

static ql_status take(ql_tree_entry *found, void *context) {
    take_file(context, found->path, name_of(context, found));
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
        if (status != QL_OK && !has_fault(self))
            self->status = status == QL_NO_MEMORY ? status : QL_INVALID;
    }
}

static size_t count_listed(const ql_writer *list) {
    size_t count = 0;
    for (ql_reader in = ql_reader_of(list->data, list->size); ql_reader_left(&in) > 0 && !in.failed;
         count++) {
        ql_get_text(&in);
        ql_get_u64(&in);
    }
    return count;
}

ql_status ql_kept_take(ql_yaml *keep, const char *folder, const ql_bundle *bundle, const char *aside,
                       ql_writer *list) {
    taking self = {strlen(folder), bundle, aside, list, count_listed(list), QL_OK};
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
    return self.status;
}

/* ---- From a mirror ---- */

/* As glob would find the file, or a folder above it. */
static bool matches_name(const char *pattern, const char *name) {
    char plain[PATH_MAX];
    size_t length = 0;
    for (size_t size; *(pattern += strspn(pattern, "/")); pattern += size) {
        size = strcspn(pattern, "/");
        if (length + size + 2 > sizeof plain)
            return false;
        if (size > 1 || *pattern != '.')
            length += (size_t)sprintf(plain + length, "%s%.*s", length ? "/" : "", (int)size, pattern);
    }
    return length == 0 || fnmatch(plain, name, FNM_PATHNAME | FNM_PERIOD | FNM_LEADING_DIR) == 0;
}

typedef struct {
    taking taking;
    ql_yaml *keep;
} choosing;

static ql_status take_if_matching(const char *path, const char *name, void *context) {
    choosing *self = context;
    bool matches = false;
    for (size_t i = 0; i < ql_listed_count(self->keep) && !matches; i++)
        matches = matches_name(ql_listed_item(self->keep, i)->text, name);
    if (matches)
        take_file(&self->taking, path, name);
    return QL_OK;
}

ql_status ql_kept_take_written(ql_yaml *keep, ql_mirror *mirror, const char *aside, ql_writer *list) {
    choosing self = {{.aside = aside, .list = list, .count = count_listed(list)}, keep};
    QL_TRY(ql_mirror_visit_written(mirror, take_if_matching, &self));
    return self.taking.status;
}
