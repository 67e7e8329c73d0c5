/* Fingerprints of the files that a job reads, by which a resumed run knows that they have not changed. A list
 * of them is kept as the checkpoint stores it. */
#ifndef JOB_CHECKPOINT_INPUTS_H
#define JOB_CHECKPOINT_INPUTS_H

#include <quadlink/internal/job.h>

/* Lists the inputs of a checked job. */
ql_status ql_inputs_list(const ql_job *job, ql_writer *list);
/* Appends the files that the job's program has been seen to read, which only a run can find out. */
ql_status ql_inputs_add_reads(const ql_job *job, ql_writer *list);
/* A number that changes whenever those do. */
uint64_t ql_inputs_edition(const ql_job *job);
/* Makes the files that a stored run has read count among those. */
ql_status ql_inputs_recall_reads(const ql_job *job, ql_reader stored);
/* Whether this key of the job names one of them. */
bool ql_inputs_have(ql_reader list, const char *key);

typedef struct {
    ql_writer names; /* of the inputs that changed, as a phrase; empty if none did */
    size_t count;    /* of them, but no more than a few */
    bool stale;      /* fitness depends on one of them */
} ql_input_changes;

/* Refuses an input that has changed so much that the stored genomes no longer fit it. */
ql_status ql_inputs_compare(ql_reader stored, ql_reader present, ql_input_changes *changes);

#endif
