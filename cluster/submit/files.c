#include "submit/files.h"

#include "submit/command.h"

#include <quadlink/internal/descriptors.h>
#include <quadlink/internal/error.h>

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#define NAME_START "quadlink-"
enum { NAME_DIGITS = 12, LONGEST_FILE_NAME = 32 };

typedef struct {
    char text[PATH_MAX + LONGEST_FILE_NAME];
} file_path;

static file_path path_of(const ql_submit_files *folder, const char *name) {
    file_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", folder->path, name);
    return path;
}

/* Jobs are cancelled by this name, so only one of our own making will do. */
static bool is_name(const char *text) {
    size_t start = strlen(NAME_START);
    return strncmp(text, NAME_START, start) == 0 && strlen(text) == start + NAME_DIGITS &&
           strspn(text + start, "0123456789abcdef") == NAME_DIGITS;
}

typedef struct {
    char text[LONGEST_FILE_NAME - 1];
} file_name;

/* A copy of a run folder must not cancel the original's jobs. So the name's file is called after the folder's
 * inode, which a move keeps. */
static file_name name_file(const ql_submit_files *folder) {
    struct stat facts = {0};
    file_name name;
    (void)stat(folder->path, &facts);
    snprintf(name.text, sizeof name.text, "name-%ju", (uintmax_t)facts.st_ino);
    return name;
}

ql_status ql_submit_files_find(ql_submit_files *folder, const char *run_folder) {
    char whole[PATH_MAX];
    if (!realpath(run_folder, whole))
        return ql_fail(QL_SYSTEM, "%s: cannot find the run folder: %m", run_folder);
    if (snprintf(folder->path, PATH_MAX, "%s/slurm.d", whole) >= PATH_MAX - LONGEST_FILE_NAME ||
        snprintf(folder->orders_path, PATH_MAX, "%s/orders", folder->path) >= PATH_MAX)
        return ql_fail(QL_INVALID, "%s: the run folder's path is too long", run_folder);
    int file = open(path_of(folder, name_file(folder).text).text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0 || read(file, folder->name, sizeof folder->name - 1) < 0 || !is_name(folder->name))
        folder->name[0] = '\0';
    ql_close_descriptor(&file);
    return QL_OK;
}

/* mkostemp makes a file that only its owner can read, whatever the umask. */
static ql_status replace_privately(const ql_submit_files *folder, const char *name, const void *data,
                                   size_t size) {
    file_path draft = path_of(folder, "draft.XXXXXX"), path = path_of(folder, name);
    int file = mkostemp(draft.text, O_CLOEXEC);
    bool written = file >= 0 && ql_write_whole(file, data, size) && fsync(file) == 0;
    if (file >= 0 && close(file) == 0 && written && rename(draft.text, path.text) == 0)
        return QL_OK;
    ql_error_format("%s: cannot write the file: %m", path.text);
    if (file >= 0)
        unlink(draft.text);
    return QL_SYSTEM;
}

ql_status ql_submit_files_take(ql_submit_files *folder, const ql_writer *orders) {
    if (mkdir(folder->path, 0700) != 0 && errno != EEXIST)
        return ql_fail(QL_SYSTEM, "%s: cannot make the folder: %m", folder->path);
    if (!folder->name[0]) {
        uint64_t number = 0;
        if (getrandom(&number, NAME_DIGITS / 2, 0) < 0)
            return ql_fail(QL_SYSTEM, "cannot draw a name for the Slurm jobs: %m");
        snprintf(folder->name, sizeof folder->name, NAME_START "%0*" PRIx64, NAME_DIGITS, number);
        QL_TRY(replace_privately(folder, name_file(folder).text, folder->name, strlen(folder->name)));
    }
    return replace_privately(folder, "orders", orders->data, orders->size);
}

bool ql_submit_files_put_output(const ql_submit_files *folder, uint64_t job, ql_writer *out) {
    enum { MOST_SHOWN = 1000 };
    char name[LONGEST_FILE_NAME];
    snprintf(name, sizeof name, "%" PRIu64 ".log", job);
    int file = open(path_of(folder, name).text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return false;
    ql_put_end_of_file(out, file, MOST_SHOWN);
    close(file);
    return true;
}

void ql_submit_files_withdraw_orders(const ql_submit_files *folder) {
    unlink(folder->orders_path);
}

void ql_submit_files_remove(const ql_submit_files *folder) {
    int descriptor = open(folder->path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *listing = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!listing) {
        ql_close_descriptor(&descriptor);
        return;
    }
    for (struct dirent *entry; (entry = readdir(listing));)
        unlinkat(descriptor, entry->d_name, 0);
    closedir(listing);
    rmdir(folder->path);
}
