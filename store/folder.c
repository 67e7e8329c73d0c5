#include <quadlink/internal/folder.h>

#include <quadlink/internal/files.h>

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_PARENT "runs"

static const char *const run_files[] = {QL_RESULT_FILE, QL_MODEL_FILE,      QL_HISTORY_FILE,
                                        QL_JOB_FILE,    QL_CHECKPOINT_FILE, QL_REPORT_FILE,
                                        QL_FRONT_FILE,  QL_JOURNAL_FILE,    QL_EVALUATIONS_FILE};
enum { RUN_FILE_COUNT = sizeof run_files / sizeof *run_files };

ql_status ql_folder_path(char path[PATH_MAX], const char *folder, const char *name) {
    if (snprintf(path, PATH_MAX, "%s/%s", folder, name) >= PATH_MAX)
        return ql_fail(QL_INVALID, "the run folder's path is too long; choose a shorter one");
    return QL_OK;
}

static ql_status refuse_folder(const char *path) {
    if (errno == ENOSPC || errno == EDQUOT)
        return ql_fail(QL_SYSTEM, "cannot make the folder %s: %m", path);
    return ql_fail(QL_INVALID, "cannot make the folder %s: %m; choose another run folder", path);
}

bool ql_folder_make_parents(char *path, size_t known) {
    for (char *slash = strchr(path + known + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST)
            return false;
        *slash = '/';
    }
    return true;
}

/* Like mkdir -p. `made` tells whether the last folder is new. */
static ql_status make_folders(char *path, bool *made) {
    if (!ql_folder_make_parents(path, 0))
        return refuse_folder(path);
    *made = mkdir(path, 0777) == 0;
    return *made || errno == EEXIST ? QL_OK : refuse_folder(path);
}

/* The job's file name without its folder and ending, in characters that need no quoting in a shell. */
static void name_after(const char *job_name, char *name, size_t size) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    const char *slash = strrchr(job_name, '/');
    const char *start = slash ? slash + 1 : job_name;
    const char *dot = strrchr(start, '.');
    size_t length = 0;
    for (const char *at = start; *at && at != dot && length + 1 < size; at++) {
        if (strchr(plain, *at))
            name[length++] = *at;
        else if (length > 0 && name[length - 1] != '-')
            name[length++] = '-';
    }
    while (length > 0 && name[length - 1] == '-')
        length--;
    name[length] = '\0';
    if (length == 0)
        snprintf(name, size, "run");
}

/* The highest N of the folders called NAME-N, so that the newest run is last even after some are deleted. */
static unsigned long last_number(const char *name) {
    unsigned long last = 0;
    size_t length = strlen(name);
    DIR *parent = opendir(DEFAULT_PARENT);
    if (!parent)
        return 0;
    for (struct dirent *entry; (entry = readdir(parent));) {
        if (strncmp(entry->d_name, name, length) != 0 || entry->d_name[length] != '-')
            continue;
        char *end = NULL;
        unsigned long number = strtoul(entry->d_name + length + 1, &end, 10);
        if (!*end && number > last && number < INT_MAX)
            last = number;
    }
    closedir(parent);
    return last;
}

static ql_status make_numbered_folder(const char *job_name, char **path, bool *made) {
    char name[48], candidate[sizeof DEFAULT_PARENT + sizeof name + 24];
    name_after(job_name, name, sizeof name);
    /* Making the folder is what claims it: a run that starts at the same moment moves on to the next. */
    for (unsigned long number = last_number(name) + 1; !*made; number++) {
        snprintf(candidate, sizeof candidate, DEFAULT_PARENT "/%s-%lu", name, number);
        QL_TRY(make_folders(candidate, made));
    }
    *path = strdup(candidate);
    return *path ? QL_OK : ql_out_of_memory();
}

bool ql_folder_has(const char *folder, const char *name) {
    char path[PATH_MAX];
    struct stat facts;
    return ql_folder_path(path, folder, name) == QL_OK && lstat(path, &facts) == 0;
}

ql_status ql_folder_refuse_names(const char *folder, const char *const *names) {
    for (; *names; names++)
        if (ql_folder_has(folder, *names))
            return ql_fail(QL_INVALID,
                           "%s already holds %s, which is never overwritten; choose another folder", folder,
                           *names);
    return QL_OK;
}

static ql_status refuse_run(const char *path, bool resume) {
    bool resumable = ql_folder_has(path, QL_CHECKPOINT_FILE);
    for (size_t i = 0; i < RUN_FILE_COUNT && !(resume && resumable); i++)
        if (ql_folder_has(path, run_files[i]))
            return ql_fail(
                QL_INVALID,
                "%s already holds a run's %s, which is never overwritten%s; %schoose another run folder",
                path, run_files[i], resume ? ", and has no checkpoint to resume from" : "",
                resumable ? "continue that run with --resume, or " : "");
    return QL_OK;
}

