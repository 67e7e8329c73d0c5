/* The ways to describe a topology: a short form, a map, or a file that holds either. */
#include "wiring/hosts.h"
#include <quadlink/internal/graph.h>

#include <quadlink/internal/settings.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    ql_yaml *shape, *links, *hosts;
    int64_t timeout_ns, linger_ns;
} topology_keys;

const ql_setting ql_topology_settings[] = {
    {"shape", QL_SETTING_NODE, offsetof(topology_keys, shape),
     .form = "a [short form](topologies.md#short-forms)", .usual = "a tree that fits the hosts",
     .help = "the wiring, such as `tree:16`"},
    {"links", QL_SETTING_NODE, offsetof(topology_keys, links), .form = "a list of `NODE.LINK-NODE.LINK`",
     .help = "custom wiring, in place of `shape`"},
    {"hosts", QL_SETTING_NODE, offsetof(topology_keys, hosts), .form = "a list of [maps](#topologyhosts)",
     .usual = "the root alone", .help = "where the nodes run"},
    {"timeout", QL_SETTING_DURATION, offsetof(topology_keys, timeout_ns), 100 * QL_MILLISECOND,
     QL_SECOND * 86400 * 30, .usual = "`30s`", .help = "a host that is silent this long is lost"},
    {"linger", QL_SETTING_DURATION, offsetof(topology_keys, linger_ns), 0, QL_SECOND * 86400 * 30,
     .usual = "[by the job](clusters.md#when-the-root-is-lost)",
     .help = "how long a host that has lost the root keeps its work and dials again"},
    {0},
};

static ql_status from_form(const ql_yaml *place, const char *text, ql_topology **topology) {
    ql_form form;
    QL_TRY(ql_form_parse(place, text, &form));
    ql_topology *made = ql_topology_allocate(&form, (int)form.shape->node_count(&form));
    if (!made)
        return ql_out_of_memory();
    for (int node = 0; node < made->node_count; node++)
        for (int link = 0; link < QL_LINKS; link++)
            made->peers[node][link] = form.shape->peer(&form, node, link);
    ql_topology_span(made);
    *topology = made;
    return QL_OK;
}

static ql_status from_keys(const ql_yaml *map, const topology_keys *found, const ql_host_list *list,
                           ql_topology **topology) {
    if (found->shape && found->links)
        return ql_yaml_fail(found->links, "a topology has either shape or links, not both; remove one");
    if (found->links)
        return ql_topology_from_links(found->links, topology);
    if (found->shape) {
        const char *text = NULL;
        QL_TRY(ql_yaml_text(found->shape, "shape", &text));
        return from_form(found->shape, text, topology);
    }
    if (!found->hosts && !found->timeout_ns && !ql_yaml_get(map, "linger"))
        return ql_yaml_fail(map, "a topology needs a shape, such as \"shape: tree:16\", or a list of links");
    int64_t least = ql_hosts_least_nodes(list);
    if (least > QL_NODE_LIMIT)
        return ql_yaml_fail(found->hosts, "the hosts hold more than the limit of %d nodes", QL_NODE_LIMIT);
    return ql_topology_default((int)least, topology);
}

static ql_status from_content(ql_yaml *node, ql_topology **topology) {
    if (node->text && ql_form_is_known(node->text))
        return from_form(node, node->text, topology);
    if (node->kind == QL_YAML_LIST)
        return ql_yaml_fail(node, "a list of links needs \"links:\" before it");
    topology_keys found = {0};
    QL_TRY(ql_settings_read(ql_topology_settings, node, &found));
    ql_host_list list = {0};
    QL_TRY(ql_hosts_read(found.hosts, &list));
    ql_status status = from_keys(node, &found, &list, topology);
    if (status == QL_OK)
        status = ql_hosts_check_nodes(found.hosts, &list, (*topology)->node_count);
    free(list.hosts);
    if (status != QL_OK) {
        ql_topology_free(*topology);
        *topology = NULL;
    }
    return status;
}

ql_status ql_host_list_read(ql_yaml *topology, ql_host_list *list) {
    topology_keys found = {.timeout_ns = 30 * QL_SECOND, .linger_ns = -1};
    if (topology && topology->kind == QL_YAML_MAP)
        QL_TRY(ql_settings_read(ql_topology_settings, topology, &found));
    *list = (ql_host_list){.timeout = found.timeout_ns, .linger = found.linger_ns};
    return ql_hosts_read(found.hosts, list);
}

bool ql_topology_is_shaped(const ql_yaml *node) {
    return node && (node->kind != QL_YAML_MAP || ql_yaml_get(node, "shape") || ql_yaml_get(node, "links"));
}

ql_status ql_topology_default(int node_count, ql_topology **topology) {
    char form[32];
    snprintf(form, sizeof form, "tree:%d", node_count);
    return from_form(NULL, form, topology);
}

/* Text that names no file, and has neither a folder nor an extension, was probably meant as a short form. */
static bool means_form(const char *text, const char *path) {
    return ql_form_is_known(text) || (!strpbrk(text, "/.") && access(path, F_OK) != 0);
}

/* On success the caller frees *content. */
static ql_status from_file(const ql_yaml *place, const char *path, ql_yaml **content,
                           ql_topology **topology) {
    if (access(path, R_OK) != 0)
        return ql_yaml_fail(
            place, "cannot read the topology file %s: %m; give a file, or a short form such as tree:16",
            path);
    QL_TRY(ql_yaml_load(path, content));
    ql_status status = from_content(*content, topology);
    if (status != QL_OK)
        ql_yaml_free(*content);
    return status;
}

ql_status ql_topology_new(const char *description, ql_topology **topology) {
    if (!description || !topology)
        return ql_fail(QL_MISUSE, "ql_topology_new needs a description, and a place for the topology");
    ql_yaml *document = NULL;
    ql_status status = ql_topology_load(description, &document, topology);
    ql_yaml_free(document);
    return status;
}

/* `name` is a copy of the node, free to be made absolute. */
static ql_status from_name(ql_yaml *node, ql_yaml *name, ql_topology **topology) {
    const char *path = NULL;
    QL_TRY(ql_yaml_path(name, "topology", &path));
    if (means_form(node->text, path))
        return from_form(node, node->text, topology);
    ql_yaml *content = NULL;
    QL_TRY(from_file(node, path, &content, topology));
    ql_yaml_replace(node, content);
    return QL_OK;
}

ql_status ql_topology_read(ql_yaml *node, ql_topology **topology) {
    *topology = NULL;
    if (!node->text || !node->text[0] || ql_form_is_known(node->text))
        return from_content(node, topology);
    ql_yaml *name = ql_yaml_copy(node);
    ql_status status = name ? from_name(node, name, topology) : ql_out_of_memory();
    ql_yaml_free(name);
    return status;
}

ql_status ql_topology_load(const char *description, ql_yaml **document, ql_topology **topology) {
    *topology = NULL;
    QL_TRY(ql_yaml_parse("the topology", "", 0, document));
    if (means_form(description, description)) {
        QL_TRY(ql_yaml_put_text(*document, "shape", description));
        return from_form(NULL, description, topology);
    }
    ql_yaml *content = NULL;
    QL_TRY(from_file(NULL, description, &content, topology));
    ql_yaml_replace(*document, content);
    return QL_OK;
}
