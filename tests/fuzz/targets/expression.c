/* An expression, as a condition and as a quantity. */
#include "harness.h"

#include <quadlink/internal/expression.h>

#include <stdlib.h>

enum { SLOTS = 9 };

static ql_status bind(void *context, const char *name, ql_binding *binding) {
    (void)context;
    static const char *const names[] = {"a", "on", "kernel", "size", "x", "y"};
    static const char *const kernels[] = {"linear", "rbf"}, *const sizes[] = {"16", "32"};
    static const ql_binding bindings[] = {{.slot = 0},
                                          {.slot = 1, .is_truth = true},
                                          {.slot = 2, .options = kernels, .option_count = 2},
                                          {.slot = 3, .options = sizes, .option_count = 2},
                                          {.slot = 4, .length = 3},
                                          {.slot = 7, .length = 2}};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        *binding = bindings[i];
        if (strcmp(name, names[i]) == 0)
            return QL_OK;
    }
    return ql_unknown_name(name, names, sizeof names / sizeof *names);
}

static double read_slot(const void *context, size_t slot) {
    (void)context;
    static const double values[SLOTS] = {-2.5, 1, 1, 0, 1, 2, 3, 0, 1e300};
    CHECK(slot < SLOTS);
    return values[slot];
}

static bool run(ql_reader input) {
    size_t size = ql_reader_left(&input), at = 0;
    char *text = strndup(size ? ql_get_raw(&input, size) : "", size);
    CHECK(text);
    ql_expression *condition, *quantity;
    bool is_condition = accepted(ql_condition_parse(text, (ql_binder){bind, NULL}, &condition));
    bool is_quantity = accepted(ql_quantity_parse(text, &at, (ql_binder){bind, NULL}, &quantity));
    CHECK(at <= strlen(text));
    double truth = is_condition ? ql_expression_value(condition, read_slot, NULL) : 0;
    CHECK(truth == 0 || truth == 1);
    if (is_quantity)
        ql_expression_value(quantity, read_slot, NULL);
    ql_expression_free(condition);
    ql_expression_free(quantity);
    free(text);
    return is_condition || is_quantity;
}

const fuzz_target fuzz_expression = {"expression", run, .is_text = true};
