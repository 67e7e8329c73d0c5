#include "show/scores.h"

#include "show/terminal.h"

#include <quadlink/internal/json.h>
#include <quadlink/internal/scores_shown.h>
#include <quadlink/internal/units.h>

#include <math.h>

enum { MOST_CLASSES = 10 };

static void print_number(double value, bool is_share) {
    printf(is_share ? "%.4f" : "%.5g", is_share && fabs(value) < 5e-5 ? 0 : value);
}

static void print_figure(const json_t *scores, const json_t *baseline, const char *name, const char *label,
                         const char **separator) {
    double value = ql_json_member_number(scores, name), other = ql_json_member_number(baseline, name);
    double error = ql_json_member_number(json_object_get(scores, "standard_error"), name);
    bool is_share = strcmp(name, "rmse") != 0 && strcmp(name, "loss") != 0;
    if (isnan(value))
        return;
    printf("%s%s ", *separator, label);
    *separator = ", ";
    if (strcmp(name, "loss") == 0)
        printf("%.4g", value);
    else
        print_number(value, is_share);
    if (!isnan(error))
        printf(is_share ? " ± %.4f" : " ± %.2g", error);
    if (isnan(other))
        return;
    fputs(" (baseline ", stdout);
    print_number(other, is_share);
    putchar(')');
}

static void print_line(const json_t *document, const char *rows, const char *label) {
    const json_t *scores = json_object_get(document, rows);
    const json_t *baseline = json_object_get(json_object_get(document, "baseline"), rows);
    if (!scores)
        return;
    const char *separator = "";
    printf("%-10s", label);
    print_figure(scores, baseline, "accuracy", "accuracy", &separator);
    print_figure(scores, baseline, "r2", "R²", &separator);
    print_figure(scores, baseline, "rmse", "RMSE", &separator);
    print_figure(scores, baseline, "loss", "loss", &separator);
    separator = "\n          ";
    print_figure(scores, baseline, "balanced_accuracy", "balanced accuracy", &separator);
    print_figure(scores, baseline, "auc", "AUC", &separator);
    putchar('\n');
}

static void print_share(const json_t *member, const char *name, int width) {
    double share = ql_json_member_number(member, name);
    if (isnan(share))
        printf("%*s", width, "-");
    else
        printf("%*.4f", width, share);
}

/* The label comes last, so that the lines align whatever script it is in. */
static void print_classes(const json_t *scores, const char *rows) {
    const json_t *classes = json_object_get(scores, "classes"), *shown[MOST_CLASSES];
    size_t all = json_array_size(classes), count = ql_choose_classes(classes, MOST_CLASSES, shown);
    if (count == 0)
        return;
    bool has_matrix = all == count;
    int width = snprintf(NULL, 0, "  %.0f", fmax(100, ql_json_member_number(scores, "rows")));
    if (has_matrix)
        printf("\nThe %srows of each class, and how many were given as class #1, #2 and so on:\n", rows);
    else
        printf("\nThe %zu of %s classes with the lowest recall on the %srows; the JSON has them all:\n",
               count, ql_figure_count((double)all).text, rows);
    printf("%*s  recall  precision     AUC", width + 1, "rows");
    for (size_t i = 0; has_matrix && i < count; i++)
        printf("%*s%zu", width - (i < 9 ? 1 : 2), "#", i + 1);
    puts("  class");
    for (size_t i = 0; i < count; i++) {
        printf("%*.0f", width + 1, ql_json_member_number(shown[i], "rows"));
        print_share(shown[i], "recall", 8);
        print_share(shown[i], "precision", 11);
        print_share(shown[i], "auc", 8);
        for (size_t j = 0; has_matrix && j < count; j++)
            printf("%*.0f", width, ql_confusion_count(scores, shown[i], shown[j]));
        if (has_matrix)
            printf("  #%zu", i + 1);
        ql_print(stdout, "%s%s\n", has_matrix ? " " : "  ", ql_json_member_text(shown[i], "label"));
    }
}

void ql_print_scores(const json_t *document) {
    const json_t *train = json_object_get(document, "train"), *test = json_object_get(document, "test");
    const json_t *warnings = json_object_get(document, "warnings");
    print_line(document, "train", "Training:");
    print_line(document, "test", train ? "Held out:" : "Scores:");
    bool regression = json_object_get(test ? test : train, "rmse");
    printf("The baseline always gives %s %s.\n", train || regression ? "the training rows'" : "this table's",
           regression ? "mean" : "commonest answer");
    ql_scores_source source = ql_describe_scores(document);
    if (*source.text)
        puts(source.text);
    print_classes(test ? test : train, !train ? "" : test ? "held-out " : "training ");
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        printf("%s%sWarning:%s ", i ? "" : "\n", ql_style_code(stdout, QL_YELLOW),
               ql_style_code(stdout, QL_PLAIN));
        ql_print(stdout, "%s\n", json_string_value(json_array_get(warnings, i)));
    }
}
