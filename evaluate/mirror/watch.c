#include "mirror/watch.h"

#include <quadlink/internal/list.h>
#include <quadlink/internal/tree.h>

#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

typedef struct {
    char *name; /* relative to the folder, unless it is a script that the command names by its whole path */
    ql_file_role role;
    uint64_t fingerprint;
    ql_stamp verified; /* when it last had that fingerprint */
} watched;

struct ql_watch {
    char folder[PATH_MAX];
    pthread_mutex_t lock; /* guards `files` */
    QL_LIST(watched) files;
    _Atomic uint64_t edition;
    _Atomic time_t begun; /* on the root */
};

ql_watch *ql_watch_new(const char *folder) {
    ql_watch *watch = calloc(1, sizeof *watch);
    if (!watch)
        return NULL;
    memcpy(watch->folder, folder, strnlen(folder, PATH_MAX - 1));
    pthread_mutex_init(&watch->lock, NULL);
    watch->begun = time(NULL);
    return watch;
}

void ql_watch_free(ql_watch *watch) {
    if (!watch)
        return;
    for (size_t i = 0; i < watch->files.count; i++)
        free(watch->files.items[i].name);
    ql_list_free(&watch->files);
    pthread_mutex_destroy(&watch->lock);
    free(watch);
}

/* ---- With the lock held ---- */

static ql_status locate(const ql_watch *watch, const char *name, char path[PATH_MAX]) {
    return ql_path_join(path, *name == '/' ? "" : watch->folder, name);
}

static watched *find(ql_watch *watch, const char *name) {
    for (size_t i = 0; i < watch->files.count; i++)
        if (strcmp(watch->files.items[i].name, name) == 0)
            return &watch->files.items[i];
    return NULL;
}

static void raise_role(ql_watch *watch, watched *file, ql_file_role role) {
    if (role <= file->role)
        return;
    watch->edition += role == QL_FILE_READ || file->role == QL_FILE_READ;
    file->role = role;
}

/* A file that is known keeps its fingerprint. */
static ql_status enter(ql_watch *watch, const char *name, ql_file_role role, uint64_t fingerprint) {
    watched *file = find(watch, name);
    if (!file) {
        QL_TRY(ql_list_reserve(&watch->files, 1));
        file = &watch->files.items[watch->files.count];
        *file = (watched){.name = strdup(name), .fingerprint = fingerprint};
        if (!file->name)
            return ql_out_of_memory();
        watch->files.count++;
    }
    raise_role(watch, file, role);
    return QL_OK;
}

static ql_status refuse(const char *path) {
    return ql_fail(QL_INVALID,
                   "%s, which the fitness reads, was changed during the run; put it back and resume the run, "
                   "or resume it with --accept-changes",
                   path);
}

/* A file that has gone changes nothing, since each node keeps its copy. */
static bool is_edited(ql_watch *watch, watched *file, const char *path) {
    struct stat facts;
    uint64_t fingerprint;
    if (stat(path, &facts) != 0 || ql_stamp_matches(&file->verified, &facts))
        return false;
    if (ql_author_of(path, &facts) != QL_BY_USER) {
        raise_role(watch, file, QL_FILE_WRITTEN);
        return false;
    }
    if (!ql_fingerprint(path, &facts, &fingerprint))
        return false;
    if (fingerprint == file->fingerprint)
        file->verified = ql_stamp_of(&facts);
    return fingerprint != file->fingerprint;
}

/* A node that appends to a file signs it a moment later. */
static ql_status verify(ql_watch *watch, watched *file) {
    enum { LOOKS = 20, PAUSE_NS = 10000000 };
    char path[PATH_MAX];
    QL_TRY(locate(watch, file->name, path));
    for (int look = 1; file->role != QL_FILE_WRITTEN && is_edited(watch, file, path); look++) {
        if (look == LOOKS)
            return refuse(path);
        nanosleep(&(struct timespec){0, PAUSE_NS}, NULL);
    }
    return QL_OK;
}

static ql_status note_read(ql_watch *watch, const char *name, uint64_t fingerprint) {
    QL_TRY(enter(watch, name, QL_FILE_READ, fingerprint));
    watched *file = find(watch, name);
    if (file->fingerprint == fingerprint)
        return QL_OK;
    /* Even an edit that has been undone since was in what the program read. */
    QL_TRY(verify(watch, file));
    return file->role == QL_FILE_WRITTEN ? QL_OK : refuse(name);
}

/* ---- Calls ---- */

/* Drops the folder from a path that lies in it, and climbs out of it for one that does not. */
static const char *name_of(const ql_watch *watch, const char *path, char name[PATH_MAX]) {
    while (strncmp(path, "./", 2) == 0)
        path += 2;
    if (*path != '/')
        return path;
    size_t length = strlen(watch->folder), size = 0;
    for (; length > 0 && (strncmp(path, watch->folder, length) != 0 || path[length] != '/'); size += 3) {
        if (size + strlen(path) + 4 > PATH_MAX)
            return path;
        memcpy(name + size, "../", sizeof "../");
        while (watch->folder[--length] != '/')
            continue;
    }
    memcpy(name + size, path + length + 1, strlen(path + length));
    return name;
}

static ql_status unlock(ql_watch *watch, ql_status status) {
    pthread_mutex_unlock(&watch->lock);
    return status;
}

