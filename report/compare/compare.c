#include "compare/compared.h"
#include "run/stored_result.h"

#include <quadlink/internal/run_status.h>

#include <unistd.h>

/* The status lacks what only result.json has, such as a network's scores. */
static ql_status load(ql_report *run) {
    QL_TRY(ql_run_status_read(run->folder, NULL, &run->result));
    run->live = !ql_run_status_has_ended(run->result);
    if (!run->live) {
        json_decref(run->result);
        QL_TRY(ql_stored_result_read(run->folder, &run->result));
    }
    return ql_report_load(run, NULL);
}

static bool seek_the_same(const ql_problem *one, const ql_problem *other) {
    if (!one || !other || one->objective_count != other->objective_count)
        return !one && !other;
    for (size_t i = 0; i < one->objective_count; i++)
        if (strcmp(one->objectives[i].name, other->objectives[i].name) != 0 ||
            one->objectives[i].maximize != other->objectives[i].maximize)
            return false;
    return true;
}

static ql_status compare(ql_compared_runs *compared, const char *page_path, ql_comparison *comparison) {
    for (size_t i = 0; i < compared->count; i++) {
        QL_TRY(load(&compared->runs[i]));
        compared->alike &= seek_the_same(compared->runs[0].problem, compared->runs[i].problem);
    }
    ql_compare_outcomes(compared, &comparison->parts[0]);
    ql_compare_jobs(compared, &comparison->parts[1]);
    ql_compare_answers(compared, &comparison->parts[2]);
    for (size_t i = 0; i < QL_COMPARED_PARTS; i++) {
        QL_TRY(ql_writer_status(&comparison->parts[i].cells));
        QL_TRY(ql_writer_status(&comparison->parts[i].sentences));
    }
    return ql_comparison_page_save(compared, comparison, page_path);
}

ql_status ql_compare_runs(const char *const *folders, size_t count, const char *page_path,
                          ql_comparison *comparison) {
    *comparison = (ql_comparison){0};
    if (count > QL_MOST_COMPARED)
        return ql_fail(QL_INVALID, "at most %d runs can be compared, not %zu", QL_MOST_COMPARED, count);
    if (access(page_path, F_OK) == 0 && !ql_is_our_page(page_path))
        return ql_fail(
            QL_INVALID,
            "%s is not a page of Quadlink's, so it is not overwritten; name another file with --out",
            page_path);
    ql_compared_runs compared = {calloc(count, sizeof *compared.runs), count, true};
    if (!compared.runs)
        return ql_out_of_memory();
    for (size_t i = 0; i < count; i++)
        compared.runs[i].folder = folders[i];
    ql_status status = compare(&compared, page_path, comparison);
    for (size_t i = 0; i < count; i++) {
        json_decref(compared.runs[i].result);
        ql_report_clear(&compared.runs[i]);
    }
    free(compared.runs);
    return status;
}

void ql_comparison_clear(ql_comparison *comparison) {
    for (size_t i = 0; i < QL_COMPARED_PARTS; i++) {
        ql_writer_free(&comparison->parts[i].cells);
        ql_writer_free(&comparison->parts[i].sentences);
    }
}
