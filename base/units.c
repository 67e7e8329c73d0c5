#include <quadlink/internal/units.h>

#include <math.h>
#include <stdio.h>

ql_figure ql_figure_count(double count) {
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%.0f", fmax(fmin(count, 1e20), 0));
    ql_figure figure = {{0}};
    char *out = figure.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    return figure;
}

/* Three significant digits, in the first of the units, each a thousand times the last, that has room. */
static ql_figure scaled(double value, const char *const *units) {
    for (; value >= 999.5 && units[1]; units++)
        value /= 1000;
    ql_figure figure;
    snprintf(figure.text, sizeof figure.text, "%.*f%s",
             value >= 99.95   ? 0
             : value >= 9.995 ? 1
                              : 2,
             value, *units);
    return figure;
}

ql_figure ql_figure_rate(double rate) {
    static const char *const units[] = {"", "k", "M", "G", NULL};
    return scaled(rate, units);
}

ql_figure ql_figure_bytes(double bytes) {
    static const char *const units[] = {" kB", " MB", " GB", " TB", " PB", NULL};
    if (bytes >= 999.5)
        return scaled(bytes / 1000, units);
    ql_figure figure;
    snprintf(figure.text, sizeof figure.text, "%.0f B", bytes);
    return figure;
}

ql_figure ql_figure_duration(double seconds) {
    static const char *const units[] = {" us", " ms", " s", NULL};
    enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR };
    if (seconds == 0)
        return (ql_figure){"0 s"};
    if (seconds < MINUTE - 0.05)
        return scaled(seconds * 1e6, units);
    long whole = lround(fmin(seconds, 1e12));
    ql_figure figure;
    if (whole < HOUR)
        snprintf(figure.text, sizeof figure.text, "%ldm %02lds", whole / MINUTE, whole % MINUTE);
    else if (whole < DAY)
        snprintf(figure.text, sizeof figure.text, "%ldh %02ldm", whole / HOUR, whole % HOUR / MINUTE);
    else
        snprintf(figure.text, sizeof figure.text, "%ldd %02ldh", whole / DAY, whole % DAY / HOUR);
    return figure;
}

int ql_digits_for_range(double low, double high) {
    enum { USUAL = 6, ALL = 17 };
    double size = fmax(fabs(low), fabs(high)), width = fabs(high - low);
    int digits = USUAL;
    while (digits < ALL && width > 0 && (width *= 10) < size)
        digits++;
    return digits;
}
