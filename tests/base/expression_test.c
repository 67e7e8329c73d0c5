#include "support/property.h"

#include <quadlink/internal/codec.h>
#include <quadlink/internal/expression.h>

#include <math.h>

static const double slots[] = {3, 1, 1, 1, 1, 2, 4, NAN, 7, 8};

static ql_status bind(void *context, const char *name, ql_binding *binding) {
    (void)context;
    static const char *const names[] = {"width", "damped", "kernel", "size", "x", "absent", "v(out)", "pair"};
    static const char *const kernels[] = {"linear", "rbf", "poly"}, *const sizes[] = {"16", "32"};
    static const ql_binding bindings[] = {{.slot = 0},
                                          {.slot = 1, .is_truth = true},
                                          {.slot = 2, .options = kernels, .option_count = 3},
                                          {.slot = 3, .options = sizes, .option_count = 2},
                                          {.slot = 4, .length = 3},
                                          {.slot = 7, .is_truth = true},
                                          {.slot = 8},
                                          {.slot = 8, .length = 2}};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        *binding = bindings[i];
        if (strcmp(name, names[i]) == 0)
            return QL_OK;
    }
    return ql_unknown_name(name, names, sizeof names / sizeof *names);
}

static const ql_binder binder = {bind, NULL};

static double value_once(ql_expression *expression) {
    double value = ql_expression_value(expression, ql_slot_of_array, slots);
    ql_expression_free(expression);
    return value;
}

static double quantity(const char *text) {
    ql_expression *expression;
    size_t at = 0;
    assert_ok(ql_quantity_parse(text, &at, binder, &expression));
    assert_int_equal(at, strlen(text));
    return value_once(expression);
}

static bool holds(const char *text) {
    ql_expression *expression;
    assert_ok(ql_condition_parse(text, binder, &expression));
    return value_once(expression) != 0;
}

static void arithmetic_has_the_usual_order(void **state) {
    (void)state;
    static const struct {
        const char *text;
        double value;
    } cases[] = {{"1 + 2 * width", 7},    {"10 - 4 - 3", 3},
                 {"24 / 4 / 2", 3},       {"-width^2", -9},
                 {"(-2)**3", -8},         {"2^3^2", 512},
                 {"2^-2", 0.25},          {" 1.5e1 + .5 ", 15.5},
                 {"x[2] - x[0]", 3},      {"sum(x)", 7},
                 {"sum(x^2, 1)", 22},     {"min(x, 3) + max(x)", 5},
                 {"sum(x * sum(x))", 49}, {"sqrt(abs(-16))", 4},
                 {"exp(0) + log(1)", 1},  {"size / 2 + damped", 17},
                 {"`v(out)`", 7},         {"sum(x > 1) + (kernel == 'rbf')", 3}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (quantity(cases[i].text) != cases[i].value)
            fail_msg("%s gave %g", cases[i].text, quantity(cases[i].text));
    assert_true(isnan(quantity("min(1, sqrt(-1))")) && isnan(quantity("max(absent, 1)")));
}

static void conditions_are_true_or_false(void **state) {
    (void)state;
    assert_true(holds("kernel == \"rbf\"") && holds("'poly' != kernel") && holds("damped"));
    assert_true(holds("kernel in ['poly', 'rbf']") && holds("kernel not in ['poly']"));
    assert_true(holds("size in [8, 32]") && holds("size > 16") && holds("damped == true"));
    assert_true(holds("true or false and false") && holds("not width < 3 and width <= 3"));
    assert_false(holds("not damped") || holds("width in [1, 2]") || holds("width >= 4"));
    assert_false(holds("absent") || holds("absent == 1") || holds("absent != 1"));
}

static void a_quantity_ends_at_a_comparison_or_a_tolerance(void **state) {
    (void)state;
    ql_expression *expression;
    size_t at = 8;
    assert_ok(ql_quantity_parse("width == 1 + 2 +- 0.5", &at, binder, &expression));
    assert_true(value_once(expression) == 3 && at == 15);
}

static void mistakes_have_a_place_and_a_cause(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"1 < widht", "at character 5 of `1 < widht`: unknown name \"widht\"; did you mean \"width\"?"},
        {"kernel == 'rfb'", "no option \"rfb\"; did you mean \"rbf\"?"},
        {"kernel == rbf", "put the option in quotes"},
        {"kernel > 1", "this is a choice"},
        {"width == 'a'", "only be compared with a choice"},
        {"width = 1", "write =="},
        {"width", "neither true nor false"},
        {"1 < width < 4", "join two comparisons"},
        {"x > 1", "a list of 3"},
        {"sum(x + pair) > 1", "a list of 2 cannot be combined with one of 3"},
        {"x[3] > 1", "from 0 to 2"},
        {"width[0] > 1", "not a list"},
        {"sqr(2) > 1", "did you mean \"sqrt\"?"},
        {"(1 > 2", "at the end of `(1 > 2`: expected )"},
        {"width > 10k", "\"10k\" is not a finite number"},
        {"kernel == 'rbf", "never closed"},
        {"damped damped", "expected an operator"},
        {"((((((((((((((((((((((((((((((1", "nested more than"},
        {"", "expected a number"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ql_expression *expression;
        assert_fails(ql_condition_parse(cases[i][0], binder, &expression), QL_INVALID, cases[i][1]);
        assert_null(expression);
    }
}

/* Writes a sum of products, and gives the value that C computes for it. */
static double put_sum(dice *rolls, int depth, ql_writer *text) { /* NOLINT(misc-no-recursion) */
    double sum = 0;
    for (int i = 0, terms = roll_size(rolls, 1, depth ? 4 : 300); i < terms; i++) {
        bool subtracts = roll_one_in(rolls, 2);
        ql_put_chars(text, subtracts ? " - width" : " + width");
        double product = slots[0];
        while (roll_one_in(rolls, 2)) {
            bool divides = roll_one_in(rolls, 2);
            double factor = roll_share(rolls);
            ql_put_chars(text, divides ? "/(" : "*(");
            if (depth < 4 && roll_one_in(rolls, 3))
                factor = put_sum(rolls, depth + 1, text);
            else
                ql_put_format(text, "%.17g", factor);
            ql_put_chars(text, ")");
            product = divides ? product / factor : product * factor;
        }
        product = subtracts ? -product : product;
        sum = i ? sum + product : product;
    }
    return sum;
}

static void arithmetic_has_the_bits_of_c(dice *rolls) {
    ql_writer text = {0};
    double expected = put_sum(rolls, 0, &text), actual = quantity(ql_writer_text(&text));
    assert_true(actual == expected || (isnan(actual) && isnan(expected)));
    ql_writer_free(&text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arithmetic_has_the_usual_order),
        cmocka_unit_test(conditions_are_true_or_false),
        cmocka_unit_test(a_quantity_ends_at_a_comparison_or_a_tolerance),
        cmocka_unit_test(mistakes_have_a_place_and_a_cause),
        property_test(arithmetic_has_the_bits_of_c, 200),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
