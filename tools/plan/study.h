/* A study's cases, and the files that are written about them. */
#ifndef TOOLS_PLAN_STUDY_H
#define TOOLS_PLAN_STUDY_H

#include "plan/net.h"
#include <quadlink/internal/folder.h>

enum { QL_CASE_LIMIT = 64, QL_VARIED_KEY_LIMIT = 6 };

#define QL_PLAN_FILE "plan.yaml"

typedef struct {
    char *key;
    size_t count;
    char *texts[QL_CASE_LIMIT]; /* as typed */
    ql_yaml *values[QL_CASE_LIMIT];
} ql_varied_key;

typedef struct {
    size_t choices[QL_VARIED_KEY_LIMIT]; /* the index of its value of each varied key */
    ql_yaml *document;
    ql_plan plan;
    ql_plan_outcome outcome;
    ql_schedule schedules[QL_PLAN_MODELS]; /* of the first repeat */
} ql_plan_case;

struct ql_plan_study {
    char *path;
    bool is_of_run;
    ql_yaml *document;
    ql_varied_key varied[QL_VARIED_KEY_LIMIT];
    size_t varied_count;
    ql_plan_case *cases; /* NULL until it runs */
    size_t case_count;
    ql_folder folder;
    char *json;
};

/* "generational" and "steady_state": the names in JSON, and of the logs' folders. */
extern const char *const ql_plan_model_keys[QL_PLAN_MODELS];

/* The longer of the case's two schedules. */
double ql_plan_case_span_s(const ql_plan_case *studied);

ql_status ql_plan_study_write_logs(const ql_plan_study *study);
ql_status ql_plan_study_write_page(const ql_plan_study *study);
/* The caller frees *json. */
ql_status ql_plan_study_make_json(const ql_plan_study *study, char **json);

#endif
