/* The top of the page: how the run ended, and what it found. */
#include "run/sections.h"

#include <quadlink/internal/reasons.h>

#include <math.h>
#include <stdlib.h>

enum { MEMBER_LIMIT = 100, ITEM_LIMIT = 50 };

static void put_bounds(ql_report *report) {
    enum { BOUND_LIMIT = 10 };
    const json_t *bounds = json_object_get(report->result, "on_bound");
    for (size_t i = 0; i < json_array_size(bounds) && i < BOUND_LIMIT; i++) {
        const json_t *bound = json_array_get(bounds, i);
        ql_page_note(
            &report->page,
            "The answer has %s“%.60s” at the %.4s end of its range, %s. A wider range may hold a better one.",
            json_object_get(bound, "items") ? "values of " : "", ql_json_member_text(bound, "parameter"),
            ql_json_member_text(bound, "end"),
            ql_number_format(ql_json_member_number(bound, "bound"), 0).text);
    }
}

static void put_ending(ql_report *report) {
    ql_page *page = &report->page;
    const char *rule = ql_json_member_text(report->result, "stopped_by");
    const json_t *timing = json_object_get(report->result, "depends_on_timing");
    if (report->live)
        ql_report_live_banner(report);
    else if (report->failed)
        ql_page_banner(page, QL_BANNER_FAILURE, "The run failed: %s",
                       ql_json_member_text(report->result, "error"));
    else if (strcmp(rule, "interrupted") == 0)
        ql_page_banner(
            page, QL_BANNER_NOTICE,
            "The run was interrupted, so this is the best so far. “quadlink resume” continues it.");
    else if (ql_reason_for_ending(rule))
        ql_page_paragraph(page, "The search ended because %s.", ql_reason_for_ending(rule));
    if (json_is_true(json_object_get(report->result, "no_effect")))
        ql_page_banner(
            page, QL_BANNER_FAILURE,
            "No parameter has had an effect: every candidate scored the same, so the answer is arbitrary.");
    for (size_t i = 0; i < json_array_size(timing) && i < MEMBER_LIMIT; i++)
        if (json_is_string(json_array_get(timing, i)))
            ql_page_note(page, "The result depends on timing as well as the seed, because %s.",
                         ql_reason_for_timing(json_string_value(json_array_get(timing, i))));
}

/* A live run's budget has the same names. */
static void put_count(ql_report *report, const char *label, const char *name, bool even_if_zero) {
    double count = ql_json_member_number(report->result, name);
    double budget = ql_json_member_number(json_object_get(report->result, "budget"), name);
    if (count > 0 || even_if_zero)
        ql_page_fact(&report->page, label, "%s%s%s", ql_figure_count(count).text, isnan(budget) ? "" : " of ",
                     isnan(budget) ? "" : ql_figure_count(budget).text);
}

void ql_report_outcome(ql_report *report) {
    ql_page *page = &report->page;
    bool simulated = report->simulated;
    if (simulated)
        ql_page_banner(
            page, QL_BANNER_NOTICE,
            "Simulated on the machine “%s”. Every time on this page is a prediction, and not a measurement.",
            ql_json_member_text(report->result, "machine"));
    put_ending(report);
    put_bounds(report);
    const ql_yaml *method = ql_yaml_get(ql_yaml_get(report->job, "search"), "method");
    if (method && method->text)
        ql_page_fact(page, "Method", "%s", method->text);
    if (!method || !method->text || strcmp(method->text, "auto") != 0)
        put_count(report, "Generations", "generations", true);
    put_count(report, "Evaluations", "evaluations", true);
    put_count(report, "Gradient passes", "gradient_passes", false);
    put_count(report, "Failures", "failures", false);
    put_count(report, "Pruned", "pruned", false);
    put_count(report, "Hosts lost", "hosts_lost", false);
    ql_page_fact(page, simulated ? "Simulated time" : "Time", "%s",
                 ql_figure_duration(ql_json_member_number(report->result, "seconds")).text);
    double left_s = ql_json_member_number(report->result, "seconds_left");
    if (!isnan(left_s))
        ql_page_fact(page, "Time left", "about %s", ql_figure_duration(left_s).text);
    const ql_yaml *seed = ql_yaml_get(ql_yaml_get(report->job, "search"), "seed");
    if (seed && seed->text)
        ql_page_fact(page, "Seed", "%s", seed->text);
}

static void put_scalar(const json_t *value, int digits, ql_writer *out) {
    if (json_is_string(value))
        ql_put_format(out, "%s", json_string_value(value));
    else if (json_is_integer(value))
        ql_put_format(out, "%lld", (long long)json_integer_value(value));
    else if (json_is_boolean(value))
        ql_put_format(out, "%s", json_is_true(value) ? "true" : "false");
    else if (json_is_real(value))
        ql_put_format(out, "%s", ql_number_format(json_real_value(value), digits).text);
    else
        ql_put_format(out, "%s", ql_report_numeral(NAN).text);
}

