#include "read/sections.h"

#include "read/start.h"

#include <quadlink/internal/exact.h>
#include <quadlink/internal/search_keys.h>
#include <quadlink/internal/wiring.h>

#define SECTION(key, default_yaml, text)                                                                     \
    {                                                                                                        \
        .name = #key, .type = QL_SETTING_NODE, .offset = offsetof(ql_job_sections, key),                     \
        .fallback = (default_yaml), .help = (text)                                                           \
    }

const ql_setting ql_section_settings[] = {
    SECTION(network, NULL, "the network to train, and its data"),
    SECTION(parameters, NULL, "the parameters to search, each under its name"),
    SECTION(fitness, NULL, "how a set of parameters is scored"),
    SECTION(search, "{}", "the method and its settings"),
    SECTION(stop, "{}", "when to stop: whichever rule fires first"),
    SECTION(topology, NULL, "a short form, a file or a map; by default a ternary tree, a node for each core"),
    {"format", QL_SETTING_INTEGER, offsetof(ql_job_sections, format), 1, 1, NULL, "1",
     "the version of the job file's format"},
    {0},
};

const ql_key_group ql_job_keys[] = {
    {"", NULL, ql_section_settings},
    {"network", NULL, ql_network_settings},
    {"parameters.NAME", "a real parameter", ql_real_settings},
    {"parameters.NAME", "an integer", ql_integer_settings},
    {"parameters.NAME", "a choice", ql_choice_settings},
    {"parameters.NAME", "a string of bits", ql_bits_settings},
    {"parameters.NAME", "a permutation", ql_permutation_settings},
    {"parameters.NAME", "a sequence", ql_sequence_settings},
    {"fitness", "a command", ql_command_settings},
    {"fitness", "a worker", ql_worker_settings},
    {"fitness", "a library", ql_library_settings},
    {"fitness", "a callback", ql_callback_settings},
    {"fitness", "a built-in function", ql_builtin_settings},
    {"search", NULL, ql_search_settings},
    {"search", "methods ga and memetic", ql_breeding_settings},
    {"search", "methods ga and nsga2", ql_variation_settings},
    {"search", "method nsga2", ql_nsga2_settings},
    {"search", "method memetic", ql_memetic_settings},
    {"search", "method cmaes", ql_cmaes_settings},
    {"search", "method de", ql_de_settings},
    {"search", "methods that split the rows", ql_shard_settings},
    {"search", "methods gd, sgd and hogwild", ql_gradient_settings},
    {"search.start", NULL, ql_start_settings},
    {"stop", NULL, ql_stop_settings},
    {"topology", NULL, ql_topology_settings},
    {0},
};

const ql_method_type *const ql_job_methods[] = {
    &ql_method_ga, &ql_method_memetic, &ql_method_cmaes,   &ql_method_de,    &ql_method_nsga2,
    &ql_method_gd, &ql_method_sgd,     &ql_method_hogwild, &ql_method_exact, NULL};
