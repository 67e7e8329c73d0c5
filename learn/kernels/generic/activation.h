/* Exponential, logarithm and the activations. libm's differ between processors, so these are our own. */
#ifndef LEARN_KERNELS_GENERIC_ACTIVATION_H
#define LEARN_KERNELS_GENERIC_ACTIVATION_H

#include "kernels/generic/lanes.h"

#define LOG2_E 1.44269504F
#define LN_2 0.693147181F
/* Past this a sigmoid is flat to 17 digits. A wider range would breed denormal numbers, which are slow. */
#define EXPONENT_LIMIT 40.0F

enum { FRACTION_BITS = 23 };

typedef struct {
    vector power; /* of two */
    vector rest;  /* from -0.5 to 0.5 */
} split_exponent;

/* 2^(x * factor) = power * 2^rest. For NaN the rest is NaN. */
KERNEL_INLINE split_exponent split_off_power(vector x, float factor) {
    /* Adding this rounds to a whole number, and leaves it in the low bits with the exponent's bias. */
    const float rounder = 0x1.8p23F + 127;
    vector rounded = multiply_add(x, splat(factor), splat(rounder));
    return (split_exponent){from_bits(bits_of(rounded) << FRACTION_BITS),
                            multiply_add(x, splat(factor), rounder - rounded)};
}

/* For x <= 0, with a relative error of about 1e-7. */
KERNEL_INLINE vector exponential(vector x) {
    split_exponent e = split_off_power(greater(splat(-EXPONENT_LIMIT), x), LOG2_E);
    /* The minimax polynomial for 2^rest that is exact at 0. */
    vector sum = multiply_add(splat(0.00132647572F), e.rest, splat(0.00967152324F));
    sum = multiply_add(sum, e.rest, splat(0.0555073377F));
    sum = multiply_add(sum, e.rest, splat(0.240222419F));
    sum = multiply_add(sum, e.rest, splat(0.693146978F));
    return multiply_add(sum, e.rest, splat(1)) * e.power;
}

/* For finite x >= 1. Splits off a power of two to leave m near 1, where log m = 2 atanh((m - 1) / (m + 1)).
 */
KERNEL_INLINE vector logarithm(vector x) {
    vector_bits exponent = (bits_of(x) - bits_of(splat(0.707106781F))) >> FRACTION_BITS;
    vector m = from_bits(bits_of(x) - (exponent << FRACTION_BITS));
    vector whole = from_bits(exponent | bits_of(splat(0x1p23F))) - 0x1p23F;

    vector s = (m - 1) / (m + 1), square = s * s;
    vector sum = multiply_add(splat(2.0F / 9), square, splat(2.0F / 7));
    sum = multiply_add(sum, square, splat(2.0F / 5));
    sum = multiply_add(sum, square, splat(2.0F / 3));
    sum = multiply_add(sum, square, splat(2));
    return multiply_add(whole, splat(LN_2), sum * s);
}

/* 1 / (1 + exp(-steepness * z)), to within 3e-7, in three steps. It must divide anyway, so it takes 2^rest as
 * the minimax quotient q(rest) / q(-rest) of a quadratic: two multiply-adds, where a polynomial takes five.
 */
KERNEL_INLINE split_exponent logistic_exponent(vector z, float steepness) {
    const float limit = EXPONENT_LIMIT / steepness;
    return split_off_power(lesser(splat(limit), greater(splat(-limit), z)), -steepness * LOG2_E);
}

typedef struct {
    vector dividend, divisor;
} quotient;

KERNEL_INLINE quotient logistic_quotient(split_exponent e) {
    const float linear = 8.67784023F, constant = 25.0391121F;
    vector above = multiply_add(e.rest + linear, e.rest, splat(constant));
    vector below = multiply_add(e.rest - linear, e.rest, splat(constant));
    return (quotient){below, multiply_add(above, e.power, below)};
}

KERNEL_INLINE vector divide(quotient q) {
    return q.dividend / q.divisor;
}

KERNEL_INLINE vector logistic(vector z, float steepness) {
    return divide(logistic_quotient(logistic_exponent(z, steepness)));
}

KERNEL_INLINE vector sigmoid(vector z) {
    return logistic(z, 1);
}

/* The largest of a row's values, which lie `stride` vectors apart. */
KERNEL_INLINE vector row_maximum(const vector *row, size_t units, size_t stride) {
    vector maximum = row[0];
    for (size_t unit = 1; unit < units; unit++)
        maximum = greater(maximum, row[unit * stride]);
    return maximum;
}

KERNEL_INLINE void softmax(vector *row, size_t units, size_t stride) {
    vector maximum = row_maximum(row, units, stride), total = splat(0);
    for (size_t unit = 0; unit < units; unit++) {
        row[unit * stride] = exponential(row[unit * stride] - maximum);
        total += row[unit * stride];
    }
    for (size_t unit = 0; unit < units; unit++)
        row[unit * stride] /= total;
}

/* Turns a layer's sums into its outputs, in place. Each column holds `vectors`. */
KERNEL_TARGET static void activate(const ql_layer *layer, vector *columns, size_t vectors) {
    size_t count = layer->units * vectors;
    switch (layer->activation) {
    case QL_SIGMOID:
        for (size_t i = 0; i < count; i++)
            columns[i] = sigmoid(columns[i]);
        break;
    case QL_TANH:
        for (size_t i = 0; i < count; i++)
            columns[i] = multiply_add(splat(2), logistic(columns[i], 2), splat(-1));
        break;
    case QL_RELU:
        for (size_t i = 0; i < count; i++)
            columns[i] = greater(splat(0), columns[i]);
        break;
    case QL_SOFTMAX:
        for (size_t v = 0; v < vectors; v++)
            softmax(columns + v, layer->units, vectors);
        break;
    case QL_LINEAR:
        break;
    }
}

/* Turns the loss's slopes by a layer's outputs into those by its sums, which replace the outputs. */
KERNEL_TARGET static void apply_derivative(const ql_layer *layer, const vector *slopes, vector *outputs,
                                           size_t vectors) {
    size_t count = layer->units * vectors;
    switch (layer->activation) {
    case QL_SIGMOID:
        for (size_t i = 0; i < count; i++)
            outputs[i] = slopes[i] * (outputs[i] * (1 - outputs[i]));
        break;
    case QL_TANH:
        for (size_t i = 0; i < count; i++)
            outputs[i] = slopes[i] * (1 - outputs[i] * outputs[i]);
        break;
    case QL_RELU:
        for (size_t i = 0; i < count; i++)
            outputs[i] = if_positive(outputs[i], slopes[i]);
        break;
    case QL_SOFTMAX:
        for (size_t v = 0; v < vectors; v++) {
            vector mean = splat(0);
            for (size_t i = v; i < count; i += vectors)
                mean = multiply_add(slopes[i], outputs[i], mean);
            for (size_t i = v; i < count; i += vectors)
                outputs[i] *= slopes[i] - mean;
        }
        break;
    case QL_LINEAR:
        memcpy(outputs, slopes, count * sizeof *outputs);
        break;
    }
}

#endif
