/* Forgetting a host that went long ago, so that the farm can give its number, and its nodes', to another. */
#include "search/blame/blame.h"

static bool is_referred_to(const ql_blame *blame, int host) {
    const ql_host_state *state = &blame->hosts.items[host];
    bool referred = state->running > 0 || state->control || state->suspect;
    for (size_t i = 0; i < blame->held.count && !referred; i++)
        referred = blame->held.items[i].host == host;
    return referred;
}

bool ql_blame_let_go(void *context, int host, const int *nodes, size_t node_count) {
    ql_blame *blame = context;
    if ((size_t)host >= blame->hosts.count)
        return true;
    if (is_referred_to(blame, host))
        return false;
    blame->broken_hosts -= blame->hosts.items[host].broken;
    blame->hosts.items[host] = (ql_host_state){0};
    for (ql_failure_kind *kind = blame->kinds.items; kind < blame->kinds.items + blame->kinds.count; kind++)
        for (size_t i = kind->hosts.count; i-- > 0;)
            if (kind->hosts.items[i] == host)
                ql_list_remove(&kind->hosts, i, 1);
    for (const int *node = nodes; node < nodes + node_count; node++) {
        if ((size_t)*node >= blame->nodes.count)
            continue;
        blame->told_by_forgotten += blame->nodes.items[*node].told;
        blame->nodes.items[*node] = (ql_node_state){0};
    }
    return true;
}
