#include "methods/de/keys.h"

#include "methods/continuous.h"
#include "methods/de/trial.h"
#include "space/vector.h"

const ql_setting ql_de_settings[] = {
    {"leaders", QL_SETTING_REAL, offsetof(ql_de_keys, leaders), 0, 1, .fallback = "0.15",
     .help = "the best share of the population, towards which trials move; less is greedier"},
    {0}};

ql_status ql_de_defaults(const ql_problem *problem, ql_yaml *search) {
    QL_TRY(ql_continuous_check(problem, search));
    double usual = ql_clamp(5 * (double)ql_vector_dimension(problem->space), QL_EXPENSIVE_POPULATION, 100);
    return ql_yaml_default(search, "population", "%d",
                           problem->expensive ? QL_EXPENSIVE_POPULATION : (int)usual);
}

ql_status ql_de_configure(ql_method *method, ql_yaml *search) {
    QL_TRY(ql_method_read_keys(method, search, method->type->keys, sizeof(ql_de_keys)));
    ((ql_de_keys *)method->settings)->dimension = ql_vector_dimension(method->problem->space);
    if (method->local_generations)
        return ql_yaml_fail(ql_yaml_get(search, "local_generations"),
                            "method de would forget what it has learnt in each node's local generations; "
                            "remove the key, or use model: islands");
    return ql_continuous_check_population(method, search, QL_DE_INPUTS,
                                          "as each trial is made from that many members");
}
