/* Says whether the search was still improving, and when it last did. */
#include "run/sections.h"

static int ascending(const void *left, const void *right) {
    double one = *(const double *)left, other = *(const double *)right;
    return (one > other) - (one < other);
}

double ql_median(double *values, size_t count) {
    qsort(values, count, sizeof *values, ascending);
    return values[(count - 1) / 2] / 2 + values[count / 2] / 2;
}

/* More evaluations can help only a search that a budget or the user has ended. */
static const char *advice(const ql_report *report) {
    const char *rule = ql_json_member_text(report->result, "stopped_by");
    if (strcmp(rule, "evaluations") == 0 || strcmp(rule, "generations") == 0 || strcmp(rule, "time") == 0)
        return " A larger budget may well find better, and “quadlink resume” can add one.";
    return "";
}

/* ---- Under noise ---- */

typedef struct {
    double median, error;
} level;

/* The standard error is that of a normal's median, with the spread taken from the quartiles. */
static level level_of(double *scores, size_t count) {
    double median = ql_median(scores, count);
    return (level){median, 0.93 * (scores[3 * count / 4] - scores[count / 4]) / sqrt((double)count)};
}

static size_t list_scores(const ql_run_record *record, double *scores) {
    size_t count = 0;
    for (size_t i = 0; i < ql_trial_sample_count(&record->sample); i++) {
        const ql_sampled_trial *trial = ql_trial_sample_at(&record->sample, i);
        if (trial->kind == QL_ENDED_OK && trial->id < QL_CONTEST_IDS)
            scores[count++] = ql_sampled_parts_of(&record->sample, trial).values[0];
    }
    for (size_t i = 0; record->sample.ended == 0 && i < record->history.points.count; i++)
        if (isfinite(record->history.points.items[i].mean))
            scores[count++] = record->history.points.items[i].mean;
    return count;
}

static ql_status tell_of_noisy(ql_report *report) {
    enum { LEAST_QUARTER = 5 };
    const ql_run_record *record = report->record;
    double *scores =
        calloc(ql_trial_sample_count(&record->sample) + record->history.points.count + 1, sizeof *scores);
    if (!scores)
        return ql_out_of_memory();
    size_t count = list_scores(record, scores), quarter = count / 4;
    ql_page_paragraph(
        &report->page,
        "The scores are noisy, so the best single score is partly luck, and no line follows it.");
    if (quarter >= LEAST_QUARTER) {
        level before = level_of(scores + count - 2 * quarter, quarter),
              last = level_of(scores + count - quarter, quarter);
        double gain = (before.median - last.median) * (ql_report_maximizes(report) ? -1 : 1);
        bool improving = gain > 2 * hypot(before.error, last.error);
        ql_page_paragraph(
            &report->page,
            "%s The median score was %s in the third quarter of the search, and %s in the last.%s",
            !improving     ? "No recent gain stands out from the noise."
            : report->live ? "The search is still improving."
                           : "The search was still improving.",
            ql_number_format(before.median, 4).text, ql_number_format(last.median, 4).text,
            improving ? advice(report) : "");
    }
    free(scores);
    return QL_OK;
}

/* ---- Without ---- */

/* A gain counts if it is a thousandth of the value, or a twentieth of all that was gained after the first
 * quarter. The latter serves a value with a large constant in it. */
static bool is_worth_having(double early, double before, double last) {
    double gain = fabs(before - last);
    return isnan(before) || gain > 1e-3 * fabs(last) ||
           (gain > 1e-6 * fabs(last) && gain > fabs(early - last) / 20);
}

static int digits_to_tell(double one, double other) {
    int digits = 4;
    while (digits < 17 &&
           strcmp(ql_number_format(one, digits).text, ql_number_format(other, digits).text) == 0)
        digits++;
    return digits;
}

/* A search often gains nothing while it takes its first look round the space. */
static const char *verdict_of(const ql_report *report, bool improving) {
    enum { FIRST_LOOK_FOR_A_GENE = 10 };
    size_t genes = report->problem ? ql_space_gene_count(report->problem->space) : 0;
    bool is_exhausted = strcmp(ql_json_member_text(report->result, "stopped_by"), "exhausted") == 0;
    if (improving)
        return report->live ? "is still improving" : "was still improving";
    if (!is_exhausted && ql_report_length(report) < FIRST_LOOK_FOR_A_GENE * (double)(genes + 1))
        return "has had too few evaluations to say whether it has levelled off";
    return report->live ? "has levelled off" : "had levelled off";
}

static void tell_of_curve(ql_report *report, const ql_curve *curve) {
    ql_page *page = &report->page;
    double length = ql_report_length(report), last = curve->improved.best,
           before = ql_curve_best_at(curve, 0.75 * length);
    bool improving = is_worth_having(ql_curve_best_at(curve, 0.25 * length), before, last);
    const char *name = ql_report_score_name(report), *verdict = verdict_of(report, improving);
    ql_writer text = {0};
    ql_put_format(&text, "The search %s. It last improved at evaluation %s of %s, after %s. ", verdict,
                  ql_figure_count(curve->improved.evaluations).text, ql_figure_count(length).text,
                  ql_figure_duration(curve->improved.seconds).text);
    int digits = digits_to_tell(before, last);
    if (isnan(before))
        ql_put_format(&text, "Its first feasible score came only in the last quarter of those evaluations.");
    else if (before == last)
        ql_put_format(&text, "The last quarter of those evaluations gained nothing.");
    else
        ql_put_format(&text, "The last quarter of those evaluations took %.200s from %s to %s.", name,
                      ql_number_format(before, digits).text, ql_number_format(last, digits).text);
    page->html.failed |= text.failed;
    ql_page_paragraph(page, "%s%s", text.failed ? "" : ql_writer_text(&text),
                      improving ? advice(report) : "");
    ql_writer_free(&text);
}

ql_status ql_report_improvement(ql_report *report) {
    const ql_run_record *record = report->record;
    const ql_curve *curve = ql_run_record_curve(record);
    double answer = ql_report_answer_value(report),
           id = ql_json_member_number(json_object_get(report->result, "best"), "id");
    bool is_given = id >= (double)QL_ADDED_IDS && id < (double)QL_CONTROL_IDS && isfinite(answer);
    if (report->problem && report->problem->noisy && curve->has_best)
        return tell_of_noisy(report);
    if (is_given && (!curve->has_best || curve->improved.best != answer))
        ql_page_paragraph(&report->page,
                          "The answer is a result that the search was given, and no trial has bettered it.");
    else if (curve->has_best)
        tell_of_curve(report, curve);
    else if (record->was_infeasible || record->counts[QL_ENDED_INFEASIBLE] > 0)
        ql_page_paragraph(&report->page, "There is no best to follow, since every candidate was infeasible.");
    else
        ql_page_paragraph(&report->page, "Nothing has been scored%s.", report->live ? " yet" : "");
    return QL_OK;
}
