#include "disk.h"
#include "wrap.h"

#include <quadlink/internal/folder.h>

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <sys/stat.h>
#include <unistd.h>

static atomic_int_fast64_t writes_left; /* up to and including the one that fails; 0 or less if none will */
static _Atomic disk_fault planned;
static atomic_bool struck, changed;

static struct {
    const char *path;
    _Atomic off_t synced;
} logs[] = {{RUN_FOLDER "/" QL_JOURNAL_FILE, 0},
            {RUN_FOLDER "/" QL_HISTORY_FILE, 0},
            {RUN_FOLDER "/" QL_EVALUATIONS_FILE, 0}};
enum { LOG_COUNT = sizeof logs / sizeof *logs };

void disk_fail_at(uint64_t nth, disk_fault fault) {
    planned = fault;
    writes_left = (int64_t)nth;
}

void disk_die(void) {
    disk_fail_at(0, DISK_DEAD);
    struck = true;
}

bool disk_has_failed(void) {
    return struck;
}

bool disk_mend(void) {
    writes_left = 0;
    return atomic_exchange(&struck, false);
}

bool disk_was_changed(void) {
    return atomic_exchange(&changed, false);
}

void disk_lose_unsynced(dice *rolls) {
    for (size_t i = 0; i < LOG_COUNT; i++) {
        struct stat facts;
        if (stat(logs[i].path, &facts) == 0)
            assert_int_equal(
                truncate(logs[i].path, roll_between(rolls, (int)logs[i].synced, (int)facts.st_size)), 0);
    }
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *position) {
    (void)facts, (void)kind, (void)position;
    return remove(path);
}

void remove_run_folder(void) {
    assert_true(nftw(RUN_FOLDER, remove_entry, 16, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT);
    for (size_t i = 0; i < LOG_COUNT; i++)
        logs[i].synced = 0;
}

/* ---- Deciding what becomes of a write ---- */

enum { FREES_ROOM, NEEDS_ROOM };

/* Counts a write, and sets errno if it fails. `size` is NULL unless it could take a part of its bytes. */
static bool fails(int room, size_t *size) {
    changed = true;
    if (atomic_fetch_sub(&writes_left, 1) == 1) {
        struck = true;
        if (size && *size > 1 && planned != DISK_ERROR) {
            *size /= 2;
            return false;
        }
    } else if (!struck || planned == DISK_ERROR) {
        return false;
    }
    if (planned == DISK_SHORT || (planned == DISK_FULL && room == FREES_ROOM))
        return false;
    errno = planned == DISK_FULL ? ENOSPC : EIO;
    return true;
}

static bool is_written_file(int descriptor) {
    struct stat facts;
    return descriptor > STDERR_FILENO && fstat(descriptor, &facts) == 0 && S_ISREG(facts.st_mode) &&
           (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_WRONLY;
}

/* A sync stores all of a log, and cutting one can only lessen what is stored. */
static void note_size(int descriptor, bool synced) {
    struct stat open_file, named;
    if (fstat(descriptor, &open_file) != 0)
        return;
    for (size_t i = 0; i < LOG_COUNT; i++)
        if ((synced || open_file.st_size < logs[i].synced) && stat(logs[i].path, &named) == 0 &&
            named.st_ino == open_file.st_ino)
            logs[i].synced = open_file.st_size;
}

/* ---- The stand-ins ---- */

STAND_IN(int, open, const char *path, int flags, ...) {
    if (!(flags & O_CREAT))
        return real_open(path, flags);
    va_list rest;
    va_start(rest, flags);
    mode_t mode = va_arg(rest, mode_t);
    va_end(rest);
    bool unchanged = !changed && !(flags & O_TRUNC) && access(path, F_OK) == 0,
         failed = fails(NEEDS_ROOM, NULL);
    changed = !unchanged;
    return failed ? -1 : real_open(path, flags, mode);
}

STAND_IN(ssize_t, write, int descriptor, const void *data, size_t size) {
    return is_written_file(descriptor) && fails(NEEDS_ROOM, &size) ? -1 : real_write(descriptor, data, size);
}

STAND_IN(ssize_t, pwrite, int descriptor, const void *data, size_t size, off_t offset) {
    return fails(NEEDS_ROOM, &size) ? -1 : real_pwrite(descriptor, data, size, offset);
}

STAND_IN(int, ftruncate, int descriptor, off_t size) {
    if (fails(FREES_ROOM, NULL) || real_ftruncate(descriptor, size) != 0)
        return -1;
    note_size(descriptor, false);
    return 0;
}

STAND_IN(int, fsync, int descriptor) {
    (void)descriptor;
    return fails(NEEDS_ROOM, NULL) ? -1 : 0;
}

STAND_IN(int, fdatasync, int descriptor) {
    if (fails(NEEDS_ROOM, NULL))
        return -1;
    note_size(descriptor, true);
    return 0;
}

STAND_IN(int, close, int descriptor) {
    bool written = is_written_file(descriptor);
    return real_close(descriptor) != 0 || (written && fails(FREES_ROOM, NULL)) ? -1 : 0;
}

STAND_IN(FILE *, fopen, const char *path, const char *mode) {
    return *mode != 'r' && fails(NEEDS_ROOM, NULL) ? NULL : real_fopen(path, mode);
}

/* A small file's bytes are all written here. */
STAND_IN(int, fclose, FILE *file) {
    if (!is_written_file(fileno(file)) || !fails(NEEDS_ROOM, NULL))
        return real_fclose(file);
    int cause = errno;
    __fpurge(file);
    real_fclose(file);
    errno = cause;
    return EOF;
}

STAND_IN(int, rename, const char *from, const char *to) {
    return fails(NEEDS_ROOM, NULL) ? -1 : real_rename(from, to);
}

STAND_IN(int, mkdir, const char *path, mode_t mode) {
    return access(path, F_OK) != 0 && fails(NEEDS_ROOM, NULL) ? -1 : real_mkdir(path, mode);
}

STAND_IN(int, unlink, const char *path) {
    return fails(FREES_ROOM, NULL) ? -1 : real_unlink(path);
}

STAND_IN(int, rmdir, const char *path) {
    return fails(FREES_ROOM, NULL) ? -1 : real_rmdir(path);
}
