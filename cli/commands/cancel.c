#include "command.h"
#include "show/terminal.h"

#include <quadlink/internal/claim.h>

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const struct poptOption flags[] = {POPT_TABLEEND};

static ql_status cancel_evaluation(const char *folder, const char *id) {
    errno = 0;
    ql_run_request request = {QL_REQUEST_CANCEL, strtoull(id, NULL, 10)};
    if (!*id || id[strspn(id, "0123456789")] || errno)
        return ql_fail(QL_INVALID, "ID must be the number of an evaluation, as in QL_ID, and not \"%s\"", id);
    bool granted;
    QL_TRY(ql_request_send(folder, request, &granted));
    if (!granted)
        return ql_fail(QL_INVALID,
                       "evaluation %" PRIu64
                       " is not running in %s; it has ended or has yet to start, or the fitness "
                       "is not an expensive one",
                       request.id, folder);
    ql_print(stdout, "Evaluation %" PRIu64 " is cancelled, and counts as failed.\n", request.id);
    return QL_OK;
}

static int cancel(const ql_arguments *arguments) {
    return ql_exit_status(cancel_evaluation(arguments->operands[0], arguments->operands[1]));
}

const ql_command ql_command_cancel = {
    .name = "cancel",
    .operands = {"DIR", "ID"},
    .summary = "fail one running evaluation",
    .details = "Ends the evaluation's program and records it as failed. It is not tried again, whatever\n"
               "fitness.retries says, and the run goes on. ID is the id that the program was given, which\n"
               "the progress line shows when the run waits for it. This works from any machine that sees\n"
               "the run folder.\n",
    .flags = flags,
    .run = cancel,
};
