/* Reading what Slurm's commands print. Wrappers and plug-ins add lines of their own, which are passed over.
 */
#ifndef CLUSTER_SUBMIT_REPLIES_H
#define CLUSTER_SUBMIT_REPLIES_H

#include <quadlink/internal/list.h>
#include <quadlink/runtime.h>

#define QL_SQUEUE_FORMAT "--format=%i %T %L %l %D %r"

typedef enum { QL_ROW_WAITING, QL_ROW_RUNNING, QL_ROW_COMPLETING, QL_ROW_ENDED } ql_row_stage;

typedef struct {
    uint64_t id;
    ql_row_stage stage;
    char state[24], reason[80]; /* in Slurm's words */
    ql_time left, limit;        /* QL_FOREVER if there is no limit, and -1 if Slurm does not say */
    int machines;
} ql_queue_row;

typedef QL_LIST(ql_queue_row) ql_queue_rows;

/* Appends the jobs that squeue has listed in QL_SQUEUE_FORMAT. */
ql_status ql_read_queue(const char *text, ql_queue_rows *rows);
/* From the output of sbatch. 0 if it has none. */
uint64_t ql_read_job_id(const char *text);
/* From the messages of sbatch --test-only. 0 if they do not say. */
int ql_read_processors(const char *text);

#endif
