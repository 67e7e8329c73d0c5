#include <quadlink/internal/journal.h>

#include <quadlink/internal/files.h>

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

ql_log_name ql_failure_log_name(uint64_t id) {
    ql_log_name name;
    snprintf(name.text, sizeof name.text, QL_FAILURES_FOLDER "/%" PRIu64 ".log", id);
    return name;
}

ql_status ql_failure_log_write(const char *folder, const ql_event *ending) {
    if (ending->kind != QL_EVENT_FAILED)
        return QL_OK;
    ql_writer log = {0};
    ql_put_format(&log, "%s\n", ending->trace.cause);
    ql_put_raw(&log, ending->trace.log.at, ql_reader_left(&ending->trace.log));
    ql_status status = ql_writer_status(&log);
    if (status == QL_OK)
        status =
            ql_folder_write_quickly(folder, ql_failure_log_name(ending->trial.id).text, log.data, log.size);
    ql_writer_free(&log);
    return status;
}

void ql_failure_log_remove(const char *folder, uint64_t id) {
    char path[PATH_MAX];
    if (ql_folder_path(path, folder, ql_failure_log_name(id).text) == QL_OK)
        unlink(path);
    /* This fails while it has other logs. */
    if (ql_folder_path(path, folder, QL_FAILURES_FOLDER) == QL_OK)
        rmdir(path);
}

bool ql_failure_log_read(const char *folder, uint64_t id, ql_writer *log) {
    enum { LOG_LIMIT = 1 << 24 };
    char path[PATH_MAX];
    log->size = 0;
    return ql_folder_path(path, folder, ql_failure_log_name(id).text) == QL_OK &&
           ql_file_read(path, LOG_LIMIT, log) == QL_OK;
}
