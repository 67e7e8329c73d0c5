/* A program's evaluations: when each ran, and why some failed. */
#include "run/sections.h"

#include <quadlink/internal/causes.h>

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    ql_report *report;
    ql_lanes *lanes;
    double start_s, end_s, latest_s;
    uint64_t drawn;
    ql_causes causes;
} survey;

static void begin_lanes(survey *self) {
    static const ql_legend_entry kinds[] = {
        {"scored", QL_BLUE}, {"failed", QL_RED}, {"timed out", QL_ORANGE}, {"pruned", QL_GREY}};
    bool pruned = ql_json_member_number(self->report->result, "pruned") > 0;
    ql_lanes_free(self->lanes);
    self->lanes = ql_lanes_new(self->report->node_count, self->start_s, self->end_s, kinds, pruned ? 4 : 3);
    self->drawn = 0;
}

static ql_status take_event(void *context, const ql_event *event) {
    survey *self = context;
    if (!ql_event_is_ending(event))
        return QL_OK;
    QL_TRY(ql_causes_add_event(&self->causes, event));
    /* In format 1 the clock went back to the checkpoint's when a killed run was resumed. */
    if (event->seconds < self->latest_s)
        begin_lanes(self);
    self->latest_s = event->seconds;
    if (event->seconds > self->start_s) {
        size_t kind = !event->trial.failed ? 0 : strcmp(event->trace.status, QL_TRACE_TIMEOUT) != 0 ? 1 : 2;
        /* A run that was killed may have pruned more than its result counts. */
        if (event->kind == QL_EVENT_PRUNED)
            kind = ql_json_member_number(self->report->result, "pruned") > 0 ? 3 : 0;
        ql_lanes_add(self->lanes, (size_t)event->node, event->seconds - event->trace.seconds, event->seconds,
                     kind);
        self->drawn++;
    }
    return QL_OK;
}

static ql_status show_timeline(survey *self) {
    ql_report *report = self->report;
    self->start_s =
        fmax(ql_json_member_number(json_object_get(report->result, "before_resume"), "seconds"), 0);
    self->end_s = ql_json_member_number(report->result, "seconds");
    begin_lanes(self);
    bool whole;
    QL_TRY(ql_journal_walk(report->folder, take_event, self, &whole));
    if (!whole && !report->failed)
        return ql_fail(QL_INVALID, "%s/" QL_JOURNAL_FILE " is missing or damaged; restore it from a copy",
                       report->folder);
    if (self->drawn == 0 || report->node_count == 0)
        return QL_OK;
    ql_page_lanes(&report->page, "Each node's evaluations", self->lanes);
    const ql_yaml *retries = ql_yaml_get(ql_yaml_get(report->job, "fitness"), "retries");
    if (retries && retries->text && strcmp(retries->text, "0") != 0)
        ql_page_note(&report->page,
                     "A bar spans all the tries of an evaluation, and has the colour of the last. "
                     "A long one may hide a crash or a timeout.");
    return QL_OK;
}

static void show_failures(survey *self, ql_writer *log) {
    enum { LOGS_SHOWN = 3 };
    ql_page *page = &self->report->page;
    const json_t *result = self->report->result;
    double failures = ql_json_member_number(result, "failures");
    if (failures == 0 && self->causes.count == 0)
        return;
    ql_page_heading(page, "Failures");
    if (failures > 0)
        ql_page_paragraph(page, "%s of %s evaluations failed.", ql_figure_count(failures).text,
                          ql_figure_count(ql_json_member_number(result, "evaluations")).text);
    if (self->causes.count == 0) {
        const char *first = ql_json_member_text(json_object_get(result, "first_failure"), "cause");
        ql_page_paragraph(page, "%s%s",
                          *first ? "The first: "
                                 : "The fitness returned an error, or a value that is not a finite number.",
                          first);
        return;
    }
    ql_causes_sort(&self->causes);
    ql_page_table(page, "rrl", (const char *[]){"Count", "First id", "Cause"});
    for (const ql_cause *each = self->causes.items; each < self->causes.items + self->causes.count; each++) {
        ql_page_cell(page, "%s", ql_figure_count((double)each->count).text);
        ql_page_cell(page, "%" PRIu64, each->first_id);
        ql_page_cell(page, "%s", each->text);
    }
    for (size_t i = 0; i < self->causes.count && i < LOGS_SHOWN; i++) {
        char summary[48];
        snprintf(summary, sizeof summary, "The log of %" PRIu64, self->causes.items[i].first_id);
        if (ql_failure_log_read(self->report->folder, self->causes.items[i].first_id, log))
            ql_page_listing(page, summary, (const char *)log->data);
    }
}

/* A job that was stored without the key is expensive if it has a command or a worker. */
static bool is_expensive(const ql_yaml *fitness) {
    const ql_yaml *key = ql_yaml_get(fitness, "expensive");
    bool expensive = ql_yaml_get(fitness, "command") || ql_yaml_get(fitness, "worker");
    return key ? ql_yaml_flag(key, "expensive", &expensive) == QL_OK && expensive : expensive;
}

ql_status ql_report_evaluations(ql_report *report) {
    survey *self = calloc(1, sizeof *self);
    if (!self)
        return ql_out_of_memory();
    self->report = report;
    const ql_yaml *fitness = ql_yaml_get(report->job, "fitness");
    ql_writer log = {0};
    ql_status status = QL_OK;
    if (is_expensive(fitness))
        status = show_timeline(self);
    else
        ql_causes_add_logs(&self->causes, report->folder);
    if (status == QL_OK)
        show_failures(self, &log);
    ql_writer_free(&log);
    ql_lanes_free(self->lanes);
    free(self);
    return status;
}
