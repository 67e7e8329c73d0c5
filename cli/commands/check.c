#include "running.h"
#include "show/summary.h"
#include "show/terminal.h"
#include "show/transcript.h"
#include "signals.h"

#include <quadlink/internal/units.h>

#include <math.h>
#include <string.h>

static const struct poptOption flags[] = {
    QL_OPTION("set", QL_FLAG_SET, "KEY=VALUE", "override a key of the job; the value is YAML; repeatable"),
    QL_OPTION("seed", QL_FLAG_SEED, "N",
              "the seed, which chooses the candidate (default: the job's, or one is drawn)"),
    QL_OPTION("parallel", QL_FLAG_PARALLEL, "N|all", "short for --set search.parallel=N"),
    QL_OPTION("topology", QL_FLAG_TOPOLOGY, "TOPOLOGY", "the nodes to estimate the run for, such as tree:16"),
    QL_SWITCH("json", QL_FLAG_JSON, "print the outcome as JSON on stdout, and nothing else there"),
    POPT_TABLEEND,
};

static void print_estimate(const ql_result *trial) {
    double nodes = ql_result_number(trial, "estimate.nodes"),
           seconds = ql_result_number(trial, "estimate.seconds");
    double evaluations = ql_result_number(trial, "estimate.evaluations");
    if (isnan(seconds)) {
        puts("The job has no budget, so the run's length cannot be estimated.");
        return;
    }
    if (isnan(evaluations))
        printf("Estimate: the run takes up to %s, its stop.time", ql_figure_duration(seconds).text);
    else
        printf("Estimate: up to %s evaluations, whose scoring takes about %s",
               ql_figure_count(evaluations).text, ql_figure_duration(seconds).text);
    printf(" on %s node%s.\n", ql_figure_count(nodes).text, nodes == 1 ? "" : "s");
}

static void print_outcome(const ql_job *job, const ql_result *trial) {
    puts(ql_result_count(trial, "params") ? "\nThe first candidate:" : "\nThe first candidate is a network.");
    ql_print_members(trial, "params", "  ");
    if (ql_result_text(trial, "cause"))
        return;
    printf("It was scored in %s:\n", ql_figure_duration(ql_result_number(trial, "seconds")).text);
    ql_print_members(trial, "values", "  ");
    ql_print_members(trial, "notes", "  note ");
    ql_print_members(trial, "kept", "  bytes kept of ");
    if (ql_job_get(job, "fitness.keep") && ql_result_count(trial, "kept") == 0)
        puts("Nothing matched fitness.keep, which looks in QL_SCRATCH and in the program's private folder.");
    print_estimate(trial);
}

static int try_for_user(ql_job *job, bool json) {
    if (!json)
        ql_print(stdout, "%s", ql_job_description(job));
    ql_transcript transcript = {0};
    ql_result *trial = NULL;
    ql_signals_watch(job);
    ql_status status = ql_job_try(job, json ? NULL : ql_transcript_add, &transcript, &trial);
    int signal_number = ql_signals_release();
    ql_transcript_end(&transcript);
    if (status != QL_OK)
        return status == QL_CANCELLED ? QL_EXIT_SIGNALLED + signal_number : ql_exit_status(status);

    if (json)
        ql_print_data(ql_result_json(trial), strlen(ql_result_json(trial)));
    else
        print_outcome(job, trial);
    fflush(stdout);
    if (ql_result_number(trial, "started") == 0)
        status = ql_fail(QL_FAILED, "the job is valid, but its program could not start: %s",
                         ql_result_text(trial, "cause"));
    else if (ql_result_text(trial, "cause"))
        status = ql_fail(QL_FAILED,
                         "the job is valid, but its first candidate failed: %s; another --seed tries another",
                         ql_result_text(trial, "cause"));
    ql_result_free(trial);
    return ql_exit_status(status);
}

static int check(const ql_arguments *arguments) {
    ql_job *job = NULL;
    ql_status status = ql_job_load(arguments->operands[0], &job);
    if (status == QL_OK)
        status = ql_apply_overrides(job, arguments);
    if (status == QL_OK)
        status = ql_job_check(job);
    int exit_status =
        status == QL_OK ? try_for_user(job, ql_flag_value(arguments, QL_FLAG_JSON)) : ql_exit_status(status);
    ql_job_free(job);
    return exit_status;
}

const ql_command ql_command_check = {
    .name = "check",
    .operands = {"JOB.yaml"},
    .summary = "validate a job, score one candidate, and estimate the run",
    .details = "Checks every key of a job, and scores its first candidate on this machine, showing\n"
               "all that passes to and from your program. It makes no run folder. The exit status\n"
               "is 2 for a fault in the job, and 1 if the evaluation fails.\n",
    .flags = flags,
    .run = check,
};
