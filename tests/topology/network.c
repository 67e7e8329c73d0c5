#include "topology/network.h"

#include <quadlink/internal/error.h>
#include <stdio.h>

typedef struct {
    ql_topology *topology;
    int (*program)(ql_node *, void *);
    void *arg;
    ql_status status;
    char error[512];
} request;

static void run_request(void *argument) {
    request *run = argument;
    run->status = ql_topology_run(run->topology, run->program, run->arg);
    snprintf(run->error, sizeof run->error, "%s", ql_error_text());
}

ql_status run_network(const char *description, ql_settings settings, int (*program)(ql_node *, void *),
                      void *arg) {
    request run = {.program = program, .arg = arg};
    QL_TRY(ql_topology_new(description, &run.topology));
    ql_status status = ql_run(run_request, &run, &settings);
    ql_topology_free(run.topology);
    QL_TRY(status);
    return run.status == QL_OK ? QL_OK : ql_fail(run.status, "%s: %s", description, run.error);
}
