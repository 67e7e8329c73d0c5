#include "show/fit.h"

#include "show/terminal.h"

#include <quadlink/internal/json.h>

enum { MOST_LINES = 40 };

/* True if it was not measured. */
static bool print_error(const json_t *error, const json_t *reason) {
    const char *text = json_is_string(reason) ? json_string_value(reason) : "";
    if (json_is_number(error))
        printf(": +- %.3g\n", json_number_value(error));
    else
        printf(": %s\n", text);
    return strcmp(text, "not measured") == 0;
}

void ql_print_fit(json_t *fit) {
    json_t *errors = json_object_get(fit, "standard_errors"), *error;
    if (json_object_size(errors) == 0)
        return;
    printf("Standard errors, from %.0f residuals", ql_json_member_number(fit, "residuals"));
    if (json_is_number(json_object_get(fit, "deviation")))
        printf(" with a standard deviation of %.4g", ql_json_member_number(fit, "deviation"));
    puts(":");
    const char *name;
    size_t lines = 0;
    bool unmeasured = false;
    json_object_foreach(errors, name, error) {
        const json_t *reason = json_object_get(json_object_get(fit, "reasons"), name);
        for (size_t i = 0; i < json_array_size(error) && lines++ < MOST_LINES; i++) {
            ql_print(stdout, "  %s[%zu]", name, i);
            unmeasured |= print_error(json_array_get(error, i), json_array_get(reason, i));
        }
        if (!json_is_array(error) && lines++ < MOST_LINES) {
            ql_print(stdout, "  %s", name);
            unmeasured |= print_error(error, reason);
        }
    }
    if (lines > MOST_LINES)
        puts("  ... (result.json has all)");
    if (unmeasured)
        puts("An error is not measured if too few trials lie near the best, or if other parameters can make "
             "up for\n"
             "that one. Resume with a larger budget, or hold one of them fixed.");
}
