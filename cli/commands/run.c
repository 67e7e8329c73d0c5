#include "running.h"

static int run(const ql_arguments *arguments) {
    ql_job *job = NULL;
    ql_status status =
        ql_refuse_folder(arguments, "name a job's file, or continue a run with quadlink resume");
    if (status == QL_OK)
        status = ql_job_load(arguments->operands[0], &job);
    if (status == QL_OK)
        status = ql_apply_overrides(job, arguments);
    int exit_status = status == QL_OK ? ql_run_for_user(job, arguments, NULL) : ql_exit_status(status);
    ql_job_free(job);
    return exit_status;
}

const ql_command ql_command_run = {
    .name = "run",
    .operands = {"JOB.yaml"},
    .runs_job = true,
    .summary = "run a job: search for parameters, or train a network",
    .details = "Runs a job, and saves its result in a run folder. Ctrl-C stops the search and\n"
               "saves it, for quadlink resume to continue. A small job:\n\n"
               "    parameters: {x: {real: [-5, 5], count: 10}}\n"
               "    fitness: {builtin: rastrigin}\n"
               "    stop: {evaluations: 500}\n",
    .flags = ql_running_flags,
    .run = run,
};
