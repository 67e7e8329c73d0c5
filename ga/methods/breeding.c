/* The keys of `search` that a generational population reads. */
#include "methods/selection.h"

#include <inttypes.h>
#include <quadlink/internal/search_keys.h>

const ql_setting ql_breeding_settings[] = {
    {"selection", QL_SETTING_CHOICE, offsetof(ql_breeding, selection), .choices = ql_selection_names,
     .help = "how parents are chosen"},
    {"tournament_size", QL_SETTING_INTEGER, offsetof(ql_breeding, tournament_size), 1, 1000,
     .help = "members drawn for each tournament, of whom the best is a parent"},
    {"elites", QL_SETTING_INTEGER, offsetof(ql_breeding, elites), 0, 1e9,
     .help = "best members that live on beside each new generation"},
    {0}};

ql_status ql_population_defaults(ql_yaml *search, int population, int tournament_size, int elites) {
    const char *tournament = ql_selection_names[0];
    QL_TRY(ql_yaml_default(search, "population", "%d", population));
    QL_TRY(ql_yaml_default(search, "selection", "%s", tournament));
    const char *selection = ql_yaml_get(search, "selection")->text;
    if (selection && strcmp(selection, tournament) == 0)
        QL_TRY(ql_yaml_default(search, "tournament_size", "%d", tournament_size));
    return ql_yaml_default(search, "elites", "%d", elites);
}

ql_status ql_population_configure(ql_method *method, ql_yaml *search, const ql_setting *own_keys,
                                  size_t settings_size) {
    QL_TRY(ql_method_read_keys(
        method, search, (const ql_setting *const[]){ql_breeding_settings, own_keys, NULL}, settings_size));
    const ql_breeding *breeding = method->settings;
    if (breeding->elites > method->population)
        return ql_yaml_fail(ql_yaml_get(search, "elites"),
                            "%" PRId64 " elites are more than the population of %" PRId64 "; keep fewer",
                            breeding->elites, method->population);
    return QL_OK;
}
