#include "run/stored_result.h"

#include <quadlink/internal/files.h>
#include <quadlink/internal/folder.h>

ql_status ql_refuse_unless_run(const char *folder) {
    char path[PATH_MAX];
    QL_TRY(ql_folder_path(path, folder, QL_RESULT_FILE));
    if (!*folder)
        return ql_fail(QL_INVALID, "the run folder's name is empty");
    if (!ql_folder_has(folder, "."))
        return ql_fail(QL_INVALID, "cannot open the run folder %s: %m", folder);
    if (ql_folder_has(folder, QL_RESULT_FILE) || ql_folder_has(folder, QL_CHECKPOINT_FILE))
        return QL_OK;
    return ql_fail(QL_INVALID, "%s has no " QL_RESULT_FILE ", so it holds no run; name a run's folder",
                   folder);
}

ql_status ql_stored_result_refuse(const char *folder, const char *cause) {
    return ql_fail(QL_INVALID, "%s/" QL_RESULT_FILE " is damaged: %s; `quadlink resume` writes it again",
                   folder, cause);
}

ql_status ql_stored_result_read(const char *folder, json_t **result) {
    *result = NULL;
    char path[PATH_MAX];
    QL_TRY(ql_folder_path(path, folder, QL_RESULT_FILE));
    ql_writer text = {0};
    json_error_t error;
    ql_status status = ql_file_read(path, SIZE_MAX / 2, &text);
    if (status == QL_OK &&
        !(*result = json_loadb(ql_writer_text(&text), text.size, JSON_ALLOW_NUL, &error))) {
        ql_error_format("line %d: %s", error.line, error.text);
        status = ql_stored_result_refuse(folder, ql_error_text());
    }
    ql_writer_free(&text);
    if (status == QL_OK && ql_json_member_number(*result, "format") > 1)
        return ql_fail(
            QL_INVALID,
            "%s/" QL_RESULT_FILE " has a later format than this release reads; use a later release", folder);
    return status;
}
