#include "plan/study.h"

#include "plan/forecast.h"
#include "plan/from_run.h"
#include "plan/summary.h"
#include <quadlink/internal/seed.h>

#include <quadlink/internal/memory.h>

#include <stdlib.h>
#include <sys/stat.h>

/* ---- Setting up ---- */

static ql_status load_document(ql_plan_study *study) {
    struct stat about;
    study->is_of_run = stat(study->path, &about) == 0 && S_ISDIR(about.st_mode);
    if (!study->is_of_run)
        return ql_yaml_load(study->path, &study->document);
    for (size_t length = strlen(study->path); length > 1 && study->path[length - 1] == '/';)
        study->path[--length] = 0;
    return ql_plan_from_run(study->path, &study->document);
}

ql_status ql_plan_study_load(const char *path, ql_plan_study **study) {
    ql_plan_study *made = calloc(1, sizeof *made);
    ql_status status = made && (made->path = strdup(path)) ? load_document(made) : ql_out_of_memory();
    if (status == QL_OK) {
        made->case_count = 1;
        status = ql_yaml_map(made->document, "a plan");
    }
    *study = status == QL_OK ? made : NULL;
    if (status != QL_OK)
        ql_plan_study_free(made);
    return status;
}

static void clear_case(ql_plan_case *studied) {
    ql_yaml_free(studied->document);
    free(studied->outcome.label);
    free(studied->outcome.description);
    free(studied->outcome.caveat);
    free(studied->outcome.summary);
    for (int model = 0; model < QL_PLAN_MODELS; model++)
        ql_schedule_clear(&studied->schedules[model]);
}

void ql_plan_study_free(ql_plan_study *study) {
    if (!study)
        return;
    for (size_t i = 0; study->cases && i < study->case_count; i++)
        clear_case(&study->cases[i]);
    for (ql_varied_key *varied = study->varied; varied < study->varied + study->varied_count; varied++) {
        for (size_t i = 0; i < varied->count; i++) {
            free(varied->texts[i]);
            ql_yaml_free(varied->values[i]);
        }
        free(varied->key);
    }
    ql_folder_close(&study->folder);
    ql_yaml_free(study->document);
    free(study->cases);
    free(study->json);
    free(study->path);
    free(study);
}

ql_status ql_plan_study_set(ql_plan_study *study, const char *key, const char *value, const char *origin) {
    ql_yaml *parsed = NULL;
    QL_TRY(ql_yaml_parse(origin, value, strlen(value), &parsed));
    return ql_plan_put(study->document, key, parsed);
}

ql_status ql_plan_study_vary(ql_plan_study *study, const char *key, const char *const *values, size_t count,
                             const char *origin) {
    for (size_t i = 0; i < study->varied_count; i++)
        if (strcmp(study->varied[i].key, key) == 0)
            return ql_fail(QL_INVALID, "%s: the key is varied twice; give all its values at once", origin);
    if (study->varied_count == QL_VARIED_KEY_LIMIT || count == 0 || count > QL_CASE_LIMIT / study->case_count)
        return ql_fail(QL_INVALID, "%s: vary at most %d keys, in 1 to %d combinations", origin,
                       QL_VARIED_KEY_LIMIT, QL_CASE_LIMIT);
    ql_varied_key *varied = &study->varied[study->varied_count++];
    varied->count = count;
    study->case_count *= count;
    if (!(varied->key = strdup(key)))
        return ql_out_of_memory();
    for (size_t i = 0; i < count; i++) {
        if (!(varied->texts[i] = strdup(values[i])))
            return ql_out_of_memory();
        QL_TRY(ql_yaml_parse(origin, values[i], strlen(values[i]), &varied->values[i]));
    }
    return QL_OK;
}

/* ---- Running ---- */

