#include "running.h"

static const struct poptOption flags[] = {
    QL_FLAG_GROUP(ql_run_and_resume_flags, NULL),
    POPT_TABLEEND,
};

static int standby(const ql_arguments *arguments) {
    return ql_stand_by_for_user(arguments->operands[0], arguments, false);
}

const ql_command ql_command_standby = {
    .name = "standby",
    .operands = {"DIR"},
    .resumes = true,
    .summary = "wait beside a run, and take it over if its root dies",
    .details = "Waits on any machine that sees the run folder. If the run's root dies or falls silent,\n"
               "this becomes the root, with the same hosts unless --hosts or --ssh names others. It\n"
               "exits when the run has finished or is stopped. A run may have several.\n\n"
               "    quadlink standby runs/wing-1\n",
    .flags = flags,
    .run = standby,
};
