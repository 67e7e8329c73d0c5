#include "placement.h"
#include "show/terminal.h"
#include "signals.h"

static const struct poptOption flags[] = {
    QL_FLAG_GROUP(ql_fixed_placement_flags, "Placement:"),
    POPT_TABLEEND,
};

static void say(const char *line, void *unused) {
    (void)unused;
    ql_print_error(line);
}

static int launch(const ql_arguments *arguments) {
    ql_program_launch request = {.command = arguments->program,
                                 .topology = ql_flag_value(arguments, QL_FLAG_TOPOLOGY),
                                 .say = say,
                                 .stop_signal = ql_signal_received};
    int program_status = 0;
    ql_status status = ql_read_placement(arguments, &request.placement);
    const char *simulated = ql_flag_value(arguments, QL_FLAG_MACHINE);
    ql_machine machine;
    if (status == QL_OK && simulated) {
        status = ql_machine_load(simulated, &machine);
        request.placement.machine = &machine;
    }
    ql_signals_watch(NULL);
    if (status == QL_OK)
        status = ql_launch_program(&request, &program_status);
    int own_status = ql_exit_status(status);
    return program_status ? program_status : own_status;
}

const ql_command ql_command_launch = {
    .name = "launch",
    .operands = {"PROGRAM"},
    .takes_program = true,
    .summary = "run your own node program on a topology, over any hosts",
    .details = "Runs a program whose main calls ql_node_main on every node. Each line of output is\n"
               "labelled with its node, and a failing node's status becomes this command's.\n\n"
               "    quadlink launch --topology ring:8 --ssh lab1,lab2 -- ./token 1000\n",
    .flags = flags,
    .run = launch,
};
