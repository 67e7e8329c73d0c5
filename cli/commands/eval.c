#include "command.h"
#include "show/summary.h"
#include "show/terminal.h"
#include "show/transcript.h"
#include "signals.h"

#include <quadlink/internal/job.h>
#include <quadlink/internal/units.h>

#include <stdlib.h>
#include <string.h>

static const struct poptOption flags[] = {
    QL_OPTION("set", QL_FLAG_SET, "NAME=VALUE",
              "change a parameter, as in width=20 or x[2]=0.5, or a key such as fitness.timeout; repeatable"),
    QL_OPTION("in", QL_FLAG_OUT, "FOLDER",
              "a new or empty folder for its files (default: a new one under TMPDIR)"),
    QL_SWITCH("json", QL_FLAG_JSON, "print the outcome as JSON on stdout, and nothing else there"),
    POPT_TABLEEND,
};

static void print_cell(const json_t *value, int digits) {
    if (json_is_string(value))
        ql_print(stdout, "%s", json_string_value(value));
    else if (json_is_integer(value))
        printf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_real(value))
        printf("%.*g", digits, json_real_value(value));
    else
        fputs("none", stdout);
}

/* Numbers that differ get as many digits as it takes to show that. */
static int digits_for(const json_t *one, const json_t *other) {
    enum { USUAL = 6, ALL = 17 };
    for (int digits = USUAL; digits < ALL; digits++) {
        char texts[2][32];
        snprintf(texts[0], sizeof texts[0], "%.*g", digits, json_number_value(one));
        snprintf(texts[1], sizeof texts[1], "%.*g", digits, json_number_value(other));
        if (json_number_value(one) == json_number_value(other) || strcmp(texts[0], texts[1]) != 0)
            return digits;
    }
    return ALL;
}

static void print_pair(const char *before, const char *name, const json_t *now, const json_t *then) {
    int digits = digits_for(now, then);
    ql_print(stdout, "%s%s: ", before, name);
    print_cell(now, digits);
    fputs(" (recorded: ", stdout);
    print_cell(then, digits);
    puts(")");
}

static void print_pairs(const json_t *document, const char *member, const char *before) {
    json_t *now = json_object_get(document, member), *value;
    json_t *then = json_object_get(json_object_get(document, "recorded"), member);
    const char *name;
    json_object_foreach(now, name, value) {
        print_pair(before, name, value, json_object_get(then, name));
    }
    json_object_foreach(then, name, value) {
        if (!json_object_get(now, name))
            print_pair(before, name, NULL, value);
    }
}

static void print_verdict(const ql_job *job, const ql_result *trial) {
    const char *status = ql_result_text(trial, "recorded.status"), *noisy = ql_job_get(job, "fitness.noisy");
    if (ql_result_text(trial, "recorded.cause"))
        ql_print(stdout, "In the run it failed: %s\n", ql_result_text(trial, "recorded.cause"));
    else if (status && strcmp(status, "ok") != 0)
        ql_print(stdout, "In the run its status is %s, so it has no values there.\n", status);
    if (ql_result_number(trial, "recorded.outdated") == 1)
        puts("The record is of an earlier version of the program, whose changes the run has accepted.");
    if (ql_result_text(trial, "changed"))
        ql_print(stdout, "The program has changed since the run: %s\n", ql_result_text(trial, "changed"));
    if (ql_result_number(trial, "same") == 1 && !ql_result_text(trial, "cause"))
        puts("The values are the same as in the run.");
    else if (ql_result_number(trial, "same") == 0)
        printf("The values differ from those in the run%s.\n",
               noisy && strcmp(noisy, "true") == 0 ? ", as they may under noise" : "");
}

static void print_outcome(const ql_job *job, const ql_result *trial) {
    printf("\nCandidate %.0f:\n", ql_result_number(trial, "id"));
    ql_print_members(trial, "params", "  ");
    printf("It %s %s:\n", ql_result_text(trial, "cause") ? "failed after" : "was scored in",
           ql_figure_duration(ql_result_number(trial, "seconds")).text);
    print_pairs(ql_result_document(trial), "values", "  ");
    print_pairs(ql_result_document(trial), "notes", "  note ");
    print_verdict(job, trial);
    if (ql_result_folder(trial))
        ql_print(stdout, "Its files are in %s\n", ql_result_folder(trial));
}

static int evaluate_for_user(ql_job *job, ql_again_settings settings, bool json) {
    ql_transcript transcript = {0};
    settings.listen = json ? NULL : ql_transcript_add;
    settings.context = &transcript;
    ql_result *trial = NULL;
    ql_signals_watch(job);
    ql_status status = ql_job_evaluate_again(job, &settings, &trial);
    int signal_number = ql_signals_release();
    ql_transcript_end(&transcript);
    if (status != QL_OK) {
        int exit_status = ql_exit_status(status);
        return status == QL_CANCELLED ? QL_EXIT_SIGNALLED + signal_number : exit_status;
    }
    if (json)
        ql_print_data(ql_result_json(trial), strlen(ql_result_json(trial)));
    else
        print_outcome(job, trial);
    fflush(stdout);
    if (ql_result_text(trial, "cause"))
        status = ql_fail(QL_FAILED, "the evaluation failed: %s", ql_result_text(trial, "cause"));
    ql_result_free(trial);
    return ql_exit_status(status);
}

static int evaluate(const ql_arguments *arguments) {
    const char **assignments = (const char **)calloc(arguments->flag_count + 1, sizeof *assignments);
    if (!assignments)
        return ql_exit_status(ql_out_of_memory());
    ql_again_settings settings = {.run_folder = arguments->operands[0],
                                  .which = arguments->operands[1],
                                  .assignments = assignments,
                                  .folder = ql_flag_value(arguments, QL_FLAG_OUT)};
    for (size_t i = 0; i < arguments->flag_count; i++)
        if (arguments->flags[i].flag == QL_FLAG_SET)
            assignments[settings.assignment_count++] = arguments->flags[i].value;
    ql_job *job = NULL;
    ql_status status = ql_job_load_run(settings.run_folder, &job);
    int exit_status = status == QL_OK
                          ? evaluate_for_user(job, settings, ql_flag_value(arguments, QL_FLAG_JSON))
                          : ql_exit_status(status);
    ql_job_free(job);
    free((void *)assignments);
    return exit_status;
}

const ql_command ql_command_eval = {
    .name = "eval",
    .operands = {"DIR", "best|ID"},
    .summary = "run one of a run's candidates again, and leave its files",
    .details = "Evaluates a candidate of the run in DIR again on this machine, with its own id and\n"
               "seed. It shows all that passes to and from your program, leaves the files in a\n"
               "folder, and prints the new values beside the recorded ones. Neither the run nor\n"
               "the job's folder is changed. The exit status is 1 if the evaluation fails.\n",
    .flags = flags,
    .run = evaluate,
};
