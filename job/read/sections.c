#include <quadlink/internal/sections.h>

#include "read/start.h"

#include <quadlink/internal/exact.h>
#include <quadlink/internal/search_keys.h>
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

static ql_status add_methods(ql_key_groups *groups) {
    static const ql_key_group tables[] = {
        {"search", NULL, ql_search_settings},
        {"search", "ga, memetic", ql_breeding_settings},
        {"search", "ga, nsga2", ql_variation_settings},
        {"search", "nsga2", ql_nsga2_settings},
        {"search", "memetic", ql_memetic_settings},
        {"search", "cmaes", ql_cmaes_settings},
        {"search", "de", ql_de_settings},
        {"search", "exact, gd, sgd, hogwild", ql_shard_settings},
        {"search", "gd, sgd, hogwild", ql_gradient_settings},
    };
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++)
        QL_TRY(ql_list_append(groups, tables[i]));
    return QL_OK;
}

ql_status ql_job_keys(ql_key_groups *groups) {
    QL_TRY(add_group(groups, "", NULL, ql_section_settings));
    QL_TRY(add_group(groups, "network", NULL, ql_network_settings));
    QL_TRY(add_kinds(groups, "parameters.NAME", ql_parameter_type_keys));
    QL_TRY(add_kinds(groups, "fitness", ql_fitness_kind_keys));
    QL_TRY(add_methods(groups));
    QL_TRY(add_group(groups, "search.start", NULL, ql_start_settings));
    QL_TRY(add_group(groups, "stop", NULL, ql_stop_settings));
    QL_TRY(add_group(groups, "topology", NULL, ql_topology_settings));
    QL_TRY(add_group(groups, "topology.hosts", NULL, ql_host_entry_settings));
    return add_group(groups, NULL, NULL, NULL);
}

const ql_method_type *const ql_job_methods[] = {
    &ql_method_ga, &ql_method_memetic, &ql_method_cmaes,   &ql_method_de,    &ql_method_nsga2,
    &ql_method_gd, &ql_method_sgd,     &ql_method_hogwild, &ql_method_exact, NULL};
