#include "show/status.h"

#include "show/summary.h"
#include "show/terminal.h"

#include <quadlink/internal/reasons.h>
#include <quadlink/internal/run_status.h>
#include <quadlink/internal/units.h>

#include <math.h>

enum { MOST_ROWS = 8 };

static bool says(const json_t *object, const char *name, const char *word) {
    return strcmp(ql_json_member_text(object, name), word) == 0;
}

static ql_figure count_of(const json_t *object, const char *name) {
    return ql_figure_count(ql_json_member_number(object, name));
}

static ql_figure duration_of(const json_t *object, const char *name) {
    return ql_figure_duration(ql_json_member_number(object, name));
}

static bool has(const json_t *object, const char *name) {
    return ql_json_member_number(object, name) > 0;
}

static long long integer_of(const json_t *object, const char *name) {
    return json_integer_value(json_object_get(object, name));
}

static bool is_stale(const json_t *status) {
    return says(status, "status", "silent") || says(status, "status", "killed");
}

static void print_rest(size_t count) {
    if (count > MOST_ROWS)
        printf("  ... and %s more; --json has them all\n", ql_figure_count((double)(count - MOST_ROWS)).text);
}

static void print_state(const char *folder, const json_t *status) {
    static const char *const phrases[][2] = {
        {"starting", "is starting"},
        {"running", "is running"},
        {"stopping", "is stopping, and waits for the evaluations under way"},
        {"silent", "gives no sign of life, so it is suspended, cut off or dead"},
        {"killed", "was killed, and quadlink resume continues it"},
        {"interrupted", "was interrupted, and quadlink resume continues it"},
        {"finished", "has finished"},
        {"failed", "has failed"}};
    ql_print(stdout, "The run in %s", folder);
    for (size_t i = 0; i < sizeof phrases / sizeof *phrases; i++)
        if (says(status, "status", phrases[i][0]))
            printf(" %s%s%s.\n", ql_style_code(stdout, QL_BOLD), phrases[i][1],
                   ql_style_code(stdout, QL_PLAIN));
    const char *reason = ql_reason_for_ending(ql_json_member_text(status, "stopped_by"));
    if (reason && says(status, "status", "finished"))
        printf("The search ended because %s.\n", reason);
    if (*ql_json_member_text(status, "error"))
        ql_print(stdout, "Error: %s\n", ql_json_member_text(status, "error"));
    const json_t *root = json_object_get(status, "root");
    if (root)
        ql_print(stdout, "Root: process %lld on %s\n", integer_of(root, "pid"),
                 ql_json_member_text(root, "machine"));
    if (*ql_json_member_text(status, "machine"))
        ql_print(stdout, "Simulated on %s: every time here is that machine's.\n",
                 ql_json_member_text(status, "machine"));
}

static void print_budget(const json_t *status) {
    const json_t *budget = json_object_get(status, "budget");
    if (*ql_json_member_text(status, "training"))
        ql_print(stdout, "These figures are of %s.\n", ql_json_member_text(status, "training"));
    printf("Evaluations: %s", count_of(status, "evaluations").text);
    if (has(budget, "evaluations"))
        printf(" of %s", count_of(budget, "evaluations").text);
    if (has(status, "failures"))
        printf(", %s failed", count_of(status, "failures").text);
    if (has(status, "pruned"))
        printf(", %s pruned", count_of(status, "pruned").text);
    if (has(budget, "generations"))
        printf("\nGenerations: %s of %s", count_of(status, "generations").text,
               count_of(budget, "generations").text);
    printf("\nTime: %s", duration_of(status, "seconds").text);
    if (has(budget, "seconds"))
        printf(" of %s", duration_of(budget, "seconds").text);
    if (has(status, "seconds_left"))
        printf(", and about %s left", duration_of(status, "seconds_left").text);
    putchar('\n');
    if (*ql_json_member_text(status, "waiting"))
        ql_print(stdout, "Waiting for %s\n", ql_json_member_text(status, "waiting"));
}