/* `parameter` is its map in the job, or NULL. A step or a listed value is shown as the job has it. */
static int digits_of(const ql_yaml *parameter) {
    if (ql_yaml_get(parameter, "step") || ql_yaml_get(parameter, "values"))
        return 0;
    const ql_yaml *range = ql_yaml_get(parameter, "real");
    double ends[2] = {0, 0};
    for (size_t i = 0; i < 2 && range && range->kind == QL_YAML_LIST && range->count == 2; i++)
        ends[i] = range->items[i]->text ? strtod_l(range->items[i]->text, NULL, ql_plain_locale()) : 0;
    return ql_digits_for_range(ends[0], ends[1]);
}

void ql_put_answer_value(const json_t *value, const ql_yaml *parameter, size_t most_items, ql_writer *out) {
    enum { SHOWN_WEIGHTS = 4 };
    int digits = digits_of(parameter);
    size_t count = json_array_size(value);
    if (ql_yaml_get(parameter, "network")) {
        ql_put_format(out, "a network of %zu weights: ", count);
        most_items = most_items < SHOWN_WEIGHTS ? most_items : SHOWN_WEIGHTS;
    }
    if (!json_is_array(value))
        put_scalar(value, digits, out);
    for (size_t i = 0; i < count && i < most_items; i++) {
        ql_put_format(out, "%s", i ? ", " : "");
        put_scalar(json_array_get(value, i), digits, out);
    }
    if (count > most_items)
        ql_put_format(out, ", … (%zu in all)", count);
}

static void put_value(ql_page *page, const json_t *value, const ql_yaml *parameter) {
    ql_writer text = {0};
    ql_put_answer_value(value, parameter, ITEM_LIMIT, &text);
    page->html.failed |= text.failed;
    ql_page_cell(page, "%s", text.size && !text.failed ? ql_writer_text(&text) : "");
    ql_writer_free(&text);
}

/* `fit` is NULL without residuals. */
static void put_parameters(ql_page *page, json_t *parameters, const ql_yaml *ranges, const json_t *fit) {
    if (json_object_size(parameters) == 0)
        return;
    ql_page_table(page, fit ? "lll" : "ll", (const char *[]){"Parameter", "Value", "Standard error"});
    size_t shown = 0;
    for (void *at = json_object_iter(parameters); at && shown < MEMBER_LIMIT;
         at = json_object_iter_next(parameters, at), shown++) {
        ql_page_cell(page, "%s", json_object_iter_key(at));
        put_value(page, json_object_iter_value(at), ql_yaml_get(ranges, json_object_iter_key(at)));
        const json_t *error =
            json_object_get(json_object_get(fit, "standard_errors"), json_object_iter_key(at));
        if (json_is_null(error))
            error = json_object_get(json_object_get(fit, "reasons"), json_object_iter_key(at));
        if (fit)
            put_value(page, error, NULL);
    }
    if (shown < json_object_size(parameters))
        ql_page_note(page, "These are the first %zu of %zu parameters.", shown, json_object_size(parameters));
}

static void put_notes(ql_page *page, json_t *notes) {
    if (json_object_size(notes) > 0)
        ql_page_table(page, "ll", (const char *[]){"Note", "Value"});
    size_t shown = 0;
    for (void *at = json_object_iter(notes); at && shown++ < MEMBER_LIMIT;
         at = json_object_iter_next(notes, at)) {
        ql_page_cell(page, "%s", json_object_iter_key(at));
        put_value(page, json_object_iter_value(at), NULL);
    }
}

void ql_report_answer(ql_report *report) {
    ql_page *page = &report->page;
    json_t *best = json_object_get(report->result, "best"), *values = json_object_get(best, "values");
    if (ql_report_has_front(report))
        return;
    ql_page_heading(page, report->live ? "The best so far" : "The answer");
    if (!json_is_object(best)) {
        ql_page_paragraph(page,
                          report->live ? "There is none yet." : "There is none: no candidate was scored.");
        return;
    }
    if (json_object_get(report->result, "train")) {
        ql_report_network(report);
        return;
    }
    ql_report_standing(report, best);
    if (json_is_true(json_object_get(report->result, "noisy")))
        ql_page_paragraph(page, "This is one noisy score, and may be a lucky one. The run ends by scoring "
                                "its best candidates again.");
    size_t shown = 0;
    for (void *at = json_object_iter(values); at && shown++ < MEMBER_LIMIT;
         at = json_object_iter_next(values, at))
        ql_page_fact(page, json_object_iter_key(at), "%s",
                     ql_report_numeral(ql_json_member_number(values, json_object_iter_key(at))).text);
    if (json_object_get(best, "standard_error")) {
        ql_page_fact(page, "Standard error", "%s",
                     ql_report_numeral(ql_json_member_number(best, "standard_error")).text);
        ql_page_fact(page, "Scores averaged", "%s",
                     ql_report_numeral(ql_json_member_number(best, "count")).text);
    }
    const json_t *id = json_object_get(best, "id");
    if (json_is_integer(id))
        ql_page_fact(page, "Id", "%lld", (long long)json_integer_value(id));
    ql_report_margins(report, best);
    put_parameters(page, json_object_get(best, "params"), ql_yaml_get(report->job, "parameters"),
                   json_object_get(report->result, "fit"));
    put_notes(page, json_object_get(best, "notes"));
    if (!report->live)
        ql_page_note(page, "Numbers are rounded; " QL_RESULT_FILE " has the whole answer.");
}