static ql_status make_named_folder(const char *given, bool resume, char **path, bool *made) {
    size_t length = strlen(given);
    if (length == 0)
        return ql_fail(QL_INVALID, "the run folder's name is empty");
    while (length > 1 && given[length - 1] == '/')
        length--;
    *path = strndup(given, length);
    if (!*path)
        return ql_out_of_memory();
    QL_TRY(refuse_run(*path, resume));
    return make_folders(*path, made);
}

ql_status ql_folder_open(const char *path, const char *job_name, bool resume, const ql_claim_wait *wait,
                         ql_folder *folder) {
    static const char *const logs[] = {QL_JOURNAL_FILE, QL_HISTORY_FILE, QL_EVALUATIONS_FILE, NULL};
    *folder = (ql_folder){0};
    ql_status status = path ? make_named_folder(path, resume, &folder->path, &folder->made)
                            : make_numbered_folder(job_name, &folder->path, &folder->made);
    if (status == QL_OK)
        status = ql_claim_take(folder->path, logs, wait, &folder->claim);
    /* Another run may have come and gone before the folder was ours. */
    if (status == QL_OK)
        status = refuse_run(folder->path, resume);
    if (status != QL_OK) {
        ql_claim_free(folder->claim);
        folder->claim = NULL;
        if (folder->made && folder->path)
            rmdir(folder->path);
        ql_folder_close(folder);
    }
    return status;
}

void ql_folder_close(ql_folder *folder) {
    ql_claim_free(folder->claim);
    free(folder->path);
    *folder = (ql_folder){0};
}

void ql_folder_discard(ql_folder *folder) {
    char path[PATH_MAX];
    if (ql_claim_verify(folder->claim) != QL_OK)
        return;
    for (size_t i = 0; i <= RUN_FILE_COUNT; i++)
        if (ql_folder_path(path, folder->path, i < RUN_FILE_COUNT ? run_files[i] : QL_LOCK_FILE) == QL_OK)
            unlink(path);
    ql_claim_free(folder->claim);
    folder->claim = NULL;
    if (folder->made)
        rmdir(folder->path);
}

static bool holds(const char *path, const char *text, size_t size) {
    struct stat facts;
    if (stat(path, &facts) != 0 || (size_t)facts.st_size != size)
        return false;
    ql_writer stored = {0};
    bool same = ql_file_read(path, size, &stored) == QL_OK && strcmp(ql_writer_text(&stored), text) == 0;
    ql_writer_free(&stored);
    return same;
}

ql_status ql_folder_write(const ql_folder *folder, const char *name, const char *text) {
    char path[PATH_MAX];
    QL_TRY(ql_folder_path(path, folder->path, name));
    QL_TRY(ql_claim_verify(folder->claim));
    size_t size = strlen(text);
    return holds(path, text, size) ? QL_OK : ql_claim_replace(folder->claim, 0666, path, text, size);
}

ql_status ql_folder_write_quickly(const char *folder, const char *name, const void *data, size_t size) {
    char path[PATH_MAX];
    QL_TRY(ql_folder_path(path, folder, name));
    FILE *file = ql_folder_make_parents(path, strlen(folder)) ? fopen(path, "wbe") : NULL;
    bool written = file && (size == 0 || fwrite(data, size, 1, file) == 1);
    if (file && fclose(file) != 0)
        written = false;
    return written ? QL_OK : ql_fail(QL_SYSTEM, "%s/%s: cannot write the file: %m", folder, name);
}

ql_status ql_folder_remove(const ql_folder *folder, const char *name) {
    char path[PATH_MAX];
    QL_TRY(ql_folder_path(path, folder->path, name));
    return ql_claim_remove(folder->claim, path);
}

/* As ql_file_replace names them. */
static bool is_temporary(const char *name) {
    for (size_t i = 0; i < RUN_FILE_COUNT; i++) {
        size_t length = strlen(run_files[i]);
        if (strncmp(name, run_files[i], length) == 0 &&
            fnmatch(".+([0-9])-+([0-9]).tmp", name + length, FNM_EXTMATCH) == 0)
            return true;
    }
    return false;
}

void ql_folder_sweep(const ql_folder *folder) {
    DIR *listing = opendir(folder->path);
    if (!listing)
        return;
    for (struct dirent *entry; (entry = readdir(listing));)
        if (is_temporary(entry->d_name))
            unlinkat(dirfd(listing), entry->d_name, 0);
    closedir(listing);
}
