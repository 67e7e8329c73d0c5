/* A trained network: its scores, its coefficients, its data, and what its loss means. */
#include "run/sections.h"

#include <quadlink/internal/scores_shown.h>

#include <stdlib.h>

enum { TERM_LIMIT = 100, LINE_LIMIT = 100, MATRIX_LIMIT = 30 };

static const ql_yaml *job_key(const ql_report *report, const char *section, const char *name) {
    return ql_yaml_get(ql_yaml_get(report->job, section), name);
}

static bool is_positive(const ql_yaml *key) {
    return key && key->text && strtod_l(key->text, NULL, ql_plain_locale()) > 0;
}

static bool is_regression(const ql_report *report) {
    return json_object_get(json_object_get(report->result, "train"), "r2");
}

/* ---- Scores ---- */

/* With its standard error, where it is the mean of folds. */
static void put_figure(ql_page *page, const json_t *scores, const char *name, bool is_percentage) {
    double value = ql_json_member_number(scores, name), scale = is_percentage ? 100 : 1;
    double error = ql_json_member_number(json_object_get(scores, "standard_error"), name);
    /* The baseline's R² on its own rows is 0 but for rounding. */
    if (strcmp(name, "r2") == 0 && fabs(value) < 1e-6)
        value = 0;
    const char *unit = is_percentage && !isnan(value) ? "%" : "";
    ql_numeral shown = *unit ? ql_number_format(scale * value, 4) : ql_report_numeral(value);
    if (isnan(error))
        ql_page_cell(page, "%s%s", shown.text, unit);
    else
        ql_page_cell(page, "%s%s ± %s", shown.text, unit, ql_number_format(scale * error, 2).text);
}

static bool has_classes(const ql_report *report) {
    return json_object_get(json_object_get(report->result, "train"), "classes");
}

static void put_score_row(ql_report *report, const char *rows, const char *whose, const json_t *scores) {
    ql_page *page = &report->page;
    if (!scores)
        return;
    ql_page_cell(page, "%s%s", rows, whose);
    put_figure(page, scores, "loss", false);
    if (is_regression(report)) {
        put_figure(page, scores, "r2", false);
        put_figure(page, scores, "rmse", false);
        return;
    }
    put_figure(page, scores, "accuracy", true);
    if (has_classes(report)) {
        put_figure(page, scores, "balanced_accuracy", true);
        put_figure(page, scores, "auc", false);
    }
}

static void put_confusion(ql_page *page, const json_t *scores, const json_t *const *classes, size_t count) {
    char alignment[MATRIX_LIMIT + 2] = "l";
    const char *headings[MATRIX_LIMIT + 1] = {"True class"};
    for (size_t i = 0; i < count; i++) {
        alignment[i + 1] = 'r';
        headings[i + 1] = ql_json_member_text(classes[i], "label");
    }
    ql_page_paragraph(page, "The confusion matrix has a column for each class that the model gave.");
    ql_page_table(page, alignment, headings);
    for (size_t i = 0; i < count; i++) {
        ql_page_cell(page, "%.200s", headings[i + 1]);
        for (size_t j = 0; j < count; j++)
            ql_page_cell(page, "%s",
                         ql_figure_count(ql_confusion_count(scores, classes[i], classes[j])).text);
    }
}

static void put_classes(ql_report *report) {
    ql_page *page = &report->page;
    const json_t *test = json_object_get(report->result, "test");
    const json_t *scores = test ? test : json_object_get(report->result, "train");
    const json_t *classes = json_object_get(scores, "classes"), *shown[LINE_LIMIT];
    size_t count = ql_choose_classes(classes, LINE_LIMIT, shown);
    if (count == 0)
        return;
    ql_page_heading(page, "The classes of the %s rows", test ? "held-out" : "training");
    ql_page_table(page, "lrrrr", (const char *[]){"Class", "Rows", "Recall", "Precision", "AUC"});
    for (size_t i = 0; i < count; i++) {
        ql_page_cell(page, "%.200s", ql_json_member_text(shown[i], "label"));
        ql_page_cell(page, "%s", ql_figure_count(ql_json_member_number(shown[i], "rows")).text);
        put_figure(page, shown[i], "recall", true);
        put_figure(page, shown[i], "precision", true);
        put_figure(page, shown[i], "auc", false);
    }
    ql_page_note(page,
                 "Recall is the share of a class's rows that the model finds. Precision is the share that "
                 "is right of the rows which it gives that class.");
    if (count <= MATRIX_LIMIT)
        put_confusion(page, scores, shown, count);
    else if (count < json_array_size(classes))
        ql_page_note(page,
                     "These are the %zu of %zu classes with the lowest recall. " QL_RESULT_FILE
                     " has them all, and the confusion matrix.",
                     count, json_array_size(classes));
    else
        ql_page_note(page, "The confusion matrix is in " QL_RESULT_FILE ".");
}

