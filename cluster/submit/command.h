/* Runs one of Slurm's commands to its end, on an ordinary thread. */
#ifndef CLUSTER_SUBMIT_COMMAND_H
#define CLUSTER_SUBMIT_COMMAND_H

#include <quadlink/internal/codec.h>
#include <quadlink/runtime.h>

typedef struct {
    const char *const *words; /* they end with NULL */
    const char *input;        /* it may be NULL */
    /* Asked often, with the time for which the command has run. True kills it. */
    bool (*gives_up)(void *context, ql_time waited);
    void *context;
} ql_slurm_command;

/* Fills `output` and `messages` with its stdout and stderr. QL_TIMEOUT if it was given up. The text of any
 * other failure has the command's own last words. */
ql_status ql_slurm_run(const ql_slurm_command *command, ql_writer *output, ql_writer *messages);

/* Appends the end of an open file as text: at most `most` bytes, from the start of a line if there is one,
 * and without the last newline. */
void ql_put_end_of_file(ql_writer *out, int descriptor, size_t most);

#endif
