#include "placement.h"
#include "running.h"
#include "show/sweep.h"
#include "show/terminal.h"
#include "signals.h"
#include "vary.h"

#include <stdlib.h>
#include <string.h>

static const struct poptOption placement_flags[] = {
    QL_OPTION("machine", QL_FLAG_MACHINE, "NAME|FILE",
              "simulate a machine, such as t800, gigabit or infiniband"),
    QL_OPTION("threads", QL_FLAG_THREADS, "N", "scheduler threads of each host"),
    QL_OPTION("hosts", QL_FLAG_HOSTS, "N", "spread the nodes over up to N hosts on this machine"),
    QL_OPTION("ssh", QL_FLAG_SSH, "A,B",
              "and over those machines; a row with fewer nodes than hosts leaves out the last"),
    POPT_TABLEEND,
};

static const struct poptOption flags[] = {
    QL_OPTION("nodes", QL_FLAG_NODES, "1,2,4",
              "the numbers of nodes (default: doubling up to the cores, or to 64 when simulated)"),
    QL_OPTION("shape", QL_FLAG_SHAPE, "SHAPE",
              "tree (the default), binary, chain, ring, mesh, torus or hypercube; or a list"),
    QL_OPTION("vary", QL_FLAG_VARY, "KEY=A,B,C", "measure each of these values of a key; repeatable"),
    QL_OPTION("generations", QL_FLAG_GENERATIONS, "N",
              "of each run (default: 10, or the job's if that is fewer)"),
    QL_OPTION("repeats", QL_FLAG_REPEATS, "N", "real runs of each row (default: 3)"),
    QL_OPTION("set", QL_FLAG_SET, "KEY=VALUE", "override a key of the job; the value is YAML; repeatable"),
    QL_OPTION("seed", QL_FLAG_SEED, "N", "the seed of every row (default: the job's, or one is drawn)"),
    QL_OPTION("out", QL_FLAG_OUT, "DIR",
              "the folder for the table and the page (default: a new one under runs/)"),
    QL_SWITCH("json", QL_FLAG_JSON, "print the figures as JSON on stdout, and nothing else there"),
    QL_SWITCH("quiet", QL_FLAG_QUIET, "show no progress"),
    QL_FLAG_GROUP(placement_flags, "Placement:"),
    POPT_TABLEEND,
};

/* The request, and what it borrows. */
typedef struct {
    ql_sweep_request request;
    int nodes[QL_SWEEP_ROW_LIMIT];
    ql_vary_flag node_list, shape_list, variations[QL_SWEEP_KEY_LIMIT];
    ql_sweep_key keys[QL_SWEEP_KEY_LIMIT];
} wishes;

static ql_status read_list(const char *name, const char *text, ql_vary_flag *list) {
    if (list->key)
        return ql_fail(QL_INVALID, "%s is given twice; list all its values in one, separated by commas",
                       name);
    return ql_vary_flag_parse_list(name, text, list);
}

static ql_status read_nodes(const char *text, wishes *wanted) {
    const ql_vary_flag *list = &wanted->node_list;
    QL_TRY(read_list("--nodes", text, &wanted->node_list));
    if (list->count > QL_SWEEP_ROW_LIMIT)
        return ql_fail(QL_INVALID, "--nodes: a sweep may have at most %d rows", QL_SWEEP_ROW_LIMIT);
    for (size_t i = 0; i < list->count; i++)
        QL_TRY(ql_parse_count(list->values[i], "--nodes", QL_NODE_LIMIT, &wanted->nodes[i]));
    wanted->request.node_count = list->count;
    return QL_OK;
}

static ql_status read_variation(const char *text, wishes *wanted) {
    if (wanted->request.key_count == QL_SWEEP_KEY_LIMIT)
        return ql_fail(QL_INVALID, "--vary: a sweep may vary at most %d keys", QL_SWEEP_KEY_LIMIT);
    ql_vary_flag *variation = &wanted->variations[wanted->request.key_count];
    QL_TRY(ql_vary_flag_parse(text, variation));
    wanted->keys[wanted->request.key_count++] =
        (ql_sweep_key){variation->key, variation->values, variation->count};
    return QL_OK;
}

