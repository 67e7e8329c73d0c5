#include "plan/times.h"

#include <quadlink/internal/maths.h>
#include <quadlink/internal/settings.h>

#include <math.h>

static const char *const names[] = {"normal", "uniform", "lognormal", "measured", NULL};

static ql_status read_measured(const ql_yaml *list, ql_step_time *time) {
    if (list->kind != QL_YAML_LIST || list->count == 0)
        return ql_yaml_fail(list, "measured takes a list of one or more durations, as in [55m, 1h, 70m]");
    *time = (ql_step_time){.distribution = QL_TIME_MEASURED, .measured = list};
    for (size_t i = 0; i < list->count; i++) {
        int64_t one = 0;
        QL_TRY(ql_yaml_duration(list->items[i], "a measured time", &one));
        time->mean += (double)one / (double)list->count;
    }
    return QL_OK;
}

static ql_status read_distribution(const ql_yaml *name, const ql_yaml *pair, ql_step_time *time) {
    int index = 0;
    QL_TRY(ql_yaml_choice(name, "the distribution", names, &index));
    if (index == QL_TIME_MEASURED)
        return read_measured(pair, time);
    bool uniform = index == QL_TIME_UNIFORM;
    const char *first_name = uniform ? "the least time" : "the mean";
    const char *second_name = uniform ? "the most time" : "the standard deviation";
    if (pair->kind != QL_YAML_LIST || pair->count != 2)
        return ql_yaml_fail(pair, "%s takes two durations, %s and %s, as in %s", names[index], first_name,
                            second_name, uniform ? "[1.5h, 2h]" : "[1.5h, 5m]");
    int64_t first = 0, second = 0;
    QL_TRY(ql_yaml_duration(pair->items[0], first_name, &first));
    QL_TRY(ql_yaml_duration(pair->items[1], second_name, &second));
    if (uniform && second < first)
        return ql_yaml_fail(pair, "uniform takes the least time first; swap the two");
    if (index == QL_TIME_LOGNORMAL && first == 0)
        return ql_yaml_fail(pair->items[0], "the mean of a lognormal time must be more than 0");
    double spread = uniform ? (double)(second - first) / 2 : (double)second;
    *time = (ql_step_time){(ql_distribution)index, (double)first + (uniform ? spread : 0), spread, NULL};
    return QL_OK;
}

ql_status ql_step_time_read(ql_yaml *node, ql_step_time *time) {
    if (node->kind == QL_YAML_MAP && node->count == 1)
        return read_distribution(node->keys[0], node->items[0], time);
    if (node->kind != QL_YAML_SCALAR || strchr(node->text, '('))
        return ql_yaml_fail(node, "time must be a duration such as 2h, or one distribution such as "
                                  "{normal: [2h, 10m]}, {uniform: [1h, 3h]} or {lognormal: [2h, 30m]}");
    int64_t fixed = 0;
    QL_TRY(ql_yaml_duration(node, "time", &fixed));
    *time = (ql_step_time){QL_TIME_FIXED, (double)fixed, 0, NULL};
    return QL_OK;
}

double ql_step_time_draw(const ql_step_time *time, ql_random *random) {
    switch (time->distribution) {
    case QL_TIME_NORMAL:
        for (;;) {
            double drawn = time->mean + time->spread * ql_random_normal(random);
            if (drawn >= 0)
                return drawn;
        }
    case QL_TIME_UNIFORM:
        return time->mean + time->spread * (2 * ql_random_uniform(random) - 1);
    case QL_TIME_LOGNORMAL: {
        double relative = time->spread / time->mean, log_variance = ql_log1p(relative * relative);
        return time->mean * ql_exp(sqrt(log_variance) * ql_random_normal(random) - log_variance / 2);
    }
    case QL_TIME_MEASURED: {
        const ql_yaml *drawn =
            time->measured->items[ql_random_below(random, (uint32_t)time->measured->count)];
        int64_t nanoseconds = 0;
        return ql_yaml_duration(drawn, "a measured time", &nanoseconds) == QL_OK ? (double)nanoseconds
                                                                                 : time->mean;
    }
    case QL_TIME_FIXED:
        break;
    }
    return time->mean;
}

bool ql_step_time_is_cut(const ql_step_time *time) {
    const double first_percentile = 2.326;
    return time->distribution == QL_TIME_NORMAL && time->mean < first_percentile * time->spread;
}
