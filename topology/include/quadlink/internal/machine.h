/* A simulated machine: how fast a node computes, and what a link costs. On it every node is a host of its
 * own.
 */
#ifndef QUADLINK_INTERNAL_MACHINE_H
#define QUADLINK_INTERNAL_MACHINE_H

#include <quadlink/internal/settings.h>
#include <quadlink/internal/wire.h>

/* The size of the default topology, which must not depend on the cores at hand. */
enum { QL_SIMULATED_NODES = 16 };

/* It holds no pointer, so it may be copied and sent as it is. */
typedef struct {
    char name[64]; /* a shipped one's, or the file's without its folder and extension; printable ASCII */
    ql_speeds speeds;
    ql_link_costs link;
} ql_machine;

/* The keys of a machine's file. */
extern const ql_setting ql_machine_settings[];

/* `description` names a shipped machine or a file. */
ql_status ql_machine_load(const char *description, ql_machine *machine);
/* Appends the keys, as a file has them. */
void ql_machine_put(const ql_machine *machine, ql_writer *out);

#endif
