#include "scores/scores.h"

#include <quadlink/internal/numeral.h>
#include <quadlink/internal/units.h>

#include <math.h>

enum { FEW_ROWS = 30, MOST_NAMED = 5 };
#define CLEAR_DEVIATIONS 2.0
#define CLEAR_SHRINKING 3.0
#define MANY_REPEATS 0.1
#define ALIKE_NEIGHBOURS 0.7

typedef struct {
    const json_t *scores, *baseline, *evidence;
    ql_assessed_rows kind;
    const char *rows_are; /* a word and a space, or "" */
    double rows;
    ql_writer sentence;
    json_t *warnings;
    int failed;
} review;

static void end_sentence(review *self) {
    self->failed |=
        self->sentence.failed ||
        json_array_append_new(self->warnings, ql_json_lossy_text(ql_writer_text(&self->sentence)));
    self->sentence.size = 0;
}

#define warn(self, ...) (ql_put_format(&(self)->sentence, __VA_ARGS__), end_sentence(self))

static bool is_regression(const review *self) {
    return json_object_get(self->scores, "rmse");
}

/* Each recall is drawn a little towards a half, or one of 0 or 1 would seem certain. */
static double error_of_balanced_accuracy(const json_t *classes) {
    double variance = 0, count = 0;
    for (size_t i = 0; i < json_array_size(classes); i++) {
        double rows = ql_json_member_number(json_array_get(classes, i), "rows");
        if (!(rows > 0))
            continue;
        double recall = (ql_json_member_number(json_array_get(classes, i), "recall") * rows + 1) / (rows + 2);
        variance += recall * (1 - recall) / rows;
        count++;
    }
    return sqrt(variance) / count;
}

/* If the model were only as good as the baseline, each row's gain would be as likely a loss, and their sum
 * would have the root of their squares as its deviation. For classes that is McNemar's test. A model may also
 * give up accuracy in order to find a rare class, which its balanced accuracy shows. */
static bool judge(review *self) {
    double gain = ql_json_member_number(self->evidence, "gain");
    double balanced_gain = ql_json_member_number(self->scores, "balanced_accuracy") -
                           ql_json_member_number(self->baseline, "balanced_accuracy");
    bool is_clear = gain > CLEAR_DEVIATIONS * sqrt(ql_json_member_number(self->evidence, "gain_squares")) ||
                    balanced_gain > CLEAR_DEVIATIONS *
                                        error_of_balanced_accuracy(json_object_get(self->scores, "classes"));
    /* That test cannot be passed on a few rows, but luck does not shrink errors so far. */
    is_clear |= CLEAR_SHRINKING * ql_json_member_number(self->scores, "rmse") <
                ql_json_member_number(self->baseline, "rmse");
    bool is_new = self->kind != QL_ROWS_TRAINED_ON;
    ql_figure rows = ql_figure_count(self->rows);
    const char *plural = ql_plural((size_t)self->rows);
    if (!is_clear && !(gain > 0) && !(balanced_gain > 0))
        warn(self, "The model is no better than the baseline, which ignores the inputs, on the %s %srow%s.%s",
             rows.text, self->rows_are, plural,
             is_new && self->rows < FEW_ROWS ? " So few rows cannot settle that." : "");
    else if (!is_clear && is_new)
        warn(self,
             "The model is not clearly better than the baseline: on %s %srow%s, its lead could be luck.",
             rows.text, self->rows_are, plural);
    else if (is_new && ql_json_member_number(self->scores, "r2") <= 0)
        warn(
            self,
            "R² is not above 0: the model beats the training rows' mean, but does no better than the mean of "
            "the %srows themselves.",
            self->rows_are);
    else
        return true;
    return false;
}

static void warn_of_few_rows(review *self) {
    bool could_fold = self->kind == QL_ROWS_HELD_OUT && !json_object_get(self->scores, "folds");
    if (self->rows < FEW_ROWS)
        warn(self, "The scores rest on only %.0f %srow%s, too few to tell how good the model is.%s",
             self->rows, self->rows_are, ql_plural((size_t)self->rows),
             could_fold ? " Cross-validation (--folds) scores every row." : "");
}

