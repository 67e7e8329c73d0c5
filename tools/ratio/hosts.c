/* The hosts of a sweep are in the order of a run's: this machine's, and then those of --ssh. A row with fewer
 * nodes than hosts leaves out the last. */
#include "ratio/steps.h"

#include <quadlink/internal/launch.h>

#include <stdlib.h>

static const ql_yaml *listed_hosts(const ql_job_settings *placement, const ql_yaml *topology) {
    const ql_yaml *hosts = ql_yaml_get(topology, "hosts");
    bool replaced = placement->hosts || placement->ssh || placement->machine;
    return hosts && !replaced && hosts->kind == QL_YAML_LIST && hosts->count > 0 ? hosts : NULL;
}

static int local_hosts(const ql_job_settings *placement) {
    return placement->hosts ? placement->hosts : 1;
}

int ql_sweep_host_count(const ql_job_settings *placement, const ql_yaml *topology) {
    const ql_yaml *listed = listed_hosts(placement, topology);
    if (listed)
        return (int)listed->count;
    int count = local_hosts(placement) + (placement->ssh != NULL);
    for (const char *at = placement->ssh; at && *at; at++)
        count += *at == ',';
    return count;
}

bool ql_sweep_host_is_here(const ql_job_settings *placement, const ql_yaml *topology, int host) {
    const ql_yaml *listed = listed_hosts(placement, topology);
    if (listed)
        return (size_t)host < listed->count && !ql_yaml_get(listed->items[host], "ssh");
    return host < local_hosts(placement);
}

int ql_sweep_cores_here(const ql_job_settings *placement, const ql_yaml *topology, int hosts) {
    int threads = 0, cores = ql_usable_cores();
    for (int host = 0; host < hosts; host++)
        threads += ql_sweep_host_is_here(placement, topology, host) ? placement->threads : 0;
    return threads > 0 && threads < cores ? threads : cores;
}

ql_status ql_sweep_keep_hosts(ql_job_settings *settings, int hosts, char **ssh) {
    *ssh = NULL;
    if (!settings->hosts && !settings->ssh)
        return QL_OK;
    int remote = hosts - local_hosts(settings);
    if (remote <= 0) {
        settings->hosts = hosts;
        settings->ssh = NULL;
        return QL_OK;
    }
    size_t length = strcspn(settings->ssh, ",");
    while (--remote > 0)
        length += 1 + strcspn(settings->ssh + length + 1, ",");
    settings->ssh = *ssh = strndup(settings->ssh, length);
    return *ssh ? QL_OK : ql_out_of_memory();
}