static void print_answer(json_t *status) {
    json_t *best = json_object_get(status, "best");
    const json_t *front = json_object_get(status, "front");
    putchar('\n');
    if (json_is_integer(json_object_get(front, "size")) && !has(front, "size")) {
        puts("No evaluation has succeeded, so there is no front.");
    } else if (json_is_false(json_object_get(front, "feasible"))) {
        puts("No candidate meets the constraints.");
    } else if (front) {
        printf("The Pareto front has a hypervolume of %.6g\n", ql_json_member_number(front, "hypervolume"));
        if (has(front, "size"))
            printf("Members: %s\n", count_of(front, "size").text);
    } else if (!json_is_object(best)) {
        puts("No evaluation has succeeded, so there is no best.");
    } else {
        ql_print_candidate(NULL, best);
        if (json_object_get(best, "id"))
            printf("Its id is %lld.\n", integer_of(best, "id"));
        if (json_is_true(json_object_get(status, "noisy")))
            puts("The fitness is noisy, so this score may be a lucky one.");
        if (has(best, "standard_error"))
            printf("That is the mean of %lld noisy scores, with a standard error of %.3g.\n",
                   integer_of(best, "count"), ql_json_member_number(best, "standard_error"));
        if (!json_object_get(best, "params"))
            puts("That is the loss that the search minimises, with any penalty. The report has the scores.");
    }
}

static const char *name_of_host(const json_t *hosts, long long id) {
    for (size_t i = 0; i < json_array_size(hosts); i++)
        if (integer_of(json_array_get(hosts, i), "id") == id)
            return ql_json_member_text(json_array_get(hosts, i), "name");
    return "a host";
}

static void print_running(const json_t *status) {
    const json_t *running = json_object_get(status, "running");
    size_t count = json_array_size(running);
    if (count == 0)
        return;
    printf("\n%s: %s\n", is_stale(status) ? "Running at the last sign of life" : "Running",
           ql_figure_count((double)count).text);
    for (size_t i = 0; i < count && i < MOST_ROWS; i++) {
        const json_t *trial = json_array_get(running, i);
        const char *step = ql_json_member_text(trial, "step");
        ql_print(stdout, "  %s %lld%s%s, for %s on %s\n",
                 json_object_get(trial, "control") ? "a check of the host, as" : "evaluation",
                 integer_of(trial, "id"), *step ? " in step " : "", step, duration_of(trial, "seconds").text,
                 name_of_host(json_object_get(status, "hosts"), integer_of(trial, "host")));
    }
    print_rest(count);
}

static void print_causes(const json_t *causes) {
    if (json_array_size(causes) > 0)
        puts("\nFailures:");
    for (size_t i = 0; i < json_array_size(causes) && i < MOST_ROWS; i++) {
        const json_t *cause = json_array_get(causes, i);
        ql_print(stdout, "  %s, from id %lld: %s\n", count_of(cause, "count").text,
                 integer_of(cause, "first_id"), ql_json_member_text(cause, "cause"));
    }
    print_rest(json_array_size(causes));
}

static size_t print_hosts_that_are(const json_t *hosts, const char *state, const char *phrase, size_t count) {
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        const json_t *host = json_array_get(hosts, i);
        if (says(host, "state", state) && count++ < MOST_ROWS)
            ql_print(stdout, "  %s %s%s\n", ql_json_member_text(host, "name"), phrase,
                     ql_json_member_text(host, "fault"));
    }
    return count;
}

static void print_hosts(const json_t *status) {
    const json_t *hosts = json_object_get(status, "hosts");
    double sound = 0, nodes = 0;
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        const json_t *host = json_array_get(hosts, i);
        bool is_sound = says(host, "state", "working") || says(host, "state", "ended");
        sound += is_sound;
        nodes += is_sound ? ql_json_member_number(host, "nodes") : 0;
    }
    if (json_array_size(hosts) == 0)
        return;
    printf("\nHosts: %s %s, with %s node%s", ql_figure_count(sound).text,
           ql_run_status_has_ended(status) ? "at the end"
           : is_stale(status)              ? "at the last sign of life"
                                           : "working",
           ql_figure_count(nodes).text, nodes == 1 ? "" : "s");
    if (has(status, "hosts_lost"))
        printf("; %s lost during the run", count_of(status, "hosts_lost").text);
    putchar('\n');
    size_t count = print_hosts_that_are(hosts, "sick", "rests, since the program does not work there: ", 0);
    count = print_hosts_that_are(hosts, "absent", "is absent", count);
    print_rest(print_hosts_that_are(hosts, "lost", "was lost", count));
}

void ql_print_status(const char *folder, json_t *status) {
    print_state(folder, status);
    if (json_is_number(json_object_get(status, "evaluations"))) {
        print_budget(status);
        print_answer(status);
    }
    print_running(status);
    print_causes(json_object_get(status, "causes"));
    print_hosts(status);
}
