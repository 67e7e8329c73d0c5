/* Labelling what nodes print. The nodes of a host share stdout and stderr, so while they run these are
 * replaced by streams that ask which node is writing, and keep each node's line until it is whole. */
#ifndef CLUSTER_LAUNCH_LABELS_H
#define CLUSTER_LAUNCH_LABELS_H

#include <quadlink/topology.h>

/* Lines then leave as records if `to_parent`, and otherwise as they are to be seen. */
ql_status ql_labels_begin(bool to_parent);
/* From a node's first process, before its program. The processes that it spawns have its label too. */
ql_status ql_labels_enter(const ql_node *node);
/* Once no node runs: writes lines that have no end, and gives the streams back. */
void ql_labels_end(void);

/* Writes a line that has its label to descriptor 1 or 2. It suits ql_children_settings. */
void ql_labels_pass(int stream, const char *line, size_t size, void *unused);

#endif