ql_status ql_watch_add(ql_watch *watch, const char *path, ql_file_role role) {
    char name[PATH_MAX], whole[PATH_MAX];
    struct stat facts;
    uint64_t fingerprint = 0;
    QL_TRY(locate(watch, path, whole));
    if (stat(whole, &facts) != 0 || !ql_fingerprint(whole, &facts, &fingerprint))
        return QL_OK;
    /* A program elsewhere keeps its place when the job's folder moves. */
    const char *known_as = name_of(watch, path, name);
    known_as = *path == '/' && strncmp(known_as, "../", 3) == 0 ? path : known_as;
    pthread_mutex_lock(&watch->lock);
    return unlock(watch,
                  enter(watch, known_as, ql_author_of(whole, &facts) == QL_BY_USER ? role : QL_FILE_WRITTEN,
                        fingerprint));
}

ql_status ql_watch_note_version(ql_watch *watch, const char *path, uint64_t fingerprint) {
    char name[PATH_MAX];
    pthread_mutex_lock(&watch->lock);
    return unlock(watch, enter(watch, name_of(watch, path, name), QL_FILE_NAMED, fingerprint));
}

ql_status ql_watch_note_read(ql_watch *watch, const char *path, uint64_t fingerprint) {
    char name[PATH_MAX];
    pthread_mutex_lock(&watch->lock);
    return unlock(watch, note_read(watch, name_of(watch, path, name), fingerprint));
}

void ql_watch_note_folder_read(ql_watch *watch, const char *path) {
    char room[PATH_MAX];
    const char *name = name_of(watch, path, room);
    size_t length = strlen(name);
    pthread_mutex_lock(&watch->lock);
    for (size_t i = 0; i < watch->files.count; i++) {
        watched *file = &watch->files.items[i];
        if (strncmp(file->name, name, length) == 0 && file->name[length] == '/')
            raise_role(watch, file, QL_FILE_READ);
    }
    pthread_mutex_unlock(&watch->lock);
}

/* Only a file that is known is entered, or a run's every output would be. */
void ql_watch_note_written(ql_watch *watch, const char *path) {
    char name[PATH_MAX];
    pthread_mutex_lock(&watch->lock);
    watched *file = find(watch, name_of(watch, path, name));
    if (file)
        raise_role(watch, file, QL_FILE_WRITTEN);
    pthread_mutex_unlock(&watch->lock);
}

bool ql_watch_was_read(ql_watch *watch, const char *path) {
    char name[PATH_MAX];
    pthread_mutex_lock(&watch->lock);
    const watched *file = find(watch, name_of(watch, path, name));
    bool read = file && (file->role == QL_FILE_READ || file->role == QL_FILE_SCRIPT);
    pthread_mutex_unlock(&watch->lock);
    return read;
}

ql_status ql_watch_verify(ql_watch *watch) {
    ql_status status = QL_OK;
    pthread_mutex_lock(&watch->lock);
    for (size_t i = 0; i < watch->files.count && status == QL_OK; i++)
        if (watch->files.items[i].role != QL_FILE_NAMED)
            status = verify(watch, &watch->files.items[i]);
    return unlock(watch, status);
}

ql_status ql_watch_visit(ql_watch *watch, ql_read_visitor *visit, void *context) {
    ql_status status = QL_OK;
    pthread_mutex_lock(&watch->lock);
    for (size_t i = 0; i < watch->files.count && status == QL_OK; i++) {
        const watched *file = &watch->files.items[i];
        if (file->role == QL_FILE_READ || file->role == QL_FILE_WRITTEN)
            status = visit(&(ql_fitness_read){file->name, file->fingerprint, file->role == QL_FILE_WRITTEN},
                           context);
    }
    return unlock(watch, status);
}

uint64_t ql_watch_edition(const ql_watch *watch) {
    return watch->edition;
}

time_t ql_watch_begun(const ql_watch *watch) {
    return watch->begun;
}

void ql_watch_encode(ql_watch *watch, ql_writer *out) {
    ql_put_u64(out, (uint64_t)watch->begun);
    pthread_mutex_lock(&watch->lock);
    for (size_t i = 0; i < watch->files.count; i++) {
        const watched *file = &watch->files.items[i];
        ql_put_text(out, file->name);
        ql_put_u8(out, (uint8_t)file->role);
        ql_put_u64(out, file->fingerprint);
    }
    ql_put_text(out, "");
    pthread_mutex_unlock(&watch->lock);
}

ql_status ql_watch_decode(ql_watch *watch, ql_reader *in) {
    watch->begun = (time_t)ql_get_u64(in);
    for (const char *name; *(name = ql_get_text(in));) {
        uint8_t role = ql_get_u8(in);
        uint64_t fingerprint = ql_get_u64(in);
        in->failed |= role > QL_FILE_WRITTEN;
        if (in->failed)
            break;
        pthread_mutex_lock(&watch->lock);
        /* A system's program may differ between hosts, so each watches its own. */
        bool is_hosts_own = *name == '/' && !find(watch, name);
        QL_TRY(unlock(watch, is_hosts_own ? QL_OK : enter(watch, name, (ql_file_role)role, fingerprint)));
        QL_TRY(is_hosts_own ? ql_watch_add(watch, name, (ql_file_role)role) : QL_OK);
    }
    return ql_reader_status(in, "the list of the program's files");
}

bool ql_watch_agrees_with_disk(const ql_watch *watch, ql_reader in) {
    ql_get_u64(&in);
    for (const char *name; *(name = ql_get_text(&in));) {
        uint8_t role = ql_get_u8(&in);
        uint64_t then = ql_get_u64(&in), now = 0;
        char path[PATH_MAX];
        struct stat facts;
        if ((role == QL_FILE_READ || role == QL_FILE_SCRIPT) && locate(watch, name, path) == QL_OK &&
            stat(path, &facts) == 0 && ql_author_of(path, &facts) == QL_BY_USER &&
            ql_fingerprint(path, &facts, &now) && now != then)
            return false;
    }
    return !in.failed;
}
