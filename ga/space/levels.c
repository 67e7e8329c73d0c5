#include "space/levels.h"

#include "space/position.h"
#include "space/text.h"

#include <float.h>
#include <inttypes.h>
#include <quadlink/internal/numeral.h>
#include <stdio.h>
#include <stdlib.h>

/* A double tells apart all decimals of 15 digits. */
#define MOST_UNITS INT64_C(1000000000000000)

/* A parameter's details. */
typedef struct {
    bool integers;
    /* With `step`, a level is (first + place * stride) * 10^exponent, which is exact until it is rounded to
     * a double. The stride is 0 for `values`. */
    int64_t first, stride;
    int exponent;
    double values[];
} levels;

/* The nearest double. A product or a quotient of two exact doubles is rounded just as strtod would. */
static double decimal_value(int64_t units, int exponent) {
    static const double tens[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                  1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    if ((size_t)abs(exponent) < sizeof tens / sizeof *tens)
        return exponent < 0 ? (double)units / tens[-exponent] : (double)units * tens[exponent];
    char text[48];
    snprintf(text, sizeof text, "%" PRId64 "e%d", units, exponent);
    return strtod_l(text, NULL, ql_plain_locale());
}

bool ql_has_levels(const ql_parameter *parameter) {
    return parameter->kind == &ql_stepped_genes || parameter->kind == &ql_values_genes;
}

bool ql_levels_are_integers(const ql_parameter *parameter) {
    return ((const levels *)parameter->details)->integers;
}

double ql_level_at(const ql_parameter *parameter, double place) {
    const levels *self = parameter->details;
    return self->stride ? decimal_value(self->first + (int64_t)place * self->stride, self->exponent)
                        : self->values[(size_t)place];
}

/* ---- `step` ---- */

typedef struct {
    int64_t units;
    int exponent;
} decimal;

/* The shortest decimal that gives the number. Zero fits any exponent, and so gets the largest. */
static decimal decimal_of(double number) {
    if (number == 0)
        return (decimal){0, DBL_MAX_10_EXP};
    ql_numeral numeral = ql_number_format(fabs(number), 0);
    decimal made = {0};
    const char *at = numeral.text;
    for (bool fraction = false; *at && *at != 'e'; at++) {
        fraction |= *at == '.';
        if (*at != '.') {
            made.units = made.units * 10 + (*at - '0');
            made.exponent -= fraction;
        }
    }
    made.exponent += *at ? (int)strtol(at + 1, NULL, 10) : 0;
    for (; made.units % 10 == 0; made.units /= 10)
        made.exponent++;
    made.units = number < 0 ? -made.units : made.units;
    return made;
}

/* False if it would need too many digits. */
static bool lower_exponent(decimal *number, int exponent) {
    for (; number->exponent > exponent && llabs(number->units) <= MOST_UNITS; number->exponent--)
        number->units *= 10;
    return llabs(number->units) <= MOST_UNITS;
}

/* Offers the nearest ranges that keep one end. */
static ql_status refuse_range(const ql_parameter *parameter, const ql_yaml *step, const levels *series,
                              int64_t last) {
    int64_t first = series->first, over = (last - first) % series->stride, under = series->stride - over;
    const int64_t ranges[][2] = {
        {first, last - over}, {first, last + under}, {first + over, last}, {first - under, last}};
    ql_yaml_error(
        step, "a step of %.40s does not divide the range of \"%.60s\", whose ends are both included; write",
        step->text, parameter->name);
    for (size_t i = 0, offered = 0; i < sizeof ranges / sizeof *ranges; i++) {
        if (ranges[i][0] == ranges[i][1] || (parameter->logarithmic && ranges[i][0] <= 0))
            continue;
        ql_error_format("%s%s [%s, %s]", ql_error_text(), offered++ ? " or" : "",
                        ql_number_format(decimal_value(ranges[i][0], series->exponent), 0).text,
                        ql_number_format(decimal_value(ranges[i][1], series->exponent), 0).text);
    }
    return QL_INVALID;
}

ql_status ql_steps_read(ql_parameter *parameter, const ql_yaml *step) {
    double size = 0;
    QL_TRY(ql_yaml_real(step, "step", &size));
    decimal stride = decimal_of(size >= DBL_MIN ? size : 0);
    if (stride.units == 0)
        return ql_yaml_fail(step, "the step of \"%s\" must be above 0", parameter->name);
    if (parameter->whole && size != floor(size))
        return ql_yaml_fail(step, "\"%s\" is an integer, so its step must be whole; or make it a real",
                            parameter->name);
    decimal low = decimal_of(parameter->low), high = decimal_of(parameter->high);
    int exponent = low.exponent < high.exponent ? low.exponent : high.exponent;
    exponent = stride.exponent < exponent ? stride.exponent : exponent;
    if (!lower_exponent(&low, exponent) || !lower_exponent(&high, exponent) ||
        !lower_exponent(&stride, exponent))
        return ql_yaml_fail(
            step,
            "the steps of \"%s\" would need more than 15 digits; round the step and the range, "
            "or remove the step",
            parameter->name);
    levels series = {parameter->whole, low.units, stride.units, exponent};
    if ((high.units - low.units) % stride.units != 0)
        return refuse_range(parameter, step, &series, high.units);
    if (!(parameter->details = malloc(sizeof series)))
        return ql_out_of_memory();
    memcpy(parameter->details, &series, sizeof series);
    int64_t last_place = (high.units - low.units) / stride.units;
    parameter->kind = &ql_stepped_genes;
    parameter->whole = true;
    parameter->low = 0;
    parameter->high = (double)last_place;
    parameter->origin = (double)low.units / (double)stride.units;
    return QL_OK;
}

/* ---- `values` ---- */

typedef struct {
    ql_yaml *list, *when;
    int64_t count;
} values_keys;

static const ql_setting values_settings[] = {
    {"values", QL_SETTING_NODE, offsetof(values_keys, list), .form = "a list of numbers, rising or falling",
     .help = "one of these numbers; neighbours in the list are taken to be alike"},
    QL_COUNT_SETTING(offsetof(values_keys, count)),
    QL_WHEN_SETTING(offsetof(values_keys, when)),
    {0},
};

/* A number out of order is most often a slip, so the list is not sorted for the user. */
static ql_status read_list(const char *name, const ql_yaml *list, levels *self) {
    double *values = self->values;
    self->integers = true;
    for (size_t i = 0; i < list->count; i++) {
        const ql_yaml *item = list->items[i];
        if (ql_yaml_real(item, "each of the values", &values[i]) != QL_OK)
            return ql_fail(QL_INVALID, "%s%s", ql_error_text(),
                           item->text && !item->quoted && !strpbrk(item->text, "0123456789")
                               ? "; for texts, use choice"
                               : "");
        values[i] += 0.0; /* turns -0 into 0 */
        self->integers &= !strpbrk(item->text, ".eE") && fabs(values[i]) <= (double)MOST_UNITS;
        if (i > 0 && values[i] == values[i - 1])
            return ql_yaml_fail(item, "\"%s\" has the value %.40s twice; keep one", name, item->text);
        if (i > 1 && (values[i] > values[i - 1]) != (values[1] > values[0]))
            return ql_yaml_fail(item,
                                "the values of \"%s\" must be in order, but %.40s follows %.40s; sort them",
                                name, item->text, list->items[i - 1]->text);
    }
    bool falling = values[0] > values[list->count - 1];
    for (size_t left = 0, right = list->count - 1; falling && left < right; left++, right--) {
        double held = values[left];
        values[left] = values[right];
        values[right] = held;
    }
    return QL_OK;
}

static ql_status read_values(ql_parameter *parameter, ql_yaml *map) {
    values_keys given = {0};
    QL_TRY(ql_settings_read(values_settings, map, &given));
    const ql_yaml *list = given.list;
    if (list->kind != QL_YAML_LIST || list->count == 0)
        return ql_yaml_fail(list,
                            "the values of \"%s\" must be a list of numbers, as in values: [1, 2.2, 4.7]",
                            parameter->name);
    if (!(parameter->details = calloc(1, sizeof(levels) + list->count * sizeof(double))))
        return ql_out_of_memory();
    ql_doubles_shape(parameter, given.count);
    parameter->whole = true;
    parameter->high = (double)(list->count - 1);
    ql_positions_place(parameter);
    return read_list(parameter->name, list, parameter->details);
}

/* ---- What both share ---- */

static double number(const ql_parameter *parameter, const void *genes, size_t gene) {
    return ql_level_at(parameter, ((const double *)genes)[gene]);
}

static void put(const ql_parameter *parameter, const void *genes, bool json, ql_writer *out) {
    for (size_t gene = 0; gene < parameter->count; gene++) {
        ql_put_gap(out, gene, json);
        ql_put_number(out, number(parameter, genes, gene), ql_levels_are_integers(parameter), json);
    }
}

/* Another program's arithmetic may have made 0.7 into 0.7000000000000001, which still means that level. */
static ql_status parse_gene(const ql_parameter *parameter, const ql_written_value *value, const char *word,
                            const ql_yaml *node, double *gene) {
    double given = 0, below = 0, above = parameter->high;
    QL_TRY(ql_parse_number(value, word, node, &given));
    while (above - below > 1) {
        double middle = floor((below + above) / 2);
        *(ql_level_at(parameter, middle) <= given ? &below : &above) = middle;
    }
    double lower = ql_level_at(parameter, below), upper = ql_level_at(parameter, above);
    *gene = fabs(given - lower) <= fabs(upper - given) ? below : above;
    double nearest = *gene == below ? lower : upper, gap = upper / 2 - lower / 2;
    double slack =
        fmax(4 * DBL_EPSILON * fabs(nearest), 1e-9 * (nearest == 0 ? gap : fmin(gap, fabs(nearest))));
    if (fabs(given - nearest) <= (ql_levels_are_integers(parameter) ? 0 : slack))
        return QL_OK;
    if (given < lower || given > upper)
        return ql_refuse_outside(value, word, ql_level_at(parameter, 0),
                                 ql_level_at(parameter, parameter->high));
    return ql_fail(QL_INVALID, "%.40s is not one of its values; the nearest are %s and %s", word,
                   ql_number_format(lower, 0).text, ql_number_format(upper, 0).text);
}

const ql_gene_kind ql_stepped_genes = {
    .noun = "numbers in steps",
    .number = number,
    .put = put,
    .parse_gene = parse_gene,
    QL_WHOLE_POSITIONS,
};

const ql_gene_kind ql_values_genes = {
    .keys = values_settings,
    .example = "{values: [1, 2, 5]}",
    .noun = "numbers from a list",
    .read = read_values,
    .number = number,
    .put = put,
    .parse_gene = parse_gene,
    QL_WHOLE_POSITIONS,
};
