/* A host's side of another's run. */
#include "hosts.h"
#include "search/service.h"

#include <quadlink/internal/launch.h>

static ql_status serve(ql_exchange *exchange, const ql_ticket *ticket, void *unused) {
    (void)unused;
    return ql_farm_serve(exchange, ticket, &ql_search_service);
}

ql_status ql_job_serve(const ql_host_settings *settings) {
    static const ql_host_settings defaults;
    settings = settings ? settings : &defaults;
    if (memcmp(settings->reserved, defaults.reserved, sizeof defaults.reserved) != 0)
        return ql_fail(QL_MISUSE, "ql_job_serve: the reserved settings must be zero");
    if (settings->address ? !settings->key_file : settings->key_file || settings->nodes || settings->wait)
        return ql_fail(QL_MISUSE,
                       "ql_job_serve: an address needs key_file, and key_file, nodes and wait need "
                       "an address");
    if (settings->nodes < 0 || settings->nodes >= QL_NODE_LIMIT)
        return ql_fail(QL_INVALID, "a host may lend 1 to %d nodes, not %d", QL_NODE_LIMIT - 1,
                       settings->nodes);
    QL_TRY(ql_job_check_offer(settings->cores, settings->gpus));
    ql_serve_options options = {QL_PROGRAM_NAME,
                                serve,
                                NULL,
                                settings->threads,
                                {settings->say, settings->interrupted, .context = settings->context},
                                settings->cores,
                                settings->gpus};
    if (!settings->address)
        return ql_launch_serve(&options);
    return ql_launch_join(&options, settings->address, settings->key_file, settings->nodes, settings->wait);
}
