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

const ql_key_group ql_job_keys[] = {
    {"", NULL, ql_section_settings},
    {"network", NULL, ql_network_settings},
    {"parameters.NAME", "real", ql_real_settings},
    {"parameters.NAME", "integer", ql_integer_settings},
    {"parameters.NAME", "choice", ql_choice_settings},
    {"parameters.NAME", "bits", ql_bits_settings},
    {"parameters.NAME", "permutation", ql_permutation_settings},
    {"parameters.NAME", "sequence", ql_sequence_settings},
    {"fitness", "command", ql_command_settings},
    {"fitness", "worker", ql_worker_settings},
    {"fitness", "library", ql_library_settings},
    {"fitness", "builtin", ql_builtin_settings},
    {"fitness", "callback", ql_callback_settings},
    {"search", NULL, ql_search_settings},
    {"search", "ga, memetic", ql_breeding_settings},
    {"search", "ga, nsga2", ql_variation_settings},
    {"search", "nsga2", ql_nsga2_settings},
    {"search", "memetic", ql_memetic_settings},
    {"search", "cmaes", ql_cmaes_settings},
    {"search", "de", ql_de_settings},
    {"search", "exact, gd, sgd, hogwild", ql_shard_settings},
    {"search", "gd, sgd, hogwild", ql_gradient_settings},
    {"search.start", NULL, ql_start_settings},
    {"stop", NULL, ql_stop_settings},
    {"topology", NULL, ql_topology_settings},
    {"topology.hosts", NULL, ql_host_entry_settings},
    {0},
};

const ql_method_type *const ql_job_methods[] = {
    &ql_method_ga, &ql_method_memetic, &ql_method_cmaes,   &ql_method_de,    &ql_method_nsga2,
    &ql_method_gd, &ql_method_sgd,     &ql_method_hogwild, &ql_method_exact, NULL};