static void put_scores(ql_report *report) {
    bool regression = is_regression(report);
    const json_t *baseline = json_object_get(report->result, "baseline");
    if (regression)
        ql_page_table(&report->page, "lrrr", (const char *[]){"Rows", "Loss", "R²", "RMSE"});
    else
        ql_page_table(&report->page, has_classes(report) ? "lrrrr" : "lrr",
                      (const char *[]){"Rows", "Loss", "Accuracy", "Balanced accuracy", "AUC"});
    for (int held_out = 0; held_out < 2; held_out++) {
        const char *name = held_out ? "test" : "train", *rows = held_out ? "Held out" : "Training";
        put_score_row(report, rows, "", json_object_get(report->result, name));
        put_score_row(report, rows, ", baseline", json_object_get(baseline, name));
    }
    ql_scores_source source = ql_describe_scores(report->result);
    if (*source.text)
        ql_page_paragraph(&report->page, "%s", source.text);
    if (baseline)
        ql_page_note(&report->page,
                     "The baseline always gives the training rows' %s. A useful model beats it.",
                     regression ? "mean" : "commonest answer");
    if (regression)
        ql_page_note(&report->page, "The RMSE is in the target's units. The loss is the mean squared error "
                                    "of the target after it is scaled to a standard deviation of 1.");
    if (!json_object_get(report->result, "test"))
        ql_page_note(&report->page, "No rows were held out, so these scores say nothing about new rows.");
}

/* ---- Coefficients ---- */

static void put_terms(ql_page *page, const char *output, json_t *terms, size_t *count) {
    const char *name;
    json_t *value;
    json_object_foreach(terms, name, value) {
        if (json_is_object(value) || (*count)++ >= TERM_LIMIT)
            continue;
        ql_page_cell(page, "%s%s%s", output, *output ? ": " : "", name);
        ql_page_cell(page, "%s",
                     ql_report_numeral(json_is_number(value) ? json_number_value(value) : NAN).text);
    }
}

static void put_coefficients(ql_report *report) {
    ql_page *page = &report->page;
    json_t *coefficients = json_object_get(report->result, "coefficients"), *value;
    const char *meaning = json_string_value(json_object_get(report->result, "coefficients_give")), *output;
    if (!meaning)
        return;
    ql_page_paragraph(page, "These coefficients, in the table's units, give %s.", meaning);
    ql_page_table(page, "lr", (const char *[]){"Term", "Coefficient"});
    size_t count = 0;
    put_terms(page, "", coefficients, &count);
    json_object_foreach(coefficients, output, value) {
        put_terms(page, output, value, &count);
    }
    if (count > TERM_LIMIT)
        ql_page_note(page, "These are the first %d of %zu; " QL_RESULT_FILE " has them all.", TERM_LIMIT,
                     count);
}

/* ---- The data ---- */

static void put_notices(ql_page *page, const char *label, const json_t *lines) {
    for (size_t i = 0; i < LINE_LIMIT && json_is_string(json_array_get(lines, i)); i++)
        ql_page_banner(page, QL_BANNER_NOTICE, "%s: %.1000s", label,
                       json_string_value(json_array_get(lines, i)));
    if (json_array_size(lines) > LINE_LIMIT)
        ql_page_note(page, "These are the first %d of %zu; " QL_RESULT_FILE " has them all.", LINE_LIMIT,
                     json_array_size(lines));
}

