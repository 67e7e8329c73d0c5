/* Predicting the time and processor use of a long pipeline. docs/plans.md describes the model.
 *
 * A study is a plan file, or the plan of a run, with its overrides and the values to try. Each combination of
 * those is a case. */
#ifndef QUADLINK_INTERNAL_PLAN_H
#define QUADLINK_INTERNAL_PLAN_H

#include <quadlink/internal/yaml.h>

typedef enum { QL_PLAN_GENERATIONAL, QL_PLAN_STEADY_STATE, QL_PLAN_MODELS } ql_plan_model;

/* "generational" and "steady state". */
extern const char *const ql_plan_model_names[QL_PLAN_MODELS];

/* Over all repeats of one model. */
typedef struct {
    double mean_s, sd_s, min_s, p05_s, median_s, p95_s, max_s;
    double utilization, idle_to_active;
    int64_t fewest_processors; /* 0 unless the minimum was asked for */
    double unlimited_s;        /* with it: the mean time on unlimited processors */
} ql_forecast;

typedef struct {
    char *label;       /* the varied values, as "processors=76, scheduler=fifo"; "" if there are none */
    char *description; /* the plan in a line */
    char *caveat;      /* what a reader of the figures should know, or NULL */
    ql_forecast forecasts[QL_PLAN_MODELS];
    double speedup; /* of the steady state over generations */
    /* These are NULL unless the plan names its selection. */
    char *summary;     /* whole lines: that forecast, the run's own time, and the limit */
    const char *limit; /* the key that holds it back: "processors", "population" or "offspring" */
} ql_plan_outcome;

typedef struct ql_plan_study ql_plan_study;

/* `path` is a plan's file or a run's folder. */
ql_status ql_plan_study_load(const char *path, ql_plan_study **study);
/* Accepts NULL. */
void ql_plan_study_free(ql_plan_study *study);

/* `key` is a plan's, or steps.STEP.KEY with a step's name or its number from 1. Values are YAML, and `origin`
 * names them in errors. `null` removes the key. After a failure the study can only be freed. */
ql_status ql_plan_study_set(ql_plan_study *study, const char *key, const char *value, const char *origin);
ql_status ql_plan_study_vary(ql_plan_study *study, const char *key, const char *const *values, size_t count,
                             const char *origin);

/* Checks every case, simulates them, and writes the results to `folder`, or with NULL to a new one under
 * runs/. Call it once, outside a runtime. */
ql_status ql_plan_study_run(ql_plan_study *study, bool find_minimum, const char *folder);

/* The rest are for a study that has run, and what they return lasts as long as it does. */
size_t ql_plan_study_case_count(const ql_plan_study *study);
const ql_plan_outcome *ql_plan_study_outcome(const ql_plan_study *study, size_t index);
const char *ql_plan_study_json(const ql_plan_study *study);
const char *ql_plan_study_folder(const ql_plan_study *study);

#define QL_PLAN_PAGE_FILE "plan.html"

/* Cuts the first repeat into `count` equal times, and gives the share of the processors that was active in
 * each. Both models of a case have the same scale, whose seconds are returned; after the end a share is NaN.
 */
double ql_plan_study_use(const ql_plan_study *study, size_t index, ql_plan_model model, double *shares,
                         size_t count);

#endif
