#include "show/summary.h"
#include "show/constraints.h"
#include "show/fit.h"
#include "show/importance.h"

#include "show/coefficients.h"
#include "show/scores.h"
#include "show/terminal.h"

#include <quadlink/internal/folder.h>
#include <quadlink/internal/job.h>
#include <quadlink/internal/reasons.h>
#include <quadlink/internal/study.h>
#include <quadlink/internal/units.h>

#include <float.h>
#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_PARAMETERS = 20, MOST_REALS = 5, MOST_ITEMS = 28 };

static void print_ending(const ql_job *job, const ql_result *result) {
    const char *status = ql_result_text(result, "status"), *rule = ql_result_text(result, "stopped_by");
    double evaluations = ql_result_number(result, "evaluations"),
           seconds = ql_result_number(result, "seconds");
    double passes = ql_result_number(result, "gradient_passes"),
           failures = ql_result_number(result, "failures");

    bool needs_reason =
        strcmp(status, "finished") == 0 && strcmp(rule, "solved") != 0 && strcmp(rule, "exhausted") != 0;

    printf("\n%s", ql_style_code(stdout, QL_BOLD));
    if (strcmp(status, "finished") != 0)
        fputs(strcmp(status, "failed") == 0 ? "Failed" : "Interrupted", stdout);
    else if (strcmp(rule, "solved") == 0)
        fputs("Solved", stdout);
    else if (strcmp(rule, "exhausted") == 0)
        fputs(strcmp(ql_job_get(job, "search.method"), "grid") == 0 ? "Tried the whole grid"
                                                                    : "Tried every candidate",
              stdout);
    else
        fputs("Finished", stdout);
    fputs(ql_style_code(stdout, QL_PLAIN), stdout);
    /* The result has the last generation that was closed, which an interrupted run has gone beyond. */
    if (strcmp(status, "interrupted") != 0)
        printf(" in generation %s,", ql_figure_count(ql_result_number(result, "generations")).text);
    printf(" after %s", ql_figure_duration(seconds).text);
    if (ql_result_count(result, "trainings") > 1)
        printf(" for %zu trainings", ql_result_count(result, "trainings"));
    putchar('\n');
    if (needs_reason && ql_reason_for_ending(rule))
        printf("The search ended because %s.\n", ql_reason_for_ending(rule));
    if (ql_result_text(result, "machine"))
        ql_print(stdout, "Simulated on %s: every time and rate here is that machine's.\n",
                 ql_result_text(result, "machine"));
    printf("Evaluations: %s", ql_figure_count(evaluations).text);
    if (seconds > 0)
        printf(" (%s a second)", ql_figure_rate(evaluations / seconds).text);
    if (passes > 0)
        printf(", with %s gradient passes", ql_figure_count(passes).text);
    if (failures > 0)
        printf(", of which %s failed", ql_figure_count(failures).text);
    if (ql_result_number(result, "pruned") > 0)
        printf("%s %s were pruned", failures > 0 ? " and" : ", of which",
               ql_figure_count(ql_result_number(result, "pruned")).text);
    putchar('\n');
}

static void print_scalar(const json_t *value, int digits) {
    if (json_is_string(value))
        ql_print(stdout, "%s", json_string_value(value));
    else if (json_is_integer(value))
        printf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_boolean(value))
        fputs(json_is_true(value) ? "true" : "false", stdout);
    else
        printf("%.*g", digits, json_number_value(value));
}

static void print_value(const json_t *value, int digits) {
    if (!json_is_array(value)) {
        print_scalar(value, digits);
        return;
    }
    size_t count = json_array_size(value);
    size_t most = json_is_real(json_array_get(value, 0)) ? MOST_REALS : MOST_ITEMS;
    for (size_t i = 0; i < count && i < most; i++) {
        fputs(i > 0 ? " " : "", stdout);
        print_scalar(json_array_get(value, i), digits);
    }
    if (count > most)
        printf(" ... (%s in all)", ql_figure_count((double)count).text);
}

static const char *parameter_key(const ql_job *job, const char *parameter, const char *name) {
    char key[256];
    snprintf(key, sizeof key, "parameters.%s.%s", parameter, name);
    return job ? ql_job_get(job, key) : NULL;
}

/* A step or a listed value is shown as the job has it. */
static int digits_of(const ql_job *job, const char *parameter) {
    if (parameter_key(job, parameter, "step") || parameter_key(job, parameter, "values"))
        return DBL_DIG;
    const char *low = parameter_key(job, parameter, "real.0"),
               *high = parameter_key(job, parameter, "real.1");
    return ql_digits_for_range(low ? strtod(low, NULL) : 0, high ? strtod(high, NULL) : 0);
}

