#include "folder/folder.h"

#include <quadlink/internal/files.h>

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_PARENT "runs"

static ql_status join(char path[PATH_MAX], const char *folder, const char *name) {
    if (snprintf(path, PATH_MAX, "%s/%s", folder, name) >= PATH_MAX)
        return ql_fail(QL_INVALID, "the run folder's path is too long; choose a shorter one");
    return QL_OK;
}

static ql_status refuse_folder(const char *path) {
    if (errno == ENOSPC || errno == EDQUOT)
        return ql_fail(QL_SYSTEM, "cannot make the folder %s: %m", path);
    return ql_fail(QL_INVALID, "cannot make the folder %s: %m; choose another run folder", path);
}

/* Like mkdir -p. `made` tells whether the last folder is new. */
static ql_status make_folders(char *path, bool *made) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        ql_status status = mkdir(path, 0777) == 0 || errno == EEXIST ? QL_OK : refuse_folder(path);
        *slash = '/';
        QL_TRY(status);
    }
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

static ql_status make_named_folder(const char *given, char **path, bool *made) {
    static const char *const run_files[] = {"result.json", "model.json", "history.csv", "job.yaml"};
    size_t length = strlen(given);
    if (length == 0)
        return ql_fail(QL_INVALID, "the run folder's name is empty");
    while (length > 1 && given[length - 1] == '/')
        length--;
    *path = strndup(given, length);
    if (!*path)
        return ql_out_of_memory();

    for (size_t i = 0; i < sizeof run_files / sizeof *run_files; i++) {
        char file[PATH_MAX];
        struct stat facts;
        QL_TRY(join(file, *path, run_files[i]));
        if (lstat(file, &facts) == 0)
            return ql_fail(
                QL_INVALID,
                "%s already holds a run's %s, which is never overwritten; choose another run folder", *path,
                run_files[i]);
    }
    return make_folders(*path, made);
}

ql_status ql_folder_write(const ql_folder *folder, const char *name, const char *text) {
    char path[PATH_MAX];
    QL_TRY(join(path, folder->path, name));
    return ql_file_replace(path, text, strlen(text));
}

static ql_status write_job(const ql_folder *folder, const ql_job *job) {
    ql_writer text = {0};
    ql_put_format(&text, "# The job with every default filled in. Running it repeats the run.\n");
    ql_status status = ql_yaml_emit(job->document, &text);
    if (status == QL_OK)
        status = ql_folder_write(folder, "job.yaml", (const char *)text.data);
    ql_writer_free(&text);
    return status;
}

/* Creating the history is what claims a folder that was there already. */
static ql_status write_first_files(ql_folder *folder, const ql_job *job) {
    char history[PATH_MAX];
    QL_TRY(join(history, folder->path, "history.csv"));
    QL_TRY(ql_history_create(history, &folder->history));
    ql_status status = ql_history_flush(folder->history);
    if (status == QL_OK)
        status = write_job(folder, job);
    if (status != QL_OK)
        unlink(history);
    return status;
}

ql_status ql_folder_open(const char *path, const ql_job *job, ql_folder *folder) {
    *folder = (ql_folder){0};
    bool made = false;
    ql_status status = path ? make_named_folder(path, &folder->path, &made)
                            : make_numbered_folder(job->name, &folder->path, &made);
    if (status == QL_OK)
        status = write_first_files(folder, job);
    if (status != QL_OK) {
        if (made && folder->path)
            rmdir(folder->path);
        ql_folder_close(folder);
    }
    return status;
}

void ql_folder_close(ql_folder *folder) {
    ql_history_free(folder->history);
    free(folder->path);
    *folder = (ql_folder){0};
}
