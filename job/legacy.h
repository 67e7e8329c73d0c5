/* The file in the run folder by which a later root takes a run's hosts over. */
#ifndef JOB_LEGACY_H
#define JOB_LEGACY_H

#include <quadlink/internal/folder.h>
#include <quadlink/internal/launch.h>

/* All zero is that of a new run. */
typedef struct {
    ql_legacy inherited; /* its `run` is 0 if there is none */
    ql_writer bytes;     /* behind its texts */
    ql_legacy own;
    ql_time next_write;
} ql_job_legacy;

/* A file that is missing, damaged, another user's or another folder's leaves nothing to inherit. */
ql_status ql_job_legacy_read(ql_job_legacy *legacy, const char *folder);
/* From a process, often. Writes the file if the hosts have changed. */
ql_status ql_job_legacy_tend(ql_job_legacy *legacy, const ql_folder *folder, ql_cluster *cluster);
/* Once no host can be lingering with work that is still wanted. */
void ql_job_legacy_remove(const ql_folder *folder);
void ql_job_legacy_clear(ql_job_legacy *legacy);

#endif
