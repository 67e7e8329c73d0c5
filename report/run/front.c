/* The Pareto front: its plots, and each objective's range. */
#include "run/sections.h"

#include <stdio.h>

enum { PLOT_LIMIT = 10, OBJECTIVE_LIMIT = 20 };

static ql_chart_axis take_axis(const ql_report *report, size_t objective, double *values, double *scratch,
                               char *label, size_t size) {
    const ql_objective *goal = &report->problem->objectives[objective];
    const ql_members *members = &report->members;
    for (size_t i = 0; i < members->count; i++)
        scratch[i] = values[i] = members->values.items[i * report->problem->objective_count + objective];
    snprintf(label, size, "%.100s (%s is better)", goal->name, goal->maximize ? "more" : "less");
    ql_chart_axis axis = ql_chart_axis_for(label, goal->maximize, scratch, members->count, 1);
    axis.log = false; /* which would hide the front's shape */
    return axis;
}

static ql_status plot_pairs(ql_report *report) {
    size_t count = report->members.count, objectives = report->problem->objective_count, plots = 0;
    double *numbers = calloc(3 * count, sizeof *numbers);
    int64_t *keys = calloc(count, sizeof *keys);
    for (size_t i = 0; keys && i < count; i++)
        keys[i] = ql_member_key(i);
    for (size_t x = 0; numbers && keys && x < objectives; x++)
        for (size_t y = x + 1; y < objectives && plots < PLOT_LIMIT; y++, plots++) {
            char labels[2][128];
            ql_series dots = {NULL, QL_BLUE, QL_POINTS, count, numbers, numbers + count, .keys = keys};
            ql_page_plot(
                &report->page,
                &(ql_plot){.x = take_axis(report, x, numbers, numbers + 2 * count, labels[0], sizeof *labels),
                           .y = take_axis(report, y, numbers + count, numbers + 2 * count, labels[1],
                                          sizeof *labels),
                           .series = &dots,
                           .series_count = 1});
        }
    if (plots < objectives * (objectives - 1) / 2)
        ql_page_note(&report->page, "These are the first %zu pairs of the %zu objectives.", plots,
                     objectives);
    if (count < report->members.rows)
        ql_page_note(&report->page,
                     "The page has an even sample of %zu members, and " QL_FRONT_FILE " has all.", count);
    ql_status status = numbers && keys ? QL_OK : ql_out_of_memory();
    free(numbers);
    free(keys);
    return status;
}

static void put_ranges(ql_report *report, const json_t *summary) {
    ql_page *page = &report->page;
    const ql_problem *problem = report->problem;
    ql_page_table(page, "lrrr", (const char *[]){"Objective", "Best", "Worst", "Reference"});
    for (size_t i = 0; i < problem->objective_count && i < OBJECTIVE_LIMIT; i++) {
        const char *name = problem->objectives[i].name;
        const json_t *range = json_object_get(json_object_get(summary, "objectives"), name);
        ql_page_cell(page, "%s", name);
        double values[] = {ql_json_member_number(range, "best"), ql_json_member_number(range, "worst"),
                           ql_json_member_number(json_object_get(summary, "reference"), name)};
        int digits = ql_digits_for_range(values[0], values[1]);
        for (const double *value = values; value < values + 3; value++)
            ql_page_cell(page, "%s",
                         (isnan(*value) ? ql_report_numeral(NAN) : ql_number_format(*value, digits)).text);
    }
    if (problem->objective_count > OBJECTIVE_LIMIT)
        ql_page_note(page, "These are the first %d of %zu objectives.", OBJECTIVE_LIMIT,
                     problem->objective_count);
}

ql_status ql_report_front(ql_report *report) {
    ql_page *page = &report->page;
    const json_t *summary = json_object_get(report->result, "front");
    if (!ql_report_has_front(report))
        return QL_OK;
    ql_page_heading(page, "The Pareto front%s", report->live ? " so far" : "");
    if (report->members.count == 0) {
        ql_page_paragraph(page, "It is empty: %s.",
                          report->live ? "no generation has ended yet" : "no candidate was scored");
        return QL_OK;
    }
    if (json_is_false(json_object_get(summary, "feasible")))
        ql_page_banner(page, QL_BANNER_FAILURE,
                       "No candidate met the constraints. These violate them least.");
    else if (ql_report_has_constraints(report))
        ql_page_paragraph(page, "Every member is feasible: it meets every constraint.");
    ql_page_fact(page, "Members", "%s", ql_figure_count((double)report->members.rows).text);
    ql_page_fact(
        page, json_is_true(json_object_get(summary, "estimated")) ? "Hypervolume, estimated" : "Hypervolume",
        "%s", ql_report_numeral(ql_json_member_number(summary, "hypervolume")).text);
    QL_TRY(plot_pairs(report));
    put_ranges(report, summary);
    return QL_OK;
}
