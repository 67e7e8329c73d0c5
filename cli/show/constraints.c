#include "show/constraints.h"

#include "show/terminal.h"

#include <quadlink/internal/json.h>
#include <quadlink/internal/numeral.h>

#include <math.h>

enum { USUAL_DIGITS = 6, MOST_DIGITS = 17 };

/* A constraint that is not met must not look as if it were. */
static int digits_to_tell_apart(double value, double edge) {
    int digits = USUAL_DIGITS;
    while (digits < MOST_DIGITS &&
           strcmp(ql_number_format(value, digits).text, ql_number_format(edge, digits).text) == 0)
        digits++;
    return digits;
}

static void print_constraint(const json_t *constraint) {
    const char *key = json_object_get(constraint, "equals")     ? "equals"
                      : json_object_get(constraint, "at_least") ? "at_least"
                                                                : "at_most";
    double value = ql_json_member_number(constraint, "value"), limit = ql_json_member_number(constraint, key);
    double tolerance = json_number_value(json_object_get(constraint, "tolerance"));
    bool met = json_is_true(json_object_get(constraint, "met"));
    int digits = met ? USUAL_DIGITS : digits_to_tell_apart(value, limit + copysign(tolerance, value - limit));
    ql_print(stdout, "%s %.*g (%s", ql_json_member_text(constraint, "quantity"), digits, value,
             met ? "" : "must be ");
    if (strcmp(key, "equals") == 0)
        printf("%.*g +- %g)\n", digits, limit, tolerance);
    else
        printf("%s %.*g)\n", strcmp(key, "at_most") == 0 ? "at most" : "at least", digits, limit);
}

void ql_print_constraints(const json_t *candidate) {
    enum { MOST_SHOWN = 20 };
    const json_t *list = json_object_get(candidate, "constraints");
    for (size_t i = 0; i < json_array_size(list); i++)
        if (i < MOST_SHOWN || json_is_false(json_object_get(json_array_get(list, i), "met")))
            print_constraint(json_array_get(list, i));
    if (json_array_size(list) > MOST_SHOWN)
        printf("... (%zu constraints in all)\n", json_array_size(list));
}

void ql_drop_constrained_values(json_t *candidate) {
    json_t *values = json_object_get(candidate, "values");
    const json_t *list = json_object_get(candidate, "constraints");
    const char *objective = json_object_iter_key(json_object_iter(values));
    for (size_t i = 0; objective && i < json_array_size(list); i++) {
        const char *name = ql_json_member_text(json_array_get(list, i), "quantity");
        if (strcmp(name, objective) != 0)
            json_object_del(values, name);
    }
}
