#include "command.h"
#include "show/terminal.h"

#include <quadlink/internal/claim.h>

static const struct poptOption flags[] = {POPT_TABLEEND};

static int stop(const ql_arguments *arguments) {
    const char *folder = arguments->operands[0];
    bool granted;
    ql_status status = ql_request_send(folder, (ql_run_request){.kind = QL_REQUEST_STOP}, &granted);
    if (status == QL_OK)
        ql_print(stdout,
                 "The run in %s starts no more evaluations. It saves and ends once those under way have "
                 "finished.\n",
                 folder);
    return ql_exit_status(status);
}

const ql_command ql_command_stop = {
    .name = "stop",
    .operands = {"DIR"},
    .summary = "let a run finish its evaluations, save and end",
    .details =
        "The run starts no more evaluations, waits for those under way, saves, and exits with status 0.\n"
        "quadlink resume continues it. This works from any machine that sees the run folder, and\n"
        "returns as soon as the run has heard. To end an evaluation that hangs, use quadlink cancel.\n",
    .flags = flags,
    .run = stop,
};
