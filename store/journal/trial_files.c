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

static ql_status keep_log(const char *folder, const ql_event *ending) {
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

ql_status ql_trial_files_write(const char *folder, const ql_event *ending) {
    if (ending->kind == QL_EVENT_FAILED)
        QL_TRY(keep_log(folder, ending));
    for (ql_reader files = ending->trace.files; ql_reader_left(&files) > 0;) {
        const char *path = ql_get_text(&files);
        size_t size;
        const void *data = ql_get_bytes(&files, &size);
        files.failed |= !ql_path_stays_inside(path);
        QL_TRY(ql_reader_status(&files, "the list of kept files"));
        char name[PATH_MAX];
        snprintf(name, sizeof name, "evaluations/%" PRIu64 "/%s", ending->trial.id, path);
        QL_TRY(ql_folder_write_quickly(folder, name, data, size));
    }
    return QL_OK;
}

void ql_failure_log_remove(const char *folder, uint64_t id) {
    char path[PATH_MAX];
    if (ql_folder_path(path, folder, ql_failure_log_name(id).text) == QL_OK)
        unlink(path);
}
