#include <quadlink/internal/sections.h>

#include "read/known.h"
#include "read/start.h"

#include <quadlink/internal/exact.h>
#include <quadlink/internal/wiring.h>

#define SECTION(key, ...)                                                                                    \
    { #key, QL_SETTING_NODE, offsetof(ql_job_sections, key), __VA_ARGS__ }

const ql_setting ql_section_settings[] = {
    SECTION(network, .form = "[a map](#network)", .help = "the network to train, and its data"),
    SECTION(parameters, .form = "[a map](#parametersname)",
            .help = "the parameters to search, each under its name"),
    SECTION(fitness, .form = "[a map](#fitness)", .help = "how a set of parameters is scored"),
    SECTION(search, .form = "[a map](#search)", .fallback = "{}", .help = "the method and its settings"),
    SECTION(stop, .form = "[a map](#stop)", .fallback = "{}", .help = "when to stop"),
    SECTION(topology, .form = "a short form, a path or [a map](#topology)",
            .usual = "a ternary tree with a node for each core of each host",
            .help = "the nodes and their links"),
    {"format", QL_SETTING_INTEGER, offsetof(ql_job_sections, format), 1, 1, .fallback = "1",
     .help = "the version of the job file's format"},
    {0},
};

static ql_status add_group(ql_key_groups *groups, const char *section, const char *when,
                           const ql_setting *keys) {
    return ql_list_append(groups, (ql_key_group){section, when, keys});
}

/* For a section whose kinds each have one table, and are named by its first key. */
static ql_status add_kinds(ql_key_groups *groups, const char *section, const ql_setting *(*keys_of)(size_t)) {
    for (size_t i = 0; keys_of(i); i++)
        QL_TRY(add_group(groups, section, keys_of(i)->name, keys_of(i)));
    return QL_OK;
}

const ql_method_type *ql_job_method_at(size_t index) {
    size_t count = 0;
    while (ql_method_types[count])
        count++;
    return index < count ? ql_method_types[index] : index == count ? &ql_method_memetic : NULL;
}

static ql_status add_methods(ql_key_groups *groups) {
    QL_TRY(add_group(groups, "search", NULL, ql_search_settings));
    for (size_t i = 0; ql_job_method_at(i); i++)
        for (const ql_setting *const *table = ql_job_method_at(i)->keys; *table; table++)
            QL_TRY(add_group(groups, "search", ql_job_method_at(i)->name, *table));
    for (const ql_trainer_type *const *type = ql_trainer_types; *type; type++) {
        QL_TRY(add_group(groups, "search", (*type)->name, ql_shard_settings));
        QL_TRY((*type)->keys ? add_group(groups, "search", (*type)->name, (*type)->keys) : QL_OK);
    }
    return QL_OK;
}

ql_status ql_job_keys(ql_key_groups *groups) {
    QL_TRY(add_group(groups, "", NULL, ql_section_settings));
    QL_TRY(add_group(groups, "network", NULL, ql_network_settings));
    QL_TRY(add_kinds(groups, "parameters.NAME", ql_parameter_type_keys));
    QL_TRY(add_kinds(groups, "fitness", ql_fitness_kind_keys));
    QL_TRY(add_methods(groups));
    QL_TRY(add_group(groups, "search.start", NULL, ql_start_settings));
    QL_TRY(add_group(groups, "search.known", NULL, ql_known_settings));
    QL_TRY(add_group(groups, "stop", NULL, ql_stop_settings));
    QL_TRY(add_group(groups, "topology", NULL, ql_topology_settings));
    QL_TRY(add_group(groups, "topology.hosts", NULL, ql_host_entry_settings));
    return add_group(groups, NULL, NULL, NULL);
}

size_t ql_job_method_names(const char *names[QL_MOST_METHODS + 1]) {
    size_t count = 0;
    for (; ql_job_method_at(count); count++)
        names[count] = ql_job_method_at(count)->name;
    size_t search_count = count;
    for (const ql_trainer_type *const *type = ql_trainer_types; *type; type++)
        names[count++] = (*type)->name;
    names[count] = NULL;
    return search_count;
}
