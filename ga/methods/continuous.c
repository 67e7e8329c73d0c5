#include "methods/continuous.h"

#include "methods/variation.h"

#include "space/vector.h"

#include <math.h>

static ql_status refuse_keys(const ql_yaml *search, const ql_setting *table, const char *method) {
    for (; table->name; table++)
        if (ql_yaml_get(search, table->name))
            return ql_yaml_fail(
                ql_yaml_get(search, table->name),
                "%s tunes the genetic algorithm, and method %s adapts its own steps; remove it", table->name,
                method);
    return QL_OK;
}

ql_status ql_continuous_check(const ql_problem *problem, const ql_yaml *search) {
    const ql_yaml *method = ql_yaml_get(search, "method");
    const ql_parameter *obstacle = ql_vector_obstacle(problem->space);
    if (obstacle && obstacle->kind == &ql_gray_genes)
        return ql_yaml_fail(method,
                            "method %s does arithmetic on numbers, and \"%s\" is Gray-coded as bits; "
                            "remove its encoding, or use method ga",
                            method->text, obstacle->name);
    if (obstacle)
        return ql_yaml_fail(
            method, "method %s does arithmetic on reals and integers, and \"%s\" holds %s; use method ga",
            method->text, obstacle->name, obstacle->kind->noun);
    if (ql_vector_dimension(problem->space) == 0)
        return ql_yaml_fail(method, "method %s has nothing to search, as every range is one value; widen one",
                            method->text);
    QL_TRY(refuse_keys(search, ql_breeding_settings, method->text));
    return refuse_keys(search, ql_variation_settings, method->text);
}

ql_status ql_continuous_check_population(const ql_method *method, const ql_yaml *search, int least,
                                         const char *reason) {
    if (method->population >= least)
        return QL_OK;
    return ql_yaml_fail(ql_yaml_get(search, "population"), "method %s needs a population of at least %d, %s",
                        method->type->name, least, reason);
}

/* Only a relative tolerance serves an objective in any unit. A network's loss is a sum of floats, and its
 * last digits change no prediction. */
static bool match(const ql_problem *problem, double a, double b) {
    return a == b || fabs(a - b) <= (problem->space->weights ? 1e-3 : 1e-12) * fmin(fabs(a), fabs(b));
}

bool ql_levels_match(const ql_problem *problem, ql_level a, ql_level b) {
    return match(problem, a.violation, b.violation) && match(problem, a.cost, b.cost);
}

bool ql_level_beats(const ql_problem *problem, ql_level a, ql_level b) {
    if (!match(problem, a.violation, b.violation))
        return a.violation < b.violation;
    return a.cost < b.cost && !match(problem, a.cost, b.cost);
}
