/* Small data, which travels with the comparison of the calls. On the way up a bundle holds what a subtree
 * gives: the root's data, or each node's id and part. On the way down it holds what the nodes get. No buffer
 * is written until the verdict is known. */
#ifndef TOPOLOGY_COLLECTIVES_BUNDLE_H
#define TOPOLOGY_COLLECTIVES_BUNDLE_H

#include "collectives/collective.h"

#include <quadlink/internal/codec.h>

/* The same on all nodes that make the same call. */
bool ql_bundle_suffices(const ql_collective *call);
/* Appends what this node gives. Those of its children's subtrees are appended as they are. */
void ql_bundle_put_own(const ql_collective *call, ql_writer *bundle);
/* On node 0: replaces the bundle that came up with the one that goes down. */
ql_status ql_bundle_turn(const ql_collective *call, ql_writer *bundle);
/* Whether the child on this link, or a node below it, needs the bundle. */
bool ql_bundle_goes_down(const ql_collective *call, int link);
/* Fills this node's output. */
ql_status ql_bundle_open(const ql_collective *call, const ql_writer *bundle);

#endif
