/* A study as JSON. */
#include "plan/study.h"
#include <quadlink/internal/json.h>

#include <quadlink/internal/settings.h>

enum { RESULT_FORMAT = 1 };

static json_t *forecast_of(const ql_forecast *forecast) {
    json_t *object =
        json_pack("{sf sf sf sf sf sf sf sf sf}", "mean_s", forecast->mean_s, "sd_s", forecast->sd_s, "min_s",
                  forecast->min_s, "p05_s", forecast->p05_s, "median_s", forecast->median_s, "p95_s",
                  forecast->p95_s, "max_s", forecast->max_s, "utilization", forecast->utilization,
                  "idle_to_active", forecast->idle_to_active);
    if (!forecast->fewest_processors)
        return object;
    return ql_json_merge(object, json_pack("{sI sf}", "processors", (json_int_t)forecast->fewest_processors,
                                           "unlimited_s", forecast->unlimited_s));
}

static json_t *case_of(const ql_plan_case *studied) {
    const ql_forecast *forecasts = studied->outcome.forecasts;
    json_t *object = json_pack("{sI so so sf}", "seed", (json_int_t)studied->plan.seed, ql_plan_model_keys[0],
                               forecast_of(&forecasts[0]), ql_plan_model_keys[1], forecast_of(&forecasts[1]),
                               "speedup", studied->outcome.speedup);
    const ql_plan *plan = &studied->plan;
    if (plan->selection >= 0)
        object = ql_json_merge(
            object, json_pack("{ss sf ss}", "selection", ql_plan_model_keys[plan->selection], "forecast_s",
                              forecasts[plan->selection].mean_s, "limit", studied->outcome.limit));
    if (plan->run.processors > 0)
        object = ql_json_with(object, "run",
                              json_pack("{sf sI sI sb}", "seconds", ql_plan_seconds(plan->run.time_ns),
                                        "trials", (json_int_t)plan->run.trials, "processors",
                                        (json_int_t)plan->run.processors, "finished", plan->run.finished));
    return object;
}

/* A value that is not a whole number is given as it was typed. */
static json_t *value_of(const ql_varied_key *varied, size_t choice) {
    int64_t number = 0;
    return ql_yaml_integer(varied->values[choice], varied->key, INT64_MIN, INT64_MAX, &number) == QL_OK
               ? json_integer(number)
               : json_string(varied->texts[choice]);
}

static json_t *row_of(const ql_plan_study *study, const ql_plan_case *studied) {
    json_t *values = json_object();
    for (size_t i = 0; i < study->varied_count; i++)
        values = ql_json_merge(values, json_pack("{so}", study->varied[i].key,
                                                 value_of(&study->varied[i], studied->choices[i])));
    json_t *value = study->varied_count == 1 ? json_object_get(values, study->varied[0].key) : values;
    return ql_json_merge(json_pack("{sO so}", "value", value, "values", values), case_of(studied));
}

static json_t *rows_of(const ql_plan_study *study) {
    json_t *rows = json_array();
    for (size_t i = 0; i < study->case_count; i++)
        if (json_array_append_new(rows, row_of(study, &study->cases[i])) != 0)
            return ql_json_checked(rows, true);
    return json_pack("{so}", "rows", rows);
}

ql_status ql_plan_study_make_json(const ql_plan_study *study, char **json) {
    json_t *document = ql_json_merge(json_pack("{si sb}", "format", RESULT_FORMAT, "simulated", true),
                                     study->varied_count ? rows_of(study) : case_of(study->cases));
    ql_status status = ql_json_file_text(document, JSON_REAL_PRECISION(15), json);
    json_decref(document);
    return status;
}