static ql_status put_in_words(const ql_plan_study *study, ql_plan_case *studied) {
    ql_writer label = {0}, description = {0}, caveat = {0};
    for (size_t i = 0; i < study->varied_count; i++)
        ql_put_format(&label, "%s%s=%s", i ? ", " : "", study->varied[i].key,
                      study->varied[i].texts[studied->choices[i]]);
    ql_plan_describe(&studied->plan, &description);
    ql_plan_caveat(&studied->plan, &caveat);
    bool failed = ql_writer_take_text(&label, &studied->outcome.label) != QL_OK;
    failed |= ql_writer_take_text(&description, &studied->outcome.description) != QL_OK;
    if (caveat.size > 0 || caveat.failed)
        failed |= ql_writer_take_text(&caveat, &studied->outcome.caveat) != QL_OK;
    return failed ? QL_NO_MEMORY : QL_OK;
}

/* The last key changes fastest. */
static ql_status read_case(const ql_plan_study *study, size_t index, ql_plan_case *studied) {
    if (!(studied->document = ql_yaml_copy(study->document)))
        return ql_out_of_memory();
    for (size_t i = 0, stride = study->case_count; i < study->varied_count; i++) {
        const ql_varied_key *varied = &study->varied[i];
        stride /= varied->count;
        studied->choices[i] = index / stride % varied->count;
        QL_TRY(
            ql_plan_put(studied->document, varied->key, ql_yaml_copy(varied->values[studied->choices[i]])));
    }
    QL_TRY(ql_plan_read(studied->document, &studied->plan));
    return put_in_words(study, studied);
}

static ql_status read_cases(ql_plan_study *study) {
    /* One seed serves every case, so that they differ only in what is varied. */
    QL_TRY(ql_seed_default(study->document));
    if (!(study->cases = calloc(study->case_count, sizeof *study->cases)))
        return ql_out_of_memory();
    size_t schedule_bytes = 0;
    for (size_t i = 0; i < study->case_count; i++) {
        QL_TRY(read_case(study, i, &study->cases[i]));
        const ql_plan *plan = &study->cases[i].plan;
        schedule_bytes +=
            QL_PLAN_MODELS * (size_t)plan->offspring *
            (plan->step_count * sizeof(ql_firing) + (size_t)plan->total_width * sizeof(uint32_t));
    }
    return ql_memory_check((double)schedule_bytes, "the logs of these plans");
}

/* ql_folder_open has already refused a folder that holds a run. This protects an earlier plan's files, and
 * the user's own plan, which may be called plan.yaml too. */
static ql_status refuse_overwriting(const ql_plan_study *study) {
    const char *const names[] = {QL_PLAN_FILE,          QL_PLAN_PAGE_FILE,     "case-1",
                                 ql_plan_model_keys[0], ql_plan_model_keys[1], NULL};
    return ql_folder_refuse_names(study->folder.path, names);
}

static ql_status simulate_cases(ql_plan_study *study, bool find_minimum) {
    for (ql_plan_case *studied = study->cases; studied < study->cases + study->case_count; studied++) {
        ql_forecast *forecasts = studied->outcome.forecasts;
        for (ql_plan_model model = 0; model < QL_PLAN_MODELS; model++) {
            QL_TRY(ql_forecast_make(&studied->plan, model, &forecasts[model], &studied->schedules[model]));
            if (find_minimum)
                QL_TRY(ql_forecast_minimum(&studied->plan, model, &forecasts[model]));
        }
        studied->outcome.speedup =
            forecasts[QL_PLAN_GENERATIONAL].mean_s / forecasts[QL_PLAN_STEADY_STATE].mean_s;
        if (studied->plan.selection >= 0)
            QL_TRY(ql_plan_summarise(&studied->plan, &studied->outcome));
    }
    return QL_OK;
}

ql_status ql_plan_study_run(ql_plan_study *study, bool find_minimum, const char *folder) {
    QL_TRY(read_cases(study));
    QL_TRY(ql_folder_open(folder, study->is_of_run ? "plan" : study->path, false, NULL, &study->folder));
    ql_status status = refuse_overwriting(study);
    if (status == QL_OK)
        status = simulate_cases(study, find_minimum);
    if (status != QL_OK) {
        ql_folder_discard(&study->folder);
        return status;
    }
    QL_TRY(ql_plan_study_make_json(study, &study->json));
    QL_TRY(ql_plan_study_write_logs(study));
    QL_TRY(ql_plan_study_write_page(study));
    return ql_folder_write(&study->folder, QL_RESULT_FILE, study->json);
}
