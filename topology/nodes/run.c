/* Runs one program on every node, and reports the first that fails. */
#include "nodes/node.h"

#include <quadlink/internal/drain.h>
#include <quadlink/internal/error.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct ql_node_run {
    const ql_topology *topology;
    int (*program)(ql_node *, void *);
    void *arg;
    ql_group *group;
    atomic_bool failed; /* whoever sets it fills in the next three */
    int failed_node, exit_status;
    char *cause; /* that node's last error; NULL if it had none */
} node_run;

static void run_node(void *argument) {
    ql_node *node = argument;
    node_run *run = node->run;
    ql_processor_enter(node->processor);
    int exit_status = run->program(node, run->arg);
    /* A program that gives up because it was cancelled is not the cause. */
    if (exit_status != 0 && !ql_cancelled() && !atomic_exchange(&run->failed, true)) {
        run->failed_node = node->id;
        run->exit_status = exit_status;
        run->cause = ql_error_text()[0] ? strdup(ql_error_text()) : NULL;
        ql_group_cancel(run->group);
    }
    /* The program's own channels stay open: a closed one is a ready guard, and would upset a neighbour that
     * is still choosing among its other links. */
    ql_node_end_collectives(node);
}

static ql_status spawn_and_join(node_run *run, ql_node *nodes, int count) {
    for (int id = 0; id < count; id++) {
        char name[32];
        snprintf(name, sizeof name, "node %d", id);
        nodes[id].run = run;
        QL_TRY(ql_spawn(run->group, name, run_node, &nodes[id]));
    }
    return ql_group_join(run->group);
}

static ql_status run_nodes(node_run *run) {
    ql_node *nodes = NULL;
    int count = ql_topology_node_count(run->topology);
    QL_TRY(ql_nodes_wire(run->topology, &nodes));
    run->group = ql_group_new();
    ql_status status = run->group ? spawn_and_join(run, nodes, count) : ql_out_of_memory();
    ql_group_drain(run->group); /* a process that a node left behind may still wait on a link */
    ql_group_free(run->group);
    ql_nodes_free(nodes, count);
    if (run->failed)
        status = ql_fail(QL_FAILED, "node %d failed with status %d%s%s", run->failed_node, run->exit_status,
                         run->cause ? "; its last error was: " : "", run->cause ? run->cause : "");
    free(run->cause);
    return status;
}

ql_status ql_topology_run(const ql_topology *topology, int (*program)(ql_node *, void *), void *arg) {
    if (!topology || !program)
        return ql_fail(QL_MISUSE, "ql_topology_run needs a topology and a program");
    return run_nodes(&(node_run){.topology = topology, .program = program, .arg = arg});
}