static bool is_never_found(const json_t *member) {
    return ql_json_member_number(member, "recall") == 0;
}

static bool is_absent(const json_t *member) {
    return ql_json_member_number(member, "rows") == 0;
}

/* Writes `opening` and the classes that are `chosen`, if there are any. */
static size_t name_classes(review *self, const char *opening, bool (*chosen)(const json_t *member)) {
    const json_t *classes = json_object_get(self->scores, "classes");
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(classes); i++) {
        const json_t *member = json_array_get(classes, i);
        if (!chosen(member) || count++ >= MOST_NAMED)
            continue;
        size_t rows = (size_t)ql_json_member_number(member, "rows");
        ql_put_format(&self->sentence, "%s \"%s\"", count > 1 ? "," : opening,
                      ql_shown(ql_json_member_text(member, "label")));
        if (rows > 0)
            ql_put_format(&self->sentence, " (%zu %srow%s)", rows, self->rows_are, ql_plural(rows));
    }
    if (count > MOST_NAMED)
        ql_put_format(&self->sentence, " and %zu more", count - MOST_NAMED);
    return count;
}

static void warn_of_classes(review *self) {
    if (name_classes(self, "The model never finds the class", is_never_found) > 0)
        warn(self, ".");
    if (name_classes(self, "No scored row is of the class", is_absent) > 0)
        warn(self, ", so the scores say nothing about such rows.");
    double unseen = ql_json_member_number(self->evidence, "unseen");
    if (unseen > 0)
        warn(self,
             "The scores leave out %s row%s whose class the model never learnt, and so cannot give. With "
             "those "
             "counted as wrong, the accuracy is %s.",
             ql_figure_count(unseen).text, ql_plural((size_t)unseen),
             ql_number_format(
                 ql_json_member_number(self->scores, "accuracy") * self->rows / (self->rows + unseen), 4)
                 .text);
}

static void warn_of_leaks(review *self) {
    double repeated = ql_json_member_number(self->evidence, "repeated");
    double error = ql_json_member_number(self->evidence, "fresh_error") / (self->rows - repeated);
    if (repeated >= MANY_REPEATS * self->rows) {
        ql_put_format(
            &self->sentence,
            "Of the %s %srows, %s also occur%s among the training rows. If the table holds copies of "
            "rows, the scores are too good.",
            ql_figure_count(self->rows).text, self->rows_are, ql_figure_count(repeated).text,
            repeated == 1 ? "s" : "");
        if (repeated < self->rows)
            ql_put_format(&self->sentence, " On the other rows the %s is %s.",
                          is_regression(self) ? "RMSE" : "accuracy",
                          ql_number_format(is_regression(self) ? sqrt(error) : 1 - error, 4).text);
        end_sentence(self);
    }
    if (ql_json_member_number(self->evidence, "likeness") > ALIKE_NEIGHBOURS * self->rows)
        warn(self,
             "Neighbouring rows have similar targets, as in a time series or in repeated measurements. "
             "Rows that are held out at random then have close relatives among the training rows, so the "
             "scores may be too good. To test on the final rows, use --split last.");
}

ql_status ql_assessment_warn(const json_t *assessment, ql_assessed_rows rows, json_t *warnings) {
    static const char *const words[] = {
        [QL_ROWS_TRAINED_ON] = "training ", [QL_ROWS_HELD_OUT] = "held-out ", [QL_ROWS_GIVEN] = ""};
    review self = {.scores = json_object_get(assessment, "scores"),
                   .baseline = json_object_get(assessment, "baseline"),
                   .evidence = json_object_get(assessment, "evidence"),
                   .kind = rows,
                   .rows_are = words[rows],
                   .warnings = warnings};
    self.rows = ql_json_member_number(self.scores, "rows");
    if (judge(&self) && rows != QL_ROWS_TRAINED_ON)
        warn_of_few_rows(&self);
    warn_of_classes(&self);
    warn_of_leaks(&self);
    ql_writer_free(&self.sentence);
    return self.failed ? ql_out_of_memory() : QL_OK;
}
