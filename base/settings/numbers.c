/* Numbers and durations, in decimal and with a point, whatever the locale. */
#include "settings/values.h"

#include <quadlink/internal/numeral.h>

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define DIGITS "0123456789"

static const struct {
    const char *name;
    int64_t nanoseconds;
} units[] = {
    {"d", INT64_C(86400000000000)},
    {"h", INT64_C(3600000000000)},
    {"m", INT64_C(60000000000)},
    {"s", 1000000000},
    {"ms", 1000000},
    {"us", 1000},
    {"ns", 1},
    {"\u00b5s", 1000},
    {"\u03bcs", 1000},
};

/* Gives what follows the number, or NULL if there is none. strtod alone would take hex, "inf" and "nan". */
static const char *scan_real(const char *text, double *value) {
    char *end = NULL;
    *value = strtod_l(text, &end, ql_plain_locale());
    return end > text && (size_t)(end - text) <= strspn(text, DIGITS "+-.eE") ? end : NULL;
}

/* `rest` is where the text stopped being a number. */
static const char *slip_in(const char *text, const char *rest) {
    if (strncmp(text, "\u2212", 3) == 0 || strncmp(text, "\u2013", 3) == 0)
        return "; type the minus sign as a plain -";
    if (!rest)
        return "";
    if (rest[0] == ',' && rest[1])
        return "; write a decimal point instead of a comma, and no commas between thousands";
    if (rest[0] == '%')
        return "; write a fraction, such as 0.25 for 25%";
    if (rest[0] == '#')
        return "; a comment needs a space before its #";
    if (rest[0] && strchr("_ '", rest[0]) && strspn(rest + 1, DIGITS))
        return "; write the digits with nothing between them";
    return "";
}

static ql_status read_number(const ql_yaml *node, const char *name, const char *kind, double *value) {
    QL_TRY(ql_yaml_scalar(node, name, kind));
    const char *rest = scan_real(node->text, value);
    if (!rest || *rest)
        return ql_yaml_fail(node, "%s must be %s, not \"%.60s\"%s", name, kind, node->text,
                            slip_in(node->text, rest));
    if (node->quoted)
        return ql_yaml_fail(node, "%s must be %s, but quotes make \"%.60s\" text; remove them", name, kind,
                            node->text);
    if (!isfinite(*value))
        return ql_yaml_fail(node, "%s is too large: %.60s", name, node->text);
    return QL_OK;
}

ql_status ql_yaml_real(const ql_yaml *node, const char *name, double *value) {
    double number;
    QL_TRY(read_number(node, name, "a number", &number));
    *value = number;
    return QL_OK;
}

ql_status ql_yaml_integer(const ql_yaml *node, const char *name, int64_t least, int64_t most,
                          int64_t *value) {
    double number;
    QL_TRY(read_number(node, name, "a whole number", &number));
    if (number != floor(number))
        return ql_yaml_fail(node, "%s must be a whole number, not %.60s", name, node->text);

    /* Plain digits are read again, because a double does not hold every seed. */
    char *rest = NULL;
    errno = 0;
    int64_t whole = strtoll(node->text, &rest, 10);
    bool fits = *rest ? fabs(number) < 0x1p63 : errno == 0;
    if (*rest && fits)
        whole = (int64_t)number;
    if (fits && whole >= least && whole <= most) {
        *value = whole;
        return QL_OK;
    }
    if (fits && most == INT64_MAX)
        return ql_yaml_fail(node, "%s must be at least %" PRId64 ", not %.60s", name, least, node->text);
    return ql_yaml_fail(node, "%s must be from %" PRId64 " to %" PRId64 ", not %.60s", name, least, most,
                        node->text);
}

ql_status ql_yaml_duration(const ql_yaml *node, const char *name, int64_t *nanoseconds) {
    QL_TRY(ql_yaml_scalar(node, name, "a duration"));
    double number = 0;
    const char *rest = scan_real(node->text, &number);
    if (rest && number < 0)
        return ql_yaml_fail(node, "%s cannot be negative: %.60s", name, node->text);
    if (rest && !*rest && number != 0)
        return ql_yaml_fail(node, "%s needs a unit: us, ms, s, m, h or d, as in %.60ss", name, node->text);
    for (size_t i = 0; rest && i < sizeof units / sizeof *units; i++) {
        if (*rest && strcmp(rest + (*rest == ' '), units[i].name) != 0)
            continue;
        double scaled = round(number * (double)units[i].nanoseconds);
        if (scaled >= 0x1p63)
            return ql_yaml_fail(node, "%s is longer than the limit of 292 years: %.60s", name, node->text);
        *nanoseconds = (int64_t)scaled;
        return QL_OK;
    }
    return ql_yaml_fail(node, "%s must be a duration such as 50us, 20ms, 90s, 15m, 2h or 3d, not \"%.60s\"%s",
                        name, node->text, slip_in(node->text, rest));
}

const char *ql_duration_unit(double *nanoseconds) {
    size_t i = 0;
    while (units[i].nanoseconds > 1 && fmod(*nanoseconds, (double)units[i].nanoseconds) != 0)
        i++;
    *nanoseconds /= (double)units[i].nanoseconds;
    return units[i].name;
}
