#include "methods/cmaes/keys.h"

#include "methods/continuous.h"
#include "space/vector.h"

enum { LEAST_POPULATION = 4, MOST_DEFAULT_FULL_DIMENSIONS = 100 };
/* Wide steps would lose a known start in the first generation. */
#define NEAR_STEP 0.05

static const char *const covariances[] = {"full", "separable", NULL};

const ql_setting ql_cmaes_settings[] = {
    {"covariance", QL_SETTING_CHOICE, offsetof(ql_cmaes_keys, covariance), .choices = covariances,
     .usual = "`full` up to 100 values",
     .help = "`full` learns how up to 1,000 values act together; `separable` learns only the scale of each"},
    {"step_size", QL_SETTING_REAL, offsetof(ql_cmaes_keys, step_size), 1e-15, QL_WIDEST_STEP,
     .usual = "0.25; 0.05 with `start`", .help = "the first standard deviation, as a share of each range"},
    {"doublings", QL_SETTING_INTEGER, offsetof(ql_cmaes_keys, doublings), 0, 20, .fallback = "9",
     .help = "how many restarts double the population; later ones keep it"},
    {0}};

ql_status ql_cmaes_defaults(const ql_problem *problem, ql_yaml *search) {
    QL_TRY(ql_continuous_check(problem, search));
    size_t n = ql_vector_dimension(problem->space);
    QL_TRY(ql_yaml_default(search, "population", "%d", LEAST_POPULATION + (int)(3 * ql_log((double)n))));
    QL_TRY(ql_yaml_default(search, "covariance", "%s", covariances[n > MOST_DEFAULT_FULL_DIMENSIONS]));
    return ql_yaml_default(search, "step_size", "%g",
                           ql_yaml_get(search, "start") ? NEAR_STEP : QL_WIDE_STEP);
}

ql_status ql_cmaes_configure(ql_method *method, ql_yaml *search) {
    QL_TRY(ql_method_read_keys(method, search, method->type->keys, sizeof(ql_cmaes_keys)));
    ql_cmaes_keys *keys = method->settings;
    keys->dimension = ql_vector_dimension(method->problem->space);
    if (keys->covariance == QL_COVARIANCE_FULL && keys->dimension > QL_MOST_FULL_DIMENSIONS)
        return ql_yaml_fail(ql_yaml_get(search, "covariance"),
                            "a full covariance is limited to %d values, and the job has %zu; use separable",
                            QL_MOST_FULL_DIMENSIONS, keys->dimension);
    return ql_continuous_check_population(method, search, LEAST_POPULATION,
                                          "to learn from a better and a worse half");
}