static void put_key_row(ql_report *report, const char *label, const char *name) {
    const ql_yaml *key = job_key(report, "network", name);
    if (!key || (!key->text && (key->kind != QL_YAML_LIST || key->count == 0)))
        return;
    ql_writer text = {0};
    ql_put_format(&text, "%.1000s", key->text ? key->text : "");
    for (size_t i = 0; !key->text && i < key->count && i < LINE_LIMIT; i++)
        ql_put_format(&text, "%s%.200s", i ? ", " : "", key->items[i]->text ? key->items[i]->text : "");
    if (!key->text && key->count > LINE_LIMIT)
        ql_put_format(&text, ", … (%zu in all)", key->count);
    report->page.html.failed |= text.failed;
    ql_page_cell(&report->page, "%s", label);
    ql_page_cell(&report->page, "%s", text.size && !text.failed ? ql_writer_text(&text) : "");
    ql_writer_free(&text);
}

/* A folder of 0.1.0 has no `data`, but its job names the file and the target. */
static void put_data(ql_report *report) {
    ql_page *page = &report->page;
    const json_t *data = json_object_get(report->result, "data");
    const json_t *lines = json_object_get(data, "description");
    ql_page_heading(page, "The data");
    ql_page_table(page, "ll", (const char *[]){"Item", "As it was read"});
    if (!lines)
        put_key_row(report, "data", "data");
    put_key_row(report, "target", "target");
    for (size_t i = 0; i < LINE_LIMIT && json_is_string(json_array_get(lines, i)); i++) {
        const char *line = json_string_value(json_array_get(lines, i)), *colon = strstr(line, ": ");
        ql_page_cell(page, "%.*s", colon && colon - line < 40 ? (int)(colon - line) : 0, line);
        ql_page_cell(page, "%.5000s", colon && colon - line < 40 ? colon + 2 : line);
    }
    put_key_row(report, "ignored", "ignore");
    put_notices(page, "Note", json_object_get(data, "notes"));
}

void ql_report_network(ql_report *report) {
    put_notices(&report->page, "Warning", json_object_get(report->result, "warnings"));
    put_scores(report);
    put_coefficients(report);
    ql_page_note(&report->page, "The network is in " QL_MODEL_FILE ".");
    put_classes(report);
    put_data(report);
}

/* ---- The history's loss ---- */

/* It follows ql_training_fitness. Until the run has ended, nothing here says what kind the target is. */
void ql_report_explain_loss(ql_report *report) {
    if (!ql_yaml_get(report->job, "network"))
        return;
    bool has_table = json_object_get(report->result, "train");
    bool penalised = is_positive(job_key(report, "network", "penalty")),
         validates = is_positive(job_key(report, "search", "validation"));
    const char *what, *relation;
    if (validates && penalised && !has_table) {
        what = "for classes, the loss on the validation rows, which are training rows set aside to judge "
               "networks (search.validation); for a numeric target, the loss on all the training rows plus a "
               "penalty on large weights (network.penalty)";
        relation = "";
    } else if (validates && !(penalised && is_regression(report))) {
        what = "the loss on the validation rows alone, which are training rows set aside to judge networks "
               "(search.validation)";
        relation = " The table's training loss is over all the training rows, so the two differ.";
    } else if (penalised) {
        what = "the loss on the training rows plus a penalty on large weights (network.penalty)";
        relation = " The table leaves the penalty out, so its training loss is lower than the chart's best.";
    } else {
        what = "the loss on the training rows";
        relation = " Its best is the table's training loss.";
    }
    bool is_finished = strcmp(ql_json_member_text(report->result, "status"), "finished") == 0;
    const char *aside =
        json_object_get(report->result, "test") ? " The held-out rows play no part in it." : "";
    if (json_array_size(json_object_get(report->result, "trainings")) > 1) {
        aside = is_finished ? " It is of the last training, on all the rows."
                            : " It is of the training that was cut short.";
        has_table &= is_finished;
    }
    ql_page_note(&report->page, "The chart shows what the search minimised: %s.%s%s", what,
                 has_table ? relation : "", aside);
}
