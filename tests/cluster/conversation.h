/* A node program that uses every link and some collectives, and checks what it hears. */
#ifndef TESTS_CLUSTER_CONVERSATION_H
#define TESTS_CLUSTER_CONVERSATION_H

#include <quadlink/topology.h>

int converse(ql_node *node, void *unused);
/* Tells the neighbour on a link who this is, and hears the same. *peer is -1 unless both succeed. */
void swap_names(ql_node *node, int link, int *peer);

#endif
