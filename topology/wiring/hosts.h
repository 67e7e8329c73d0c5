/* The `hosts` key of a topology. */
#ifndef TOPOLOGY_WIRING_HOSTS_H
#define TOPOLOGY_WIRING_HOSTS_H

#include <quadlink/internal/hosts.h>

/* Fills in `hosts` and `count`, and leaves nothing to free on failure. Accepts NULL for none. */
ql_status ql_hosts_read(ql_yaml *hosts, ql_host_list *list);
/* The fewest nodes that give each host what it asks for, and at least one. */
int64_t ql_hosts_least_nodes(const ql_host_list *list);
/* QL_INVALID unless the hosts can hold exactly so many nodes. */
ql_status ql_hosts_check_nodes(const ql_yaml *place, const ql_host_list *list, int node_count);

#endif
