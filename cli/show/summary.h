/* What a run came to, for people, on stdout. */
#ifndef CLI_SHOW_SUMMARY_H
#define CLI_SHOW_SUMMARY_H

#include <quadlink/job.h>

/* How it ended, what each node did, and the best that it found. */
void ql_print_summary(const ql_job *job, const ql_result *result);
/* A line for each member of the map of this name, each after `before`. */
void ql_print_members(const ql_result *result, const char *name, const char *before);
/* The table of nodes, and the ratio of computation to communication. */
void ql_print_nodes(const ql_result *result);

#endif
