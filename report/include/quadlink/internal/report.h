/* report.html, made from a run folder's files and nothing else. */
#ifndef QUADLINK_INTERNAL_REPORT_H
#define QUADLINK_INTERNAL_REPORT_H

#include <quadlink/internal/folder.h>
#include <quadlink/internal/json.h>

/* `result` is what the folder's result.json holds. */
ql_status ql_report_write(const ql_folder *folder, json_t *result);

/* The same from the folder's own result.json; see ql_job_report. */
ql_status ql_report_write_again(const char *folder);

#endif
