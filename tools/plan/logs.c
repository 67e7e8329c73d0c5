/* Each case's plan.yaml, and a CSV log of the first repeat for each model and processor. */
#include "plan/study.h"

#include <quadlink/internal/csv.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

/* The firings of processor p are order[starts[p]] to order[starts[p + 1] - 1], earliest first. */
typedef struct {
    uint32_t *starts, *order;
} by_processor;

/* A counting sort, which keeps the order of starting. */
static void sort_firings(const ql_plan *plan, const ql_schedule *schedule, by_processor sorted) {
    for (size_t i = 0; i < schedule->processor_count; i++)
        sorted.starts[schedule->processors[i]]++;
    for (int64_t processor = 0; processor < plan->processors; processor++)
        sorted.starts[processor + 1] += sorted.starts[processor];
    for (size_t i = schedule->firing_count; i-- > 0;) {
        const ql_firing *firing = &schedule->firings[i];
        for (int64_t k = 0; k < plan->steps[firing->step].parallel; k++)
            sorted.order[--sorted.starts[schedule->processors[firing->first_processor + k]]] = (uint32_t)i;
    }
}

static void put_row(ql_writer *out, const ql_plan *plan, const ql_firing *firing) {
    ql_csv_put_number(out, ql_plan_seconds(firing->start), 15);
    ql_put_u8(out, ',');
    ql_csv_put_number(out, ql_plan_seconds(firing->stop), 15);
    ql_put_format(out, ",%" PRIu32 ",%" PRIu32 ",", firing->individual, firing->mutation);
    ql_csv_put_text(out, plan->steps[firing->step].name);
    ql_put_u8(out, '\n');
}

static ql_status write_file(const char *folder, const char *name, const ql_writer *text) {
    QL_TRY(ql_writer_status(text));
    return ql_folder_write_quickly(folder, name, text->data, text->size);
}

static ql_status write_sorted(const char *folder, const ql_plan *plan, const ql_schedule *schedule,
                              by_processor sorted, ql_writer *text) {
    int digits = snprintf(NULL, 0, "%" PRId64, plan->processors - 1);
    for (int processor = 0; processor < plan->processors; processor++) {
        char name[NAME_MAX];
        snprintf(name, sizeof name, "processor-%0*d.csv", digits, processor);
        text->size = 0;
        ql_put_format(text, "start,stop,individual,mutation,step\n");
        for (uint32_t i = sorted.starts[processor]; i < sorted.starts[processor + 1]; i++)
            put_row(text, plan, &schedule->firings[sorted.order[i]]);
        QL_TRY(write_file(folder, name, text));
    }
    return QL_OK;
}

static ql_status make_folder(const char *path) {
    return mkdir(path, 0777) == 0 ? QL_OK : ql_fail(QL_SYSTEM, "cannot make the folder %s: %m", path);
}

static ql_status write_schedule(const char *folder, const ql_plan *plan, const ql_schedule *schedule) {
    QL_TRY(make_folder(folder));
    by_processor sorted = {calloc((size_t)plan->processors + 1, sizeof *sorted.starts),
                           calloc(schedule->processor_count, sizeof *sorted.order)};
    ql_status status = sorted.starts && sorted.order ? QL_OK : ql_out_of_memory();
    ql_writer text = {0};
    if (status == QL_OK) {
        sort_firings(plan, schedule, sorted);
        status = write_sorted(folder, plan, schedule, sorted, &text);
    }
    ql_writer_free(&text);
    free(sorted.starts);
    free(sorted.order);
    return status;
}

static ql_status write_case(const char *folder, const ql_plan_case *studied) {
    char path[PATH_MAX];
    for (int model = 0; model < QL_PLAN_MODELS; model++) {
        QL_TRY(ql_folder_path(path, folder, ql_plan_model_keys[model]));
        QL_TRY(write_schedule(path, &studied->plan, &studied->schedules[model]));
    }
    ql_writer text = {0};
    ql_status status = ql_yaml_emit(studied->document, &text);
    if (status == QL_OK)
        status = write_file(folder, QL_PLAN_FILE, &text);
    ql_writer_free(&text);
    return status;
}

ql_status ql_plan_study_write_logs(const ql_plan_study *study) {
    if (study->varied_count == 0)
        return write_case(study->folder.path, study->cases);
    for (size_t i = 0; i < study->case_count; i++) {
        char name[32], folder[PATH_MAX];
        snprintf(name, sizeof name, "case-%zu", i + 1);
        QL_TRY(ql_folder_path(folder, study->folder.path, name));
        QL_TRY(make_folder(folder));
        QL_TRY(write_case(folder, &study->cases[i]));
    }
    return QL_OK;
}
