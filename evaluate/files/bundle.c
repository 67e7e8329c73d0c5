#include "files/bundle.h"

#include <quadlink/internal/files.h>
#include <quadlink/internal/users_fitness.h>

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* The files travel as one message, and the root holds several copies of them while it sends it. */
enum { MOST_MEBIBYTES = 512 };
enum { FOLDER = 1, EXECUTABLE = 2 };

/* ---- Names ---- */

/* Drops each "." and repeated slash, and each ".." together with the part before it. */
static void simplify(const char *path, char simple[PATH_MAX]) {
    size_t size = 0;
    while (*(path += strspn(path, "/"))) {
        size_t length = strcspn(path, "/");
        if (length == 2 && strncmp(path, "..", 2) == 0) {
            while (size > 0 && simple[--size] != '/')
                continue;
        } else if ((length != 1 || *path != '.') && size + length + 2 <= PATH_MAX) {
            simple[size++] = '/';
            memcpy(simple + size, path, length);
            size += length;
        }
        path += length;
    }
    simple[size] = '\0';
}

void ql_bundle_name(const char *job_folder, const char *path, char name[PATH_MAX]) {
    char top[PATH_MAX];
    simplify(job_folder, top);
    simplify(path, name);
    size_t length = strlen(top);
    bool inside = strncmp(name, top, length) == 0 && (name[length] == '/' || !name[length]);
    const char *start = inside ? name + length : *name ? strrchr(name, '/') : name;
    start += *start == '/';
    memmove(name, start, strlen(start) + 1);
}

/* ---- The index ---- */

static int compare_names(const void *left, const void *right) {
    return strcmp(((const ql_bundled *)left)->name, ((const ql_bundled *)right)->name);
}

static bool next_entry(ql_reader *in, ql_bundled *entry) {
    if (ql_reader_left(in) == 0)
        return false;
    entry->name = ql_get_text(in);
    uint8_t flags = ql_get_u8(in);
    entry->is_folder = flags & FOLDER;
    entry->executable = flags & EXECUTABLE;
    entry->data = ql_get_bytes(in, &entry->size);
    in->failed |= !ql_path_stays_inside(entry->name);
    return !in->failed;
}

static ql_status drop_repeats(ql_bundle *bundle) {
    size_t count = 0;
    for (size_t i = 0; i < bundle->count; i++) {
        const ql_bundled *next = &bundle->entries[i], *last = count ? &bundle->entries[count - 1] : NULL;
        if (!last || compare_names(last, next) != 0)
            bundle->entries[count++] = *next;
        else if (last->is_folder != next->is_folder || last->size != next->size ||
                 memcmp(last->data, next->data, next->size) != 0)
            return ql_fail(QL_INVALID, "two of the files would both be %s in the private folder; rename one",
                           next->name);
    }
    bundle->count = count;
    return QL_OK;
}

static ql_status make_index(ql_bundle *bundle) {
    QL_TRY(ql_writer_status(&bundle->bytes));
    ql_reader in = ql_reader_of(bundle->bytes.data, bundle->bytes.size), again = in;
    size_t count = 0;
    for (ql_bundled entry; next_entry(&in, &entry);)
        count++;
    QL_TRY(ql_reader_status(&in, "the list of the job's files"));
    if (!(bundle->entries = calloc(count + 1, sizeof *bundle->entries)))
        return ql_out_of_memory();
    while (next_entry(&again, &bundle->entries[bundle->count]))
        bundle->count++;
    qsort(bundle->entries, bundle->count, sizeof *bundle->entries, compare_names);
    return drop_repeats(bundle);
}

const ql_bundled *ql_bundle_find(const ql_bundle *bundle, const char *name) {
    return bundle->count ? bsearch(&(ql_bundled){.name = name}, bundle->entries, bundle->count,
                                   sizeof *bundle->entries, compare_names)
                         : NULL;
}

/* ---- Reading ---- */

typedef struct {
    ql_writer *out; /* NULL while the files are only measured */
    uint64_t weight;
    char top[PATH_MAX]; /* the name of the item of `files` that is being read */
    ql_writer content;
    const ql_writer *left_out;
} packing;

static void put_entry(ql_writer *out, const char *name, uint8_t flags, const void *data, size_t size) {
    ql_put_text(out, name);
    ql_put_u8(out, flags);
    ql_put_bytes(out, data, size);
}