/* With a job, the members are its parameters. */
static void print_members(json_t *object, const char *before, const ql_job *job) {
    size_t printed = 0;
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        if (printed++ == MOST_PARAMETERS) {
            printf("%s... (%zu in all)\n", before, json_object_size(object));
            return;
        }
        const char *name = json_object_iter_key(at);
        ql_print(stdout, "%s%s: ", before, name);
        if (parameter_key(job, name, "network.inputs"))
            printf("a network of %s weights",
                   ql_figure_count((double)json_array_size(json_object_iter_value(at))).text);
        else
            print_value(json_object_iter_value(at), digits_of(job, name));
        putchar('\n');
    }
}

void ql_print_members(const ql_result *result, const char *name, const char *before) {
    json_t *document = json_loads(ql_result_json(result), 0, NULL);
    print_members(json_object_get(document, name), before, NULL);
    json_decref(document);
}

/* One line, however many and long the notes are. */
static void print_notes(json_t *notes) {
    enum { MOST_NOTES = 6, LONGEST_TEXT = 40 };
    size_t printed = 0;
    for (void *at = json_object_iter(notes); at && printed < MOST_NOTES;
         at = json_object_iter_next(notes, at)) {
        const json_t *value = json_object_iter_value(at);
        ql_print(stdout, "%s%s=", printed++ ? ", " : "Its notes: ", json_object_iter_key(at));
        if (json_string_length(value) > LONGEST_TEXT)
            printf("(%zu bytes)", json_string_length(value));
        else
            print_scalar(value, digits_of(NULL, ""));
    }
    if (json_object_size(notes) > printed)
        printf(", ... (%zu in all)", json_object_size(notes));
    if (printed > 0)
        putchar('\n');
}

static void print_source(const ql_job *job, const ql_result *result) {
    if (isnan(ql_result_number(result, "best.id")))
        return;
    uint64_t id = (uint64_t)ql_result_number(result, "best.id");
    const char *expensive = ql_job_get(job, "fitness.expensive"), *folder = ql_result_folder(result);
    char *kept = NULL;
    if (id >= QL_ADDED_IDS && id < QL_CONTROL_IDS)
        puts("It is one of the known results, and was not evaluated in this run.");
    else if (folder && asprintf(&kept, "%s/" QL_KEPT_FOLDER "/%" PRIu64, folder, id) < 0)
        return;
    else if (kept && access(kept, F_OK) == 0)
        ql_print(stdout, "Its id is %" PRIu64 ", and its kept files are in %s/\n", id, kept);
    else if (expensive && strcmp(expensive, "false") != 0)
        printf("Its id is %" PRIu64 ".\n", id);
    free(kept);
}

void ql_print_candidate(const ql_job *job, json_t *best) {
    bool infeasible = json_is_false(json_object_get(best, "feasible"));
    ql_drop_constrained_values(best);
    print_members(json_object_get(best, "values"), infeasible ? "Infeasible " : "Best ", NULL);
    ql_print_constraints(best);
    print_members(json_object_get(best, "params"), "  ", job);
}

static void print_best(const ql_job *job, const ql_result *result) {
    json_t *document = json_loads(ql_result_json(result), 0, NULL);
    json_t *best = json_object_get(document, "best");
    ql_print_candidate(job, best);
    ql_print_fit(json_object_get(document, "fit"));
    if (json_object_get(best, "count"))
        printf("That is the mean of %.0f fresh scores, with a standard error of %.3g.\n",
               ql_result_number(result, "best.count"), ql_result_number(result, "best.standard_error"));
    if (json_is_false(json_object_get(best, "feasible")))
        puts(json_object_get(best, "count")
                 ? "On average this candidate is infeasible, and no other finalist was more likely to be "
                   "feasible."
                 : "Nothing was feasible: this is the candidate that violates the constraints least.");
    print_notes(json_object_get(best, "notes"));
    json_decref(document);
}

static void print_least_violating(const ql_result *result) {
    puts("Nothing was feasible: front.csv has the candidate that violates the constraints least.");
    ql_result *member;
    if (ql_result_front_member(result, 0, &member) != QL_OK)
        return;
    json_t *document = json_loads(ql_result_json(member), 0, NULL);
    print_members(json_object_get(document, "values"), "  ", NULL);
    json_decref(document);
    ql_result_free(member);
}

