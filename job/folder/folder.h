/* The run folder: the one place where a run writes. */
#ifndef JOB_FOLDER_FOLDER_H
#define JOB_FOLDER_FOLDER_H

#include "folder/history.h"

typedef struct {
    char *path;
    ql_history *history;
} ql_folder;

/* Claims `path`, or with NULL a new folder under runs/, and writes the checked job's job.yaml there. A folder
 * that holds a run is refused. A failure leaves none of the run's files behind. */
ql_status ql_folder_open(const char *path, const ql_job *job, ql_folder *folder);

/* Stores a whole file, atomically. */
ql_status ql_folder_write(const ql_folder *folder, const char *name, const char *text);

/* Accepts a folder that is all zero. */
void ql_folder_close(ql_folder *folder);

#endif
