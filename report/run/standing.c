/* How the answer stands with the job's objective and constraints. */
#include "run/sections.h"

enum { CONSTRAINT_LIMIT = 100 };

static const ql_yaml *fitness_key(const ql_report *report, const char *name) {
    return ql_yaml_get(ql_yaml_get(report->job, "fitness"), name);
}

static size_t count_constraints(const ql_report *report) {
    const ql_yaml *list = fitness_key(report, "constraints");
    return list && list->kind == QL_YAML_LIST ? list->count : 0;
}

void ql_report_standing(ql_report *report, json_t *best) {
    ql_page *page = &report->page;
    const char *objective = json_object_iter_key(json_object_iter(json_object_get(best, "values")));
    const ql_yaml *builtin = fitness_key(report, "builtin");
    bool more = ql_report_maximizes(report);
    if (objective && builtin && builtin->text)
        ql_page_paragraph(page, "The objective is the built-in function “%.200s”, and %s is better.",
                          builtin->text, more ? "more" : "less");
    else if (objective)
        ql_page_paragraph(page, "The objective is “%.200s”, and %s is better.", objective,
                          more ? "more" : "less");
    bool is_mean = json_object_get(best, "count");
    if (json_is_false(json_object_get(best, "feasible")))
        ql_page_banner(page, QL_BANNER_FAILURE,
                       is_mean ? "On average this candidate does not meet the constraints."
                               : "No candidate met the constraints. This one violates them least.");
    else if (count_constraints(report) > 0)
        ql_page_paragraph(page, "The answer is feasible: %sit meets every constraint.",
                          is_mean ? "on average " : "");
}

/* How far the value may move before the constraint breaks. */
static double margin_of(const json_t *comparison) {
    double value = ql_json_member_number(comparison, "value");
    if (json_object_get(comparison, "at_least"))
        return value - ql_json_member_number(comparison, "at_least");
    if (json_object_get(comparison, "at_most"))
        return ql_json_member_number(comparison, "at_most") - value;
    return ql_json_member_number(comparison, "tolerance") -
           fabs(value - ql_json_member_number(comparison, "equals"));
}

typedef struct {
    ql_page *page;
    size_t rows;
} table;

static void put_row(table *self, const char *text, const char *limit, double value, double margin,
                    bool is_met) {
    if (self->rows == 0)
        ql_page_table(self->page, "lrrl", (const char *[]){"Constraint", "Value", "Margin", "Met"});
    if (self->rows++ >= CONSTRAINT_LIMIT)
        return;
    ql_page_cell(self->page, "%s%s", text, limit);
    ql_page_cell(self->page, "%s", ql_report_numeral(value).text);
    ql_page_cell(self->page, "%s", ql_report_numeral(margin).text);
    ql_page_cell(self->page, "%s", is_met ? "yes" : "no");
}

/* The result lists the comparisons. A constraint that is a name alone is among its values. */
void ql_report_margins(ql_report *report, json_t *best) {
    table self = {&report->page, 0};
    const json_t *comparisons = json_object_get(best, "constraints");
    for (size_t i = 0; i < json_array_size(comparisons); i++) {
        const json_t *each = json_array_get(comparisons, i);
        put_row(&self, ql_json_member_text(each, "constraint"), "", ql_json_member_number(each, "value"),
                margin_of(each), json_is_true(json_object_get(each, "met")));
    }
    for (size_t i = 0; i < count_constraints(report); i++) {
        const char *name = fitness_key(report, "constraints")->items[i]->text;
        double value = name ? ql_json_member_number(json_object_get(best, "values"), name) : NAN;
        if (!isnan(value))
            put_row(&self, name, " <= 0", value, 0 - value, value <= 0);
    }
    if (self.rows > CONSTRAINT_LIMIT)
        ql_page_note(self.page, "These are the first %d of %zu constraints.", CONSTRAINT_LIMIT, self.rows);
    if (self.rows > 0)
        ql_page_note(self.page,
                     "A margin is how far the value could move before it broke its constraint. One that "
                     "is near 0 may be what holds the objective back.");
}
