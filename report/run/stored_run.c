/* Reading what the sections share from a run's folder. */
#include "run/sections.h"

#include <quadlink/internal/evaluation.h>
#include <quadlink/internal/files.h>

#include <stdio.h>

enum { JOB_FILE_LIMIT = 1 << 26 };

static ql_status read_job(ql_report *report) {
    char path[PATH_MAX];
    ql_writer *text = &report->job_text;
    QL_TRY(ql_folder_path(path, report->folder, QL_JOB_FILE));
    ql_status status = ql_file_read(path, JOB_FILE_LIMIT, text);
    if (status == QL_OK)
        status = ql_yaml_parse(path, ql_writer_text(text), text->size, &report->job);
    ql_yaml *parameters = ql_yaml_get(report->job, "parameters"),
            *fitness = ql_yaml_get(report->job, "fitness");
    if (status == QL_OK && (!ql_yaml_get(report->job, "search") || !parameters != !fitness))
        status = ql_fail(QL_INVALID, "%s is not the job as a run records it", path);
    if (status == QL_OK && parameters && !report->record) {
        ql_parameters_upgrade(parameters);
        status = ql_problem_read(parameters, fitness, &report->own_problem);
    }
    if (status == QL_INVALID)
        ql_error_format("%s; without this file, `quadlink resume` writes it again", ql_error_text());
    return status;
}

static ql_status read_members(ql_report *report, const char *text) {
    const json_t *summary = json_object_get(report->result, "front");
    size_t size = (size_t)json_integer_value(json_object_get(summary, "size"));
    if (size == 0 || !report->problem)
        return QL_OK;
    QL_TRY(ql_members_read((ql_stored_table){report->folder, QL_FRONT_FILE, text, report->may_be_cut},
                           report->problem, &report->members));
    if (report->members.rows == size || report->may_be_cut)
        return QL_OK;
    return ql_fail(QL_INVALID,
                   "%s/" QL_FRONT_FILE
                   " has %zu members, and the result has %zu; `quadlink resume` writes both again",
                   report->folder, report->members.rows, size);
}

ql_status ql_report_load(ql_report *report, const char *front) {
    char path[PATH_MAX];
    snprintf(report->name, sizeof report->name, "%.255s",
             realpath(report->folder, path) ? strrchr(path, '/') + 1 : report->folder);
    report->failed = strcmp(ql_json_member_text(report->result, "status"), "failed") == 0;
    report->may_be_cut = report->failed || report->live;
    report->simulated = json_is_string(json_object_get(report->result, "machine"));
    QL_TRY(read_job(report));
    if (!report->record) {
        QL_TRY(
            ql_run_record_read(report->folder, report->own_problem, report->may_be_cut, &report->own_record));
        report->record = report->own_record;
    }
    report->problem = report->record->problem;
    return read_members(report, front);
}

void ql_report_clear(ql_report *report) {
    ql_page_discard(&report->page);
    ql_members_free(&report->members);
    ql_run_record_free(report->own_record);
    ql_problem_free(report->own_problem);
    ql_yaml_free(report->job);
    ql_writer_free(&report->job_text);
    free(report->nodes);
}
