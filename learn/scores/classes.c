#include "scores/scores.h"

#include <math.h>
#include <stdlib.h>

/* One target, whose units begin at `unit` in each row of outputs and of targets. */
typedef struct {
    const ql_schema_field *field;
    const char *name; /* NULL if it is the only target */
    size_t unit, width, rows, class_count;
    const float *outputs, *targets;
    uint32_t *truths; /* each row's class */
    float *sorted;    /* room for a value from each row */
    size_t *counts;   /* the confusion matrix, with a row for each true class */
} target;

typedef struct {
    double sum, count;
} average;

typedef struct {
    json_t *classes, *confusion;
    average recall, baseline_recall, auc;
    int failed;
} findings;

static void include(average *mean, double value) {
    if (!isnan(value))
        *mean = (average){mean->sum + value, mean->count + 1};
}

static json_t *mean_of(average mean) {
    return ql_json_number(mean.sum / mean.count);
}

static int compare_floats(const void *left, const void *right) {
    float a = *(const float *)left, b = *(const float *)right;
    return (a > b) - (a < b);
}

static size_t count_below(const float *sorted, size_t count, float value, bool or_equal) {
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (sorted[middle] < value || (or_equal && sorted[middle] == value))
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* The chance that a row of the class gets a higher output than a row of another, with a tie as a half (Hanley
 * and McNeil, 1982). Only the class's own rows are sorted, so many classes cost one sort between them. */
static double area_under_curve(const target *self, size_t label, size_t unit) {
    const float *outputs = self->outputs + unit;
    size_t members = 0;
    for (size_t row = 0; row < self->rows; row++)
        if (self->truths[row] == label)
            self->sorted[members++] = outputs[row * self->width];
    if (members == 0 || members == self->rows)
        return NAN;
    qsort(self->sorted, members, sizeof *self->sorted, compare_floats);
    uint64_t half_losses = 0;
    for (size_t row = 0; row < self->rows; row++) {
        if (self->truths[row] == label)
            continue;
        float output = outputs[row * self->width];
        size_t below = count_below(self->sorted, members, output, false);
        bool ties = below < members && self->sorted[below] == output;
        half_losses += below + (ties ? count_below(self->sorted, members, output, true) : below);
    }
    return 1 - (double)half_losses / (2 * (double)members * (double)(self->rows - members));
}

json_t *ql_class_json(const char *label, double rows, double predicted, double found, double auc) {
    return json_pack("{ss sI sI so so so}", "label", label, "rows", (json_int_t)rows, "predicted",
                     (json_int_t)predicted, "recall", ql_json_number(found / rows), "precision",
                     ql_json_number(found / predicted), "auc", ql_json_number(auc));
}

static const char *title_of(const target *self, size_t label, ql_writer *title) {
    title->size = 0;
    ql_put_format(title, "%s%s%s", self->name ? self->name : "", self->name ? "=" : "",
                  ql_label(&self->field->labels, label));
    return title->failed ? NULL : ql_writer_text(title);
}

/* The matrix lists no zeros, so that its size follows the rows and not the square of the classes. */
static void add_class(const target *self, size_t label, double auc, size_t baseline, findings *found) {
    const size_t *counts = self->counts + label * self->class_count;
    ql_writer title = {0};
    json_t *answers = json_object();
    double rows = 0, predicted = 0;
    for (size_t other = 0; other < self->class_count; other++) {
        rows += (double)counts[other];
        predicted += (double)self->counts[other * self->class_count + label];
        if (counts[other] > 0)
            found->failed |= json_object_set_new(answers, title_of(self, other, &title),
                                                 json_integer((json_int_t)counts[other]));
    }
    const char *name = title_of(self, label, &title);
    found->failed |= json_object_set_new(found->confusion, name, answers);
    found->failed |= json_array_append_new(found->classes,
                                           ql_class_json(name, rows, predicted, (double)counts[label], auc));
    ql_writer_free(&title);
    include(&found->recall, (double)counts[label] / rows);
    include(&found->baseline_recall, rows > 0 ? (double)(label == baseline) : NAN);
    include(&found->auc, auc);
}

static void add_target(const target *self, const float *baseline, findings *found) {
    const ql_schema_field *field = self->field;
    for (size_t row = 0, at = self->unit; row < self->rows; row++, at += self->width) {
        size_t truth = ql_schema_field_choice(field, self->targets + at);
        self->truths[row] = (uint32_t)truth;
        self->counts[truth * self->class_count + ql_schema_field_choice(field, self->outputs + at)]++;
    }
    /* Two classes share one output, and so one curve. */
    bool shared = self->class_count == 2;
    double shared_auc = shared ? area_under_curve(self, 1, self->unit) : NAN;
    size_t commonest = ql_schema_field_choice(field, baseline + self->unit);
    for (size_t label = 0; label < self->class_count; label++)
        add_class(self, label, shared ? shared_auc : area_under_curve(self, label, self->unit + label),
                  commonest, found);
}

ql_status ql_classes_add(const ql_schema *schema, const ql_patterns *patterns, const ql_row_scores *rows,
                         json_t *scores, json_t *baseline) {
    if (schema->fields[schema->input_fields].type != QL_SCHEMA_FIELD_CLASS)
        return QL_OK;
    target each = {.width = ql_schema_output_units(schema),
                   .rows = patterns->rows,
                   .outputs = rows->outputs,
                   .targets = patterns->targets,
                   .truths = calloc(patterns->rows, sizeof *each.truths),
                   .sorted = calloc(patterns->rows, sizeof *each.sorted)};
    findings found = {.classes = json_array(), .confusion = json_object()};
    found.failed = !each.truths || !each.sorted;
    for (size_t i = schema->input_fields; !found.failed && i < schema->field_count; i++) {
        each.field = &schema->fields[i];
        each.name = schema->field_count - schema->input_fields > 1 ? ql_label(&schema->names, i) : NULL;
        each.class_count = each.field->labels.count;
        each.counts = calloc(each.class_count * each.class_count, sizeof *each.counts);
        if (each.counts)
            add_target(&each, rows->baseline, &found);
        found.failed |= !each.counts;
        free(each.counts);
        each.unit += ql_schema_field_units(each.field);
    }
    free(each.truths);
    free(each.sorted);
    found.failed |= json_object_set_new(baseline, "balanced_accuracy", mean_of(found.baseline_recall));
    found.failed |= json_object_set_new(scores, "balanced_accuracy", mean_of(found.recall));
    found.failed |= json_object_set_new(scores, "auc", mean_of(found.auc));
    found.failed |= json_object_set_new(scores, "classes", found.classes);
    found.failed |= json_object_set_new(scores, "confusion", found.confusion);
    return found.failed ? ql_out_of_memory() : QL_OK;
}
