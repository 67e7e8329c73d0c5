#include <quadlink/internal/descriptors.h>
#include <quadlink/internal/error.h>
#include <quadlink/internal/files.h>

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_SIZE = 1 << 16, MEBIBYTE = 1 << 20 };

static ql_status refuse_size(const char *path, size_t limit) {
    if (limit && limit % MEBIBYTE == 0)
        return ql_fail(QL_INVALID, "%s: the file is larger than the limit of %zu MiB", path,
                       limit / MEBIBYTE);
    return ql_fail(QL_INVALID, "%s: the file is larger than the limit of %zu bytes", path, limit);
}

static ql_status read_all(int descriptor, const char *path, size_t limit, ql_writer *out) {
    /* A pipe has no size, so the limit is checked while reading as well. */
    struct stat facts;
    size_t expected = fstat(descriptor, &facts) == 0 && S_ISREG(facts.st_mode) ? (size_t)facts.st_size : 0;
    if (expected > limit)
        return refuse_size(path, limit);
    if (!ql_writer_reserve(out, expected + READ_SIZE))
        return ql_out_of_memory();
    for (size_t start = out->size; out->size - start <= limit;) {
        if (!ql_writer_reserve(out, READ_SIZE))
            return ql_out_of_memory();
        ssize_t got = read(descriptor, out->data + out->size, READ_SIZE);
        if (got == 0)
            return QL_OK;
        if (got > 0)
            out->size += (size_t)got;
        else if (errno != EINTR)
            return ql_fail(QL_INVALID, "%s: cannot read the file: %m", path);
    }
    return refuse_size(path, limit);
}

ql_status ql_file_read(const char *path, size_t limit, ql_writer *out) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return ql_fail(QL_INVALID, "%s: cannot read the file: %m", path);
    size_t start = out->size;
    ql_status status = read_all(descriptor, path, limit, out);
    close(descriptor);
    if (status != QL_OK)
        out->size = start;
    if (out->size < out->capacity)
        out->data[out->size] = '\0';
    return status;
}

/* Unlike mkstemp's, the file has the permissions that the user's umask asks for. */
static int create_beside(const char *path, unsigned mode, ql_writer *name) {
    static atomic_uint serial;
    for (;;) {
        name->size = 0;
        ql_put_format(name, "%s.%d-%u.tmp", path, (int)getpid(), atomic_fetch_add(&serial, 1));
        if (name->failed)
            return -1;
        int descriptor = open(ql_writer_text(name), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (descriptor >= 0 || errno != EEXIST)
            return descriptor;
    }
}

/* Makes a rename survive a power cut. Some file systems cannot, and the file is whole either way. */
static void sync_folder_of(const char *path) {
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    int descriptor = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor >= 0) {
        fsync(descriptor);
        close(descriptor);
    }
}

static ql_status cannot_write(const char *path) {
    return ql_fail(QL_SYSTEM, "%s: cannot write the file: %m", path);
}

static ql_status replace_by(int descriptor, const char *name, const char *path, const void *data,
                            size_t size) {
    ql_status status =
        ql_write_whole(descriptor, data, size) && fsync(descriptor) == 0 ? QL_OK : cannot_write(path);
    if (close(descriptor) != 0 && status == QL_OK)
        status = cannot_write(path);
    if (status == QL_OK && rename(name, path) != 0)
        status = cannot_write(path);
    if (status == QL_OK)
        sync_folder_of(path);
    else
        unlink(name);
    return status;
}

ql_status ql_file_replace_via(const char *draft, unsigned mode, const char *path, const void *data,
                              size_t size) {
    ql_writer name = {0};
    int descriptor = create_beside(draft, mode, &name);
    ql_status status =
        descriptor < 0 ? cannot_write(path) : replace_by(descriptor, ql_writer_text(&name), path, data, size);
    ql_writer_free(&name);
    return status;
}

ql_status ql_file_replace(const char *path, const void *data, size_t size) {
    return ql_file_replace_via(path, 0666, path, data, size);
}

/* It stops at the size that the file has now, since another program may go on writing to it. */
static bool copy_content(int source, int copy) {
    struct stat facts;
    if (fstat(source, &facts) != 0)
        return false;
    fchmod(copy, facts.st_mode & 0777); /* not every file system has permissions */
    ssize_t sent = 1;
    for (off_t left = facts.st_size; sent > 0 && left > 0; left -= sent)
        sent = TEMP_FAILURE_RETRY(sendfile(copy, source, NULL, (size_t)left));
    return sent >= 0;
}

bool ql_file_copy(const char *from, const char *to, bool durably) {
    int source = open(from, O_RDONLY | O_CLOEXEC);
    int copy = source < 0 ? -1 : open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool whole = copy >= 0 && copy_content(source, copy) && (!durably || fsync(copy) == 0);
    if (copy >= 0 && close(copy) != 0)
        whole = false;
    int cause = errno;
    ql_close_descriptor(&source);
    if (copy >= 0 && !whole)
        unlink(to);
    errno = cause;
    return whole;
}

bool ql_path_stays_inside(const char *path) {
    for (const char *part = path; *part; part += strcspn(part, "/"), part += *part == '/')
        if (strcspn(part, "/") == 2 && strncmp(part, "..", 2) == 0)
            return false;
    return path[0] != '\0' && path[0] != '/';
}
