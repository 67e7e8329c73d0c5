/* A program's evaluations: when each ran, and why some failed. */
#include "run/sections.h"

#include <inttypes.h>
#include <stdio.h>

void ql_report_timeline(ql_report *report) {
    static const char *const names[] = {[QL_ENDED_FAILED] = "failed", "timed out", "pruned"};
    const ql_run_record *record = report->record;
    if (!record->lanes)
        return;
    const ql_problem *problem = report->problem;
    ql_legend_entry legend[QL_MOST_STEPS + QL_ENDED_PRUNED] = {{"scored", ql_ending_colour(QL_ENDED_OK)}};
    size_t count = problem->steps ? 0 : 1;
    for (; problem->steps && count < problem->step_count; count++)
        legend[count] = (ql_legend_entry){problem->steps[count].name, ql_step_colour(count)};
    for (ql_ending_kind kind = QL_ENDED_FAILED; kind <= QL_ENDED_PRUNED; kind++)
        if (record->counts[kind] > 0)
            legend[count++] = (ql_legend_entry){names[kind], ql_ending_colour(kind)};
    ql_page_heading(&report->page, "Timeline");
    ql_page_lanes(&report->page, "Each node's evaluations", record->lanes, legend, count);
    if (problem->retries > 0)
        ql_page_note(&report->page,
                     "A bar spans all the tries of an evaluation, and has the colour of the last. "
                     "A long one may hide a crash or a timeout.");
}

static void show_failures(ql_report *report, ql_causes *causes, ql_writer *log) {
    enum { LOGS_SHOWN = 3 };
    ql_page *page = &report->page;
    double failures = ql_json_member_number(report->result, "failures");
    if (failures == 0 && causes->count == 0)
        return;
    ql_page_heading(page, "Failures");
    if (failures > 0)
        ql_page_paragraph(page, "%s of %s evaluations failed.", ql_figure_count(failures).text,
                          ql_figure_count(ql_json_member_number(report->result, "evaluations")).text);
    if (causes->count == 0) {
        const char *first = ql_json_member_text(json_object_get(report->result, "first_failure"), "cause");
        ql_page_paragraph(page, "%s%s",
                          *first ? "The first: "
                                 : "The fitness returned an error, or a value that is not a finite number.",
                          first);
        return;
    }
    ql_causes_sort(causes);
    ql_page_table(page, "rrl", (const char *[]){"Count", "First id", "Cause"});
    for (const ql_cause *each = causes->items; each < causes->items + causes->count; each++) {
        ql_page_cell(page, "%s", ql_figure_count((double)each->count).text);
        ql_page_cell(page, "%" PRIu64, each->first_id);
        ql_page_cell(page, "%s", each->text);
    }
    for (size_t i = 0; i < causes->count && i < LOGS_SHOWN; i++) {
        char summary[48];
        snprintf(summary, sizeof summary, "The log of %" PRIu64, causes->items[i].first_id);
        if (ql_failure_log_read(report->folder, causes->items[i].first_id, log))
            ql_page_listing(page, summary, (const char *)log->data);
    }
}

ql_status ql_report_failures(ql_report *report) {
    ql_causes *causes = malloc(sizeof *causes);
    if (!causes)
        return ql_out_of_memory();
    *causes = report->record->causes;
    if (!report->problem || !report->problem->expensive)
        ql_causes_add_logs(causes, report->folder);
    ql_writer log = {0};
    show_failures(report, causes, &log);
    ql_writer_free(&log);
    free(causes);
    return QL_OK;
}