static ql_status read_wishes(const ql_arguments *arguments, wishes *wanted) {
    ql_sweep_request *request = &wanted->request;
    for (const ql_given_flag *given = arguments->flags; given < arguments->flags + arguments->flag_count;
         given++) {
        if (given->flag == QL_FLAG_NODES)
            QL_TRY(read_nodes(given->value, wanted));
        else if (given->flag == QL_FLAG_SHAPE)
            QL_TRY(read_list("--shape", given->value, &wanted->shape_list));
        else if (given->flag == QL_FLAG_VARY)
            QL_TRY(read_variation(given->value, wanted));
    }
    request->nodes = wanted->nodes;
    request->keys = wanted->keys;
    request->shapes = wanted->shape_list.values;
    request->shape_count = wanted->shape_list.count;
    request->folder = ql_flag_value(arguments, QL_FLAG_OUT);
    request->progress = ql_flag_value(arguments, QL_FLAG_QUIET) ? NULL : ql_sweep_show_progress;
    request->interrupted = ql_was_signalled;
    QL_TRY(ql_read_count(arguments, QL_FLAG_REPEATS, "--repeats", QL_SWEEP_REPEAT_LIMIT, &request->repeats));
    return ql_read_job_placement(arguments, &request->placement);
}

static ql_status load_job(const ql_arguments *arguments, ql_job **job) {
    QL_TRY(ql_job_load(arguments->operands[0], job));
    QL_TRY(ql_apply_overrides(*job, arguments));
    const char *generations = ql_flag_value(arguments, QL_FLAG_GENERATIONS);
    return generations ? ql_job_set_text(*job, "stop.generations", generations, "--generations") : QL_OK;
}

static int sweep_for_user(ql_job *job, const ql_sweep_request *request, bool json) {
    ql_sweep *sweep = NULL;
    ql_signals_watch(job);
    ql_status status = ql_sweep_run(job, request, &sweep);
    int signal_number = ql_signals_release();
    if (request->progress)
        ql_sweep_end_progress();
    if (!sweep) {
        int exit_status = ql_exit_status(status);
        return status == QL_CANCELLED ? QL_EXIT_SIGNALLED + signal_number : exit_status;
    }
    if (json) {
        ql_print_data(sweep->json, strlen(sweep->json));
        ql_print(stderr, "%s", sweep->notes);
    } else {
        ql_print_sweep(sweep);
        if (status == QL_OK)
            ql_print(stdout, "Saved in %s: ratio.html, ratio.csv and ratio.json\n", sweep->folder);
    }
    bool interrupted = strcmp(sweep->status, "interrupted") == 0;
    ql_sweep_free(sweep);
    if (status == QL_OK)
        return interrupted ? QL_EXIT_SIGNALLED + signal_number : QL_EXIT_DONE;
    fflush(stdout);
    ql_print_error(ql_error_text());
    return QL_EXIT_FAILED;
}

static int ratio(const ql_arguments *arguments) {
    wishes wanted = {0};
    ql_job *job = NULL;
    ql_status status = read_wishes(arguments, &wanted);
    if (status == QL_OK)
        status = load_job(arguments, &job);
    int exit_status = status == QL_OK
                          ? sweep_for_user(job, &wanted.request, ql_flag_value(arguments, QL_FLAG_JSON))
                          : ql_exit_status(status);
    ql_job_free(job);
    ql_vary_flag_clear(&wanted.node_list);
    ql_vary_flag_clear(&wanted.shape_list);
    for (size_t i = 0; i < QL_SWEEP_KEY_LIMIT; i++)
        ql_vary_flag_clear(&wanted.variations[i]);
    return exit_status;
}

const ql_command ql_command_ratio = {
    .name = "ratio",
    .operands = {"JOB.yaml"},
    .runs_job = true,
    .summary = "measure computing against communication, and what more nodes would bring",
    .details = "Runs a few generations of a job on each number of nodes. It prints the ratio of\n"
               "computing to communication and the speed-up over one node, names the bottleneck,\n"
               "and recommends a number of nodes. Ctrl-C keeps the rows that are done.\n\n"
               "    quadlink ratio job.yaml --machine gigabit --nodes 1,4,16,64\n"
               "    quadlink ratio job.yaml --nodes 2 --vary network.rows=100,1000,10000\n",
    .flags = flags,
    .run = ratio,
};
