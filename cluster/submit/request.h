/* What is given to sbatch: the user's words, and a script that makes a host of each of the job's machines. */
#ifndef CLUSTER_SUBMIT_REQUEST_H
#define CLUSTER_SUBMIT_REQUEST_H

#include <quadlink/internal/codec.h>
#include <quadlink/internal/list.h>

typedef QL_LIST(char *) ql_word_list;

/* Splits the command as a shell would, with quotes and variables, but runs no part of it. Options with which
 * the jobs could not be followed are QL_INVALID. Free the words either way. */
ql_status ql_request_split(const char *command, ql_word_list *words);
void ql_request_free(ql_word_list *words);
/* The GPUs that the options name, or 0. */
int ql_request_gpus(const ql_word_list *words);

/* `orders` is the path of their file. With an `output_folder` the script sends its own output there. It holds
 * nothing secret. */
void ql_request_put_script(ql_writer *script, const char *program, const char *orders,
                           const char *output_folder);

#endif
