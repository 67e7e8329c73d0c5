#include "show/coefficients.h"

#include "show/terminal.h"

#include <jansson.h>
#include <string.h>

enum { MOST_TERMS = 100 };

/* The number comes first, so that the lines align whatever script the names are in. */
static void print_terms(json_t *terms, int digits, size_t *count) {
    const char *name;
    json_t *value;
    json_object_foreach(terms, name, value) {
        if ((*count)++ >= MOST_TERMS)
            continue;
        if (json_is_number(value))
            printf("  %*.*g", digits + 7, digits, json_number_value(value));
        else
            printf("  %*s", digits + 7, "too large");
        ql_print(stdout, "  %s\n", name);
    }
}

static void print_equations(json_t *coefficients, int digits) {
    size_t count = 0;
    const char *output;
    json_t *terms;
    if (!json_is_object(json_object_iter_value(json_object_iter(coefficients))))
        print_terms(coefficients, digits, &count);
    json_object_foreach(coefficients, output, terms) {
        if (json_is_object(terms) && count < MOST_TERMS)
            ql_print(stdout, "%s:\n", output);
        print_terms(terms, digits, &count);
    }
    if (count > MOST_TERMS)
        printf("  ... (%zu in all, in result.json)\n", count);
}

void ql_print_coefficients(const ql_result *result) {
    const char *meaning = ql_result_text(result, "coefficients_give");
    if (!meaning)
        return;
    json_t *document = json_loads(ql_result_json(result), 0, NULL);
    bool exact = strstr(ql_result_model(result), "\n  \"precision\": \"double\"");
    ql_print(stdout, "Coefficients in the table's units, which give %s:\n", meaning);
    print_equations(json_object_get(document, "coefficients"), exact ? 12 : 6);
    putchar('\n');
    json_decref(document);
}
