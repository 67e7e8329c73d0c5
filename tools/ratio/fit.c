/* The ratio's growth with a key: a power law, by least squares on the logarithms. */
#include "ratio/steps.h"

#include <quadlink/internal/maths.h>

#include <gsl/gsl_fit.h>
#include <math.h>
#include <stdlib.h>

/* A plain number, or a duration in seconds; otherwise NaN. */
static double quantity_of(const char *value) {
    ql_yaml node = {.kind = QL_YAML_SCALAR, .text = (char *)value};
    double number;
    int64_t nanoseconds;
    if (ql_yaml_real(&node, "value", &number) == QL_OK)
        return number;
    return ql_yaml_duration(&node, "value", &nanoseconds) == QL_OK ? (double)nanoseconds / QL_SECOND : NAN;
}

static bool is_fit_for_power_law(const ql_sweep_key *key) {
    for (size_t i = 0; i < key->count; i++)
        if (!(quantity_of(key->values[i]) > 0))
            return false;
    return strcmp(key->key, "search.seed") != 0;
}

size_t ql_sweep_fit_points(const ql_sweep *sweep, const ql_sweep_fit *fit, double *values, double *ratios) {
    const ql_sweep_request *request = sweep->request;
    size_t stride = sweep->rows_per_curve * (request->shape_count ? request->shape_count : 1), count = 0;
    for (size_t later = fit->key + 1; later < request->key_count; later++)
        stride *= request->keys[later].count;
    const ql_sweep_key *key = &request->keys[fit->key];
    for (size_t i = 0; i < key->count; i++) {
        const ql_sweep_row *row = fit->row + i * stride;
        if (row->repeats == 0 || !(row->median.ratio > 0))
            continue;
        double value = quantity_of(key->values[i]);
        size_t at = count++;
        for (; at > 0 && values[at - 1] > value; at--) {
            values[at] = values[at - 1];
            ratios[at] = ratios[at - 1];
        }
        values[at] = value;
        ratios[at] = row->median.ratio;
    }
    return count;
}

/* False if there are not two different values. */
static bool solve(const ql_sweep *sweep, ql_sweep_fit *fit) {
    double x[QL_SWEEP_ROW_LIMIT], y[QL_SWEEP_ROW_LIMIT];
    fit->points = ql_sweep_fit_points(sweep, fit, x, y);
    if (fit->points < 2 || x[0] == x[fit->points - 1])
        return false;
    for (size_t i = 0; i < fit->points; i++) {
        x[i] = ql_log(x[i]);
        y[i] = ql_log(y[i]);
    }
    double intercept, intercept_variance, covariance, variance, residual;
    gsl_fit_linear(x, 1, y, 1, fit->points, &intercept, &fit->exponent, &intercept_variance, &covariance,
                   &variance, &residual);
    fit->coefficient = ql_exp(intercept);
    fit->error = fit->points > 2 ? sqrt(variance) : NAN;
    return true;
}

static ql_status describe(const ql_sweep *sweep, ql_sweep_fit *fit) {
    ql_writer text = {0};
    ql_put_format(&text, "On %d nodes", fit->row->nodes);
    if (sweep->request->key_count > 1 || sweep->request->shape_count > 1) {
        ql_put_format(&text, " (");
        ql_sweep_put_label(sweep, &sweep->curves[fit->row->curve], fit->key, &text);
        ql_put_format(&text, ")");
    }
    ql_put_format(&text, " the %sratio goes as %s to the power %.3f", sweep->machine ? "simulated " : "",
                  sweep->request->keys[fit->key].key, fit->exponent);
    if (isnan(fit->error))
        ql_put_format(&text, "; a third value would give the error.");
    else
        ql_put_format(&text, " ± %.3f.", fit->error);
    return ql_writer_take_text(&text, &fit->sentence);
}

ql_status ql_sweep_fit_growth(ql_sweep *sweep) {
    const ql_sweep_request *request = sweep->request;
    if (!(sweep->fits = calloc(request->key_count * sweep->row_count + 1, sizeof *sweep->fits)))
        return ql_out_of_memory();
    for (size_t key = 0; key < request->key_count; key++) {
        if (!is_fit_for_power_law(&request->keys[key]))
            continue;
        for (size_t i = 0; i < sweep->row_count; i++) {
            ql_sweep_fit *fit = &sweep->fits[sweep->fit_count];
            *fit = (ql_sweep_fit){.key = key, .row = &sweep->rows[i]};
            if (sweep->curves[fit->row->curve].choices[key] > 0 || !solve(sweep, fit))
                continue;
            QL_TRY(describe(sweep, fit));
            sweep->fit_count++;
        }
    }
    return QL_OK;
}
