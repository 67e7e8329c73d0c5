#include "scores/scores.h"

#include <math.h>

static json_t *part_of(const json_t *folds, size_t fold, const char *part) {
    return json_object_get(json_array_get(folds, fold), part);
}

/* Of the values so far, by Welford's method. */
typedef struct {
    double count, mean, squares;
} sample;

/* A fold has no figure where it is undefined, as the AUC is without two classes. */
static void observe(sample *seen, double value) {
    if (isnan(value))
        return;
    double surprise = value - seen->mean;
    seen->mean += surprise / ++seen->count;
    seen->squares += surprise * (value - seen->mean);
}

static double mean_of(sample seen) {
    return seen.count > 0 ? seen.mean : NAN;
}

static bool is_figure(const json_t *value) {
    return json_is_real(value) || json_is_null(value);
}

/* `errors` may be NULL. Like the rest, it gives nonzero when out of memory. */
static int add_means(const json_t *folds, const char *part, json_t *means, json_t *errors) {
    int failed = 0;
    const char *name;
    json_t *first = part_of(folds, 0, part), *value;
    json_object_foreach(first, name, value) {
        if (!is_figure(value))
            continue;
        sample seen = {0};
        for (size_t i = 0; i < json_array_size(folds); i++)
            observe(&seen, ql_json_member_number(part_of(folds, i, part), name));
        failed |= json_object_set_new(means, name, ql_json_number(mean_of(seen)));
        if (errors)
            failed |= json_object_set_new(errors, name,
                                          ql_json_number(sqrt(seen.squares / (seen.count - 1) / seen.count)));
    }
    return failed;
}

static double sum_of(const json_t *folds, const char *part, const char *name) {
    double sum = 0;
    for (size_t i = 0; i < json_array_size(folds); i++)
        sum += ql_json_member_number(part_of(folds, i, part), name);
    return sum;
}

static int add_counts(json_t *sums, json_t *counts) {
    int failed = 0;
    const char *label;
    json_t *count;
    json_object_foreach(counts, label, count) {
        json_int_t sum = json_integer_value(json_object_get(sums, label)) + json_integer_value(count);
        failed |= json_object_set_new(sums, label, json_integer(sum));
    }
    return failed;
}

/* Every fold has the same classes, in the same order. */
static int add_class(const json_t *folds, size_t index, const char *label, json_t *scores) {
    json_t *answers = json_object();
    double rows = 0, predicted = 0;
    sample auc = {0};
    int failed = 0;
    for (size_t i = 0; i < json_array_size(folds); i++) {
        const json_t *fold = part_of(folds, i, "scores");
        const json_t *member = json_array_get(json_object_get(fold, "classes"), index);
        rows += (double)json_integer_value(json_object_get(member, "rows"));
        predicted += (double)json_integer_value(json_object_get(member, "predicted"));
        observe(&auc, ql_json_member_number(member, "auc"));
        failed |= add_counts(answers, json_object_get(json_object_get(fold, "confusion"), label));
    }
    double found = (double)json_integer_value(json_object_get(answers, label));
    failed |= json_object_set_new(json_object_get(scores, "confusion"), label, answers);
    return failed | json_array_append_new(json_object_get(scores, "classes"),
                                          ql_class_json(label, rows, predicted, found, mean_of(auc)));
}

static int add_classes(const json_t *folds, json_t *scores) {
    const json_t *classes = json_object_get(part_of(folds, 0, "scores"), "classes");
    if (!classes)
        return 0;
    int failed = json_object_set_new(scores, "classes", json_array());
    failed |= json_object_set_new(scores, "confusion", json_object());
    for (size_t i = 0; i < json_array_size(classes); i++)
        failed |= add_class(folds, i, ql_json_member_text(json_array_get(classes, i), "label"), scores);
    return failed;
}

static json_t *figures_of(json_t *scores) {
    json_t *figures = json_object(), *value;
    const char *name;
    json_object_foreach(scores, name, value) {
        if (json_is_integer(value) || is_figure(value))
            figures = ql_json_with(figures, name, json_incref(value));
    }
    return figures;
}

ql_status ql_assessments_pool(const json_t *folds, json_t **pooled) {
    json_t *made = json_pack("{s{sI} s{} s{}}", "scores", "rows", (json_int_t)sum_of(folds, "scores", "rows"),
                             "baseline", "evidence");
    json_t *scores = json_object_get(made, "scores"), *errors = json_object(), *each = json_array();
    int failed = add_means(folds, "scores", scores, errors);
    failed |= add_means(folds, "baseline", json_object_get(made, "baseline"), NULL);
    for (size_t i = 0; i < json_array_size(folds); i++)
        failed |= json_array_append_new(each, figures_of(part_of(folds, i, "scores")));
    failed |= json_object_set_new(scores, "standard_error", errors);
    failed |= json_object_set_new(scores, "folds", each);
    failed |= add_classes(folds, scores);
    json_t *evidence = part_of(folds, 0, "evidence");
    for (void *at = json_object_iter(evidence); at; at = json_object_iter_next(evidence, at))
        failed |= json_object_set_new(json_object_get(made, "evidence"), json_object_iter_key(at),
                                      ql_json_number(sum_of(folds, "evidence", json_object_iter_key(at))));
    *pooled = ql_json_checked(made, failed);
    return *pooled ? QL_OK : ql_out_of_memory();
}
