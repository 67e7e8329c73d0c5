#include "run/sections.h"
#include "run/stored_result.h"

#include <quadlink/internal/files.h>
#include <quadlink/internal/report.h>

#include <math.h>
#include <stdlib.h>

enum { JOB_FILE_LIMIT = 1 << 26 };

static ql_status read_node(const ql_report *report, json_t *listed, ql_reported_node *node) {
    json_t *parent = NULL;
    json_error_t error;
    double sent, received;
    node->lost_s = node->left_s = NAN;
    if (json_unpack_ex(listed, &error, 0, "{s?i s?i si sF sF sF sF sF sF s?o s?F s?F}", "id", &node->id,
                       "merged_hosts", &node->merged_hosts, "host", &node->host, "evaluations",
                       &node->evaluations, "compute_s", &node->seconds[0], "communicate_s", &node->seconds[1],
                       "idle_s", &node->seconds[2], "bytes_sent", &sent, "bytes_received", &received,
                       "parent", &parent, "lost_s", &node->lost_s, "left_s", &node->left_s) != 0)
        return ql_stored_result_refuse(report->folder, error.text);
    json_int_t above = json_is_integer(parent) ? json_integer_value(parent) : -1;
    if (node->host < 0 || above < -1 || above > INT_MAX)
        return ql_stored_result_refuse(report->folder, "a node's host or parent does not exist");
    if (report->simulated)
        node->host = 0; /* each node is a host of its own there, which says nothing */
    node->parent = (int)above;
    node->bytes = sent + received;
    return QL_OK;
}

static int compare_with_node(const void *id, const void *node) {
    int wanted = *(const int *)id, found = ((const ql_reported_node *)node)->id;
    return (wanted > found) - (wanted < found);
}

/* The ids ascend, but have gaps where hosts were merged. */
static ql_status find_parents(ql_report *report) {
    for (ql_reported_node *node = report->nodes; node < report->nodes + report->node_count; node++) {
        if (node->parent < 0)
            continue;
        const ql_reported_node *parent =
            bsearch(&node->parent, report->nodes, report->node_count, sizeof *node, compare_with_node);
        if (!parent)
            return ql_stored_result_refuse(report->folder, "a node's host or parent does not exist");
        node->parent = (int)(parent - report->nodes);
    }
    return QL_OK;
}

static ql_status read_result(ql_report *report) {
    json_error_t error;
    json_t *nodes;
    const char *status;
    double unused;
    if (json_unpack_ex(report->result, &error, 0, "{sF ss sF sF sF sF so}", "format", &unused, "status",
                       &status, "generations", &unused, "evaluations", &unused, "failures", &unused,
                       "seconds", &unused, "nodes", &nodes) != 0)
        return ql_stored_result_refuse(report->folder, error.text);
    if (!json_is_array(nodes))
        return ql_stored_result_refuse(report->folder, "its nodes are not a list");
    report->failed = strcmp(status, "failed") == 0;
    report->simulated = json_is_true(json_object_get(report->result, "simulated"));
    report->node_count = json_array_size(nodes);
    if (!(report->nodes = calloc(report->node_count + 1, sizeof *report->nodes)))
        return ql_out_of_memory();
    for (size_t i = 0; i < report->node_count; i++) {
        report->nodes[i].id = (int)i;
        QL_TRY(read_node(report, json_array_get(nodes, i), &report->nodes[i]));
        report->spread |= report->nodes[i].host != 0;
    }
    return find_parents(report);
}

static ql_status read_job(ql_report *report, ql_writer *text) {
    char path[PATH_MAX];
    QL_TRY(ql_folder_path(path, report->folder, QL_JOB_FILE));
    ql_status status = ql_file_read(path, JOB_FILE_LIMIT, text);
    if (status == QL_OK)
        status = ql_yaml_parse(path, ql_writer_text(text), text->size, &report->job);
    if (status == QL_OK && !ql_yaml_get(report->job, "search"))
        status = ql_fail(QL_INVALID, "%s is not the job as a run records it", path);
    if (status == QL_INVALID)
        ql_error_format("%s; without this file, `quadlink resume` writes it again", ql_error_text());
    return status;
}

static ql_status compose(ql_report *report, ql_writer *job_text) {
    QL_TRY(read_result(report));
    QL_TRY(read_job(report, job_text));
    char path[PATH_MAX];
    ql_report_outcome(report, realpath(report->folder, path) ? strrchr(path, '/') + 1 : report->folder);
    ql_report_answer(report);
    QL_TRY(ql_report_front(report));
    QL_TRY(ql_report_convergence(report));
    QL_TRY(ql_report_nodes(report));
    QL_TRY(ql_report_evaluations(report));
    QL_TRY(ql_report_topology(report));
    QL_TRY(ql_report_hosts(report));
    ql_page_heading(&report->page, "The job");
    ql_page_listing(&report->page, QL_JOB_FILE, ql_writer_text(job_text));
    return ql_page_end(&report->page);
}

ql_status ql_report_write(const ql_folder *folder, json_t *result) {
    ql_report report = {.folder = folder->path, .result = result};
    ql_writer job_text = {0};
    ql_status status = compose(&report, &job_text);
    if (status == QL_OK)
        status = ql_folder_write(folder, QL_REPORT_FILE, ql_writer_text(&report.page.html));
    ql_page_discard(&report.page);
    ql_writer_free(&job_text);
    ql_yaml_free(report.job);
    free(report.nodes);
    return status;
}

ql_status ql_report_write_again(const char *folder) {
    QL_TRY(ql_refuse_unless_run(folder));
    if (!ql_folder_has(folder, QL_RESULT_FILE))
        return ql_fail(
            QL_INVALID,
            "%s has no " QL_RESULT_FILE
            ", so its run is still going or was killed; wait for it, or end it with `quadlink resume`",
            folder);
    json_t *result;
    ql_status status = ql_stored_result_read(folder, &result);
    if (status == QL_OK)
        status = ql_report_write(&(ql_folder){.path = (char *)folder}, result);
    json_decref(result);
    return status;
}
