#include "placement.h"
#include "serving.h"

static const struct poptOption flags[] = {
    QL_FLAG_GROUP(ql_program_placement_flags, "Placement:"),
    POPT_TABLEEND,
};

static int launch(const ql_arguments *arguments) {
    ql_program_launch request = {.command = arguments->program,
                                 .topology = ql_flag_value(arguments, QL_FLAG_TOPOLOGY)};
    ql_status status = ql_read_placement(arguments, &request.placement);
    const char *simulated = ql_flag_value(arguments, QL_FLAG_MACHINE);
    ql_machine machine;
    if (status == QL_OK && simulated) {
        status = ql_machine_load(simulated, &machine);
        request.placement.machine = &machine;
    }
    return status == QL_OK ? ql_run_users_program(request) : ql_exit_status(status);
}

const ql_command ql_command_launch = {
    .name = "launch",
    .operands = {"PROGRAM"},
    .takes_program = true,
    .summary = "run your own node program on a topology, over any hosts",
    .details = "Runs a program whose main calls ql_node_main on every node. Each line of output is\n"
               "labelled with its node, and a failing node's status becomes this command's. A program\n"
               "that calls ql_master_main outlives lost hosts, and with --listen takes in new ones.\n\n"
               "    quadlink launch --topology ring:8 --ssh lab1,lab2 -- ./token 1000\n",
    .flags = flags,
    .run = launch,
};
