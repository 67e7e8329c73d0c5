/* Fingerprints of the files that a job reads, by which a resumed run knows that they have not changed. A list
 * of them is kept as the checkpoint stores it. */
#ifndef JOB_CHECKPOINT_INPUTS_H
#define JOB_CHECKPOINT_INPUTS_H

#include <quadlink/internal/job.h>

/* Lists the inputs of a checked job. */
ql_status ql_inputs_list(const ql_job *job, ql_writer *list);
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
