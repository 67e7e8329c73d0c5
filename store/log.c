#include <quadlink/internal/log.h>

#include <quadlink/internal/error.h>

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static ql_status cannot_write(const ql_log *log) {
    return ql_fail(QL_SYSTEM, "%s: cannot write the file: %m", log->path);
}

ql_status ql_log_open(ql_log *log, ql_claim *claim, const char *path, uint64_t size) {
    *log = (ql_log){.path = strdup(path), .size = size};
    if (!log->path)
        return ql_out_of_memory();
    log->descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (log->descriptor < 0)
        return ql_fail(errno == ENOSPC || errno == EDQUOT ? QL_SYSTEM : QL_INVALID,
                       "%s: cannot create the file: %m", path);
    /* If the claim still holds, the file that was opened is not a successor's. */
    QL_TRY(ql_claim_verify(claim));
    return ftruncate(log->descriptor, (off_t)size) == 0 ? QL_OK : cannot_write(log);
}

static ql_status write_pending_at(const ql_log *log, uint64_t offset) {
    for (size_t done = 0; done < log->pending.size;) {
        ssize_t written = pwrite(log->descriptor, log->pending.data + done, log->pending.size - done,
                                 (off_t)(offset + done));
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            return cannot_write(log);
    }
    return QL_OK;
}

ql_status ql_log_flush(ql_log *log) {
    QL_TRY(ql_writer_status(&log->pending));
    ql_status status = write_pending_at(log, log->size);
    if (status != QL_OK) {
        if (ftruncate(log->descriptor, (off_t)log->size) != 0)
            ql_error_format("%s; its end may be cut short", ql_error_text());
        return status;
    }
    log->size += log->pending.size;
    log->pending.size = 0;
    return QL_OK;
}

ql_status ql_log_rewrite_start(ql_log *log) {
    QL_TRY(ql_writer_status(&log->pending));
    ql_status status = write_pending_at(log, 0);
    log->pending.size = 0;
    return status;
}

ql_status ql_log_sync(ql_log *log) {
    QL_TRY(ql_log_flush(log));
    return fdatasync(log->descriptor) == 0 ? QL_OK : cannot_write(log);
}

void ql_log_close(ql_log *log) {
    if (log->path && log->descriptor >= 0)
        close(log->descriptor);
    free(log->path);
    ql_writer_free(&log->pending);
    *log = (ql_log){0};
}
