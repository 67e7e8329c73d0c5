/* A plan, and then a key with values to try, a line for each. A modest one is simulated and written out. */
#include "jobs.h"

#include "plan/study.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_VALUES = 3 };

static bool is_modest_case(const ql_plan_study *study, const char *key, const char *value) {
    ql_yaml *document = ql_yaml_copy(study->document), *parsed = NULL;
    ql_plan plan;
    bool readable = (!key || (ql_yaml_parse("value", value, strlen(value), &parsed) == QL_OK &&
                              ql_plan_put(document, key, parsed) == QL_OK)) &&
                    ql_plan_read(document, &plan) == QL_OK;
    ql_yaml_free(document);
    /* One that cannot be read is refused at once. */
    return !readable || (plan.processors <= 16 && plan.hosts.cores <= 32 &&
                         plan.repeats * plan.offspring * plan.total_width <= 300);
}

static bool vary(ql_plan_study *study, char *lines) {
    const char *key = strsep(&lines, "\n"), *values[MOST_VALUES];
    if (!lines)
        return is_modest_case(study, NULL, NULL);
    size_t count = 0;
    while (lines && *lines && count < MOST_VALUES)
        if (!is_modest_case(study, key, values[count++] = strsep(&lines, "\n")))
            return false;
    return accepted(ql_plan_study_vary(study, key, values, count, "--vary"));
}

static void check_study(const ql_plan_study *study) {
    json_t *document = json_loads(ql_plan_study_json(study), 0, NULL);
    CHECK(document);
    json_decref(document);
    check_page(RUN_FOLDER "/" QL_PLAN_PAGE_FILE);
    for (size_t i = 0; i < ql_plan_study_case_count(study); i++) {
        for (ql_plan_model model = 0; model < QL_PLAN_MODELS; model++) {
            const ql_forecast *forecast = &ql_plan_study_outcome(study, i)->forecasts[model];
            CHECK(forecast->min_s >= 0 && forecast->min_s <= forecast->max_s && isfinite(forecast->mean_s));
            CHECK(forecast->utilization >= 0 && forecast->utilization <= 1 &&
                  forecast->fewest_processors >= 1);
            double shares[16];
            ql_plan_study_use(study, i, model, shares, sizeof shares / sizeof *shares);
        }
    }
}

static bool run(ql_reader input) {
    write_file("input.yaml", next_part(&input));
    char *lines = strndup((const char *)input.at, ql_reader_left(&input));
    ql_plan_study *study = NULL;
    bool used = accepted(ql_plan_study_load("input.yaml", &study)) &&
                accepted(ql_yaml_default(study->document, "seed", "1")) && vary(study, lines) &&
                accepted(ql_plan_study_run(study, true, RUN_FOLDER));
    if (used)
        check_study(study);
    ql_plan_study_free(study);
    free(lines);
    return used;
}

const fuzz_target fuzz_plan = {"plan", run, .is_text = true};
