#include "run/sections.h"
#include "run/stored_result.h"

#include <quadlink/internal/report.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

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

static void begin_page(ql_report *report, double pause_s) {
    char title[sizeof report->name + 32];
    snprintf(title, sizeof title, "%s: %s", report->simulated ? "Simulated run" : "Run", report->name);
    ql_page_begin_live(&report->page, title, pause_s);
}

static ql_status compose(ql_report *report, const ql_report_sources *sources) {
    QL_TRY(report->live ? QL_OK : read_result(report));
    QL_TRY(ql_report_load(report, sources->front));
    begin_page(report, sources->pause_s);
    ql_report_outcome(report);
    ql_report_answer(report);
    QL_TRY(ql_report_front(report));
    QL_TRY(ql_report_convergence(report));
    ql_report_importance(report);
    QL_TRY(ql_report_trials(report));
    if (report->live)
        ql_report_activity(report);
    ql_report_timeline(report);
    QL_TRY(ql_report_failures(report));
    if (!report->live) {
        QL_TRY(ql_report_nodes(report));
        QL_TRY(ql_report_topology(report));
        QL_TRY(ql_report_hosts(report));
    }
    ql_page_heading(&report->page, "The job");
    ql_page_listing(&report->page, QL_JOB_FILE, ql_writer_text(&report->job_text));
    return ql_page_end(&report->page);
}

static ql_status store(const ql_report *report, const ql_folder *folder) {
    char path[PATH_MAX];
    if (!report->live)
        return ql_folder_write(folder, QL_REPORT_FILE, ql_writer_text(&report->page.html));
    QL_TRY(ql_folder_path(path, folder->path, QL_REPORT_FILE));
    ql_claim_replace_quickly(folder->claim, path, report->page.html.data, report->page.html.size);
    return QL_OK;
}

ql_status ql_report_write(const ql_report_sources *sources) {
    ql_report report = {.folder = sources->folder->path,
                        .result = sources->result,
                        .live = sources->pause_s > 0,
                        .record = sources->record};
    ql_status status = compose(&report, sources);
    if (status == QL_OK)
        status = store(&report, sources->folder);
    ql_report_clear(&report);
    return status;
}

ql_status ql_report_write_again(const char *folder) {
    QL_TRY(ql_refuse_unless_run(folder));
    if (!ql_folder_has(folder, QL_RESULT_FILE))
        return ql_fail(QL_INVALID,
                       "%s has no " QL_RESULT_FILE
                       ", so its run is still going or was killed; a run keeps its " QL_REPORT_FILE
                       " up to date itself, and `quadlink resume` ends one that was killed",
                       folder);
    json_t *result;
    ql_status status = ql_stored_result_read(folder, &result);
    if (status == QL_OK)
        status =
            ql_report_write(&(ql_report_sources){&(ql_folder){.path = (char *)folder}, .result = result});
    json_decref(result);
    return status;
}
