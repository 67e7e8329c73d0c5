/* The keys of `search` that a generational population reads. */
#include "methods/selection.h"

#include <inttypes.h>

static const char *const replacements[] = {"generational", "best", NULL};

const ql_setting ql_breeding_settings[] = {
    {"selection", QL_SETTING_CHOICE, offsetof(ql_breeding, selection), .choices = ql_selection_names,
     .usual = "`tournament`", .help = "how parents are [chosen](methods.md#selection)"},
    {"tournament_size", QL_SETTING_INTEGER, offsetof(ql_breeding, tournament_size), 1, 1000,
     .usual = "`ga`: 4, 8 for a network, 2 for short permutations; `memetic`: 2",
     .help = "the members that compete to be each parent; more converge sooner, and are trapped more often"},
    {"replacement", QL_SETTING_CHOICE, offsetof(ql_breeding, replacement), .choices = replacements,
     .usual = "[by the job](methods.md#defaults-that-follow-the-job)",
     .help =
         "with `generational` the children replace all but the elites; with `best` the best of both live on"},
    {"elites", QL_SETTING_INTEGER, offsetof(ql_breeding, elites), 0, 1e9, .usual = "1",
     .help = "with `generational`: the best members that live on; at most `population`"},
    {0}};

ql_status ql_breeder_defaults(ql_yaml *search, int population, int tournament_size, int elites) {
    const char *tournament = ql_selection_names[0];
    QL_TRY(ql_yaml_default(search, "population", "%d", population));
    QL_TRY(ql_yaml_default(search, "selection", "%s", tournament));
    const char *selection = ql_yaml_get(search, "selection")->text;
    if (selection && strcmp(selection, tournament) == 0)
        QL_TRY(ql_yaml_default(search, "tournament_size", "%d", tournament_size));
    if (ql_search_model_named(search) == QL_MODEL_STEADY_STATE)
        return QL_OK;
    const char *generational = replacements[QL_REPLACE_GENERATION];
    QL_TRY(ql_yaml_default(search, "replacement", "%s", generational));
    const char *replacement = ql_yaml_get(search, "replacement")->text;
    return replacement && strcmp(replacement, generational) == 0
               ? ql_yaml_default(search, "elites", "%d", elites)
               : QL_OK;
}

static ql_status check_replacement(const ql_method *method, const ql_yaml *search) {
    const ql_breeding *breeding = method->settings;
    const ql_yaml *elites = ql_yaml_get(search, "elites"), *replacement = ql_yaml_get(search, "replacement");
    if (method->model == QL_MODEL_STEADY_STATE && (elites || replacement))
        return ql_yaml_fail(elites ? elites : replacement,
                            "in the steady state a child replaces only the worst member, and all others live "
                            "on; remove the key");
    if (breeding->replacement == QL_REPLACE_BEST && elites)
        return ql_yaml_fail(elites, "with replacement: best every member is an elite; remove the key, or add "
                                    "replacement: generational");
    if (breeding->replacement == QL_REPLACE_BEST && method->problem->noisy)
        return ql_yaml_fail(replacement,
                            "under noise replacement: best would keep the lucky members; use generational");
    if (breeding->elites > method->population)
        return ql_yaml_fail(elites,
                            "%" PRId64 " elites are more than the population of %" PRId64 "; keep fewer",
                            breeding->elites, method->population);
    return QL_OK;
}

ql_status ql_breeder_configure(ql_method *method, ql_yaml *search, size_t settings_size) {
    QL_TRY(ql_method_read_keys(method, search, method->type->keys, settings_size));
    return check_replacement(method, search);
}
