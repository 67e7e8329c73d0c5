/* Where the time went, by node and by host. */
#include "run/sections.h"

#include <quadlink/internal/reasons.h>

#include <math.h>
#include <stdlib.h>

enum { PARTS = 3, HOST_LIMIT = 64 };

static ql_status put_idle(ql_report *report) {
    ql_writer text = {0};
    ql_explain_idle(report->result, &text);
    ql_status status = ql_writer_status(&text);
    if (status == QL_OK && text.size > 0)
        for (const char *line = ql_writer_text(&text); *line; line = strchr(line, '\n') + 1)
            ql_page_paragraph(&report->page, "%.*s", (int)strcspn(line, "\n"), line);
    ql_writer_free(&text);
    return status;
}

ql_status ql_report_nodes(ql_report *report) {
    static const ql_legend_entry parts[PARTS] = {
        {"computing", QL_BLUE}, {"communication", QL_ORANGE}, {"idle", QL_GREY}};
    ql_page *page = &report->page;
    if (report->node_count == 0)
        return QL_OK;
    double *seconds = calloc(report->node_count, PARTS * sizeof *seconds), sums[PARTS] = {0};
    if (!seconds)
        return ql_out_of_memory();
    for (size_t i = 0; i < report->node_count * PARTS; i++) {
        seconds[i] = report->nodes[i / PARTS].seconds[i % PARTS];
        sums[i % PARTS] += seconds[i];
    }
    ql_page_heading(page, "Where the time went");
    ql_page_fact(page, "Nodes", "%s", ql_figure_count((double)report->node_count).text);
    ql_page_fact(page, "Computing", "%s", ql_figure_duration(sums[0]).text);
    ql_page_fact(page, "Communication", "%s", ql_figure_duration(sums[1]).text);
    ql_page_fact(page, "Idle", "%s", ql_figure_duration(sums[2]).text);
    double ratio = ql_json_member_number(report->result, "ratio");
    if (!isnan(ratio))
        ql_page_fact(page, "Ratio", "%s",
                     ratio < 1000 ? ql_number_format(ratio, 3).text : ql_figure_count(ratio).text);
    ql_page_bars(page, &(ql_bars){"Each node's time",
                                  {"time", .duration = true},
                                  parts,
                                  PARTS,
                                  report->node_count,
                                  .values = seconds});
    free(seconds);
    QL_TRY(put_idle(report));
    ql_page_note(page, "The totals are over all nodes, and the ratio is of computing to communication. A "
                       "high ratio means that messages cost little, and not that more nodes would help. Node "
                       "0 also selects and breeds, which counts as computing.");
    const double *master = report->nodes[0].seconds;
    if (report->node_count > QL_ROW_LIMIT)
        ql_page_paragraph(page, "Node 0 itself computed for %s, communicated for %s and was idle for %s.",
                          ql_figure_duration(master[0]).text, ql_figure_duration(master[1]).text,
                          ql_figure_duration(master[2]).text);
    const json_t *earlier = json_object_get(report->result, "before_resume");
    if (earlier)
        ql_page_note(page, "The run was resumed after %s. Earlier work is in no node's or host's figures.",
                     ql_figure_duration(ql_json_member_number(earlier, "seconds")).text);
    return QL_OK;
}

static bool is_gone(const ql_reported_node *node) {
    return !isnan(node->lost_s) || !isnan(node->left_s);
}

/* Merged and lost hosts come first, so that a list which is cut short still has them. */
static int compare_hosts(const void *left, const void *right) {
    const ql_reported_node *one = left, *other = right;
    if (!one->merged_hosts != !other->merged_hosts)
        return one->merged_hosts ? -1 : 1;
    int by_fate = (isnan(one->lost_s) != 0) - (isnan(other->lost_s) != 0);
    return by_fate ? by_fate : one->host - other->host;
}

static void put_host(ql_page *page, const ql_reported_node *nodes, size_t count) {
    double evaluations = 0, computing = 0, whole = 0;
    for (const ql_reported_node *node = nodes; node < nodes + count; node++) {
        evaluations += node->evaluations;
        computing += node->seconds[0];
        whole += node->seconds[0] + node->seconds[1] + node->seconds[2];
    }
    if (nodes->merged_hosts)
        ql_page_cell(page, "%d others", nodes->merged_hosts);
    else
        ql_page_cell(page, "%d", nodes->host);
    if (nodes->merged_hosts)
        ql_page_cell(page, "gone within %s", ql_figure_duration(nodes->left_s).text);
    else if (is_gone(nodes))
        ql_page_cell(page, "%s after %s", isnan(nodes->lost_s) ? "left" : "lost",
                     ql_figure_duration(fmax(nodes->lost_s, nodes->left_s)).text);
    else
        ql_page_cell(page, "stayed");
    ql_page_cell(page, "%s", nodes->merged_hosts ? "" : ql_figure_count((double)count).text);
    ql_page_cell(page, "%s", ql_figure_count(evaluations).text);
    ql_page_cell(page, "%.0f%%", whole > 0 ? 100 * computing / whole : 0);
}

ql_status ql_report_hosts(ql_report *report) {
    size_t count = report->node_count, hosts = 0;
    double lost = ql_json_member_number(report->result, "hosts_lost");
    ql_reported_node *nodes = calloc(count + 1, sizeof *nodes);
    if (!nodes)
        return ql_out_of_memory();
    memcpy(nodes, report->nodes, count * sizeof *nodes);
    qsort(nodes, count, sizeof *nodes, compare_hosts);
    if (count > 0 && (report->spread || lost > 0)) {
        ql_page_heading(&report->page, "Hosts");
        if (lost > 0)
            ql_page_banner(&report->page, QL_BANNER_NOTICE,
                           "%s lost. Unfinished work was given to the others.",
                           lost == 1 ? "A host was" : "Hosts were");
        ql_page_table(&report->page, "rlrrr",
                      (const char *[]){"Host", "Fate", "Nodes", "Evaluations", "Computing"});
        for (size_t first = 0, end = 0; first < count; first = end) {
            while (end < count && nodes[end].host == nodes[first].host)
                end++;
            if (hosts++ < HOST_LIMIT)
                put_host(&report->page, nodes + first, end - first);
        }
    }
    if (hosts > HOST_LIMIT)
        ql_page_note(&report->page, "These are %d of the %zu hosts; " QL_RESULT_FILE " has every node.",
                     HOST_LIMIT, hosts);
    free(nodes);
    return QL_OK;
}
