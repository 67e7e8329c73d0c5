#include "page/frame.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

bool ql_chart_axis_shows(const ql_chart_axis *axis, double value) {
    return isfinite(value) && (!axis->log || value > 0);
}

ql_figure ql_chart_axis_text(const ql_chart_axis *axis, double value) {
    if (axis->duration || axis->whole)
        return axis->duration ? ql_figure_duration(value) : ql_figure_count(value);
    ql_figure text;
    snprintf(text.text, sizeof text.text, "%s", ql_number_format(value, 4).text);
    return text;
}

int ql_scale_place(const ql_scale *scale, double value) {
    double at = scale->axis.log ? log10(value) : value;
    /* Halved, so that the widest range of doubles does not overflow. */
    double part = (at / 2 - scale->low / 2) / (scale->high / 2 - scale->low / 2);
    return (int)lround(fmin(fmax(part, 0), 1) * QL_CANVAS);
}

/* `size` chooses the suffix. */
static ql_numeral tick_text(double value, double size) {
    const char *suffix = value == 0 || size >= 1e12 || size < 1e3 ? ""
                         : size >= 1e9                            ? "G"
                         : size >= 1e6                            ? "M"
                                                                  : "k";
    double divisor = !*suffix ? 1 : size >= 1e9 ? 1e9 : size >= 1e6 ? 1e6 : 1e3;
    ql_numeral text;
    snprintf(text.text, sizeof text.text, "%.20s%s", ql_number_format(value / divisor + 0.0, 7).text, suffix);
    return text;
}

static void add_tick(ql_scale *scale, double value, double shown, double size) {
    double at = scale->axis.log ? log10(value) : value, slack = scale->high * 1e-9 - scale->low * 1e-9;
    if (!isfinite(at) || at < scale->low - slack || at > scale->high + slack ||
        scale->tick_count == QL_TICK_LIMIT)
        return;
    scale->ticks[scale->tick_count] = value;
    scale->texts[scale->tick_count++] = tick_text(shown, size);
}

/* The least of 1, 2 and 5 times a power of ten that is not below `size`. */
static double round_step(double size) {
    double power = pow(10, floor(log10(size)));
    return power * (size <= power ? 1 : size <= 2 * power ? 2 : size <= 5 * power ? 5 : 10);
}

static void add_even_ticks(ql_scale *scale, double low, double high, double unit, int ticks) {
    double step = round_step((high / ticks - low / ticks) / unit);
    if (scale->axis.whole)
        step = fmax(step, 1);
    double first = ceil(low / unit / step - 1e-9);
    if (fabs(first) > 1e4)
        scale->origin = first * step;
    for (int i = 0; i <= ticks; i++)
        add_tick(scale, (first + i) * step * unit, (scale->origin != 0 ? i : first + i) * step, step);
}

static void add_log_ticks(ql_scale *scale, double unit, int ticks) {
    double decades = scale->high - scale->low;
    if (decades < 1) {
        add_even_ticks(scale, pow(10, scale->low), fmin(pow(10, scale->high), DBL_MAX), unit, ticks - 1);
        return;
    }
    int stride = (int)ceil(decades / ticks), first = (int)floor((scale->low - log10(unit)) / stride);
    for (int i = first; i <= first + ticks + 1; i++) {
        double power = pow(10, i * stride);
        add_tick(scale, power * unit, power, power);
        if (decades * 3 <= ticks) {
            add_tick(scale, 2 * power * unit, 2 * power, 2 * power);
            add_tick(scale, 5 * power * unit, 5 * power, 5 * power);
        }
    }
}

static double choose_unit(ql_scale *scale, double seconds) {
    static const struct {
        double from, seconds;
        const char *name;
    } units[] = {{4 * 86400, 86400, "days"}, {3 * 3600, 3600, "hours"},    {300, 60, "minutes"},
                 {1, 1, "seconds"},          {1e-3, 1e-3, "milliseconds"}, {-INFINITY, 1e-6, "microseconds"}};
    size_t i = 0;
    while (seconds < units[i].from)
        i++;
    scale->unit = units[i].name;
    return units[i].seconds;
}

ql_scale ql_scale_of(ql_chart_axis axis, double low, double high, int ticks) {
    ql_scale scale = {.axis = axis};
    if (!(low <= high))
        low = high = 1;
    if (axis.from_zero && !axis.log) {
        low = fmin(low, 0);
        high = low == high ? fmax(high, 0) + (low == 0) : fmax(high, 0);
    }
    if (axis.log) {
        low = fmax(low, 1e-300);
        high = fmax(high, low);
    }
    if (high - low <= fmax(fabs(high) * 1e-12, axis.log ? 0 : 1e-300)) {
        double margin = axis.log ? high / 2 : fabs(high) < 1e-290 ? 1 : fabs(high) / 10;
        low = fmax(low - margin, -DBL_MAX);
        high = fmin(high + margin, DBL_MAX);
    }
    scale.low = axis.log ? log10(low) : low;
    scale.high = axis.log ? log10(high) : high;
    double unit = axis.duration ? choose_unit(&scale, high) : 1;
    if (axis.log)
        add_log_ticks(&scale, unit, ticks);
    else
        add_even_ticks(&scale, low, high, unit, ticks);
    return scale;
}
