#include <quadlink/internal/scores_shown.h>

#include <quadlink/internal/json.h>
#include <quadlink/internal/units.h>

#include <math.h>
#include <stdio.h>

ql_scores_source ql_describe_scores(const json_t *result) {
    const json_t *test = json_object_get(result, "test");
    const char *model = ql_json_member_text(test, "model");
    double learnt = ql_json_member_number(json_object_get(result, "train"), "rows"),
           held_out = ql_json_member_number(test, "rows");
    ql_scores_source source = {""};
    if (strcmp(model, "holdout") == 0)
        snprintf(source.text, sizeof source.text,
                 "The held-out scores are of a model that learnt from %s rows, and never saw the other %s.\n"
                 "The training scores are of the saved model, which then learnt from all %s.",
                 ql_figure_count(learnt - held_out).text, ql_figure_count(held_out).text,
                 ql_figure_count(learnt).text);
    else if (strcmp(model, "folds") == 0)
        snprintf(
            source.text, sizeof source.text,
            "The held-out scores are the mean ± standard error of %zu models, each on the fold that it never "
            "saw.\nThe training scores are of the saved model, which learnt from %s rows.",
            json_array_size(json_object_get(test, "folds")), ql_figure_count(learnt).text);
    return source;
}

/* A class without rows has none, and comes last. */
static double recall_of(const json_t *member) {
    double recall = ql_json_member_number(member, "recall");
    return isnan(recall) ? INFINITY : recall;
}

size_t ql_choose_classes(const json_t *classes, size_t most, const json_t **chosen) {
    size_t all = json_array_size(classes), count = 0;
    for (size_t i = 0; i < all; i++) {
        const json_t *member = json_array_get(classes, i);
        size_t place = count;
        for (; all > most && place > 0 && recall_of(member) < recall_of(chosen[place - 1]); place--)
            if (place < most)
                chosen[place] = chosen[place - 1];
        if (place < most)
            chosen[place] = member;
        count += count < most;
    }
    return count;
}

double ql_confusion_count(const json_t *scores, const json_t *truth, const json_t *answer) {
    const json_t *answers =
        json_object_get(json_object_get(scores, "confusion"), ql_json_member_text(truth, "label"));
    return json_number_value(json_object_get(answers, ql_json_member_text(answer, "label")));
}
