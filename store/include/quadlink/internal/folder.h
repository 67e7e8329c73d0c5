/* The run folder: the one place where a run writes. */
#ifndef QUADLINK_INTERNAL_FOLDER_H
#define QUADLINK_INTERNAL_FOLDER_H

#include <quadlink/internal/claim.h>

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

#define QL_CHECKPOINT_FILE "checkpoint"
#define QL_JOB_FILE "job.yaml"
#define QL_HISTORY_FILE "history.csv"
#define QL_MODEL_FILE "model.json"
#define QL_FRONT_FILE "front.csv"
#define QL_RESULT_FILE "result.json"
#define QL_REPORT_FILE "report.html"
#define QL_JOURNAL_FILE "journal"
#define QL_EVALUATIONS_FILE "evaluations.csv"
#define QL_FAILURES_FOLDER "failures"
#define QL_KEPT_FOLDER "evaluations"
#define QL_PARKED_FOLDER "uncounted"
#define QL_STEPS_FOLDER "steps"

typedef struct {
    char *path;
    bool made; /* it was not there before */
    ql_claim *claim;
} ql_folder;

/* Makes and claims `path`, or with NULL a new folder under runs/ that is named after the job. A folder that
 * is in use is refused. So is one that holds a run, unless that has a checkpoint and `resume` is set. `wait`
 * may be NULL. */
ql_status ql_folder_open(const char *path, const char *job_name, bool resume, const ql_claim_wait *wait,
                         ql_folder *folder);
/* Accepts a folder that is all zero. */
void ql_folder_close(ql_folder *folder);
/* Takes away what a new run that could not begin has made. Only closing it may follow. */
void ql_folder_discard(ql_folder *folder);

ql_status ql_folder_path(char path[PATH_MAX], const char *folder, const char *name);
bool ql_folder_has(const char *folder, const char *name);
/* Makes the folders above `path` that lie beyond its first `known` bytes. After a failure errno has the
 * reason, and the path ends with the one that could not be made. */
bool ql_folder_make_parents(char *path, size_t known);

/* Refuses a folder that holds any of these, as one that holds a run is. The list ends with NULL. */
ql_status ql_folder_refuse_names(const char *folder, const char *const *names);

/* Stores a whole file, atomically, unless it holds this text already or the claim is lost. */
ql_status ql_folder_write(const ql_folder *folder, const char *name, const char *text);
/* Stores one of many files, whose name may hold new folders. It is neither atomic nor waits for the disk. */
ql_status ql_folder_write_quickly(const char *folder, const char *name, const void *data, size_t size);
/* The file need not be there. */
ql_status ql_folder_remove(const ql_folder *folder, const char *name);
/* Removes the temporary files of a run that was killed as it wrote. */
void ql_folder_sweep(const ql_folder *folder);

#endif