static bool holds(const char *folder, const char *name) {
    char path[PATH_MAX];
    return ql_path_join(path, folder, name) == QL_OK && access(path, F_OK) == 0;
}

/* These change while the job stays the same, and would make every resume look like an edit. */
static bool is_by_product(const ql_tree_entry *entry) {
    const char *name = basename(entry->path);
    return *entry->below && S_ISDIR(entry->facts->st_mode) &&
           (strcmp(name, ".git") == 0 || strcmp(name, "__pycache__") == 0 ||
            holds(entry->path, QL_LEFT_OUTPUT_FILE) ||
            (holds(entry->path, "checkpoint") && holds(entry->path, "lock")));
}

static bool is_left_out(const packing *self, const char *name) {
    const char *names = ql_writer_text(self->left_out);
    for (size_t at = 0; at < self->left_out->size; at += strlen(names + at) + 1)
        if (strcmp(names + at, name) == 0)
            return true;
    return false;
}

static ql_status pack(ql_tree_entry *entry, void *context) {
    packing *self = context;
    mode_t mode = entry->facts->st_mode;
    char name[PATH_MAX];
    QL_TRY(ql_path_join(name, self->top, entry->below));
    if (!S_ISDIR(mode) && !S_ISREG(mode))
        return *entry->below ? QL_OK : ql_fail(QL_INVALID, "%s is neither a file nor a folder", entry->path);
    if ((entry->skip = is_by_product(entry)) || !*name || (S_ISREG(mode) && is_left_out(self, name)))
        return QL_OK;
    size_t limit = (size_t)MOST_MEBIBYTES << 20;
    if (!self->out) {
        self->weight += strlen(name) + (S_ISREG(mode) ? (uint64_t)entry->facts->st_size : 0);
        return self->weight <= limit
                   ? QL_OK
                   : ql_fail(QL_INVALID,
                             "with %s the files pass the limit of %d MiB; leave large data out, and let the "
                             "program read it by a path that every host has",
                             entry->path, MOST_MEBIBYTES);
    }
    self->content.size = 0;
    if (S_ISREG(mode))
        QL_TRY(ql_file_read(entry->path, limit, &self->content));
    put_entry(self->out, name,
              S_ISDIR(mode)    ? FOLDER
              : mode & S_IXUSR ? EXECUTABLE
                               : 0,
              self->content.data, self->content.size);
    return QL_OK;
}

static ql_status pack_all(packing *self, const char *job_folder, ql_yaml *files) {
    for (size_t i = 0; i < ql_listed_count(files); i++) {
        const ql_yaml *item = ql_listed_item(files, i);
        ql_bundle_name(job_folder, item->text, self->top);
        for (char *slash = strchr(self->top, '/'); self->out && slash; slash = strchr(slash + 1, '/')) {
            *slash = '\0';
            put_entry(self->out, self->top, FOLDER, NULL, 0);
            *slash = '/';
        }
        ql_status status = ql_tree_walk(item->text, true, pack, self);
        if (status == QL_INVALID)
            return ql_yaml_fail(item, "%s%s", ql_error_text(),
                                strpbrk(item->text, "*?") ? "; files takes names, not patterns" : "");
        QL_TRY(status);
    }
    return QL_OK;
}

ql_status ql_bundle_read(ql_bundle *bundle, const char *job_folder, ql_yaml *files,
                         const ql_writer *left_out) {
    packing self = {.left_out = left_out};
    QL_TRY(pack_all(&self, job_folder, files));
    self.out = &bundle->bytes;
    ql_status status = pack_all(&self, job_folder, files);
    ql_writer_free(&self.content);
    QL_TRY(status);
    status = make_index(bundle);
    return status == QL_INVALID ? ql_yaml_fail(files, "%s", ql_error_text()) : status;
}

/* ---- Travelling ---- */

void ql_bundle_encode(const ql_bundle *bundle, ql_writer *out) {
    ql_put_bytes(out, bundle->bytes.data, bundle->bytes.size);
}

ql_status ql_bundle_decode(ql_bundle *bundle, ql_reader *in) {
    size_t size;
    const void *data = ql_get_bytes(in, &size);
    QL_TRY(ql_reader_status(in, "the list of the job's files"));
    ql_put_raw(&bundle->bytes, data, size);
    return make_index(bundle);
}

void ql_bundle_clear(ql_bundle *bundle) {
    ql_writer_free(&bundle->bytes);
    free(bundle->entries);
    *bundle = (ql_bundle){0};
}
