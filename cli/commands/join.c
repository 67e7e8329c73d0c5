#include "placement.h"
#include "serving.h"

static const struct poptOption flags[] = {
    QL_OPTION("key", QL_FLAG_KEY, "FILE", "a copy of the key that the run was given"),
    QL_OPTION("nodes", QL_FLAG_NODES, "N", "the nodes to lend (default: one for each core)"),
    QL_OPTION("cores", QL_FLAG_CORES, "N", "the cores to offer (default: one for each thread)"),
    QL_OPTION("gpus", QL_FLAG_GPUS, "N|LIST", "the GPUs to offer (default: CUDA_VISIBLE_DEVICES)"),
    QL_OPTION("threads", QL_FLAG_THREADS, "N", "scheduler threads (default: the cores this program may use)"),
    QL_SWITCH("wait", QL_FLAG_WAIT, "wait for a run to appear, and stay for the next"),
    POPT_TABLEEND,
};

static ql_status read_settings(const ql_arguments *arguments, ql_host_settings *settings) {
    *settings = (ql_host_settings){.address = arguments->operands[0],
                                   .key_file = ql_flag_value(arguments, QL_FLAG_KEY),
                                   .wait = ql_flag_value(arguments, QL_FLAG_WAIT)};
    if (!settings->key_file)
        return ql_fail(QL_INVALID, "join needs --key FILE, a copy of the key that the run was given");
    QL_TRY(ql_read_count(arguments, QL_FLAG_NODES, "--nodes", QL_NODE_LIMIT - 1, &settings->nodes));
    return ql_read_host_size(arguments, settings);
}

static int join(const ql_arguments *arguments) {
    ql_host_settings settings;
    ql_status status = read_settings(arguments, &settings);
    if (status != QL_OK)
        return ql_exit_status(status);
    if (!arguments->program)
        return ql_serve_for_user(&settings);
    return ql_run_users_program((ql_program_launch){.command = arguments->program,
                                                    .placement = {.key_file = settings.key_file,
                                                                  .threads = settings.threads,
                                                                  .cores = settings.cores,
                                                                  .gpus = settings.gpus},
                                                    .join = settings.address,
                                                    .nodes = settings.nodes,
                                                    .waits = settings.wait});
}

const ql_command ql_command_join = {
    .name = "join",
    .operands = {"ADDRESS"},
    .may_take_program = true,
    .summary = "lend this machine to a run",
    .details = "Joins a run that was started with --listen, at any time. This machine needs neither\n"
               "the job nor its data. Ctrl-C leaves, and the run goes on. To join a run of\n"
               "quadlink launch, name its program after --.\n\n"
               "    quadlink join tcp://lab0:7400 --key lab.key\n"
               "    quadlink join tcp://lab0:7400 --key lab.key -- ./workers\n",
    .flags = flags,
    .run = join,
};
