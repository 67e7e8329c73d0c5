#include "command.h"
#include "show/terminal.h"

#include <quadlink/internal/measure.h>
#include <quadlink/runtime.h>

static const struct poptOption flags[] = {
    QL_OPTION("ssh", QL_FLAG_SSH, "MACHINE",
              "measure the link to that machine (default: one within this machine)"),
    QL_OPTION("time", QL_FLAG_TIME, "DURATION", "about how long to measure (default: 5s)"),
    POPT_TABLEEND,
};

static int measure(const ql_arguments *arguments) {
    int64_t duration_ns = 5 * QL_SECOND;
    ql_writer text = {0};
    ql_status status = ql_read_duration(arguments, QL_FLAG_TIME, "--time", &duration_ns);
    if (status == QL_OK)
        status = ql_measure_machine(ql_flag_value(arguments, QL_FLAG_SSH), duration_ns, &text);
    if (status == QL_OK)
        ql_print_data(ql_writer_text(&text), text.size);
    ql_writer_free(&text);
    return ql_exit_status(status);
}

const ql_command ql_command_measure = {
    .name = "measure",
    .summary = "describe this machine and a link of it, for --machine",
    .details = "Times a few small jobs, and prints a machine's file. Run it while nothing else runs.\n\n"
               "    quadlink measure --ssh lab1 >lab.yaml\n"
               "    quadlink ratio job.yaml --machine lab.yaml --nodes 1,16,256\n",
    .flags = flags,
    .run = measure,
};
