#include "command.h"
#include "show/terminal.h"

#include <quadlink/job.h>

#include <string.h>

static const struct poptOption flags[] = {POPT_TABLEEND};

static int report(const ql_arguments *arguments) {
    const char *folder = arguments->operands[0];
    ql_status status = ql_job_report(folder);
    if (status == QL_OK)
        ql_print(stdout, "Saved in %s%sreport.html\n", folder, folder[strlen(folder) - 1] == '/' ? "" : "/");
    return ql_exit_status(status);
}

const ql_command ql_command_report = {
    .name = "report",
    .operands = {"DIR"},
    .summary = "write a run's report.html again",
    .details = "Every run keeps report.html in its folder up to date: the answer, convergence, each\n"
               "parameter's importance, the trials, failures and each node's time, in one file that needs\n"
               "no network. For a run that has ended, this makes it again from the folder's other files.\n",
    .flags = flags,
    .run = report,
};
