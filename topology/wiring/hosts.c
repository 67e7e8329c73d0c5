#include "wiring/hosts.h"

#include <quadlink/internal/wiring.h>

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

const ql_setting ql_host_entry_settings[] = {
    {"ssh", QL_SETTING_TEXT, offsetof(ql_listed_host, ssh), .usual = "this machine",
     .help = "the machine, as ssh names it"},
    {"nodes", QL_SETTING_INTEGER, offsetof(ql_listed_host, nodes), 1, QL_NODE_LIMIT,
     .usual = "a share of the rest", .help = "how many nodes the host holds"},
    {"program", QL_SETTING_TEXT, offsetof(ql_listed_host, program), .usual = "the root's",
     .help = "the path of the program on that machine"},
    {0},
};

ql_status ql_check_ssh_name(const ql_yaml *place, const char *name) {
    /* ssh pastes the name into ProxyCommand and the like, which a shell then reads. */
    bool plain = name[0] && name[0] != '-';
    for (const char *at = name; *at; at++)
        plain &= isalnum((unsigned char)*at) || strchr("._-@:%/[]+", *at);
    if (!plain)
        return ql_yaml_fail(
            place,
            "\"%.80s\" is not a host's name; write lab1 or user@lab1, and put ssh's options in "
            "~/.ssh/config or QUADLINK_SSH",
            name);
    return QL_OK;
}

static ql_status read_host(ql_yaml *entry, bool is_root, ql_listed_host *host) {
    if (entry->text && entry->text[0])
        return ql_yaml_fail(entry, "a host is a map; write {ssh: %.80s}", entry->text);
    QL_TRY(ql_settings_read(ql_host_entry_settings, entry, host));
    if (is_root && (host->ssh || host->program))
        return ql_yaml_fail(entry, "the first host is the root, which is this program on this machine; put "
                                   "an entry such as {nodes: 1} or {} before this one");
    if (host->ssh)
        return ql_check_ssh_name(ql_yaml_get(entry, "ssh"), host->ssh);
    /* A path on this machine starts from the file that names it; one on another means nothing here. */
    if (host->program && strchr(host->program, '/'))
        return ql_yaml_path(ql_yaml_get(entry, "program"), "program", &host->program);
    return QL_OK;
}

ql_status ql_hosts_read(ql_yaml *hosts, ql_host_list *list) {
    if (!hosts)
        return QL_OK;
    if (hosts->kind != QL_YAML_LIST || hosts->count == 0)
        return ql_yaml_fail(hosts,
                            "hosts must be a list with the root first, as in [{nodes: 4}, {ssh: lab1}]");
    if (hosts->count > QL_HOST_LIMIT)
        return ql_yaml_fail(hosts, "%zu hosts are more than the limit of %d", hosts->count, QL_HOST_LIMIT);
    ql_listed_host *read = calloc(hosts->count, sizeof *read);
    ql_status status = read ? QL_OK : ql_out_of_memory();
    for (size_t i = 0; i < hosts->count && status == QL_OK; i++)
        status = read_host(hosts->items[i], i == 0, &read[i]);
    if (status != QL_OK) {
        free(read);
        return status;
    }
    list->hosts = read;
    list->count = (int)hosts->count;
    return QL_OK;
}

int64_t ql_hosts_least_nodes(const ql_host_list *list) {
    int64_t least = list->count == 0;
    for (int i = 0; i < list->count; i++)
        least += list->hosts[i].nodes ? list->hosts[i].nodes : 1;
    return least;
}

ql_status ql_hosts_check_nodes(const ql_yaml *place, const ql_host_list *list, int node_count) {
    bool all_given = list->count > 0;
    for (int i = 0; i < list->count; i++)
        all_given &= list->hosts[i].nodes > 0;
    int64_t least = ql_hosts_least_nodes(list);
    if (least > node_count || (all_given && least < node_count))
        return ql_yaml_fail(place,
                            "the hosts hold %s%" PRId64 " nodes, but the topology has %d; change their nodes "
                            "or the shape",
                            all_given ? "" : "at least ", least, node_count);
    return QL_OK;
}
