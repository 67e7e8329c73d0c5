/* Running a trial's steps one at a time, on any nodes. Each step but the last adds what it changed, with the
 * results so far, to a stream that the root stores for the trial. A host that lacks the trial's folder makes
 * it again from that.
 *
 *     ql_step_files_bring(...);
 *     ql_problem_evaluate(...);
 *     if (evaluation->unfinished && !evaluation->failed)
 *         ql_step_files_send(...);
 *
 * Call them from a process. */
#ifndef QUADLINK_INTERNAL_STEP_FILES_H
#define QUADLINK_INTERNAL_STEP_FILES_H

#include <quadlink/internal/evaluation.h>

/* The root numbers the steps that it sends, from 1, and a folder is known by the serial of the step that left
 * it. */
typedef struct {
    uint64_t stored;        /* the bytes of the stream */
    uint64_t serial;        /* this step's */
    uint64_t serial_before; /* that of the trial's last, or 0 if that is not known */
    uint64_t oldest_serial; /* no folder with a lower one will be wanted again */
} ql_step_files;

typedef struct {
    /* Gives some of the stream's bytes from there on, or none if they are missing. */
    ql_status (*fetch)(void *context, uint64_t offset, size_t most, ql_reader *bytes);
    ql_status (*store)(void *context, uint64_t offset, const ql_writer *bytes);
    void *context;
} ql_step_route;

/* Gives the node the folder as the steps before `first_step` left it. Sets `lost` if the stream is missing or
 * damaged, so that the trial must begin again. */
ql_status ql_step_files_bring(void *workspace, ql_evaluation *evaluation, const ql_step_files *files,
                              const ql_step_route *route, bool *lost);
/* Adds to `stored`. QL_SYSTEM is a fault of this host's disk. */
ql_status ql_step_files_send(void *workspace, const ql_evaluation *evaluation, ql_step_files *files,
                             const ql_step_route *route);

#endif
