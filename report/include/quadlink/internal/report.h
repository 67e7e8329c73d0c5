/* report.html, which says nothing that a run folder's files do not. */
#ifndef QUADLINK_INTERNAL_REPORT_H
#define QUADLINK_INTERNAL_REPORT_H

#include <quadlink/internal/folder.h>
#include <quadlink/internal/json.h>
#include <quadlink/internal/run_record.h>

typedef struct {
    const ql_folder *folder;
    json_t *result; /* what result.json holds; or for a live page the run's status, with any importance */
    const ql_run_record *record; /* with NULL it is read from the folder */
    const char *front;           /* the text of front.csv; likewise */
    double pause_s;              /* for a live page, about when the next will follow; otherwise 0 */
} ql_report_sources;

/* A live page does not wait for the disk. */
ql_status ql_report_write(const ql_report_sources *sources);

/* The same from the folder's own result.json; see ql_job_report. */
ql_status ql_report_write_again(const char *folder);

#endif
