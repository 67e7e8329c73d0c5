/* The hosts that a plan's processors make up. */
#ifndef TOOLS_PLAN_HOSTS_H
#define TOOLS_PLAN_HOSTS_H

#include <quadlink/internal/task_scheduler.h>
#include <quadlink/internal/yaml.h>

enum { QL_PROCESSOR_LIMIT = 65536, QL_HOST_KIND_LIMIT = 64 };

typedef struct {
    int64_t cores, gpus, count;
} ql_host_kind;

/* With no kinds, all processors are on one host, which has no GPUs. */
typedef struct {
    ql_host_kind kinds[QL_HOST_KIND_LIMIT];
    size_t kind_count;
    int64_t cores; /* of all that are listed */
} ql_plan_hosts;

/* `list` may be NULL. */
ql_status ql_plan_hosts_read(ql_yaml *list, ql_plan_hosts *hosts);

/* Deals processors out to hosts in the order of the list, which begins again at its end. The last host gets
 * what is left, and GPUs in proportion. Set the first two fields, and leave the others 0. */
typedef struct {
    const ql_plan_hosts *hosts;
    int64_t processors; /* that are left */
    size_t kind;
    int64_t used; /* of that kind */
} ql_host_walk;

/* False once no processor is left. */
bool ql_host_walk_next(ql_host_walk *walk, ql_needs *offer);

/* Whether so many processors make up a host that is large enough. */
bool ql_plan_hosts_hold(const ql_plan_hosts *hosts, int64_t processors, ql_needs needs);

#endif
