/* The job that a checkpoint holds, and whether another job is the same one. */
#ifndef JOB_CHECKPOINT_SAME_JOB_H
#define JOB_CHECKPOINT_SAME_JOB_H

#include <quadlink/internal/job.h>

typedef struct {
    const char *text;       /* of job.yaml; it lies in the checkpoint */
    uint64_t former_digest; /* of the job.yaml that this one was about to replace, or 0 */
    ql_yaml *document;      /* the text, parsed */
    ql_yaml *given;         /* without its defaults, to tell them from what the user chose */
} ql_stored_job;

/* Clear the stored job either way. */
ql_status ql_stored_job_read(const char *folder, const ql_writer *checkpoint, ql_stored_job *stored);
void ql_stored_job_clear(ql_stored_job *stored);

/* Refuses a checked job that differs in a key which decides the result, naming the first. A key in both lists
 * of inputs may differ, since its file is judged by its content. Where only a default differs, as other data
 * or another release may cause, the job is given the stored value and checked again. */
ql_status ql_stored_job_match(const ql_stored_job *stored, const char *folder, ql_job *job,
                              ql_reader stored_inputs, ql_reader inputs);
bool ql_stored_job_stops_alike(const ql_stored_job *stored, const ql_job *job);

#endif
