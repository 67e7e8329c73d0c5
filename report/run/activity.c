/* What only a live page has: how far the run has come, and what it is doing. */
#include "run/sections.h"

#include <time.h>

enum { ROW_LIMIT = 32 };

void ql_report_live_banner(ql_report *report) {
    char now[32] = "";
    struct tm parts;
    if (gmtime_r(&(time_t){time(NULL)}, &parts))
        strftime(now, sizeof now, "%F at %T UTC", &parts);
    bool is_stopping = strcmp(ql_json_member_text(report->result, "status"), "stopping") == 0;
    ql_page_banner(&report->page, QL_BANNER_NOTICE,
                   "The run is %s. This is how it stood on %s, and an open page follows it.",
                   is_stopping ? "stopping" : "still going", now);
    if (*ql_json_member_text(report->result, "training"))
        ql_page_paragraph(&report->page, "These figures are of %s.",
                          ql_json_member_text(report->result, "training"));
    if (*ql_json_member_text(report->result, "waiting"))
        ql_page_paragraph(&report->page, "It is held up: %s.",
                          ql_json_member_text(report->result, "waiting"));
}

static const char *host_name(const json_t *hosts, const json_t *trial) {
    return ql_json_member_text(
        json_array_get(hosts, (size_t)json_integer_value(json_object_get(trial, "host"))), "name");
}

void ql_report_activity(ql_report *report) {
    ql_page *page = &report->page;
    const json_t *hosts = json_object_get(report->result, "hosts"),
                 *running = json_object_get(report->result, "running");
    size_t count = json_array_size(running), troubled = 0;
    for (size_t i = 0; i < json_array_size(hosts) && troubled < ROW_LIMIT; i++) {
        const json_t *host = json_array_get(hosts, i);
        if (strcmp(ql_json_member_text(host, "state"), "sick") == 0 && ++troubled)
            ql_page_banner(page, QL_BANNER_FAILURE, "The program does not work on %s: %s",
                           ql_json_member_text(host, "name"), ql_json_member_text(host, "fault"));
    }
    if (count == 0)
        return;
    bool has_steps = report->problem && report->problem->steps;
    ql_page_heading(page, "Running now");
    ql_page_table(page, has_steps ? "rrll" : "rrl", (const char *[]){"Trial", "For", "On", "Step"});
    for (size_t i = 0; i < count && i < ROW_LIMIT; i++) {
        const json_t *trial = json_array_get(running, i);
        if (json_object_get(trial, "control"))
            ql_page_cell(page, "a check");
        else
            ql_page_cell(page, "%.0f", ql_json_member_number(trial, "id"));
        ql_page_cell(page, "%s", ql_figure_duration(ql_json_member_number(trial, "seconds")).text);
        ql_page_cell(page, "%s", host_name(hosts, trial));
        if (has_steps)
            ql_page_cell(page, "%s", ql_json_member_text(trial, "step"));
    }
    if (count > ROW_LIMIT)
        ql_page_note(page, "These are the %d longest of %s.", ROW_LIMIT, ql_figure_count((double)count).text);
}
