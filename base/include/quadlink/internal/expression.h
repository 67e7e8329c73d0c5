/* Expressions in a job, such as `width * pitch` or `kernel in ["rbf", "poly"] and not damped`.
 *
 * From the loosest to the tightest: or; and; not; == != < <= > >= and `in [a, b]`; + and -; * and /; a sign;
 * ^ or **. The terms are numbers, true and false, quoted texts, names, x[2] with places counted from 0,
 * parentheses, and calls of sqrt, abs, exp, log, min, max and sum. Arithmetic on a whole list works on each
 * of its items, and min, max or sum must then reduce it to one number: sum(x^2). A name that has other
 * characters than letters, digits, _ and . is written between backticks.
 *
 * Every mistake is found by the parser, so evaluating cannot fail. It gives the same bits on every processor.
 * An expression is constant once made, and any number of threads may evaluate it. */
#ifndef QUADLINK_INTERNAL_EXPRESSION_H
#define QUADLINK_INTERNAL_EXPRESSION_H

#include <quadlink/internal/error.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct ql_expression ql_expression;

/* What a name stands for. Its values lie in slots, which the caller numbers as it likes. */
typedef struct {
    size_t slot;
    size_t length; /* of a list, whose items lie in consecutive slots; 0 for a single value */
    bool is_truth; /* it is 0 or 1, and may stand alone as a condition */
    /* For a choice, whose slot holds an index into these. It may be compared with a text that is among them,
     * and used as a number if they all are numbers. They are needed only during the parse. */
    const char *const *options;
    size_t option_count;
} ql_binding;

typedef struct {
    /* Fills in a binding that starts as zeros, or fails with a cause, to which the parser adds the place.
     * `name` lasts only for the call. It is called for every use of a name, so it also learns which are used.
     */
    ql_status (*bind)(void *context, const char *name, ql_binding *binding);
    void *context;
} ql_binder;

/* For a `bind` that does not know the name: QL_INVALID, with the nearest of the names that it does know. */
ql_status ql_unknown_name(const char *name, const char *const *names, size_t count);

/* These give QL_INVALID with the cause and the place in the text. The caller adds the place of the text. */
/* The whole text, as something that is true or false. */
ql_status ql_condition_parse(const char *text, ql_binder binder, ql_expression **expression);
/* One number, from text[*at] up to the end, a comparison or a +-. `*at` is left there, past any blanks. */
ql_status ql_quantity_parse(const char *text, size_t *at, ql_binder binder, ql_expression **expression);
/* Accepts NULL. */
void ql_expression_free(ql_expression *expression);

typedef double ql_slot_reader(const void *context, size_t slot);
/* The reader for a context that is an array of doubles. */
double ql_slot_of_array(const void *array, size_t slot);

/* A condition gives 0 or 1. Arithmetic may give an infinity or NaN, and every comparison with NaN is false,
 * even !=. So a reader can give NaN for a name that has no value just now, which alone is false too. */
double ql_expression_value(const ql_expression *expression, ql_slot_reader *read, const void *context);

#endif
