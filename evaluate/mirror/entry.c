#include "mirror/entry.h"

#include <quadlink/internal/descriptors.h>

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

/* ---- The tree ---- */

static size_t place_of(const ql_entry *folder, const char *name) {
    size_t low = 0, high = folder->children.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (strcmp(folder->children.items[middle]->name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

ql_entry *ql_entry_find(const ql_entry *folder, const char *name) {
    size_t place = place_of(folder, name);
    ql_entry *entry = place < folder->children.count ? folder->children.items[place] : NULL;
    return entry && strcmp(entry->name, name) == 0 ? entry : NULL;
}

ql_entry *ql_entry_add(ql_mirror *mirror, ql_entry *folder, const char *name) {
    size_t place = place_of(folder, name);
    if (place < folder->children.count && strcmp(folder->children.items[place]->name, name) == 0)
        return folder->children.items[place];
    ql_entry *entry;
    if (ql_list_reserve(&folder->children, 1) != QL_OK ||
        !(entry = calloc(1, sizeof *entry + strlen(name) + 1)))
        return NULL;
    memcpy(entry->name, name, strlen(name) + 1);
    /* Above the job's folder, a name such as "bin" or "tmp" is no sign of use unless it follows "../". */
    entry->named =
        ql_mentions_name(mirror->mentions, name) &&
        (!folder->above || ql_mentions_name_with(mirror->mentions, name, (const char *const[]){"..", NULL}));
    ql_entry **items = folder->children.items;
    memmove((void *)&items[place + 1], (void *)&items[place],
            (folder->children.count++ - place) * sizeof(void *));
    items[place] = entry;
    return entry;
}

bool ql_entry_is_own_file(const ql_mirror *mirror, bool or_above) {
    const ql_writer *names = &mirror->mentions->own_files;
    size_t top = strcmp(mirror->folder, "/") == 0 ? 0 : strlen(mirror->folder);
    if (names->size == 0 || strncmp(mirror->real, mirror->folder, top) != 0 || mirror->real[top] != '/')
        return false;
    const char *below = mirror->real + top + 1;
    size_t length = strlen(below);
    for (size_t at = 0; at < names->size; at += strlen(ql_writer_text(names) + at) + 1) {
        const char *name = ql_writer_text(names) + at;
        if (strncmp(name, below, length) == 0 && (!name[length] || (or_above && name[length] == '/')))
            return true;
    }
    return false;
}

static bool is_checked(ql_form form) {
    return form != QL_ABSENT && form != QL_PLAIN_LINK;
}

void ql_entry_set_form(ql_mirror *mirror, ql_entry *entry, ql_form form) {
    mirror->checked = mirror->checked + is_checked(form) - is_checked(entry->form);
    entry->form = form;
}

void ql_entry_empty(ql_mirror *mirror, ql_entry *entry) {
    for (size_t i = 0; i < entry->children.count; i++) {
        ql_entry_empty(mirror, entry->children.items[i]);
        free(entry->children.items[i]);
    }
    ql_list_free(&entry->children);
    ql_entry_set_form(mirror, entry, QL_ABSENT);
    entry->real = entry->own = (ql_stamp){0};
    entry->read = entry->redirected = entry->unfinished = entry->crowded = false;
    entry->relist_ns = 0;
}

ql_status ql_entry_visit(ql_mirror *mirror, ql_entry *folder, ql_entry_visitor *visit) {
    size_t length = strlen(mirror->path), kept = 0;
    ql_status status = QL_OK;
    for (size_t i = 0; i < folder->children.count; i++) {
        ql_entry *entry = folder->children.items[i];
        bool idle = entry->form == QL_PLAIN_LINK && entry->listed && !entry->leftover;
        if (status == QL_OK && !idle && length + strlen(entry->name) + 2 <= PATH_MAX) {
            mirror->path[length] = '/';
            memcpy(mirror->path + length + 1, entry->name, strlen(entry->name) + 1);
            status = visit(mirror, folder, entry);
            mirror->path[length] = '\0';
        }
        if (entry->form == QL_ABSENT && !entry->listed && !entry->on_path && !entry->held && !entry->leftover)
            free(entry);
        else
            folder->children.items[kept++] = entry;
    }
    folder->children.count = kept;
    return status;
}

/* ---- The disk ---- */

/* Even under relatime, a read renews a time of last read that is older than the last change. */
void ql_mirror_mark_unread(const ql_mirror *mirror) {
    utimensat(AT_FDCWD, mirror->path, (struct timespec[]){{mirror->unread, 0}, {0, UTIME_OMIT}},
              AT_SYMLINK_NOFOLLOW);
}

bool ql_entry_was_used(const ql_mirror *mirror, const ql_entry *entry, const struct stat *own) {
    return mirror->shows_reads ? own->st_atime != mirror->unread : entry->named;
}

/* A disk's clock ticks coarsely, and some keep only seconds. */
bool ql_changed_just_now(const struct stat *facts) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    double age =
        (double)(now.tv_sec - facts->st_mtime) + (double)(now.tv_nsec - facts->st_mtim.tv_nsec) * 1e-9;
    return age < (facts->st_mtim.tv_nsec ? 0.02 : 2);
}

static bool holds(const char *folder, const char *name) {
    char path[PATH_MAX];
    return ql_path_join(path, folder, name) == QL_OK && access(path, F_OK) == 0;
}

bool ql_is_run_folder(const char *path) {
    return holds(path, "checkpoint") && (holds(path, "lock") || holds(path, "history.csv"));
}

bool ql_copy_bytes(const char *from, off_t offset, off_t end, int to) {
    enum { CHUNK = 1 << 20 }; /* in one write, so that the lines of two appends do not mingle */
    int file = open(from, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    char *chunk = file >= 0 ? malloc(CHUNK) : NULL;
    ssize_t got = chunk ? 1 : -1;
    for (; got > 0 && offset < end; offset += got) {
        got = TEMP_FAILURE_RETRY(
            pread(file, chunk, end - offset < CHUNK ? (size_t)(end - offset) : CHUNK, offset));
        if (got > 0 && !ql_write_whole(to, chunk, (size_t)got))
            got = -1;
    }
    int error = errno;
    free(chunk);
    ql_close_descriptor(&file);
    errno = error;
    return got >= 0;
}

static bool is_since(const struct stat *facts, const struct timespec *since) {
    return since && (facts->st_mtime > since->tv_sec ||
                     (facts->st_mtime == since->tv_sec &&
                      (facts->st_mtim.tv_nsec >= since->tv_nsec || facts->st_mtim.tv_nsec == 0)));
}

bool ql_survey(const ql_mirror *mirror, const char *folder, const struct timespec *since, long *budget) {
    size_t length = strlen(folder);
    if (ql_is_run_folder(folder))
        return false;
    if (strncmp(mirror->home, folder, length) == 0 &&
        strchr(mirror->home + length, '/') == strrchr(mirror->home, '/')) {
        *budget = -1;
        return false;
    }
    struct stat facts;
    bool changed = stat(folder, &facts) == 0 && is_since(&facts, since);
    DIR *listing = opendir(folder);
    for (const struct dirent *found; listing && !changed && *budget >= 0 && (found = readdir(listing));) {
        char path[PATH_MAX];
        if (strcmp(found->d_name, ".") == 0 || strcmp(found->d_name, "..") == 0 ||
            strcmp(found->d_name, "__pycache__") == 0 || --*budget < 0)
            continue;
        if ((!since && found->d_type == DT_REG) || ql_path_join(path, folder, found->d_name) != QL_OK ||
            lstat(path, &facts) != 0)
            continue;
        changed = S_ISDIR(facts.st_mode) ? ql_survey(mirror, path, since, budget) : is_since(&facts, since);
    }
    if (listing)
        closedir(listing);
    return changed;
}

/* ---- Paths in a program's text ---- */

static bool ends_path(char letter) {
    return strchr(" \t\r\n\"'`;&|()<>=:,", letter) != NULL;
}

/* The length of the job's folder as the text spells it, or 0. A script may start it from the home folder. */
static size_t spelling_length(const ql_mirror *mirror, const char *text) {
    static const char *const homes[] = {"~/", "$HOME/", "${HOME}/"};
    const char *home = getenv("HOME"), *rest = mirror->folder;
    bool is_at_home = home && strncmp(rest, home, strlen(home)) == 0 && rest[strlen(home)] == '/';
    size_t start = 0;
    for (size_t i = 0; is_at_home && i < sizeof homes / sizeof *homes; i++) {
        if (strncmp(text, homes[i], strlen(homes[i])) != 0)
            continue;
        start = strlen(homes[i]);
        rest += strlen(home) + 1;
    }
    size_t length = start + strlen(rest);
    return length > 1 && strncmp(text + start, rest, strlen(rest)) == 0 &&
                   (text[length] == '/' || ends_path(text[length]))
               ? length
               : 0;
}

void ql_mirror_put_redirected(const ql_mirror *mirror, const char *text, ql_writer *out) {
    const char *rest = text;
    for (const char *at = text; (at = strpbrk(at, "/~$"));) {
        /* After a colon, the path may be another machine's. */
        size_t length = at == text || (ends_path(at[-1]) && at[-1] != ':') ? spelling_length(mirror, at) : 0;
        if (length > 0) {
            ql_put_raw(out, rest, (size_t)(at - rest));
            ql_put_chars(out, mirror->image);
            rest = at + length;
        }
        at += length > 0 ? length : 1;
    }
    ql_put_chars(out, rest);
}
