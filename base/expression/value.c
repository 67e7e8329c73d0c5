/* Evaluating a parsed expression. */
#include "expression/tree.h"

#include <quadlink/internal/maths.h>

#include <math.h>

typedef struct {
    const ql_expression *expression;
    ql_slot_reader *read;
    const void *context;
} evaluator;

/* Whole exponents go by squaring, which takes a negative base and makes x^2 exactly x * x. */
static double power(double base, double exponent) {
    if (isnan(base) || isnan(exponent))
        return NAN;
    if (exponent == 0.5)
        return sqrt(base);
    if (exponent != floor(exponent) || fabs(exponent) > 0x1p30)
        return ql_pow(base, exponent);
    double product = 1;
    for (unsigned left = (unsigned)fabs(exponent); left; left /= 2) {
        product *= left % 2 ? base : 1;
        base *= base;
    }
    return exponent < 0 ? 1 / product : product;
}

static double join(ql_joint joint, double a, double b) {
    switch (joint) {
    case QL_JOINT_ADD:
        return a + b;
    case QL_JOINT_SUBTRACT:
        return a - b;
    case QL_JOINT_MULTIPLY:
        return a * b;
    case QL_JOINT_DIVIDE:
        return a / b;
    case QL_JOINT_POWER:
        return power(a, b);
    case QL_JOINT_MIN:
        return a < b || isnan(a) ? a : b;
    case QL_JOINT_MAX:
        return a > b || isnan(a) ? a : b;
    case QL_JOINT_AND:
        return a > 0 && b > 0;
    case QL_JOINT_OR:
        return a > 0 || b > 0;
    case QL_JOINT_EQUAL:
        return a == b;
    case QL_JOINT_UNEQUAL:
        return a < b || a > b;
    case QL_JOINT_AT_MOST:
        return a <= b;
    case QL_JOINT_AT_LEAST:
        return a >= b;
    case QL_JOINT_BELOW:
        return a < b;
    case QL_JOINT_ABOVE:
        return a > b;
    }
    return NAN;
}

/* NOLINTNEXTLINE(misc-no-recursion): the parser limits the depth */
static double value_of(const evaluator *self, size_t place, size_t item) {
    const ql_term *terms = self->expression->terms.items, *term = &terms[place],
                  *first = &terms[term->operand];
    double value = term->operand ? value_of(self, term->operand, term->kind == QL_TERM_REDUCE ? 0 : item) : 0;
    switch (term->kind) {
    case QL_TERM_NUMBER:
        return term->number;
    case QL_TERM_SLOT:
        return self->read(self->context, term->slot);
    case QL_TERM_ITEM:
        return self->read(self->context, term->slot + item);
    case QL_TERM_LOOKUP:
        return value >= 0 && value < (double)term->length
                   ? self->expression->tables.items[term->table + (size_t)value]
                   : NAN;
    case QL_TERM_CHAIN:
        for (size_t next = first->next; next; next = terms[next].next)
            value = join(terms[next].joint, value, value_of(self, next, item));
        return value;
    case QL_TERM_AMONG:
        for (size_t next = first->next; next; next = terms[next].next)
            if (value == value_of(self, next, item))
                return 1;
        return 0;
    case QL_TERM_REDUCE:
        for (size_t i = 1; i < term->length; i++)
            value = join(first->joint, value, value_of(self, term->operand, i));
        return value;
    case QL_TERM_NEGATE:
        return -value;
    case QL_TERM_NOT:
        return !(value > 0);
    case QL_TERM_SQRT:
        return sqrt(value);
    case QL_TERM_ABS:
        return fabs(value);
    case QL_TERM_EXP:
        return ql_exp(value);
    case QL_TERM_LOG:
        return ql_log(value);
    }
    return NAN;
}

double ql_slot_of_array(const void *array, size_t slot) {
    return ((const double *)array)[slot];
}

double ql_expression_value(const ql_expression *expression, ql_slot_reader *read, const void *context) {
    double value = value_of(&(evaluator){expression, read, context}, expression->root, 0);
    return isnan(value) ? NAN : value; /* a NaN's sign depends on the processor */
}
