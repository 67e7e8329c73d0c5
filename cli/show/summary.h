/* What a run came to, for people, on stdout. */
#ifndef CLI_SHOW_SUMMARY_H
#define CLI_SHOW_SUMMARY_H

#include <quadlink/job.h>

#include <jansson.h>

/* How it ended, what each node did, and the best that it found. */
void ql_print_summary(const ql_job *job, const ql_result *result);
/* The values, constraints and parameters of a `best`, from which it drops some values. The job may be NULL.
 */
void ql_print_candidate(const ql_job *job, json_t *best);
/* A line for each member of the map of this name, each after `before`. */
void ql_print_members(const ql_result *result, const char *name, const char *before);
/* The table of nodes, and the ratio of computation to communication. */
void ql_print_nodes(const ql_result *result);

#endif