static void print_front(const ql_result *result) {
    if (ql_result_number(result, "front.feasible") == 0) {
        print_least_violating(result);
        return;
    }
    json_t *document = json_loads(ql_result_json(result), 0, NULL), *range;
    json_t *front = json_object_get(document, "front");
    double size = ql_result_number(result, "front.size");
    printf("Pareto front: %s candidate%s in front.csv, with a hypervolume of %s%.6g\n",
           ql_figure_count(size).text, size == 1 ? "" : "s",
           ql_result_number(result, "front.estimated") == 1 ? "about " : "",
           ql_result_number(result, "front.hypervolume"));
    const char *name;
    json_object_foreach(json_object_get(front, "objectives"), name, range) {
        double best = json_number_value(json_object_get(range, "best")),
               worst = json_number_value(json_object_get(range, "worst"));
        int digits = ql_digits_for_range(best, worst);
        ql_print(stdout, "  %s: from %.*g at best to %.*g (reference %.*g)\n", name, digits, best, digits,
                 worst, digits,
                 json_number_value(json_object_get(json_object_get(front, "reference"), name)));
    }
    json_decref(document);
}

static void print_network(const ql_result *result) {
    ql_print_coefficients(result);
    ql_print_scores(ql_result_document(result));
}

static void print_failures(const ql_result *result) {
    const char *cause = ql_result_text(result, "first_failure.cause"), *folder = ql_result_folder(result);
    char *logs = NULL;
    /* A run that has failed gives its own reason. */
    if (cause && ql_result_number(result, "failures") > 0 && !ql_result_text(result, "error"))
        ql_print(stdout, "The first failure, id %.0f: %s\n", ql_result_number(result, "first_failure.id"),
                 cause);
    if (!cause || !folder || asprintf(&logs, "%s/failures", folder) < 0)
        return;
    if (access(logs, F_OK) == 0)
        ql_print(stdout, "The logs of failures are in %s/\n", logs);
    free(logs);
}

static void print_timing(const ql_result *result) {
    size_t count = ql_result_count(result, "depends_on_timing");
    for (size_t i = 0; i < count; i++) {
        char path[48];
        snprintf(path, sizeof path, "depends_on_timing.%zu", i);
        printf("The result depends on timing as well as the seed, because %s.\n",
               ql_reason_for_timing(ql_result_text(result, path)));
    }
}

static void print_bounds(const ql_result *result) {
    enum { MOST_BOUNDS = 5 };
    size_t count = ql_result_count(result, "on_bound");
    json_t *document = count ? json_loads(ql_result_json(result), 0, NULL) : NULL;
    for (size_t i = 0; document && i < count && i < MOST_BOUNDS; i++) {
        const json_t *bound = json_array_get(json_object_get(document, "on_bound"), i);
        const json_t *items = json_object_get(bound, "items");
        fputs("On a bound: ", stdout);
        if (json_array_size(items) > 1)
            printf("%s values of ", ql_figure_count((double)json_array_size(items)).text);
        print_scalar(json_object_get(bound, "parameter"), 0);
        if (json_array_size(items) == 1)
            printf("[%" JSON_INTEGER_FORMAT "]", json_integer_value(json_array_get(items, 0)));
        printf(" %s at the %s end of the range, ", json_array_size(items) > 1 ? "are" : "is",
               json_string_value(json_object_get(bound, "end")));
        print_scalar(json_object_get(bound, "bound"), DBL_DIG);
        puts(".");
    }
    if (count > MOST_BOUNDS)
        printf("result.json lists %zu more. ", count - MOST_BOUNDS);
    if (count > 0)
        puts("A wider range may hold a better answer.");
    json_decref(document);
}

void ql_print_summary(const ql_job *job, const ql_result *result) {
    print_ending(job, result);
    if (ql_result_text(result, "outage"))
        ql_print(stdout, "The time ran out while the program worked on no machine; it last failed on %s\n",
                 ql_result_text(result, "outage"));
    print_failures(result);
    print_timing(result);
    ql_print_nodes(result);
    putchar('\n');
    if (ql_result_number(result, "front.size") > 0)
        print_front(result);
    else if (ql_result_count(result, "best") == 0)
        puts("No evaluation succeeded, so there is no best.");
    else if (ql_result_count(result, "train") > 0)
        print_network(result);
    else
        print_best(job, result);
    print_bounds(result);
    if (ql_result_number(result, "no_effect") == 1)
        puts("No parameter has had an effect: every candidate scored the same, so this one is arbitrary.");
    print_source(job, result);
    ql_print_importance(result);
}
