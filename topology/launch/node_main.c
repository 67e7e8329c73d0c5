/* The body of a node program's main. */
#include <quadlink/internal/error.h>
#include <quadlink/topology.h>

#include <stdatomic.h>
#include <stdio.h>

typedef struct {
    int (*program)(ql_node *, void *);
    void *arg;
    const ql_topology *topology;
    atomic_int exit_status;
} main_run;

static int run_node(ql_node *node, void *argument) {
    main_run *run = argument;
    int status = run->program(node, run->arg);
    if (status != 0 && !ql_cancelled())
        run->exit_status = status >= 1 && status <= 255 ? status : 1;
    return status;
}

static void run_nodes(void *argument) {
    main_run *run = argument;
    if (ql_topology_run(run->topology, run_node, run) != QL_OK && !run->exit_status && !ql_cancelled()) {
        fprintf(stderr, "quadlink: %s\n", ql_error_text());
        run->exit_status = 1;
    }
}

int ql_node_main(int (*program)(ql_node *, void *), void *arg) {
    ql_topology *topology = NULL;
    ql_status status =
        program ? ql_topology_new("tree:1", &topology) : ql_fail(QL_MISUSE, "ql_node_main needs a program");
    main_run run = {.program = program, .arg = arg, .topology = topology};
    if (status == QL_OK)
        status = ql_run(run_nodes, &run, NULL);
    ql_topology_free(topology);
    if (status != QL_OK && !run.exit_status)
        fprintf(stderr, "quadlink: %s\n", ql_error_text());
    return run.exit_status ? run.exit_status : status != QL_OK;
}
