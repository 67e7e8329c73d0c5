/* What a topology says of its hosts. */
#ifndef QUADLINK_INTERNAL_HOSTS_H
#define QUADLINK_INTERNAL_HOSTS_H

#include <quadlink/internal/yaml.h>
#include <quadlink/topology.h>

enum { QL_HOST_LIMIT = 4096 }; /* in a run at one time, the root included */

typedef struct {
    const char *ssh;     /* NULL: the root's machine */
    const char *program; /* NULL: the root's own */
    int64_t nodes;       /* 0: a share of the rest */
} ql_listed_host;

/* Its texts borrow from the document. */
typedef struct {
    ql_listed_host *hosts; /* the first is the root; the caller frees the array */
    int count;
    ql_time timeout, linger; /* the second is -1 unless it is given */
} ql_host_list;

/* From what ql_topology_read has accepted. A short form, or NULL, lists no hosts and has the usual timeout.
 */
ql_status ql_host_list_read(ql_yaml *topology, ql_host_list *list);

/* QL_INVALID unless ssh would take the text as a host's name. `place` may be NULL. */
ql_status ql_check_ssh_name(const ql_yaml *place, const char *name);

/* A host's place in a run. */
typedef struct {
    const char *label; /* for messages, such as "lab1"; NULL: what the host calls itself */
    int nodes;         /* 0: a share of the rest, in proportion to its cores */
} ql_seat;

/* Fills `hosts` with the seat of each node. Node 0 is on seat 0, every seat has a node, and subtrees of the
 * spanning tree stay together where they can. `cores` is by seat; with NULL they are equal. QL_INVALID: the
 * seats do not fit the topology. */
ql_status ql_place_nodes(const ql_topology *topology, const ql_seat *seats, const int *cores, int seat_count,
                         int *hosts);

#endif
